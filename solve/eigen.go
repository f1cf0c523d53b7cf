package solve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// ErrNotFinite is returned for a matrix that can't be decomposed.
var ErrNotFinite = errors.New("the matrix holds NaN, infinity or values that overflow")

// EigenSpace returns the number of float64 values that [Eigen] allocates for n rows.
func EigenSpace(n int) float64 { return 5 * float64(n+8) * float64(n+8) }

// Eigen returns all eigenvalues of a, largest first, and as the rows of vectors
// the orthonormal eigenvectors of the first count of them. It destroys a. Each
// eigenvalue is right to a small multiple of ε times the largest in magnitude.
//
// It reduces a to tridiagonal form by blocked reflections, and solves that by
// Cuppen's divide and conquer.
func Eigen(ctx context.Context, a *mat.Sym, count int, opts ...mat.Option) (values []float64, vectors *mat.Dense, err error) {
	n, lim := a.Size(), work.Resolve(opts)
	if count < 0 || count > n {
		panic(fmt.Sprintf("solve: a matrix of %d rows does not have %d eigenvectors", n, count))
	}
	if err := lim.Reserve(fmt.Sprintf("the eigenvectors of %d rows", n), EigenSpace(n)); err != nil {
		return nil, nil, err
	}
	var top float64
	for _, v := range (*panel.Lower)(a).Panels().Data {
		if !(math.Abs(v) <= top) {
			top = max(top, math.Abs(v))
		}
	}
	if !(top <= math.MaxFloat64) {
		return nil, nil, ErrNotFinite
	}
	_, exponent := math.Frexp(max(top, 0x1p-1000))
	a.Scale(math.Ldexp(1, -exponent))

	t, err := tridiagonalize(ctx, lim.Part("eigenvalues", 0, 0.5), a)
	if err != nil {
		return nil, nil, err
	}
	all, err := tridiagonalEigen(ctx, lim.Quiet(), t.diagonal, t.beside)
	if err != nil {
		return nil, nil, err
	}
	order := ascending(t.diagonal)
	slices.Reverse(order)
	values = make([]float64, n)
	for i, from := range order {
		values[i] = math.Ldexp(t.diagonal[from], exponent)
	}
	vectors = all.Take(order[:count])
	if err := t.restore(ctx, lim.Part("eigenvalues", 0.75, 1), vectors); err != nil {
		return nil, nil, err
	}
	return values, vectors, nil
}

// ascending returns the indices that sort values.
func ascending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// A tridiagonal is T of A = Hₙ₋₁⋯H₁·T·H₁⋯Hₙ₋₁. Row k of vectors makes Hₖ, and is zero
// from column k on.
type tridiagonal struct {
	diagonal, beside []float64 // beside[k] joins rows k−1 and k
	vectors          *mat.Dense
}

// tridiagonalize works from the last row up, so that what is left is always a
// leading block, which half storage keeps together. Each reflection changes that
// block by −v·wᵀ − w·vᵀ; the changes are saved up and applied as one product.
func tridiagonalize(ctx context.Context, lim work.Limits, a *mat.Sym) (*tridiagonal, error) {
	const block = 16 // deeper products are faster, but each saved pair costs every later row two passes
	n, lower := a.Size(), (*panel.Lower)(a)
	padded := 8 * panel.Count(n)
	t := &tridiagonal{make([]float64, n), make([]float64, n), mat.NewDense(n, padded, nil)}
	changes := mat.NewDense(block, padded, nil)
	for hi := n; hi > 0; hi = (hi - 1) / block * block {
		lo := (hi - 1) / block * block
		for k := hi - 1; k >= lo; k-- {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			width := 8 * panel.Count(k+1)
			v, w, row := t.vectors.Row(k)[:width], changes.Row(k - lo)[:width], lower.Row(k/8)
			for j := range k + 1 {
				v[j] = row[8*j+k%8]
			}
			for j := k + 1; j < hi; j++ {
				vj, wj := t.vectors.Row(j)[:width], changes.Row(j - lo)[:width]
				asm.Axpy(-vj[k], wj, v)
				asm.Axpy(-wj[k], vj, v)
			}
			t.diagonal[k] = v[k]
			if clear(v[k:]); k == 0 {
				break
			}
			t.beside[k] = householder(v[:k], k-1)
			leadingMulVec(w, lower, v)
			for j := k + 1; j < hi; j++ {
				vj, wj := t.vectors.Row(j)[:width], changes.Row(j - lo)[:width]
				asm.Axpy(-asm.Dot(wj, v), vj, w)
				asm.Axpy(-asm.Dot(vj, v), wj, w)
			}
			asm.Axpy(-asm.Dot(w, v)/2, v, w)
		}
		if lo > 0 {
			subtractPairs(lower, t.vectors.Slice(lo, hi, 0, lo), changes.Slice(0, hi-lo, 0, lo))
		}
		lim.Report("eigenvalues", 1-math.Pow(float64(lo)/float64(n), 3))
	}
	return t, nil
}

// leadingMulVec sets dst to x times the leading block of a that has as many rows,
// a multiple of 8.
func leadingMulVec(dst []float64, a *panel.Lower, x []float64) {
	clear(dst)
	for i := range len(x) / 8 {
		asm.PanelMul((*[8]float64)(dst[8*i:]), a.Row(i), x[:8*i+8])
		asm.PanelTMul(dst[:8*i], a.Row(i)[:64*i], (*[8]float64)(x[8*i:]))
	}
}

// subtractPairs takes Vᵀ·W + Wᵀ·V from the leading block of a.
func subtractPairs(a *panel.Lower, v, w *mat.Dense) {
	k, n := v.Dims()
	depth := panel.Depth(k)
	buf := scratch.Get(4 * n * depth)
	defer scratch.Put(buf)
	left, right := panel.Rectangle(*buf, 2*depth), panel.Rectangle((*buf)[2*n*depth:], 2*depth)
	for i, m := range []*mat.Dense{v, w} {
		panel.Pack(left.From(0, i*depth), depth, strided(m).T())
		panel.Pack(right.From(0, (1-i)*depth), depth, strided(m).T())
	}
	panel.UpdateLower(a.Panels(), left, right, n/8, 2*depth, -1)
}

func strided(m *mat.Dense) panel.Strided {
	rows, cols := m.Dims()
	values, stride := m.Raw()
	return panel.RowMajor(values, rows, cols, stride)
}

// restore turns rows that are eigenvectors of T into those of A.
func (t *tridiagonal) restore(ctx context.Context, lim work.Limits, rows *mat.Dense) error {
	const block = 48 // of reflections, and of rows that stay in cache while all are applied
	count, n := rows.Dims()
	if count == 0 {
		return ctx.Err()
	}
	lim = lim.Sized(2 * float64(count) * float64(n) * float64(n))
	blocks := make([]reflectors, (n+block-1)/block)
	err := lim.Quiet().Split(ctx, "", n, block, func(_, lo, hi int) error {
		blocks[lo/block] = packReflectors(t.vectors.Slice(lo, hi, 0, 8*panel.Count(hi)))
		return nil
	})
	if err != nil {
		return err
	}
	defer func() {
		for _, b := range blocks {
			b.release()
		}
	}()
	return lim.Split(ctx, "eigenvalues", count, block, func(_, lo, hi int) error {
		m, part := panel.Count(hi-lo), strided(rows.Slice(lo, hi, 0, n))
		buf := scratch.Get(64 * m * panel.Count(n))
		defer scratch.Put(buf)
		x := panel.Rectangle(*buf, 8*panel.Count(n))
		panel.Pack(x, 8*panel.Count(n), part)
		for _, b := range blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.apply(x, m)
		}
		panel.Unpack(part, x)
		return nil
	})
}
