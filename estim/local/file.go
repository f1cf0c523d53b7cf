package local

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/internal/work"
)

// MarshalBinary returns the model file.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.smoother == nil {
		return nil, estim.ErrNoModel
	}
	s, t := *m.smoother, m.smoother.table
	s.table = &table{n: t.n, axes: t.axes, y: t.y[:t.n], yCentre: t.yCentre, yUnit: t.yUnit}
	s.unit = t.unit
	for _, x := range t.x {
		s.x = append(s.x, x[:t.n])
	}
	if !t.unweighted {
		s.w = t.w[:t.n]
	}
	return modelfile.Marshal(string(estim.KindLocal), func(c *modelfile.Codec) { m.code(c, &s) })
}

// UnmarshalBinary replaces m with the model in a file. After an error m is unchanged.
func (m *Model) UnmarshalBinary(file []byte) error {
	var read Model
	s := smoother{table: new(table)}
	err := modelfile.Unmarshal(file, string(estim.KindLocal), func(c *modelfile.Codec) {
		read.code(c, &s)
		if c.Require(true, "") {
			read.checkParameters(c, &s)
		}
		if c.Require(true, "") {
			s.checkRows(c)
		}
	})
	if err != nil {
		return err
	}
	if err := s.complete(context.Background(), work.Limits{Workers: 1}); err != nil {
		return err
	}
	read.smoother = new(newSmoother(s.table, s.shape, s.degree, s.scales(read.base.Summary.Bandwidth)))
	read.smoother.neighbors = s.neighbors
	if !read.bandwidthGiven {
		read.smoother.guard()
	}
	*m = read
	return nil
}

// code visits the model, with s for its smoother: a table without padding or tree.
// The kernel and bandwidths are those of the summary.
func (m *Model) code(c *modelfile.Codec, s *smoother) {
	m.base.Code(c)
	c.Int(&s.degree)
	c.Int(&s.neighbors)
	c.Bool(&m.bandwidthGiven)
	c.Float(&m.targetBandwidth)
	c.Uint64(&m.seed)
	modelfile.List(c, &s.axes, func(a *axis) {
		c.Int(&a.column)
		c.Float(&a.unit)
	})
	modelfile.List(c, &s.x, c.Floats)
	c.Float(&s.yCentre)
	c.Float(&s.yUnit)
	c.Floats(&s.y)
	c.Floats(&s.w)
	modelfile.List(c, &s.unit, func(u *int32) {
		label := int(*u)
		if c.Int(&label); c.Reading() && c.Require(label >= 0 && label < len(s.y), "a row's unit is out of range") {
			*u = int32(label)
		}
	})
}

func within(values []float64, lo, hi float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(v >= lo && v <= hi) })
}

func isUnit(v float64) bool { return v >= 0x1p-1000 && v <= math.MaxFloat64 }

// checkParameters completes the axes and kernel that were read, and requires them to make sense.
func (m *Model) checkParameters(c *modelfile.Codec, s *smoother) {
	schema, bandwidth := m.base.Schema, m.base.Summary.Bandwidth
	var known bool
	s.shape, known = shapeNamed(m.base.Summary.Kernel)
	s.n = len(s.y)
	c.Require(known && len(bandwidth) == schema.Len(), "its kernel or bandwidths are missing")
	seen := make([]bool, schema.Len())
	for j := range s.axes {
		a := &s.axes[j]
		if !c.Require(a.column >= 0 && a.column < len(seen) && !seen[a.column] && isUnit(a.unit), "a column is out of range") {
			return
		}
		seen[a.column], a.levels, a.ordered = true, schema.Levels(a.column), schema.Ordered(a.column)
		if h := bandwidth[a.column]; a.levels > 0 {
			c.Require(h >= 0 && h <= 1 && a.unit == 1, "a category's bandwidth is out of range")
		} else if c.Require(h > 0 && s.numeric == j, "a bandwidth is out of range") {
			s.numeric++
		}
	}
	c.Require(s.degree >= 0 && s.degree < len(methods) && termCount(min(s.numeric, maxTerms), s.degree) <= maxTerms, "its degree is out of range")
	c.Require(s.neighbors >= 0 && s.neighbors <= s.n && (s.neighbors == 0 || s.numeric > 0), "its count of neighbours is out of range")
	c.Require(within([]float64{m.targetBandwidth, math.Abs(s.yCentre)}, 0, math.MaxFloat64) && isUnit(s.yUnit), "its target's scale is out of range")
}

// checkRows requires the rows that were read to be as tabulate and reorder leave them.
func (t *table) checkRows(c *modelfile.Codec) {
	const why = "its rows are inconsistent"
	optional := func(length int) bool { return length == 0 || length == t.n }
	c.Require(t.n > 0 && len(t.x) == len(t.axes) && optional(len(t.w)) && optional(len(t.unit)), why)
	c.Require(within(t.y, -16, 16) && within(t.w, leastWeight, 1), why)
	for j, x := range t.x {
		if !c.Require(len(x) == t.n, why) {
			return
		}
		if levels := t.axes[j].levels; levels > 0 {
			c.Require(within(x, 0, float64(levels-1)), why)
		} else {
			c.Require(within(x, -0x1p60, 0x1p60) && within(x, x[0]-8, x[0]+8) && (!t.oneColumn() || slices.IsSorted(x)), why)
		}
	}
}
