package krr

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// Intervals factors the model's system once more, and returns prediction intervals for
// a new row of average weight, from a new group if there were groups. They are wider away
// from the data and where the noise is larger, and are calibrated on held-out residuals:
// a model that was not diagnosed gives [estim.ErrNotDiagnosed]. Each takes about n² operations.
func (m *Model) Intervals(ctx context.Context, opts ...mat.Option) (estim.Intervals, error) {
	if m.base.Schema == nil {
		return nil, estim.ErrNoModel
	}
	c := m.calibration
	if c == nil {
		return nil, estim.ErrNotDiagnosed
	}
	if c.noise == nil {
		return &intervals{model: m}, ctx.Err()
	}
	lim := work.Resolve(opts)
	gram, err := kern.Matrix(ctx, m.kernel, m.centres, m.bandwidth, lim.Part("preparing intervals", 0, 0.1).Option())
	if err != nil {
		return nil, err
	}
	system, err := factorize(ctx, lim.Part("preparing intervals", 0.1, 1), gram, c.lambda, c.noise, c.trend)
	if err != nil {
		return nil, err
	}
	return &intervals{m, system}, nil
}

type intervals struct {
	model  *Model
	system *bordered // nil if the model has no variance
}

func (iv *intervals) Interval(row []float64, level float64) (lower, upper float64, err error) {
	if err := fitted.CheckLevel("level", level); err != nil {
		return 0, 0, err
	}
	if err := iv.model.base.Schema.Check(row); err != nil {
		return 0, 0, err
	}
	return iv.around(row, iv.model.at(row), iv.varianceAt(row), iv.model.calibration.multiplier(level))
}

// intervalRows is how many rows of a batch are solved at a time, unless they pass batchValues.
const intervalRows = 768

func (iv *intervals) IntervalBatch(ctx context.Context, lower, upper []float64, x *mat.Dense, level float64, opts ...mat.Option) error {
	m, lim := iv.model, work.Resolve(opts)
	if err := fitted.CheckLevel("level", level); err != nil {
		return err
	}
	if err := m.base.CheckBatch(ctx, opts, x, lower, upper); err != nil {
		return err
	}
	n, multiplier := len(m.beta), m.calibration.multiplier(level)
	step := min(max(4*batchValues/max(n, m.encoding.width), 48), intervalRows)
	kernels, predictions := mat.NewDense(min(step, len(lower)), n, nil), make([]float64, step)
	for lo := 0; lo < len(lower); lo += step {
		rows := min(step, len(lower)-lo)
		features, block := m.encoding.features(x.Slice(lo, lo+rows, 0, len(m.encoding.columns))), kernels.Slice(0, rows, 0, n)
		err := m.sum.Points().Rows(ctx, block, features, lim.Quiet().Option())
		if block.MulVec(predictions[:rows], m.beta); err == nil && iv.system != nil {
			err = iv.system.factor.ForwardRows(ctx, block, lim.Quiet().Option())
		}
		if err != nil {
			return err
		}
		for i := range rows {
			row := x.Row(lo + i)
			variance := iv.variance(row, features.Row(i), block.Row(i))
			if lower[lo+i], upper[lo+i], err = iv.around(row, predictions[i]+m.trendAt(row), variance, multiplier); err != nil {
				return fitted.AtRow(err, lo+i)
			}
		}
		lim.Report("finding intervals", float64(lo+rows)/float64(len(lower)))
	}
	return ctx.Err()
}

// around returns the interval around a scaled prediction.
func (iv *intervals) around(row []float64, prediction, variance, multiplier float64) (lower, upper float64, err error) {
	c, e := iv.model.calibration, iv.model.encoding
	half := multiplier * c.shape(c.profile.at(row, prediction), variance, 1)
	if lower, err = fitted.Finite(e.unscaled(prediction - half)); err == nil {
		upper, err = fitted.Finite(e.unscaled(prediction + half))
	}
	return lower, upper, err
}

func (iv *intervals) varianceAt(row []float64) float64 {
	if iv.system == nil {
		return 0
	}
	m := iv.model
	buf := scratch.Get(m.encoding.width + len(m.beta))
	defer scratch.Put(buf)
	features, kernels := (*buf)[:m.encoding.width], (*buf)[m.encoding.width:]
	m.encoding.encode(features, row)
	m.sum.Points().Row(kernels, features)
	iv.system.factor.ForwardVec(kernels, kernels)
	return iv.variance(row, features, kernels)
}

// variance returns that of the prediction at a row, in the units of λ, given z = L⁻¹k:
//
//	k(x, x) − ‖z‖² + ‖R⁻ᵀt − Qᵀz‖².
//
// Through an explicit inverse it would lose all its digits near the data.
func (iv *intervals) variance(row, features, z []float64) float64 {
	if iv.system == nil {
		return 0
	}
	m := iv.model
	buf := scratch.Get(len(features) + len(m.coef))
	defer scratch.Put(buf)
	scaled, terms := (*buf)[:len(features)], (*buf)[len(features):]
	for k, t := range m.encoding.terms {
		terms[k] = t.at(row)
	}
	iv.system.whitenTerms(terms)
	for k := range terms {
		terms[k] -= asm.Dot(iv.system.q.Row(k), z)
	}
	return max(selfKernel(m.kernel, scaled, features, m.bandwidth)-asm.Dot(z, z), 0) + asm.Dot(terms, terms)
}
