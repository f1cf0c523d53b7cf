package krr

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// An encoding maps a row to the features that the kernel sees and to the trend's
// unpenalised terms, and the target to a scale near 1.
//
// A number, an ordered category or a category of two levels is one feature, in its
// own units. Any other category is an indicator for each level, so that all its
// levels are equally far apart.
type encoding struct {
	columns []column
	terms   []term

	yCentre, yScale float64

	width int  // the number of features
	plain bool // the features are the row itself
}

type column struct {
	unseen bool    // the kernel ignores it
	centre float64 // taken from a single feature

	levels       int // 0 for a number
	first, width int // its features
}

// A term is the constant 1, the indicator of a level, or (value − centre)/scale.
type term struct {
	column        int // −1 for the constant
	level         int // −1 unless it is an indicator
	centre, scale float64
}

func (p *problem) newEncoding(mean []float64, linear []int) *encoding {
	s := p.sample
	e := &encoding{columns: make([]column, s.P)}
	centre := func(v float64) float64 { return v }
	if p.NoIntercept {
		centre = func(float64) float64 { return 0 }
	} else {
		e.terms = append(e.terms, term{column: -1, level: -1, scale: 1})
	}
	for j := range e.columns {
		e.columns[j].unseen = s.Constant(j) || p.LinearOnly && slices.Contains(linear, j)
		if isProduct(p.Kernel) && p.Bandwidth == nil {
			e.columns[j].centre = mean[j]
		}
	}
	for _, j := range linear {
		lo, hi := s.Schema.Range(j)
		if c := centre(mean[j]); s.Schema.Levels(j) == 0 {
			if !p.NoIntercept && s.Constant(j) {
				continue
			}
			e.terms = append(e.terms, term{j, -1, c, floats.Unit(max(math.Abs(hi/2-c/2), math.Abs(lo/2-c/2)) / 2)})
			continue
		}
		levels, _ := s.Indicators(j)
		if !p.NoIntercept {
			levels = levels[1:] // the intercept stands for the first
		}
		for _, level := range levels {
			e.terms = append(e.terms, term{j, level, 0, 1})
		}
	}
	yMean, ySD := s.TargetMoments()
	e.yCentre = centre(yMean)
	e.yScale = floats.Unit(max(ySD, math.Abs(yMean-e.yCentre)) / 2)
	e.layOut(s.Schema)
	return e
}

// layOut sets the fields that follow from the schema.
func (e *encoding) layOut(schema *estim.Schema) {
	e.width, e.plain = 0, true
	for j := range e.columns {
		c := &e.columns[j]
		c.levels, c.first, c.width = schema.Levels(j), e.width, 1
		if c.levels > 2 && !schema.Ordered(j) && !c.unseen {
			c.width = c.levels
		}
		e.width += c.width
		e.plain = e.plain && c.width == 1 && c.centre == 0
	}
}

// size returns the number of features and terms.
func (e *encoding) size() int { return e.width + len(e.terms) }

// encode writes the features of a checked row to dst.
func (e *encoding) encode(dst, row []float64) {
	for j, v := range row {
		if c := &e.columns[j]; c.width == 1 {
			dst[c.first] = v - c.centre
		} else {
			clear(dst[c.first:][:c.width])
			dst[c.first+int(v)] = 1
		}
	}
}

// features returns the features of x's rows, which may be x itself.
func (e *encoding) features(x *mat.Dense) *mat.Dense {
	if e.plain {
		return x
	}
	n, _ := x.Dims()
	f := mat.NewDense(n, e.width, nil)
	for i := range n {
		e.encode(f.Row(i), x.Row(i))
	}
	return f
}

func (t term) at(row []float64) float64 {
	switch {
	case t.column < 0:
		return 1
	case t.level < 0:
		return (row[t.column]/2 - t.centre/2) / t.scale * 2
	case int(row[t.column]) == t.level:
		return 1
	}
	return 0
}

// trend returns the terms of x's rows, with a row for each term.
func (e *encoding) trend(x *mat.Dense) *mat.Dense {
	n, _ := x.Dims()
	values := mat.NewDense(len(e.terms), n, nil)
	for k, t := range e.terms {
		for i := range n {
			values.Set(k, i, t.at(x.Row(i)))
		}
	}
	return values
}

// scaled maps a value of the target to the scale that systems are solved on.
func (e *encoding) scaled(y float64) float64 { return (y/2 - e.yCentre/2) / e.yScale * 2 }

// unscaled is the inverse of scaled.
func (e *encoding) unscaled(y float64) float64 { return e.yCentre + y*e.yScale }

// seenOnly returns bandwidths by column in which those of unseen columns are 0.
func (e *encoding) seenOnly(bandwidth []float64) []float64 {
	bandwidth = slices.Clone(bandwidth)
	for j, c := range e.columns {
		if c.unseen {
			bandwidth[j] = 0
		}
	}
	return bandwidth
}

// featureBandwidths returns each feature's bandwidth from each column's.
func (e *encoding) featureBandwidths(k kern.Kernel, bandwidth []float64) []float64 {
	h := make([]float64, 0, e.width)
	for j, c := range e.columns {
		v := bandwidth[j]
		if c.unseen {
			v = math.Inf(1)
		} else if c.levels > 0 {
			v = c.bandwidthFor(k, v)
		}
		for range c.width {
			h = append(h, v)
		}
	}
	return h
}

// likeness returns the kernel's value for two levels of a category whose features
// have the bandwidth h. A product kernel has no such value; it gets that of
// 1 + x·z for two different indicators, as a share of that for equal ones.
func (c column) likeness(k kern.Kernel, h float64) float64 {
	if isProduct(k) {
		return 1 / (1 + 1/(h*h))
	}
	a, b := []float64{1 / h, 0}, []float64{0, 0}
	if c.width > 1 {
		b[1] = 1 / h
	}
	return min(max(k.Eval(a, b)/k.Eval(a, a), 0), 1)
}

// bandwidthFor is the inverse of likeness, by bisection.
func (c column) bandwidthFor(k kern.Kernel, likeness float64) float64 {
	if likeness == 1 {
		return math.Inf(1)
	}
	lo, hi := 0x1p-10, 0x1p60 // at lo, every exponential is exactly 0
	for range 64 {
		if mid := math.Sqrt(lo * hi); c.likeness(k, mid) < likeness {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo
}
