package local

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernreg/kernreg/solve"
)

// negligible is the least gain in a score that is preferred to a smoother fit.
const negligible = 1e-10

// descending returns points from hi down to lo, at most step apart.
func descending(hi, lo, step float64) []float64 {
	steps := max(int(math.Ceil((hi-lo)/step-1e-6)), 1)
	grid := make([]float64, steps+1)
	for i := range grid {
		grid[i] = hi + (lo-hi)*float64(i)/float64(steps)
	}
	return grid
}

// scan minimises f, which may have many basins, over a descending grid and between
// its points. A rough f has small basins within the large ones.
func (t *tuner) scan(grid []float64, rough bool, f func(float64) (float64, error)) (float64, error) {
	scores, err := t.survey(grid, f)
	if err != nil {
		return 0, err
	}
	best := lowest(scores)
	at, score := grid[best], scores[best]
	if rough && best > 0 {
		points := 16
		if t.s.n <= 512 {
			points = 160
		}
		hi, lo := min(at+0.7, grid[0]), max(at-0.7, grid[len(grid)-1])
		grid = descending(hi, lo, (hi-lo)/float64(points)+1e-9)
		if scores, err = mapScores(grid, f); err != nil {
			return 0, err
		}
	}
	// A basin's floor lies less than a rise to its sides below its best point.
	for _, i := range basins(scores, 3) {
		before, after := max(i-1, 0), min(i+1, len(grid)-1)
		if rise := max(scores[before], scores[after]) - scores[i]; rise < negligible || scores[i]-rise > score {
			continue
		}
		x, fx, err := solve.Brent(f, grid[after], grid[before], grid[i], scores[i], t.lineTolerance())
		if err != nil {
			return 0, err
		}
		if fx < score-negligible {
			at, score = x, fx
		}
	}
	return at, nil
}

// lineTolerance is the precision of a log bandwidth. Its square, or less, is what
// the score may lose.
func (t *tuner) lineTolerance() float64 {
	if t.s.n <= 512 {
		return 1e-5
	}
	return min(1e-5*float64(t.s.n), 0.1)
}

func mapScores(grid []float64, f func(float64) (float64, error)) (scores []float64, err error) {
	scores = make([]float64, len(grid))
	for i, at := range grid {
		if scores[i], err = f(at); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// survey scores the grid. Sweeps get dearer as the bandwidth narrows, so once the
// score has turned upwards, a point gets one only if a sample of rows favours it.
// The others are left at +Inf.
func (t *tuner) survey(grid []float64, f func(float64) (float64, error)) (scores []float64, err error) {
	if t.rows != nil || !t.s.sweeps() || t.everyFitCounts || t.s.n <= 512 {
		return mapScores(grid, f)
	}
	probes := t.s.draw(min(max(t.s.n/16, 128), 512), t.seed)
	probe := func(at float64) (float64, error) {
		t.rows = probes
		defer func() { t.rows = nil }()
		return f(at)
	}
	scores = slices.Repeat([]float64{math.Inf(1)}, len(grid))
	best, fits, probed, bar := 0, 0, -1, 0.0
	for i, at := range grid {
		if i > best+1 && grid[best]-at > 1.1 && fits > 256+t.s.n/1024 {
			if i%2 == 1 && i > best+2 { // a basin is wider than two steps
				continue
			}
			if probed != best {
				if bar, err = probe(grid[best]); err != nil {
					return nil, err
				}
				probed = best
			}
			score, err := probe(at)
			if err != nil {
				return nil, err
			}
			if score > bar-0.5/math.Sqrt(float64(len(probes))) {
				continue
			}
		}
		if scores[i], err = f(at); err != nil {
			return nil, err
		}
		if fits = t.last.fits; fits > 1<<15 && scores[i] < scores[best]-0.2 {
			// With next to no noise the score falls so steeply that a sample can follow it.
			t.rows = t.s.draw(1<<13, t.seed)
			rest, err := mapScores(grid[best:], f)
			return append(slices.Repeat([]float64{math.Inf(1)}, best), rest...), err
		}
		if scores[i] < scores[best]-negligible {
			best = i
		}
	}
	return scores, nil
}

// lowest returns the place of the least score, the first among near equals.
func lowest(scores []float64) (best int) {
	for i, score := range scores {
		if score < scores[best]-negligible {
			best = i
		}
	}
	return best
}

// basins returns the places of the lowest local minima, at most m, best first.
func basins(scores []float64, m int) (places []int) {
	for i, score := range scores {
		if (i == 0 || score < scores[i-1]) && (i+1 == len(scores) || score <= scores[i+1]) && !math.IsInf(score, 1) {
			places = append(places, i)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	return places[:min(m, len(places))]
}
