package local

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/internal/work"
)

// A Criterion is what tuning minimises.
type Criterion string

// The criteria. The zero value is LeaveOneOut.
const (
	// LeaveOneOut is the mean squared error of predicting each row from the others.
	LeaveOneOut Criterion = "cv"

	// AICc is log σ² + (1 + tr H/n)/(1 − (tr H + 2)/n), for the mean squared residual
	// σ² of the fit Hy (Hurvich, Simonoff and Tsai, 1998). It undersmooths less often.
	AICc Criterion = "aic"
)

// A loss scores a smoother at some of its rows, or at all for nil, on a logarithmic
// scale. If grad is not nil it gets the derivatives by the log bandwidths. extra are
// the loss's own log bandwidths, which come last in grad.
type loss func(ctx context.Context, lim work.Limits, s *smoother, rows []int32, extra, grad []float64) (float64, tally, error)

func (c Criterion) loss(ctx context.Context, lim work.Limits, s *smoother, rows []int32, _, grad []float64) (score float64, t tally, err error) {
	p := &pass{without: c != AICc, with: c == AICc}
	if grad != nil {
		p.grad = make([]float64, 2*len(grad))
	}
	t, err = s.run(ctx, lim, rows, p)
	// Below this, residuals are rounding errors and must not decide anything.
	floor := (1e-16*s.variance + 1e-300) * t.weight
	if c != AICc {
		sum := t.heldOut + 2*t.unserved()*t.weight*s.variance + floor
		for j := range grad {
			grad[j] = p.grad[j] / sum
		}
		return math.Log(sum / t.weight), t, err
	}
	n, perRow := float64(s.units), float64(s.n)/float64(t.rows)
	trace := t.trace * perRow
	rest := n - trace - 2
	if rest <= 0 {
		return math.Inf(1), t, err
	}
	for j := range grad {
		grad[j] = p.grad[j]/(t.training+floor) + (2*n-2)/(rest*rest)*perRow*p.grad[len(grad)+j]
	}
	return math.Log((t.training+floor)/t.weight) + (n+trace)/rest, t, err
}
