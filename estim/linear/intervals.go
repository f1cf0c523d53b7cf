package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/internal/student"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Intervals returns prediction intervals for a new row of average weight. Those of
// [OLS] are the classical ŷ ± t·s·√(1 + leverage). The other methods' are ŷ ± a quantile
// of the held-out errors, and give [estim.ErrNotDiagnosed] if there are none.
func (m *Model) Intervals(ctx context.Context, _ ...mat.Option) (estim.Intervals, error) {
	switch {
	case m.base.Schema == nil:
		return nil, estim.ErrNoModel
	case m.spread == nil && m.misses == nil:
		return nil, estim.ErrNotDiagnosed
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return intervals{m}, nil
}

type intervals struct{ *Model }

func (v intervals) Interval(row []float64, level float64) (lower, upper float64, err error) {
	if err := fitted.CheckLevel("level", level); err != nil {
		return 0, 0, err
	}
	return v.around(row, v.halfWidth(level))
}

func (v intervals) IntervalBatch(ctx context.Context, lower, upper []float64, x *mat.Dense, level float64, opts ...mat.Option) error {
	if err := fitted.CheckLevel("level", level); err != nil {
		return err
	}
	if err := v.base.CheckBatch(ctx, opts, x, lower, upper); err != nil {
		return err
	}
	half, cost := v.halfWidth(level), v.base.Schema.Len()
	if v.spread != nil {
		cost += len(v.spread.inverse) / 4
	}
	return fitted.EachRow(ctx, work.Resolve(opts), len(lower), cost, func(i int) (err error) {
		lower[i], upper[i], err = v.around(x.Row(i), half)
		return err
	})
}

func (v intervals) halfWidth(level float64) float64 {
	if v.spread != nil {
		return student.HalfWidth(level, v.spread.freedom) * v.spread.sigma
	}
	return fitted.ErrorBound(v.misses.sizes, level)
}

func (v intervals) around(row []float64, half float64) (lower, upper float64, err error) {
	centre, err := v.Predict(row)
	if err != nil {
		return 0, 0, err
	}
	if v.spread != nil {
		half *= math.Sqrt(1 + v.spread.leverage(row))
	}
	if !floats.AllFinite(centre-half, centre+half) {
		return 0, 0, estim.ErrOverflow
	}
	return centre - half, centre + half, nil
}

// A spread is the sampling distribution of a least-squares fit.
type spread struct {
	sigma   float64 // the noise in a row of average weight
	freedom int
	base    float64 // the leverage at the means
	axes    []axis
	inverse []float64 // R⁻¹, each row from its diagonal on
}

// An axis takes a term to a column of the matrix that was factored.
type axis struct {
	term
	anchor, offset, scale float64
}

func (s *spread) row(i int) []float64 {
	n := len(s.axes)
	return s.inverse[i*n-i*(i-1)/2:][:n-i]
}

var scratch work.Scratch

// leverage returns the variance of the fit at row, over that of the noise.
func (s *spread) leverage(row []float64) float64 {
	buf := scratch.Get(len(s.axes))
	defer scratch.Put(buf)
	sum := *buf
	clear(sum)
	for i, a := range s.axes {
		asm.Axpy((a.of(row)-a.anchor-a.offset)/a.scale, s.row(i), sum[i:])
	}
	return s.base + asm.Dot(sum, sum)
}

func (s *spread) code(c *modelfile.Codec, schema *estim.Schema) {
	c.Float(&s.sigma)
	c.Int(&s.freedom)
	c.Float(&s.base)
	modelfile.List(c, &s.axes, func(a *axis) {
		a.code(c, schema)
		c.Float(&a.anchor)
		c.Float(&a.offset)
		c.Float(&a.scale)
	})
	c.Floats(&s.inverse)
	n := int64(len(s.axes))
	c.Require(s.sigma >= 0 && s.freedom > 0 && s.base >= 0 && int64(len(s.inverse)) == n*(n+1)/2, "its standard errors are inconsistent")
}

// A calibration is the sizes of the held-out errors, in ascending order.
type calibration struct{ sizes []float64 }

// newCalibration keeps enough evenly spaced sizes to give any level to within 0.001.
func newCalibration(ctx context.Context, lim work.Limits, sizes []float64) (*calibration, error) {
	sizes, err := indices.Sort(ctx, lim, indices.Sequence[int32](len(sizes)), sizes)
	kept := make([]float64, min(len(sizes), 999))
	for i := range kept {
		kept[i] = sizes[int64(i+1)*int64(len(sizes)+1)/int64(len(kept)+1)-1]
	}
	return &calibration{kept}, err
}

func (c *calibration) code(codec *modelfile.Codec) {
	codec.Floats(&c.sizes)
	codec.Require(len(c.sizes) > 0 && slices.IsSorted(c.sizes) && c.sizes[0] >= 0, "its held-out errors are inconsistent")
}
