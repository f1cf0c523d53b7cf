package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/mat"
)

// A design is the sample as every method sees it: an unweighted problem y ≈ z·b
// with no intercept. Its rows are multiplied by the roots of their weights, which
// have a mean of 1, and its columns are centred, that is, orthogonal to those roots.
type design struct {
	*sample.Sample
	settings
	terms []term
	runs  []int      // from each term on, how many are numbers in neighbouring columns
	z     *mat.Dense // nil until store is called
	loans []func()   // each gives back some memory
	y     []float64  // of mean square 1
	root  []float64

	// Rows are ordered so that those held out together are neighbours: row i is row
	// order[i] of the sample, and set k is rows cuts[k] to cuts[k+1].
	order, cuts []int
	sets        *units.Units // the same, if rows are held out

	// For each term, and last for the target, a value v stands in the design as
	// (v − anchor − offset)/scale. For the anchor, see [sample.Tally].
	anchor, offset, scale []float64
	standard              []asm.Standard // the same, in a form that can't overflow

	unit    float64 // the scale that all terms share under NoScale, and otherwise 1
	dwarfed []int   // the terms that this leaves too small for a tuned penalty or a component to reach
}

// build sets all of the design but z.
func (d *design) build(ctx context.Context) error {
	target := d.standardise(append(d.chooseTerms(), d.Tally(d.P)))
	if err := d.reserve("the targets and weights", 0); err != nil {
		return err
	}
	if err := d.arrange(ctx); err != nil {
		return err
	}
	d.y, d.root = make([]float64, d.N), slices.Repeat([]float64{1}, d.N)
	return d.inBands(ctx, 1, func(_, lo, hi int) {
		for i := lo; i < hi && d.Weights != nil; i++ {
			d.root[i] = math.Sqrt(d.Weights[d.order[i]]) / math.Sqrt(d.MeanWeight)
		}
		asm.Standardise(asm.Tiles{Data: d.y[lo:], Line: 1, Step: 8}, []asm.Standard{target}, 1, d.Y, 1, d.order[lo:hi], d.root[lo:hi])
	})
}

// standardise sets the anchors, offsets and scales from the tallies of the terms and
// the target. It returns the standard for the target alone.
func (d *design) standardise(tallies []sample.Tally) (target asm.Standard) {
	q := len(d.terms)
	vector := func() []float64 { return make([]float64, q+1) }
	d.anchor, d.offset, d.scale, d.unit = vector(), vector(), vector(), 1
	d.standard = make([]asm.Standard, q/8+1)
	for k, t := range tallies {
		if d.noIntercept {
			level := t.Anchor*t.Power + t.Mean
			t.Anchor, t.Mean, t.Variance = 0, 0, t.Variance+level*level
		}
		d.anchor[k], d.offset[k], d.scale[k] = t.Anchor, t.Mean/t.Power, math.Sqrt(t.Variance)/t.Power
		s := &d.standard[k/8]
		s.Scale[k%8], s.Origin[k%8], s.Mean[k%8] = t.Power, t.Anchor*t.Power, t.Mean
	}
	if d.noScale && q > 0 {
		d.unit = slices.Max(d.scale[:q])
		d.dwarfed = slices.DeleteFunc(indices.Sequence[int](q), func(k int) bool { return d.scale[k] > 1e-6*d.unit })
		copy(d.scale, slices.Repeat([]float64{d.unit}, q))
	}
	for k, scale := range d.scale {
		if scale == 0 {
			d.scale[k] = 1
		} else {
			d.standard[k/8].Factor[k%8] = 1 / (scale * tallies[k].Power)
		}
	}
	s, lane := &d.standard[q/8], q%8
	target.Scale[0], target.Origin[0], target.Mean[0], target.Factor[0] = s.Scale[lane], s.Origin[lane], s.Mean[lane], s.Factor[lane]
	return target
}

// reserve checks that the design and that many more values fit in memory.
func (d *design) reserve(what string, values float64) error {
	what = fmt.Sprintf("%s of %d rows and %d terms", what, d.N, len(d.terms))
	if d.z != nil {
		values += float64(d.N) * float64(len(d.terms))
	}
	return d.lim.Reserve(what, 4*float64(d.N)+values)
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

// gram returns the inner products of the stored design's rows if dual, or else of its columns.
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

func trace(g *mat.Sym) (sum float64) {
	for i := range g.Size() {
		sum += g.At(i, i)
	}
	return sum
}
