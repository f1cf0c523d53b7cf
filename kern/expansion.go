package kern

import (
	"context"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
)

// An Expansion is the function f(q) = Σ coefᵢ·k(q, xᵢ). It is safe for concurrent use.
type Expansion struct {
	points *Points
	coef   []float64 // zeros fill the last strip
	frame  frame
	strips []float64 // the points in frame, if that is near
	damped []float64 // for the factored Gaussian, or nil: coefᵢ·exp(−‖xᵢ‖²/2)
}

// NewExpansion returns the expansion over x's rows. It copies what it needs.
func NewExpansion(k Kernel, x *mat.Dense, bandwidth, coef []float64) (*Expansion, error) {
	n, p := x.Dims()
	if len(coef) != n {
		panic(fmt.Sprintf("kern: %d coefficients for %d points", len(coef), n))
	}
	points, err := NewPoints(k, x, bandwidth)
	if err != nil {
		return nil, err
	}
	e := &Expansion{points: points, coef: make([]float64, asm.WholeStrips(n)), frame: points.frame(x)}
	copy(e.coef, coef)
	if e.frame.near {
		e.strips = make([]float64, len(e.coef)*p)
		for i := range n {
			e.frame.place(e.strips[stripAt(i, p):], asm.Strip, x.Row(i))
		}
		e.damped = e.damp()
	}
	return e, nil
}

// Points returns the xᵢ, which must not be changed.
func (e *Expansion) Points() *Points { return e.points }

// At returns f(query). It does not allocate.
func (e *Expansion) At(query []float64) float64 {
	e.points.checkPoint(query)
	if !e.frame.near {
		return e.byRows(query)
	}
	var stack [32]float64
	if len(query) <= len(stack) {
		return e.fused(stack[:len(query)], query)
	}
	buf := scratch.Get(len(query))
	defer scratch.Put(buf)
	return e.fused(*buf, query)
}

func (e *Expansion) fused(placed, query []float64) float64 {
	var value [1]float64
	if e.factored(value[:], placed, query) {
		return value[0]
	}
	e.frame.place(placed, 1, query)
	return asm.Sum(e.frame.profile, e.frame.degree, e.strips, e.coef, placed)
}

// chunk is how many kernel values are held on the stack at a time.
const chunk = 4 * asm.Strip

func (e *Expansion) byRows(query []float64) (sum float64) {
	var values [chunk]float64
	for first := 0; first < e.points.n; first += chunk {
		row := values[:min(chunk, e.points.n-first)]
		e.points.row(e.points.form, row, first, query)
		sum += asm.Dot(row, e.coef[first:][:len(row)])
	}
	return sum
}

// Batch sets dst[i] to f of row i of queries, in parallel. With 24 columns or more
// it may use a matrix product, and then differs from At by rounding.
func (e *Expansion) Batch(ctx context.Context, dst []float64, queries *mat.Dense, opts ...mat.Option) error {
	if m, _ := queries.Dims(); len(dst) != m {
		panic(fmt.Sprintf("kern: room for %d results of %d queries", len(dst), m))
	}
	return e.points.eachBlock(ctx, opts, queries, func(lo, hi int) {
		e.eachRow(dst, queries, lo, hi)
	}, func(query, first int, values []float64) {
		if first == 0 {
			dst[query] = 0
		}
		dst[query] += asm.Dot(values, e.coef[first:][:len(values)])
	})
}

// Gradient sets dst to the derivatives of f at query. They are analytic for the
// positive definite built-in kernels, and central differences for others. At a kink
// of the Laplacian they are the mean of the two sides. It does not allocate.
func (e *Expansion) Gradient(dst, query []float64) {
	ps := e.points
	ps.checkPoint(query)
	ps.checkPoint(dst)
	if !ps.smooth() {
		e.differences(dst, query)
		return
	}
	slope, factor := ps.slope()
	clear(dst)
	var weights, terms [asm.Strip]float64
	for first := 0; first < ps.n; first += asm.Strip {
		w := weights[:min(asm.Strip, ps.n-first)]
		ps.row(slope, w, first, query)
		asm.Mul(w, w, e.coef[first:][:len(w)])
		for j, q := range query {
			t := terms[:len(w)]
			copy(t, ps.values[first*len(query)+j*asm.Strip:])
			if ps.metric != asm.Products {
				asm.Axpy(-q, ones[:len(t)], t)
			}
			if ps.metric == asm.Absolutes {
				signs(t)
			}
			dst[j] += asm.Dot(w, t)
		}
	}
	for j, scale := range ps.scale {
		switch ps.metric {
		case asm.Squares:
			dst[j] = dst[j] * scale * scale
		case asm.Absolutes:
			dst[j] *= scale
		default:
			dst[j] = dst[j] * scale * scale * factor / -2
		}
	}
}

var ones = func() (v [asm.Strip]float64) {
	for i := range v {
		v[i] = 1
	}
	return v
}()

func signs(v []float64) {
	for i, x := range v {
		if x != 0 {
			v[i] = math.Copysign(1, x)
		}
	}
}

func (e *Expansion) differences(dst, query []float64) {
	buf := scratch.Get(len(query))
	defer scratch.Put(buf)
	moved := *buf
	copy(moved, query)
	for j, q := range query {
		if dst[j] = 0; e.points.scale[j] == 0 {
			continue
		}
		// ∛ε bandwidths balances truncation against rounding, if q can move so little.
		step := max(0x1p-17/e.points.scale[j], 0x1p-50*math.Abs(q))
		lo, hi := q-step, q+step
		moved[j] = hi
		above := e.At(moved)
		moved[j] = lo
		dst[j] = (above - e.At(moved)) / (hi - lo)
		moved[j] = q
	}
}
