package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A design is the sample as every method sees it: an unweighted problem y ≈ z·b
// with no intercept. Its rows are multiplied by the roots of their weights, which
// have a mean of 1, and its columns are centred, that is, orthogonal to those roots.
type design struct {
	*sample.Sample
	settings
	terms []term
	z     *mat.Dense
	y     []float64 // of mean square 1
	root  []float64

	// Rows are ordered so that those held out together are neighbours: row i is row
	// order[i] of the sample, and set k is rows cuts[k] to cuts[k+1].
	order, cuts []int

	// For each term, and last for the target, a value v stands in the design as
	// (v − anchor − offset)/scale. The anchor is one row's value, and so is exact: a
	// rounded mean would leave large values, such as timestamps, off centre.
	anchor, offset, scale []float64

	meanWeight float64
	unit       float64 // the scale that all terms share under NoScale, and otherwise 1
	dwarfed    []int   // the terms that this leaves too small for a tuned penalty or a component to reach
}

// weigh sets the mean weight, and returns the sample's heaviest row.
func (d *design) weigh() (heaviest int) {
	d.meanWeight = 1
	if d.Weights == nil {
		return 0
	}
	top, total := slices.Max(d.Weights), 0.0
	for _, w := range d.Weights {
		total += w / top
	}
	d.meanWeight = total / float64(d.N) * top
	return slices.Index(d.Weights, top)
}

// shrinkers returns for each term, and the target, the power of two that takes it
// into [−1, 1] without rounding, where its squares neither overflow nor vanish.
func (d *design) shrinkers() []float64 {
	shrinker := func(lo, hi float64) float64 {
		_, exponent := math.Frexp(max(-lo, hi, 0x1p-1000))
		return math.Ldexp(1, -exponent)
	}
	powers := make([]float64, 0, len(d.terms)+1)
	for _, t := range d.terms {
		if t.level >= 0 {
			powers = append(powers, 1)
		} else {
			powers = append(powers, shrinker(d.Schema.Range(t.column)))
		}
	}
	return append(powers, shrinker(slices.Min(d.Y), slices.Max(d.Y)))
}

// build puts the design in values, in two passes over the sample. Both read it in its
// own order, which the CPU can prefetch.
func (d *design) build(ctx context.Context, values []float64) error {
	q, plain := len(d.terms), d.plain()
	d.anchor = make([]float64, q+1)
	if heaviest := d.weigh(); !d.noIntercept {
		copy(d.anchor, d.read(d.anchor[:q], heaviest, plain))
		d.anchor[q] = d.Y[heaviest]
	}
	powers, anchor := d.shrinkers(), make([]float64, q+1)
	asm.Mul(anchor, d.anchor, powers)
	shifted := func(dst []float64, i int) {
		asm.Mul(dst[:q], d.read(dst[:q], i, plain), powers[:q])
		asm.Axpy(-1, anchor[:q], dst[:q])
		dst[q] = d.Y[i]*powers[q] - anchor[q]
	}
	sums, rows := mat.NewDense(d.bands(q), 2*(q+1), nil), bandRows(q)
	err := d.passLimits(q).Run(ctx, "", 1+d.bands(q), func(_, task int) error {
		if task == 0 { // this is serial, and only the second pass needs it
			return d.arrange(ctx)
		}
		row, sum := make([]float64, q+1), sums.Row(task-1)
		for i := (task - 1) * rows; i < min(task*rows, d.N); i++ {
			shifted(row, i)
			w := d.Weight(i) / d.meanWeight / float64(d.N)
			asm.Axpy(w, row, sum[:q+1])
			asm.Mul(row, row, row)
			asm.Axpy(w, row, sum[q+1:])
		}
		return nil
	})
	if err != nil {
		return err
	}
	moments := make([]float64, 2*(q+1))
	sums.TMulVec(moments, slices.Repeat([]float64{1}, d.bands(q)))
	means := moments[:q+1]
	factors := d.standardise(means, moments[q+1:], powers)

	place := make([]int, d.N)
	for at, i := range d.order {
		place[i] = at
	}
	d.z, d.y, d.root = mat.NewDense(d.N, q, values), make([]float64, d.N), make([]float64, d.N)
	return d.inBands(ctx, q, func(_, lo, hi int) {
		row := make([]float64, q+1)
		for i := lo; i < hi; i++ {
			at := place[i]
			d.root[at] = math.Sqrt(d.Weight(i)) / math.Sqrt(d.meanWeight)
			shifted(row, i)
			if asm.Axpy(-1, means, row); d.Weights != nil {
				asm.Scale(d.root[at], row)
			}
			asm.Mul(d.z.Row(at), row[:q], factors[:q])
			d.y[at] = row[q] * factors[q]
		}
	})
}

// bands returns the number of parts that inBands cuts the rows into.
func (d *design) bands(width int) int { return (d.N-1)/bandRows(width) + 1 }

func bandRows(width int) int { return max(1<<17/(width+16), 32) }

func (d *design) passLimits(width int) work.Limits {
	return d.lim.Quiet().Sized(20 * float64(d.N) * float64(width+16))
}

// inBands runs do on bands of rows, for a pass over that many values in each row.
func (d *design) inBands(ctx context.Context, width int, do func(band, lo, hi int)) error {
	rows := bandRows(width)
	return d.passLimits(width).Split(ctx, "", d.N, rows, func(_, lo, hi int) error {
		do(lo/rows, lo, hi)
		return nil
	})
}

// standardise sets the offsets and scales from the moments of the shrunken values,
// and returns the factors that scale those values once they are centred.
func (d *design) standardise(means, squares, powers []float64) (factors []float64) {
	q := len(d.terms)
	if d.noIntercept {
		clear(means)
	}
	d.offset, d.scale, d.unit = make([]float64, q+1), make([]float64, q+1), 1
	for k, mean := range means {
		d.offset[k], d.scale[k] = mean/powers[k], math.Sqrt(max(squares[k]-mean*mean, 0))/powers[k]
	}
	if d.noScale && q > 0 {
		d.unit = slices.Max(d.scale[:q])
		d.dwarfed = slices.DeleteFunc(sequence(q), func(k int) bool { return d.scale[k] > 1e-6*d.unit })
		copy(d.scale, slices.Repeat([]float64{d.unit}, q))
	}
	factors = make([]float64, q+1)
	for k, scale := range d.scale {
		if scale == 0 {
			d.scale[k] = 1
		} else {
			factors[k] = 1 / (scale * powers[k])
		}
	}
	return factors
}

// reserve checks that the design and that many more values fit in memory.
func (d *design) reserve(what string, values float64) error {
	what = fmt.Sprintf("%s of %d rows and %d terms", what, d.N, len(d.terms))
	return d.lim.Reserve(what, float64(d.N)*float64(len(d.terms)+4)+values)
}

// freedom returns the dimension of the space that the design's columns lie in.
func (d *design) freedom() int { return d.N - d.intercepts() }

func (d *design) intercepts() int {
	if d.noIntercept {
		return 0
	}
	return 1
}

// wide reports whether the rows' inner products are the smaller problem.
func (d *design) wide() bool { return len(d.terms) >= d.N }

// gram returns the inner products of the design's rows if dual, or else of its columns.
func (d *design) gram(ctx context.Context, dual bool) (*mat.Sym, error) {
	size, add := len(d.terms), (*mat.Sym).AddGram
	if dual {
		size, add = d.N, (*mat.Sym).AddRowGram
	}
	g, err := mat.NewSym(size, d.lim.Option())
	if err != nil {
		return nil, err
	}
	return g, add(g, ctx, 1, d.z, d.lim.Option())
}

func sequence(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func pick[T any](values []T, at []int) []T {
	picked := make([]T, len(at))
	for i, k := range at {
		picked[i] = values[k]
	}
	return picked
}

func trace(g *mat.Sym) (sum float64) {
	for i := range g.Size() {
		sum += g.At(i, i)
	}
	return sum
}
