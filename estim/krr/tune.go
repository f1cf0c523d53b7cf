package krr

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/solve"
)

// A tuner chooses parameters on a ladder of subsets, each twice the last and so eight
// times as dear. Candidates race up it by likelihood; then the winner climbs it again
// by held-out error, which it keeps only for a gain too large to be luck.
type tuner struct {
	*problem
	space  *searchSpace
	pool   *pool
	ladder []*table

	challenger     *candidate // for the run-off
	challengerRung int        // the last that it ran on
}

const (
	// The first rung, where every candidate is searched from scratch, has at most longFirstRung
	// rows. On a short ladder rowsToSpare for each column will do, or shortFirstRung.
	shortFirstRung, longFirstRung = 250, 400

	// The last rung has all rows up to wholeRows, then half of them up to lastRung. More
	// rows barely move the optimum, and so a search never costs many times the final fit.
	wholeRows, lastRung = 2500, 4096

	// raceShare is the part of tuning's time that the race typically takes.
	raceShare = 0.8
)

func (p *problem) tune(ctx context.Context) (parameters, error) {
	if p.units().Len() < 2 {
		return parameters{}, fmt.Errorf("%w: tuning needs two rows or groups that differ; add some, or give both the bandwidth and lambda", estim.ErrTooFewRows)
	}
	t := &tuner{problem: p, space: p.newSearchSpace()}
	if err := t.buildLadder(ctx); err != nil {
		return parameters{}, err
	}
	best, err := t.race(ctx, p.lim.Part("tuning", 0, raceShare))
	if err != nil {
		return parameters{}, err
	}
	if best, err = t.runOff(ctx, best); err != nil {
		return parameters{}, err
	}
	if t.space.grouped {
		if err := t.absorbUnitVariance(ctx, best); err != nil {
			return parameters{}, err
		}
	}
	if best, err = t.refine(ctx, p.lim.Part("tuning", raceShare, 1), best); err != nil {
		return parameters{}, err
	}
	p.lim.Report("tuning", 1)
	return p.parameters(best), nil
}

func (t *tuner) buildLadder(ctx context.Context) error {
	pl := t.newPool()
	t.pool = pl
	n := min(pl.size, max(wholeRows, min(pl.size/2, lastRung)))
	for t.lim.Reserve("", scorerValues(n, t.encoding.width)) != nil && n > 64 {
		n -= n / 8
	}
	if err := t.lim.Reserve(fmt.Sprintf("tuning on %d rows", n), scorerValues(n, t.encoding.width)); err != nil {
		return err
	}
	firstRung := longFirstRung
	if t.space.short = gradientCost(n, t.encoding.width) < cheapRung; t.space.short {
		firstRung = min(max(rowsToSpare*t.sample.P, shortFirstRung), longFirstRung)
	}
	// A rung needs rows to spare beyond those that the trend takes.
	for ; ctx.Err() == nil; n = (n + 1) / 2 {
		tab := pl.subset(n)
		tab.slight = t.exact && pl.size >= runOffRows && 2*n <= pl.size
		if t.ladder = append(t.ladder, tab); n <= max(firstRung, 8*len(t.encoding.terms)) {
			break
		}
	}
	slices.Reverse(t.ladder)
	return ctx.Err()
}

// cost returns about how many operations a gradient of the likelihood takes on a table.
func (t *table) cost() float64 { return gradientCost(t.x.Dims()) }

func gradientCost(n, width int) float64 {
	return float64(n) * float64(n) * float64(n+6*width+200)
}

// evals returns how many gradients a candidate may take on a table: all that it needs on
// a small one, and a few steps on a large one, where it starts near the optimum.
func (t *table) evals() int {
	least := 3.0
	if t.slight {
		least = 6
	}
	return int(min(max(2.5e10/t.cost(), least), 50))
}

// trust returns the gain for each row, about the share of the error, below which a search
// on a table need not check its last step. It is small if rivals are to be told apart.
func (t *table) trust(searches int) float64 {
	switch {
	case t.cost() < cheapRung/8:
		return 0
	case searches == 1 && t.cost() > 8*cheapRung && !t.slight:
		return 0.015
	}
	return 0.002
}

// progress returns the limits for the work on a rung, as a part of that on the ladder.
func (t *tuner) progress(lim work.Limits, rung int) work.Limits {
	done := func(rungs int) float64 {
		return (math.Exp2(float64(rungs)) - 1) / (math.Exp2(float64(len(t.ladder))) - 1)
	}
	return lim.Part("tuning", done(rung), done(rung+1))
}

// absorbUnitVariance sets λ by held-out error. The fit has no effects of units, so its
// λ must stand for their variance too: once if rows of a unit lie apart, and once for
// each row if they coincide.
func (t *tuner) absorbUnitVariance(ctx context.Context, c *candidate) error {
	s := &scorer{table: t.ladder[len(t.ladder)-1], lim: t.lim.Quiet()}
	at := c.setting(c.theta)
	c.criterion = heldOutError
	if c.fix(atUnitVariance, 0); !c.free(atLambda) {
		return nil
	}
	once := math.Log(at.lambda + at.unitVariance*min(c.typicalWeight, 1))
	each := math.Log(at.lambda + at.unitVariance*min(c.typicalWeight, 1)*float64(len(s.y))/float64(len(s.pinned)))
	c.put(c.theta, atLambda, (once+each)/2)
	if s.evenness()*float64(len(s.pinned)) < 1.5 { // one heavy unit would decide
		return nil
	}
	c.anchor = slices.Clone(c.theta)
	theta := slices.Clone(c.theta)
	score := func(logLambda float64) (float64, error) {
		theta[atLambda] = logLambda
		return c.at(ctx, s, theta)
	}
	start := c.theta[atLambda]
	value, err := score(start)
	if err == nil {
		lo, hi := max(once-3, c.lower[atLambda]), min(each+5, c.upper[atLambda])
		c.theta[atLambda], _, err = solve.Brent(score, min(lo, start), max(hi, start), start, value, 0.4)
	}
	return err
}

// refine returns the race's winner, or a copy tuned by held-out error if that is clearly
// better, as it is where no kernel describes the data well: when the noise is very
// unequal, say. A trial on a small rung spares most tables the large ones.
func (t *tuner) refine(ctx context.Context, lim work.Limits, winner *candidate) (*candidate, error) {
	c := winner.clone()
	c.criterion = heldOutError
	started := false
	luck := float64(c.searched()) // about twice what fitting as many numbers to noise gains
	for rung, tab := range t.ladder {
		last := rung == len(t.ladder)-1
		if !last && t.ladder[rung+1].cost() < cheapRung {
			continue
		}
		even := tab.evenness()
		if luck == 0 || even*float64(len(tab.pinned)) < 4*luck {
			return winner, nil
		}
		t.progress(lim, rung).Report("tuning", 0)
		// The likelihood's choice on as many rows is the one to beat.
		c.anchor = winner.theta
		if k := len(winner.trail) - len(t.ladder) + rung; k >= 0 && !t.space.grouped {
			c.anchor = winner.trail[k]
		}
		if !started {
			copy(c.theta, c.anchor)
			started = true
		}
		s := &scorer{table: tab, lim: lim.Quiet(), trust: tab.trust(2)}
		before, err := c.at(ctx, s, c.anchor)
		if err != nil {
			return nil, err
		}
		if err := c.descend(ctx, s, max(tab.evals(), 5)); err != nil {
			return nil, err
		}
		needed := (1.5*luck + 3) / even
		if !last { // the next rung must promise 2% of the error
			needed = max(needed/2, 0.02*float64(len(tab.pinned)))
		}
		if !(before-c.value > needed) {
			return winner, nil
		}
		c.curvature.Scale(stiffening)
	}
	return c, nil
}

// evenness returns the share of the units that would give as steady a mean if all weighed
// the same (Kish, 1965). A search can fit the errors of a few heavy ones by luck.
func (t *table) evenness() float64 {
	var sum, squares float64
	for unit, hi := range t.starts[1:] {
		weight := 0.0
		for _, noise := range t.noise[t.starts[unit]:hi] {
			weight += 1 / noise
		}
		sum, squares = sum+weight, squares+weight*weight
	}
	return sum * sum / squares / float64(len(t.pinned))
}
