package local

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
)

// An axis is a column that is not constant.
type axis struct {
	column  int     // its place in the caller's rows
	unit    float64 // a power of two near its range, by which it is divided; 1 for a category
	levels  int     // 0 unless it is a category
	ordered bool
}

// points are weighted observations, column by column, padded to whole strips
// with points of weight zero.
type points struct {
	x      [][]float64 // one slice for each axis
	strips []float64   // the numeric axes again, as asm.Distances reads them
	w, wy  []float64   // the weight, and the weight times the target
}

// A table is the training data in the order of a k-d tree, scaled so that no sum
// of powers can overflow. It does not depend on the bandwidths.
type table struct {
	points
	n       int
	axes    []axis // the numeric ones first
	numeric int

	y              []float64 // (target − yCentre)/yUnit
	yCentre, yUnit float64

	partition

	unweighted             bool    // every weight is 1
	weight, mean, variance float64 // Σ w, and the moments of y

	tree
}

// oneColumn reports whether the rows lie along one sorted numeric axis.
func (t *table) oneColumn() bool { return len(t.axes) == 1 && t.numeric == 1 }

func axesOf(s *sample.Sample) (axes []axis, numeric int) {
	var categories []axis
	for j := range s.P {
		switch lo, hi := s.Schema.Range(j); {
		case s.Constant(j):
		case s.Schema.Levels(j) > 0:
			categories = append(categories, axis{j, 1, s.Schema.Levels(j), s.Schema.Ordered(j)})
		default:
			axes = append(axes, axis{column: j, unit: floats.Unit(hi/2 - lo/2)})
		}
	}
	return append(axes, categories...), len(axes)
}

// tabulate returns the sample as a table that is ready to be indexed, each row's place in
// the sample, and the scales of bandwidth or, if that is nil, of a rule of thumb.
func tabulate(ctx context.Context, lim work.Limits, s *sample.Sample, bandwidth []float64) (t *table, origin []int32, scale []float64, err error) {
	t = &table{n: s.N, y: s.Y}
	t.axes, t.numeric = axesOf(s)
	t.w = s.Weights
	values, stride := s.X.Raw()
	lone := stride == 1 && t.oneColumn() // it can be sorted where it lies, and scaled afterwards
	for _, a := range t.axes {
		x := values[:s.N]
		if !lone {
			x = make([]float64, s.N)
			for i := range x {
				x[i] = values[i*stride+a.column] * (1 / a.unit)
			}
		}
		t.x = append(t.x, x)
	}
	origin, scale = indices.Sequence[int32](s.N), t.startingScales(bandwidth)
	if t, err = t.reorder(ctx, lim, origin, scale); err != nil {
		return nil, nil, nil, err
	}
	if lone {
		asm.Scale(1/t.axes[0].unit, t.x[0])
	}
	t.scaleTargets(s.Tally(s.P))
	if s.Weights != nil {
		top := s.Weight(s.Heaviest)
		for i, w := range t.w {
			t.w[i] = max(w/top, leastWeight)
		}
	}
	return t, origin, scale, nil
}

// scaleTargets centres y on a median, so that one wild target does not cost the rest
// their digits, and scales it.
func (t *table) scaleTargets(y sample.Tally) {
	some := indices.Pick(t.y, indices.Spaced(t.n, 255))
	centre := kth(some, len(some)/2)
	t.yCentre, t.yUnit = centre, floats.Unit(max(y.Hi/2-centre/2, centre/2-y.Lo/2))
	asm.Scale(1/t.yUnit, t.y)
	asm.Shift(t.y, t.y, centre/t.yUnit, 1)
}

// leastWeight, relative to the greatest, keeps products of weights in range.
const leastWeight = 1e-100

// target maps a value of t.y back to the caller's units.
func (t *table) target(y float64) float64 {
	if v := t.yCentre + y*t.yUnit; !math.IsInf(v, 0) {
		return v
	}
	return (t.yCentre/t.yUnit + y) * t.yUnit
}

// subset returns a table of the given rows of t, ready for queries. It reorders rows.
func (t *table) subset(ctx context.Context, lim work.Limits, rows []int32, scale []float64) (*table, error) {
	some, err := t.reorder(ctx, lim.Quiet(), rows, scale)
	if err != nil {
		return nil, err
	}
	return some, some.complete(ctx, lim.Quiet())
}

// reorder returns a table of the given rows of t, ready to be indexed, and reorders
// rows to match it. The tree splits whichever axis is widest once multiplied by scale.
func (t *table) reorder(ctx context.Context, lim work.Limits, rows []int32, scale []float64) (*table, error) {
	a := &table{n: len(rows), axes: t.axes, numeric: t.numeric, yCentre: t.yCentre, yUnit: t.yUnit}
	a.x = make([][]float64, len(t.x))
	var err error
	if t.oneColumn() {
		a.x[0], err = indices.Sort(ctx, lim, rows, t.x[0])
	} else {
		err = t.split(ctx, rows, scale, make([]float64, len(rows)))
	}
	from, to := append([][]float64{t.y, t.w}, t.x...), []*[]float64{&a.y, &a.w}
	for j := range a.x {
		to = append(to, &a.x[j])
	}
	for c, values := range from {
		if *to[c] != nil || err != nil {
			continue
		}
		column := make([]float64, a.n, asm.WholeStrips(a.n))
		*to[c], err = column, lim.Sized(100*float64(a.n)).Split(ctx, "sorting", a.n, 1<<16, func(_, lo, hi int) error {
			for values == nil && lo < hi { // no weights were given
				lo += copy(column[lo:hi], ones[:])
			}
			for i, row := range rows[lo:hi] {
				column[lo+i] = values[row]
			}
			return nil
		})
	}
	a.unit = indices.Pick(t.unit, rows)
	return a, err
}

// complete derives all else from the axes, x, y, w and unit of rows that are in order.
func (t *table) complete(ctx context.Context, lim work.Limits) error {
	err := t.index(ctx, lim)
	t.link()
	return err
}

// index is complete but for the partition.
// A nil w means weights of 1.
func (t *table) index(ctx context.Context, lim work.Limits) error {
	padded := asm.WholeStrips(t.n)
	for j, x := range t.x {
		t.x[j] = append(x, slices.Repeat(x[t.n-1:], padded-t.n)...)
	}
	if t.unweighted = t.w == nil || asm.Min(t.w) == 1; t.w == nil {
		t.w = slices.Repeat(ones[:asm.Strip], padded/asm.Strip)[:t.n]
	}
	t.w, t.y = append(t.w, make([]float64, padded-t.n)...), append(t.y, make([]float64, padded-t.n)...)
	if t.numeric == 1 {
		t.strips = t.x[0]
	} else {
		t.strips = make([]float64, 0, padded*t.numeric)
		for lo := 0; lo < padded; lo += asm.Strip {
			for _, x := range t.x[:t.numeric] {
				t.strips = append(t.strips, x[lo:lo+asm.Strip]...)
			}
		}
	}
	for lo := 0; lo < padded; lo += chunk {
		hi := min(lo+chunk, padded)
		t.weight += asm.Dot(t.w[lo:hi], ones[:hi-lo])
	}
	nodes := 2 * padded / asm.Strip
	t.nodes, t.boxes = make([]node, 0, nodes), make([]interval, 0, nodes*len(t.axes))
	t.grow(0, t.n)
	return t.sumTargets(ctx, lim)
}

// sumTargets derives what depends on y.
func (t *table) sumTargets(ctx context.Context, lim work.Limits) error {
	if t.wy = t.y; !t.unweighted {
		t.wy = make([]float64, len(t.y))
		asm.Mul(t.wy, t.w, t.y)
	}
	t.mean = asm.Dot(t.w, t.y) / t.weight
	t.variance = max(asm.Dot(t.wy, t.y)/t.weight-t.mean*t.mean, 0)
	return t.condense(ctx, lim)
}

// withTargets returns the same rows with target(i) in place of y[i].
func (t *table) withTargets(ctx context.Context, lim work.Limits, target func(i int) float64) (*table, error) {
	other := *t
	other.y, other.nodes = make([]float64, len(t.y)), slices.Clone(t.nodes)
	for i := range t.n {
		other.y[i] = min(max(target(i), -farthest), farthest)
	}
	return &other, other.sumTargets(ctx, lim.Quiet())
}
