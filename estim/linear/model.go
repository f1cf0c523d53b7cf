package linear

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Model is a fitted linear function. It is immutable and safe for concurrent use.
// Its coefficients are in its [Model.Summary].
type Model struct {
	base fitted.Base

	// The prediction is level + Σ slope·(term − anchor). Measuring from one of the
	// training rows keeps the digits that an intercept at the origin would cancel.
	level float64
	parts []part // only those whose slope is not zero

	spread *spread // of least squares
	misses *calibration
}

type part struct {
	term
	anchor, slope float64
}

var (
	_ estim.GradientModel = (*Model)(nil)
	_ estim.IntervalModel = (*Model)(nil)
)

// Predict returns the prediction for one row. It does not allocate.
func (m *Model) Predict(row []float64) (float64, error) {
	if err := m.base.Schema.Check(row); err != nil {
		return 0, err
	}
	return m.at(row)
}

// at is Predict for a row that has been checked.
func (m *Model) at(row []float64) (float64, error) {
	sum := m.level
	for i := range m.parts {
		p := &m.parts[i]
		sum += p.slope * (p.of(row) - p.anchor)
	}
	return fitted.Finite(sum)
}

// PredictBatch puts the prediction for each row of x in dst.
func (m *Model) PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	if err := m.base.CheckBatch(ctx, opts, x, dst); err != nil {
		return err
	}
	return fitted.EachRow(ctx, work.Resolve(opts), len(dst), m.base.Schema.Len(), func(i int) (err error) {
		dst[i], err = m.at(x.Row(i))
		return err
	})
}

// Gradient puts in dst each column's coefficient, or for a category the change in
// the prediction from its first level to the row's.
func (m *Model) Gradient(dst, row []float64) error {
	if err := m.base.Schema.Check(row); err != nil {
		return err
	}
	if len(dst) != len(row) {
		return fmt.Errorf("%w: the model has %d columns, and there is room for %d derivatives", estim.ErrShape, len(row), len(dst))
	}
	clear(dst)
	for _, p := range m.parts {
		if p.level < 0 || p.of(row) == 1 {
			dst[p.column] += p.slope
		}
		if p.level == 0 {
			dst[p.column] -= p.slope
		}
	}
	return nil
}

// Schema describes the columns that a row must have.
func (m *Model) Schema() *estim.Schema { return m.base.Schema }

// Summary returns the coefficients, the parameters, the error estimate and the warnings.
func (m *Model) Summary() estim.Summary { return m.base.CloneSummary() }

// HeldOut returns, for each training row, the prediction made without it or its fold.
// It is nil if the error was not estimated, and in a model read from a file.
func (m *Model) HeldOut() []float64 { return slices.Clone(m.base.HeldOut) }

// MarshalBinary returns the model file.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.base.Schema == nil {
		return nil, estim.ErrNoModel
	}
	return modelfile.Marshal(string(estim.KindLinear), m.code)
}

// UnmarshalBinary reads a model file. After an error, m is unchanged.
func (m *Model) UnmarshalBinary(file []byte) error {
	var read Model
	if err := modelfile.Unmarshal(file, string(estim.KindLinear), read.code); err != nil {
		return err
	}
	*m = read
	return nil
}

func (m *Model) code(c *modelfile.Codec) {
	m.base.Code(c)
	c.Float(&m.level)
	modelfile.List(c, &m.parts, func(p *part) {
		p.code(c, m.base.Schema)
		c.Float(&p.anchor)
		c.Float(&p.slope)
	})
	c.Require(m.finite(), "a coefficient is not finite")
	fitted.Optional(c, &m.spread, func(s *spread) { s.code(c, m.base.Schema) })
	fitted.Optional(c, &m.misses, func(misses *calibration) { misses.code(c) })
}

func (t *term) code(c *modelfile.Codec, schema *estim.Schema) {
	c.Int(&t.column)
	c.Int(&t.level)
	if c.Require(t.column >= 0 && t.column < schema.Len(), "a term has no column") {
		levels := schema.Levels(t.column)
		c.Require(t.level < levels && t.level >= min(levels-1, 0), "a term has no level")
	}
}

func (m *Model) finite() bool {
	return floats.Finite(m.level) && !slices.ContainsFunc(m.parts, func(p part) bool { return !floats.AllFinite(p.anchor, p.slope) })
}
