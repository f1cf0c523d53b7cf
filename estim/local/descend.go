package local

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/solve"
)

// several tunes more than one bandwidth, for the Gaussian kernel. The score has
// many basins, so it descends from several starts on a sample of the rows, and
// then from the best of those on as many rows as it can afford.
func (t *tuner) several() error {
	if t.s.n > 2*pilotRows {
		return t.fromPilot()
	}
	t.afford(exploreFlops, 256)
	if _, err := t.scaleAll(descending(3, -2.5, 0.5), false); err != nil {
		return err
	}
	if p := len(t.theta); p > 8 && t.s.units < 20*p {
		return t.sparingly()
	}
	if err := t.explore(); err != nil {
		return err
	}
	tolerance := 1e-14 // so that the path to the floor leaves no trace
	sampled := t.rows != nil
	if sampled {
		t.afford(descendFlops, 1024)
		t.leavePlateaus(t.theta)
		tolerance = 1e-5
	}
	score, err := t.descend(t.theta, tolerance)
	if err == nil && sampled && t.rows == nil && t.s.degree == 0 {
		score, err = t.hop(score, tolerance)
	}
	if err != nil {
		return err
	}
	return t.smoothOut(score)
}

// hop looks for a lower basin next to theta's, which a sample of the rows can't show:
// an isolated row's mean jumps as a ratio of bandwidths changes its nearest neighbour.
// It trades each bandwidth against the rest, and descends from the lowest such point
// if that is not well up the wall of the present basin.
func (t *tuner) hop(floor, tolerance float64) (float64, error) {
	const step, wall = 0.3, 0.01
	var from []float64
	lowest, p := floor+wall, t.s.numeric
	for try := 0; try < 2*p && p > 1; try++ {
		theta, by := slices.Clone(t.theta), step*float64(1-try%2*2)
		if theta[try/2] >= t.brackets[try/2].wide {
			continue
		}
		theta[try/2] += by
		for j, b := range t.brackets[:p] {
			theta[j] = min(max(theta[j]-by/float64(p), b.lo), b.hi)
		}
		score, err := t.score(theta, nil)
		if err != nil {
			return 0, err
		}
		if score < lowest {
			lowest, from = score, theta
		}
	}
	if from == nil {
		return floor, nil
	}
	score, err := t.descendBy(step/4, from, tolerance) // a long step would land in the old basin
	if err != nil || score >= floor-10*tolerance {
		return floor, err
	}
	t.theta = from
	return score, nil
}

// sparingly tunes so many bandwidths, for so few rows, that they could fit noise.
// Each column in use is charged 2·log p nats, twice what a linear term would be
// (Foster and George, 1994), and the result must beat theta, in which the columns
// were scaled together.
func (t *tuner) sparingly() error {
	together, p := slices.Clone(t.theta), float64(len(t.theta))
	t.afford(descendFlops, 1024)
	bar, err := t.score(together, nil)
	if t.shared = true; err != nil || float64(t.s.units) < p {
		return err
	}
	t.charge = 4 * math.Log(p) / float64(t.s.units)
	defer func() { t.charge = 0 }()
	for j, b := range t.brackets {
		t.theta[j] = b.wide
	}
	score, err := t.descend(t.theta, 1e-6)
	if t.shared = score >= bar; t.shared || err != nil {
		t.theta = together
		return err
	}
	return t.smoothOut(score)
}

// scaleAll moves all log bandwidths by the best amount along a grid, and returns the score.
func (t *tuner) scaleAll(grid []float64, rough bool) (float64, error) {
	from := slices.Clone(t.theta)
	move := func(by float64) (float64, error) {
		for j, b := range t.brackets {
			if j < t.s.numeric && from[j] < b.hi-0.01 || t.s.numeric == 0 {
				t.theta[j] = min(max(from[j]+by, b.lo), b.hi)
			}
		}
		return t.score(t.theta, nil)
	}
	if rough {
		by, err := t.scan(grid, true, move)
		if err != nil {
			return 0, err
		}
		return move(by)
	}
	scores, err := mapScores(grid, move)
	if err != nil {
		return 0, err
	}
	return move(grid[lowest(scores)])
}

// leavePlateaus moves theta in from where the score is too flat to descend.
func (t *tuner) leavePlateaus(theta []float64) {
	for j, b := range t.brackets {
		if theta[j] = min(theta[j], b.wide+0.5); b == categoryBracket {
			theta[j] = max(theta[j], -1.2)
		}
	}
}

// descend moves theta to the floor of its basin, to within tolerance of the score.
func (t *tuner) descend(theta []float64, tolerance float64) (float64, error) {
	return t.descendBy(1, theta, tolerance)
}

func (t *tuner) descendBy(maxStep float64, theta []float64, tolerance float64) (float64, error) {
	search := solve.LBFGS{MaxStep: maxStep, MaxEvals: 30 + 5*min(len(theta), 20), GradTol: tolerance, ValueTol: tolerance}
	for _, b := range t.brackets {
		search.Lower, search.Upper = append(search.Lower, b.lo), append(search.Upper, b.hi)
	}
	found, err := search.Minimize(t.score, theta)
	return found.Value, err
}

// explore descends from theta and then, while its budget lasts, from the best so
// far with one bandwidth sent elsewhere, and from random points. It gives up once
// they keep leading to the same floor.
func (t *tuner) explore() error {
	tolerance := 3e-5
	if t.rows != nil {
		tolerance = 3e-4
	}
	t.leavePlateaus(t.theta)
	best, err := t.descend(t.theta, tolerance)
	if err != nil {
		return err
	}
	p, rng := len(t.theta), rand.New(rand.NewPCG(t.seed, 2))
	budget := t.spent + 50*exploreFlops
	if t.s.degree == 2 { // its score has narrow pits that fit noise, best left unfound
		budget = 0
	}
	for try, same := 0, 0; try < 4*p+8 && same < 2*p && t.spent < budget; try++ {
		theta := slices.Clone(t.theta)
		t.leavePlateaus(theta)
		switch j := try / 2 % p; {
		case try%2 == 1 || try >= 4*p:
			for j, b := range t.brackets {
				theta[j] = min(b.start+0.3+rng.NormFloat64(), b.wide+0.5)
			}
		case try < 2*p && theta[j] < t.brackets[j].wide:
			theta[j] = t.brackets[j].wide + 0.5
		case try < 2*p:
			theta[j] = t.brackets[j].start
		default:
			theta[j] = min(theta[j], t.brackets[j].start) - 1.2
		}
		score, err := t.descend(theta, tolerance)
		if err != nil {
			return err
		}
		if same++; math.Abs(score-best) > 10*tolerance {
			same = 0
		}
		if score < best-10*tolerance {
			best, t.theta = score, theta
		}
	}
	return nil
}

// smoothOut sends to the top each bandwidth that a descent left on its way there.
func (t *tuner) smoothOut(score float64) error {
	for j, b := range t.brackets {
		if was := t.theta[j]; was > b.wide+0.5 && was < b.hi {
			t.theta[j] = b.hi
			top, err := t.score(t.theta, nil)
			if err != nil {
				return err
			}
			if top <= score+negligible {
				score = top
			} else {
				t.theta[j] = was
			}
		}
	}
	return nil
}

// fromPilot tunes on a sample of a long table, narrows the bandwidths at the rate
// that theory gives for its full length, and checks that factor on all of it.
func (t *tuner) fromPilot() error {
	whole := t.s
	scale := make([]float64, len(whole.axes))
	for j := range scale {
		scale[j] = math.Exp(-t.theta[j])
	}
	pilot, err := whole.subset(t.ctx, t.lim, whole.draw(pilotRows, t.seed+1), scale)
	if err != nil {
		return err
	}
	t.s = *whole.over(pilot)
	err = t.several()
	if t.s = whole; err != nil {
		return err
	}
	active := 0
	for j := range whole.numeric {
		if t.theta[j] < t.brackets[j].wide {
			active++
		}
	}
	rate := math.Log(float64(pilotRows)/float64(whole.n)) / float64(4+4*(whole.degree/2)+active)
	t.afford(descendFlops, 1024)
	_, err = t.scaleAll([]float64{rate / 2, rate, 1.5 * rate}, false)
	return err
}

// polish tunes a compact kernel's bandwidths from near their optimum. Its score has
// kinks or steps, so each is moved in turn, by ever smaller amounts.
func (t *tuner) polish() error {
	t.afford(descendFlops/8, 512)
	score, err := t.scaleAll(descending(1.2, -0.6, 0.15), t.s.n <= 512)
	if err != nil || t.shared {
		return err
	}
	budget := t.spent + 10*descendFlops
	for step := 0.4; step > max(t.lineTolerance(), 0.002) && t.spent < budget; {
		before := score
		for j, b := range t.brackets {
			for _, by := range [...]float64{step, -step, 3 * step, -3 * step} {
				was := t.theta[j]
				if t.theta[j] = min(max(was+by, b.lo), b.hi); t.theta[j] == was || t.spent >= budget {
					t.theta[j] = was
					continue
				}
				moved, err := t.score(t.theta, nil)
				if err != nil {
					return err
				}
				if moved < score-negligible {
					score = moved
					break
				}
				t.theta[j] = was
			}
		}
		if score > before-1e-4 {
			step /= 2
		}
	}
	return nil
}
