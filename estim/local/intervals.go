package local

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// calibrationRows fixes an interval's coverage to about half a percentage point.
const calibrationRows = 4096

// Intervals returns prediction intervals: central ranges of a [Distribution], at levels
// adjusted so that they cover the share asked for of held-out training rows. That is
// distributional conformal prediction (Chernozhukov, Wüthrich and Zhu, 2021). Unless
// TargetBandwidth was given, a local mean's too are built from residuals. An interval
// is extended to the prediction if it would leave that out.
func (m *Model) Intervals(ctx context.Context, opts ...mat.Option) (estim.Intervals, error) {
	if m.smoother == nil {
		return nil, estim.ErrNoModel
	}
	d, err := m.distribution(ctx, work.Resolve(opts), m.smoother.degree > 0 || m.targetBandwidth == 0)
	if err != nil {
		return nil, err
	}
	s := d.smoother
	tails := slices.Repeat([]float64{math.NaN()}, s.n)
	_, err = s.sum(ctx, work.Resolve(opts), s.draw(calibrationRows, m.seed+4), nil, func(w *window, _ *tally, _ []float64, i int) {
		if w.aimAt(i, true); w.fit(0) {
			cdf, _ := w.mix(d.bins).cdf(s.y[i], normalReach(leastTail))
			tails[i] = max(min(cdf, 1-cdf), leastTail)
		}
	})
	if err != nil {
		return nil, err
	}
	tails = slices.DeleteFunc(tails, math.IsNaN)
	slices.Sort(tails)
	return &intervals{d, m.smoother, tails}, nil
}

// leastTail is the smallest probability that can still be told apart below 1.
const leastTail = 1e-13

type intervals struct {
	*Distribution
	model *smoother
	tails []float64 // the probability beyond each held-out target, ascending
}

// levels returns the two levels whose quantiles cover that share of new targets.
func (v *intervals) levels(coverage float64) [2]float64 {
	tail := max((1-coverage)/2, leastTail)
	// A new row's tail is as likely to take any rank among the held-out ones.
	if rank := int((1-coverage)*float64(len(v.tails)+1) + 1e-9); rank > 0 && len(v.tails) > 0 {
		tail = v.tails[min(rank, len(v.tails))-1]
	} else if len(v.tails) > 0 {
		tail = min(tail, v.tails[0])
	}
	return [2]float64{tail, 1 - tail}
}

func (v *intervals) interval(w *window, levels [2]float64) (lower, upper float64, err error) {
	var ends [2]float64
	err = v.quantiles(w, ends[:], levels[:], []int32{0, 1})
	// Where the residuals all have one sign, as at the edge of a local mean, so may both quantiles.
	if value, failed := v.model.valueAt(w.query, 0); err == nil && failed == nil {
		prediction := v.model.target(value)
		return min(ends[0], prediction), max(ends[1], prediction), nil
	}
	return ends[0], ends[1], err
}

func (v *intervals) Interval(row []float64, level float64) (lower, upper float64, err error) {
	if err := cmp.Or(v.base.Schema.Check(row), fitted.CheckLevel("level", level)); err != nil {
		return 0, 0, err
	}
	w := v.smoother.open()
	defer w.close()
	w.aim(row)
	return v.interval(w, v.levels(level))
}

func (v *intervals) IntervalBatch(ctx context.Context, lower, upper []float64, x *mat.Dense, level float64, opts ...mat.Option) error {
	if err := cmp.Or(v.base.CheckBatch(ctx, opts, x, lower, upper), fitted.CheckLevel("level", level)); err != nil {
		return err
	}
	levels := v.levels(level)
	return v.smoother.batch(ctx, work.Resolve(opts), "finding intervals", x, v.cost(2), func(w *window, i int) (err error) {
		lower[i], upper[i], err = v.interval(w, levels)
		return err
	})
}
