package krr

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// A Model is a fitted kernel ridge regression: a sum of kernels around stored centres,
// plus a trend. It is immutable and safe for concurrent use. The zero Model is ready
// for [Model.UnmarshalBinary].
type Model struct {
	base     fitted.Base
	encoding *encoding

	kernel    kern.Kernel
	bandwidth []float64  // by feature
	centres   *mat.Dense // features
	beta      []float64  // by centre; like coef, for the scaled target
	coef      []float64  // by term of the trend
	sum       *kern.Expansion

	calibration *calibration // nil unless the fit was diagnosed
}

var (
	_ estim.GradientModel = (*Model)(nil)
	_ estim.IntervalModel = (*Model)(nil)

	scratch work.Scratch
)

// newModel returns the model with those coefficients, whose slices it keeps, and the
// part of its summary that needs no diagnosis.
func (p *problem) newModel(chosen parameters, centres *mat.Dense, beta, coef []float64) (*Model, error) {
	m := &Model{base: p.sample.Base(string(estim.KindKRR)), encoding: p.encoding, kernel: chosen.kernel, centres: centres, beta: beta, coef: coef}
	m.bandwidth = p.encoding.featureBandwidths(chosen.kernel, chosen.bandwidth)
	var err error
	if m.sum, err = kern.NewExpansion(m.kernel, centres, m.bandwidth, beta); err != nil {
		return nil, err
	}
	if !floats.AllFinite(beta...) || !floats.AllFinite(coef...) {
		return nil, estim.ErrOverflow
	}
	s, e := &m.base.Summary, p.encoding
	s.Kernel, _ = kern.Name(m.kernel)
	s.Bandwidth, s.Lambda, s.Tuned = chosen.bandwidth, estim.Fixed(chosen.lambda), chosen.tuned
	if degree := degreeOf(m.kernel); degree > 0 {
		s.Details = append(s.Details, estim.Detail{Name: "degree", Value: float64(degree)})
	}
	intercept := 0.0
	for k, t := range e.terms {
		if t.column < 0 {
			intercept += coef[k]
			continue
		}
		intercept -= coef[k] * (t.centre / t.scale)
		slope := estim.Estimate{Column: s.Columns[t.column], Value: coef[k] * e.yScale / t.scale}
		if t.level >= 0 {
			slope.Level = m.base.Schema.Level(t.column, t.level)
		}
		s.Coefficients = append(s.Coefficients, slope)
	}
	if !p.NoIntercept {
		s.Intercept = estim.Fixed(e.unscaled(intercept))
	}
	return m, nil
}

// Schema describes the columns that a row must have.
func (m *Model) Schema() *estim.Schema { return m.base.Schema }

// Summary returns the parameters, the error estimate and the warnings.
func (m *Model) Summary() estim.Summary { return m.base.CloneSummary() }

// HeldOut returns each training row's prediction by a fit without it and the rest of
// its group. It is nil if the fit was not diagnosed, and in a model read from a file.
func (m *Model) HeldOut() []float64 { return slices.Clone(m.base.HeldOut) }

// Predict returns the prediction for one row. It does not allocate or start a goroutine.
func (m *Model) Predict(row []float64) (float64, error) {
	if err := m.base.Schema.Check(row); err != nil {
		return 0, err
	}
	return fitted.Finite(m.encoding.unscaled(m.at(row)))
}

// at returns the scaled prediction for a checked row.
func (m *Model) at(row []float64) float64 {
	if m.encoding.plain {
		return m.sum.At(row) + m.trendAt(row)
	}
	features := scratch.Get(m.encoding.width)
	defer scratch.Put(features)
	m.encoding.encode(*features, row)
	return m.sum.At(*features) + m.trendAt(row)
}

func (m *Model) trendAt(row []float64) (sum float64) {
	for k, t := range m.encoding.terms {
		sum += m.coef[k] * t.at(row)
	}
	return sum
}

// batchValues bounds the features that a batch encodes at a time, to 8 MiB.
const batchValues = 1 << 20

// PredictBatch puts the prediction for each row of x in dst, in parallel.
func (m *Model) PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	if err := m.base.CheckBatch(ctx, opts, x, dst); err != nil {
		return err
	}
	lim, e := work.Resolve(opts), m.encoding
	step := max(batchValues/e.width, 1)
	for lo := 0; lo < len(dst); lo += step {
		hi := min(len(dst), lo+step)
		part := lim.Part("predicting", float64(lo)/float64(len(dst)), float64(hi)/float64(len(dst)))
		if err := m.sum.Batch(ctx, dst[lo:hi], e.features(x.Slice(lo, hi, 0, len(e.columns))), part.Option()); err != nil {
			return err
		}
	}
	return fitted.EachRow(ctx, lim.Quiet(), len(dst), 4*len(e.terms), func(i int) (err error) {
		dst[i], err = fitted.Finite(e.unscaled(dst[i] + m.trendAt(x.Row(i))))
		return err
	})
}

// Gradient puts in dst the prediction's derivative by each column at row. For a category
// it is the change in the prediction from the first level to the row's. It does not allocate.
func (m *Model) Gradient(dst, row []float64) error {
	if err := m.base.Schema.Check(row); err != nil {
		return err
	}
	if len(dst) != len(row) {
		return fmt.Errorf("%w: the row has %d values, and there is room for %d derivatives", estim.ErrShape, len(row), len(dst))
	}
	e := m.encoding
	buf := scratch.Get(2*e.width + len(row))
	defer scratch.Put(buf)
	features, slopes, moved := (*buf)[:e.width], (*buf)[e.width:2*e.width], (*buf)[2*e.width:]
	copy(moved, row) // dst may be row
	e.encode(features, moved)
	m.sum.Gradient(slopes, features)
	for j, c := range e.columns {
		level := moved[j]
		if dst[j] = slopes[c.first]; c.levels > 0 {
			here := m.at(moved)
			moved[j] = 0
			dst[j], moved[j] = here-m.at(moved), level
		}
	}
	for k, t := range e.terms {
		if t.column >= 0 && t.level < 0 {
			dst[t.column] += m.coef[k] / t.scale
		}
	}
	for j := range dst {
		var err error
		if dst[j], err = fitted.Finite(dst[j] * e.yScale); err != nil {
			return err
		}
	}
	return nil
}
