package local

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Distribution returns the conditional distribution of the target. Bandwidths that
// were given to Fit are kept. The others are tuned here, by likelihood
// cross-validation, as those that suit a mean need not suit a spread. The exceptions
// are an adaptive bandwidth and a compact kernel's, which stay as Fit chose them.
func (m *Model) Distribution(ctx context.Context, opts ...mat.Option) (*Distribution, error) {
	if m.smoother == nil {
		return nil, estim.ErrNoModel
	}
	lim, s := work.Resolve(opts), m.smoother
	if err := lim.Reserve("the conditional distribution", float64(s.n)*float64(2*len(s.axes)+16)); err != nil {
		return nil, err
	}
	retune := !m.bandwidthGiven && s.neighbors == 0 && !s.compact() && len(s.axes) > 0
	if s.units < 2 && (m.targetBandwidth == 0 || s.degree > 0) {
		return nil, fmt.Errorf("%w: the target's spread can't be estimated from one independent row", estim.ErrTooFewRows)
	}
	t, err := m.scatter(ctx, lim, retune)
	if err != nil {
		return nil, err
	}
	d := &Distribution{model: m, smoother: s.over(t)}
	d.smoother.degree = 0
	h := 0.0
	if m.targetBandwidth > 0 {
		h = min(max(m.targetBandwidth/s.yUnit, 1/maxScale), maxScale)
	}
	if h, err = d.smoother.tuneConditional(ctx, lim, h, retune, m.seed); err != nil {
		return nil, err
	}
	if d.bins, err = binTargets(ctx, lim, t, h); err != nil {
		return nil, err
	}
	return d, nil
}

// scatter returns the table whose targets the distribution mixes: the model's own
// for a local mean, and otherwise held-out residuals. It has no proxies. If the
// bandwidths are free, or the residuals dear, it holds a sample of a long table.
func (m *Model) scatter(ctx context.Context, lim work.Limits, free bool) (*table, error) {
	s := m.smoother
	t := *s.table
	var rows []int32
	if free {
		rows = t.draw(pilotRows, m.seed)
	} else if s.degree > 0 {
		rows = s.assessed(m.seed)
	}
	if s.degree > 0 {
		p := &pass{without: true, heldOut: make([]float64, len(t.y))}
		if _, err := s.run(ctx, lim, rows, p); err != nil {
			return nil, err
		}
		t.y, t.wy = p.heldOut, make([]float64, len(t.y))
		for i, y := range s.y {
			t.y[i] = min(max(y-t.y[i], -farthest), farthest)
			t.wy[i] = t.w[i] * t.y[i]
		}
	}
	scatter := &t
	if rows != nil {
		var err error
		if scatter, err = t.subset(ctx, lim, rows, s.scale); err != nil {
			return nil, err
		}
	}
	scatter.proxies = nil
	return scatter, nil
}

// tuneConditional tunes the target's bandwidth h if it is 0, and the smoother's if
// they are free. It returns h.
func (s *smoother) tuneConditional(ctx context.Context, lim work.Limits, h float64, free bool, seed uint64) (float64, error) {
	y := s.y[:s.n]
	if h == 0 && slices.Max(y)-slices.Min(y) < 1/maxScale { // nothing to spread but rounding
		return min(max(0x1p-52*math.Abs(s.yCentre/s.yUnit), 1/maxScale), maxScale), nil
	}
	var extra []bracket
	if h == 0 {
		extra = append(extra, bracketOf(y, s.numeric+1))
	}
	t := newTuner(ctx, lim, *s, conditionalLoss(s.table, h), seed, extra...)
	var err error
	if free {
		err = t.bandwidths()
		s.scale = t.s.scale
	} else if h == 0 {
		t.afford(descendFlops/8, 256)
		t.theta[len(s.axes)], err = t.scan(descending(extra[0].wide, extra[0].lo, 0.7), false, func(at float64) (float64, error) {
			return t.rescore([]float64{at}, nil)
		})
	}
	if h == 0 {
		h = max(math.Exp(t.theta[len(s.axes)]), 1/maxScale)
	}
	return h, err
}
