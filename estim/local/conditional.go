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

// Distribution returns the conditional distribution of the target. Its bandwidths are
// tuned here, by likelihood cross-validation, as those that suit a mean need not suit
// a spread. But a local mean keeps the bandwidths of its columns if they were given,
// adaptive or a compact kernel's; and a higher degree does if TargetBandwidth was given.
func (m *Model) Distribution(ctx context.Context, opts ...mat.Option) (*Distribution, error) {
	if m.smoother == nil {
		return nil, estim.ErrNoModel
	}
	return m.distribution(ctx, work.Resolve(opts), m.smoother.degree > 0)
}

// distribution returns a mixture of the targets, or of the residuals.
func (m *Model) distribution(ctx context.Context, lim work.Limits, ofResiduals bool) (*Distribution, error) {
	s := m.smoother
	if err := lim.Reserve("the conditional distribution", float64(s.n)*float64(2*len(s.axes)+16)); err != nil {
		return nil, err
	}
	if s.units < 2 && (m.targetBandwidth == 0 || ofResiduals) {
		return nil, fmt.Errorf("%w: the target's spread can't be estimated from one independent row", estim.ErrTooFewRows)
	}
	d, free := &Distribution{base: &m.base}, !m.bandwidthGiven && s.neighbors == 0 && !s.compact()
	if ofResiduals {
		d.curve, free = s, m.targetBandwidth == 0
	}
	free = free && len(s.axes) > 0
	t, err := m.scatter(ctx, lim, ofResiduals, free)
	if err != nil {
		return nil, err
	}
	d.smoother = s.over(t)
	d.smoother.degree = 0
	if ofResiduals && free {
		d.smoother.shape, d.smoother.neighbors = shapes[0], 0
		if err := d.standardise(ctx, lim, m.seed); err != nil {
			return nil, err
		}
	}
	rows := *d.smoother.table // a mixture needs each of them
	rows.proxies = nil
	d.smoother = d.smoother.over(&rows)

	h := 0.0
	if m.targetBandwidth > 0 {
		h = min(max(m.targetBandwidth/s.yUnit, 1/maxScale), maxScale)
	}
	if h, err = d.smoother.tuneConditional(ctx, lim, h, free, m.seed); err != nil {
		return nil, err
	}
	if d.bins, err = binTargets(ctx, lim, &rows, h); err != nil {
		return nil, err
	}
	return d, nil
}

// scatter returns the table whose targets a distribution mixes. If the bandwidths are
// free, or the residuals dear, it holds a sample of a long table.
func (m *Model) scatter(ctx context.Context, lim work.Limits, ofResiduals, free bool) (t *table, err error) {
	s := m.smoother
	var rows []int32
	if t = s.table; free {
		rows = t.draw(pilotRows, m.seed)
	} else if ofResiduals {
		rows = s.assessed(m.seed)
	}
	if ofResiduals {
		p := &pass{without: true, heldOut: make([]float64, s.n)}
		if _, err = s.run(ctx, lim, rows, p); err == nil {
			t, err = t.withTargets(ctx, lim, func(i int) float64 { return s.y[i] - p.heldOut[i] })
		}
	}
	if rows == nil || err != nil {
		return t, err
	}
	return t.subset(ctx, lim, rows, s.scale)
}

// leastSpread is added to the residuals' local size over their mean size, so that a
// few small ones can't make the distribution a spike, nor inflate a large one beside
// them. A short table says little about that size, and so gets more.
func (s *smoother) leastSpread() float64 { return min(max(100/float64(s.n)/float64(s.n), 0.02), 1) }

// standardise smooths the size of the residuals, and divides them by it. One target
// bandwidth then serves where they are large and where they are small.
func (d *Distribution) standardise(ctx context.Context, lim work.Limits, seed uint64) error {
	s, size := d.smoother, 0.0
	for _, wy := range s.wy {
		size += math.Abs(wy) / s.weight
	}
	if size == 0 {
		return nil
	}
	sizes, err := s.withTargets(ctx, lim, func(i int) float64 { return math.Abs(s.y[i])/size + s.leastSpread() })
	if err != nil {
		return err
	}
	d.spread = s.over(sizes)
	t := newTuner(ctx, lim, *d.spread, LeaveOneOut.loss, seed)
	if err := t.bandwidths(); err != nil {
		return err
	}
	d.spread.scale = t.s.scale
	p := &pass{without: true, heldOut: make([]float64, s.n)}
	if _, err := d.spread.run(ctx, lim, nil, p); err != nil {
		return err
	}
	s.table, err = s.withTargets(ctx, lim, func(i int) float64 { return s.y[i] / max(p.heldOut[i], s.leastSpread()) })
	return err
}

// tuneConditional tunes the target's bandwidth h if it is 0, and the smoother's if
// they are free. It returns h.
func (s *smoother) tuneConditional(ctx context.Context, lim work.Limits, h float64, free bool, seed uint64) (float64, error) {
	y := s.y[:s.n]
	extent := slices.Max(y) - slices.Min(y)
	if h == 0 && extent < 1/maxScale { // nothing to spread but rounding
		return min(max(0x1p-52*math.Abs(s.yCentre/s.yUnit), 1/maxScale), maxScale), nil
	}
	if !free && h == 0 && s.n > 2*pilotRows {
		// Few queries of a long table would rank bandwidths by chance. A sample of its rows
		// needs a wider one, by the rate that theory gives.
		thin, err := s.subset(ctx, lim, s.draw(pilotRows, seed), s.scale)
		if err != nil {
			return 0, err
		}
		thin.proxies = nil
		h, err = s.over(thin).tuneConditional(ctx, lim, 0, false, seed)
		return max(h*math.Pow(float64(thin.n)/float64(s.n), 0.2), 1/maxScale), err
	}
	var extra []bracket
	if h == 0 {
		extra = append(extra, bracketOf(y, extent, s.numeric+1))
	}
	t := newTuner(ctx, lim, *s, conditionalLoss(s.table, h), seed, extra...)
	var err error
	if free {
		err = t.bandwidths()
		s.scale = t.s.scale
	} else if h == 0 {
		t.afford(descendFlops/4, 1024)
		t.theta[len(s.axes)], err = t.scan(descending(extra[0].wide, extra[0].lo, 0.7), false, func(at float64) (float64, error) {
			return t.rescore([]float64{at}, nil)
		})
	}
	if h == 0 {
		h = max(math.Exp(t.theta[len(s.axes)]), 1/maxScale)
	}
	return h, err
}
