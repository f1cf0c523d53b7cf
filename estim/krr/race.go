package krr

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
)

// Handicaps, in nats, give a near tie to the model that is safer on new rows.
// docs/accuracy.md has the studies that they must keep passing.
const (
	meanHandicap = -2.5
	lineHandicap = -2

	// The Laplacian kernel is a product over columns, and so close to an additive model
	// when it is wide. On few rows of several columns that is safer than it looks.
	laplacianHandicap = -1.5

	degreeHandicap = 0.5
	maxTunedDegree = 6
)

// perColumnHandicap is more than a bandwidth for each column gains by luck.
func perColumnHandicap(rows, columns int) float64 {
	return 3 + min(0.3*float64(columns), 0.5*float64(rows))
}

// cheapRung is the cost up to which one gradient takes a few milliseconds. Candidates
// then run side by side, each on one goroutine.
const cheapRung = 5e8

// race returns the candidate with the best likelihood, after its handicap.
func (t *tuner) race(ctx context.Context, lim work.Limits) (*candidate, error) {
	var field []*candidate
	var signal float64 // what the leader gained over the trend alone, for each row
	for rung, tab := range t.ladder {
		// Each heat runs on one scorer, and returns the candidates that it leaves.
		var heats []func(*scorer) ([]*candidate, error)
		for _, k := range t.entrants(rung, signal) {
			heats = append(heats, func(s *scorer) ([]*candidate, error) { return t.enter(ctx, s, k) })
		}
		if rung == 0 {
			field = t.plainCandidates()
		}
		for _, c := range field {
			heats = append(heats, func(s *scorer) ([]*candidate, error) { return []*candidate{c}, c.descend(ctx, s, tab.evals()) })
		}
		var err error
		if field, err = runHeats(ctx, t.progress(lim, rung), tab, heats); err != nil {
			return nil, err
		}
		score := func(c *candidate) float64 {
			if c.perColumn() {
				return c.value + c.handicap + perColumnHandicap(len(tab.y), len(c.columns))
			}
			return c.value + c.handicap
		}
		slices.SortStableFunc(field, func(a, b *candidate) int { return cmp.Compare(score(a), score(b)) })
		for _, c := range field {
			xLog(len(tab.y), c.kernel, c.perColumn(), score(c), c.theta[0], c.theta[2:min(len(c.theta), 6)])
		}
		if rung+1 < len(t.ladder) {
			signal = (tab.trendLikelihood() - score(field[0])) / float64(len(tab.y))
			field = survivors(field, tab, t.ladder[rung+1])
		}
	}
	return field[0], nil
}

func runHeats(ctx context.Context, lim work.Limits, tab *table, heats []func(*scorer) ([]*candidate, error)) ([]*candidate, error) {
	outer, inner := lim, lim.Quiet()
	outer.Workers = 1
	if n, width := tab.x.Dims(); tab.cost() < cheapRung {
		affordable := int(min(float64(lim.Memory())/8/scorerValues(n, width), float64(len(heats))))
		outer.Workers = max(min(lim.Sized(30*tab.cost()).Workers, affordable), 1)
		inner.Workers = max(lim.Goroutines()/outer.Workers, 1)
	}
	scorers, results := make([]scorer, outer.Workers), make([][]*candidate, len(heats))
	err := outer.Run(ctx, "tuning", len(heats), func(worker, heat int) (err error) {
		scorers[worker].table, scorers[worker].lim = tab, inner
		results[heat], err = heats[heat](&scorers[worker])
		return err
	})
	return slices.Concat(results...), err
}

// entrants returns the kernels to search from scratch on a rung: all on the first, and
// one on a later rung if the signal is faint, as more rows may show what fewer hid.
func (t *tuner) entrants(rung int, signal float64) (kernels []kern.Kernel) {
	switch t.Kernel {
	case nil:
		kernels = []kern.Kernel{kern.Gaussian{}, kern.Laplacian{}, kern.Matern32{}, kern.Matern52{}}
	case kern.Polynomial{}:
		for degree := maxTunedDegree; degree > 0; degree-- {
			kernels = append(kernels, kern.Polynomial{Degree: degree})
		}
	default:
		kernels = []kern.Kernel{t.Kernel}
	}
	switch cost := t.ladder[rung].cost(); {
	case rung == 0:
		return kernels
	case signal < 0.25 && cost < 5*cheapRung, signal < 0.01 && cost < 40*cheapRung:
		return kernels[:1]
	}
	return nil
}

// plainCandidates returns the mean and the straight line, where the settings allow them.
func (t *tuner) plainCandidates() (field []*candidate) {
	k := t.entrants(0, 0)[0]
	if degreeOf(t.Kernel) == 0 && degreeOf(k) > 0 {
		k = kern.Polynomial{Degree: 1}
	}
	if mean := t.space.newCandidate(k, t.ladder[0]); mean.free(atLambda) {
		mean.fix(atLambda, mean.upper[atLambda])
		mean.fix(atBandwidths, mean.theta[atBandwidths])
		mean.handicap, mean.theta[atUnitVariance] = meanHandicap, mean.upper[atUnitVariance]-5
		field = append(field, mean)
	}
	if line := t.space.newCandidate(k, t.ladder[0]); k == (kern.Gaussian{}) && line.free(atBandwidths) {
		line.fix(atBandwidths, line.upper[atBandwidths])
		line.putNoise(line.theta, 0.3/(widest*widest))
		line.handicap = lineHandicap
		field = append(field, line)
	}
	return field
}

// maxOwnColumns is the most bandwidths to search for a kernel of the caller's, each of
// whose derivatives takes a factorisation.
const maxOwnColumns = 8

// enter searches a kernel from scratch: with a shared bandwidth, then with one for each column.
func (t *tuner) enter(ctx context.Context, s *scorer, k kern.Kernel) ([]*candidate, error) {
	shared := t.space.newCandidate(k, s.table)
	columns := len(shared.columns)
	if shared.handicap = degreeHandicap * float64(degreeOf(k)); k == (kern.Laplacian{}) && columns > 2 {
		shared.handicap = laplacianHandicap
	}
	middling := shared.clone()
	if err := shared.survey(ctx, s); err != nil {
		return nil, err
	}
	if err := shared.descend(ctx, s, s.evals()); err != nil {
		return nil, err
	}
	if _, builtin := kern.Name(k); t.SharedBandwidth || columns < 2 || !builtin && columns > maxOwnColumns {
		return []*candidate{shared}, nil
	}
	// A shared bandwidth that ends far out has given up on all but the broadest
	// pattern, and there the gradient no longer points to a finer one in a few columns.
	starts := []*candidate{shared.split()}
	if middling.putNoise(middling.theta, 0.3); shared.theta[atLambda] > middling.theta[atLambda]+3 || math.Abs(shared.theta[atBandwidths]-middling.theta[atBandwidths]) > 1.5 {
		starts = append(starts, middling.split())
	}
	if k == (kern.Gaussian{}) && columns <= 6 {
		middling.put(middling.theta, atBandwidths, middling.theta[atBandwidths]-2)
		middling.putNoise(middling.theta, 0.05)
		starts = append(starts, middling.split())
	}
	for _, c := range starts {
		if err := c.descend(ctx, s, s.evals()); err != nil {
			return nil, err
		}
	}
	return []*candidate{shared, slices.MinFunc(starts, byValue)}, nil
}

// sameKernel does not use ==, which panics on a caller's kernel that holds a slice.
func sameKernel(a, b *candidate) bool {
	nameA, _ := kern.Name(a.kernel)
	nameB, _ := kern.Name(b.kernel)
	return nameA == nameB && degreeOf(a.kernel) == degreeOf(b.kernel)
}

func byValue(a, b *candidate) int { return cmp.Compare(a.value, b.value) }

// survivors returns the candidates, which are in order of merit on one rung, that are
// worth the cost of the next. The dearer it is, the nearer to the leader they must be.
func survivors(field []*candidate, from, to *table) []*candidate {
	room, margin := 4, 0.25
	if to.cost() > 8*cheapRung {
		room, margin = 1, 0.02
	} else if to.cost() > cheapRung {
		room, margin = 2, 0.12
	}
	leader := field[0]
	rough := func(c *candidate) bool { return c.kernel == kern.Laplacian{} }
	// Handicaps fade as rows are added, so the others go by their values alone.
	kept, rivalled := []*candidate{leader}, false
	for _, c := range slices.SortedStableFunc(slices.Values(field[1:]), byValue) {
		allowed := 2 + margin*float64(len(from.y))
		if leader.perColumn() && !c.perColumn() { // more rows only widen such a lead
			allowed = min(allowed, 2+perColumnHandicap(len(to.y), len(c.columns)))
		}
		twin := slices.ContainsFunc(kept, func(k *candidate) bool {
			return sameKernel(k, c) && k.searched() == c.searched()
		})
		if twin || !(c.value-leader.value < allowed) {
			continue
		}
		// The smooth kernels rise and fall together, so the other family has a place of its own.
		if !rivalled && rough(c) != rough(leader) {
			rivalled = true
			room++
		}
		if len(kept) < room {
			kept = append(kept, c)
		}
	}
	for _, c := range kept {
		c.curvature.Scale(float64(len(to.y)) / float64(len(from.y)))
	}
	return kept
}
