package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/kern"
)

// kernels returns those to choose from, the plainest first.
func (t *tuner) kernels() (kernels []kern.Kernel) {
	switch t.Kernel {
	case nil:
		return []kern.Kernel{kern.Gaussian{}, kern.Laplacian{}, kern.Matern32{}, kern.Matern52{}}
	case kern.Polynomial{}:
		for degree := 1; degree <= maxTunedDegree; degree++ {
			kernels = append(kernels, kern.Polynomial{Degree: degree})
		}
		return kernels
	}
	return []kern.Kernel{t.Kernel}
}

// entrants returns the kernels to search from scratch on a rung: all on the first. Later
// the first enters again if the signal was faint, as more rows may show what fewer hid.
func (t *tuner) entrants(rung int, field []*candidate) []kern.Kernel {
	if rung == 0 {
		return t.kernels()
	}
	below, leader, cost := t.ladder[rung-1], field[0], t.ladder[rung].cost()
	signal := (below.trendLikelihood() - leader.score(len(below.y))) / float64(len(below.y)) // about −log √(1−R²)
	if degreeOf(leader.kernel) == 0 && (signal < 0.25 && cost < 5*cheapRung || signal < 0.01 && cost < 40*cheapRung) {
		return t.kernels()[:1]
	}
	return nil
}

// plainCandidates returns the mean and the straight line, where the settings allow them.
func (t *tuner) plainCandidates() (field []*candidate) {
	k := t.kernels()[0]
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

// enter searches a kernel from scratch.
func (t *tuner) enter(ctx context.Context, s *scorer, k kern.Kernel) ([]*candidate, error) {
	c := t.space.newCandidate(k, s.table)
	if c.handicap = degreeHandicap * float64(degreeOf(k)); c.rough() && len(c.columns) > 2 {
		c.handicap = laplacianHandicap
	}
	if err := c.survey(ctx, s, 3, []float64{1, 0.02}); err != nil {
		return nil, err
	}
	return t.descendAndSplit(ctx, s, c)
}

// descendAndSplit returns the best point near a candidate with a shared bandwidth, and
// the best with one for each column, if the settings allow that.
func (t *tuner) descendAndSplit(ctx context.Context, s *scorer, shared *candidate) ([]*candidate, error) {
	if err := shared.descend(ctx, s, s.evals()); err != nil {
		return nil, err
	}
	columns := len(shared.columns)
	if _, builtin := kern.Name(shared.kernel); t.SharedBandwidth || columns < 2 || !builtin && columns > maxOwnColumns {
		return []*candidate{shared}, nil
	}
	starts, typical := []*candidate{shared.split()}, shared.typical(shared.kernel)
	startAt := func(bandwidth, noise float64) {
		c := shared.clone()
		c.put(c.theta, atBandwidths, bandwidth)
		c.putNoise(c.theta, noise)
		c.precision = 0
		starts = append(starts, c.split())
	}
	// A shared bandwidth that ends far out has given up on all but the broadest
	// pattern, and there the gradient no longer points to a finer one in a few columns.
	if shared.theta[atLambda] > math.Log(6*shared.diagonal) || math.Abs(shared.theta[atBandwidths]-typical) > 1.5 {
		startAt(typical, 0.3)
	}
	if shared.kernel == (kern.Gaussian{}) && columns <= 6 && shared.theta[atBandwidths] > typical-1.5 {
		startAt(typical-2, 0.05)
	}
	for _, c := range starts {
		if err := c.descend(ctx, s, s.evals()); err != nil {
			return nil, err
		}
	}
	return []*candidate{shared, slices.MinFunc(starts, byValue)}, nil
}
