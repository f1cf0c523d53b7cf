package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// runOffRows is the fewest rows at which a run-off is likely to repay its cost.
const runOffRows = 4000

// gainPerDoubling is the share of the error by which the rougher kernel is expected to
// catch up each time the rows double. Where noise makes up the error it does not, but
// there the two differ by less than this.
const gainPerDoubling = 0.02

// rougher returns the kernel that is next less smooth than k, or nil.
func rougher(k kern.Kernel) kern.Kernel {
	switch k.(type) {
	case kern.Gaussian:
		return kern.Matern52{}
	case kern.Matern52:
		return kern.Matern32{}
	}
	return nil
}

// keepChallenger remembers the leader's rougher neighbour in a rung's field, if it is close.
func (t *tuner) keepChallenger(field []*candidate, rung int) {
	leader := field[0]
	for _, c := range field {
		if k := rougher(leader.kernel); k != nil && c.kernel == k && c.perColumn() == leader.perColumn() {
			if t.challenger = nil; c.value-leader.value < 0.05*float64(len(t.ladder[rung].y)) {
				t.challenger, t.challengerRung = c, rung
			}
			return
		}
	}
}

// runOff returns whichever of the race's winner and its challenger has the lower held-out
// error on a third of a long table. The more rows, the more a rougher kernel gains on a
// smooth one, and the likelihood on a subset is slow to show it.
func (t *tuner) runOff(ctx context.Context, winner *candidate) (*candidate, error) {
	c := t.challenger
	if !t.exact || t.pool.size < runOffRows || t.space.grouped || c == nil || c.kernel != rougher(winner.kernel) {
		return winner, nil
	}
	return t.decide(ctx, winner, c)
}

// decide brings c up to the last rung, and sets it against the winner.
func (t *tuner) decide(ctx context.Context, winner, c *candidate) (*candidate, error) {
	top := t.ladder[len(t.ladder)-1]
	s := &scorer{table: top, lim: t.lim.Quiet()}
	for _, tab := range t.ladder[t.challengerRung+1:] {
		s = &scorer{table: tab, lim: s.lim, trust: tab.trust(2)}
		c.promote()
		if err := c.descend(ctx, s, tab.evals()); err != nil {
			return nil, err
		}
		c.trail = append(c.trail, slices.Clone(c.theta))
	}
	if n := t.pool.size / 3; n > len(top.y) && t.lim.Reserve("", 2*mat.SymValues(n)) == nil {
		s = &scorer{table: t.pool.subset(n), lim: s.lim}
	}
	toBeat, err := s.score(ctx, heldOutError, winner.setting(winner.theta), nil)
	if err != nil {
		return nil, err
	}
	value, err := s.score(ctx, heldOutError, c.setting(c.theta), nil)
	doublings := math.Log2(float64(t.pool.size) / float64(len(s.y)))
	if value < toBeat+gainPerDoubling*doublings*float64(len(s.y)) {
		return c, err
	}
	return winner, err
}
