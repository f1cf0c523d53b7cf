package local

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/internal/work"
)

// A tuner searches for the log bandwidths, theta, that minimise a loss.
type tuner struct {
	ctx  context.Context
	lim  work.Limits
	s    smoother // its own copy, whose parameters change
	loss loss
	seed uint64

	brackets []bracket // one for each axis, and then the loss's own
	theta    []float64
	rows     []int32 // where the loss is taken; nil for all
	charge   float64 // added to the score for each column in use
	last     tally   // of the latest score
	spent    float64 // flops
	reported float64

	everyFitCounts bool // the loss has no sweep
	shared         bool // the columns were too many for a bandwidth each
}

func newTuner(ctx context.Context, lim work.Limits, s smoother, l loss, seed uint64, extra ...bracket) *tuner {
	s.accuracy, s.scale = searching, slices.Clone(s.scale)
	t := &tuner{ctx: ctx, lim: lim, s: s, loss: l, seed: seed, brackets: append(s.brackets(), extra...)}
	for _, b := range t.brackets {
		t.theta = append(t.theta, b.start)
	}
	return t
}

// What the search may spend on one evaluation, in smoother.queryFlops: while it
// compares basins, and while it descends the best.
const (
	exploreFlops = 4e7
	descendFlops = 6e9
)

// pilotRows is the most rows of several columns that a whole search is run on.
const pilotRows = 1 << 14

// afford takes the loss at as many rows as flops pay for, and at least least.
func (t *tuner) afford(flops float64, least int) {
	t.rows = t.s.draw(max(int(min(flops/t.s.queryFlops(), 1<<30)), least), t.seed)
}

// draw returns m of the rows at random, ascending, or nil if that is most of them.
// One is taken from each stretch of the tree's order, so they cover the table evenly.
func (t *table) draw(m int, seed uint64) []int32 {
	if m >= t.n-t.n/5 {
		return nil
	}
	rng, rows := rand.New(rand.NewPCG(seed, 1)), make([]int32, m)
	for i := range rows {
		lo, hi := int64(i)*int64(t.n)/int64(m), int64(i+1)*int64(t.n)/int64(m)
		rows[i] = int32(lo + rng.Int64N(hi-lo))
	}
	return rows
}

// score returns the loss at theta, and its gradient if grad is not nil.
func (t *tuner) score(theta, grad []float64) (score float64, err error) {
	for j := range t.s.scale {
		t.s.scale[j] = min(math.Exp(-theta[j]), maxScale)
	}
	score, err = t.rescore(theta[len(t.s.scale):], grad)
	for j := 0; j < len(t.s.scale) && t.charge > 0; j++ {
		use := 1 / (1 + math.Exp(theta[j]-t.brackets[j].wide)) // from 0, smoothed out, to 1
		if score += t.charge * use; grad != nil {
			grad[j] -= t.charge * use * (1 - use)
		}
	}
	return score, err
}

// rescore is score for the smoother's scales as they are.
func (t *tuner) rescore(extra, grad []float64) (score float64, err error) {
	score, t.last, err = t.loss(t.ctx, t.lim.Quiet(), &t.s, t.rows, extra, grad)
	t.spent += float64(t.last.fits) * t.s.queryFlops()
	t.reported += (1 - t.reported) / 60 // how many scores are needed is not known ahead
	t.lim.Report("tuning", t.reported)
	if math.IsNaN(score) {
		score = math.Inf(1)
	}
	return score, err
}

// bandwidths finds theta for fixed bandwidths, and leaves the smoother at it.
func (t *tuner) bandwidths() (err error) {
	kernel, neighbors := t.s.shape, t.s.neighbors
	t.s.neighbors = 0
	if len(t.theta) == 1 {
		t.widen(kernel)
		err = t.single()
	} else {
		// Only the Gaussian's score is smooth, and its optimum is near that of any kernel.
		t.s.shape = shapes[0]
		err = t.several()
		if t.s.shape = kernel; err == nil && kernel.compact() && t.s.numeric > 0 {
			t.widen(kernel)
			if neighbors == 0 {
				err = t.polish()
			}
		}
	}
	for j, a := range t.s.axes {
		t.s.scale[j] = min(math.Exp(-t.theta[j]), maxScale)
		if a.levels > 0 && t.atTop(j) {
			t.s.scale[j] = 0
		}
	}
	t.s.neighbors = neighbors
	return err
}

// widen turns the Gaussian's brackets and theta into those of kernel.
func (t *tuner) widen(kernel shape) {
	by := math.Log(kernel.width)
	for j := range t.s.numeric {
		b := &t.brackets[j]
		*b = bracket{b.lo + by, b.start + by, b.hi + by, b.wide + by}
		t.theta[j] += by
	}
}

func (t *tuner) atTop(j int) bool    { return t.theta[j] >= t.brackets[j].hi-0.01 }
func (t *tuner) atBottom(j int) bool { return t.theta[j] <= t.brackets[j].lo+0.01 }

// affordLine chooses the rows for a search along a line.
func (t *tuner) affordLine() {
	if t.rows = nil; !t.s.sweeps() || t.everyFitCounts {
		t.afford(descendFlops/4, 1024)
	}
}

// single tunes the only bandwidth.
func (t *tuner) single() (err error) {
	b := t.brackets[0]
	t.affordLine()
	grid := append([]float64{b.hi, b.wide + 3.5, b.wide + 2.2}, descending(b.wide+1.4, b.lo, t.gridStep())...)
	t.theta[0], err = t.scan(grid, t.s.compact(), func(at float64) (float64, error) {
		return t.score([]float64{at}, nil)
	})
	return err
}

// gridStep is the spacing of log bandwidths in a scan. Basins are narrowest with few rows.
func (t *tuner) gridStep() float64 {
	if t.s.n <= 512 {
		return 0.17
	}
	return min(0.2+math.Log10(float64(t.s.n))/15, 0.6)
}

// neighbors tunes the adaptive bandwidth's count, for the smoother's scales. It is at
// least fewest, and at least 2, or the curve would pass through every row.
func (t *tuner) neighbors(fewest int) error {
	t.affordLine()
	count := func(at float64) int { return int(math.Round(math.Exp(at))) }
	type key struct{ count, rows int }
	known := map[key]float64{}
	at, err := t.scan(descending(math.Log(float64(t.s.n)), math.Log(float64(max(fewest, 2))), t.gridStep()), true, func(at float64) (score float64, err error) {
		t.s.neighbors = count(at)
		k := key{t.s.neighbors, len(t.rows)}
		if _, ok := known[k]; !ok {
			known[k], err = t.rescore(t.theta[len(t.s.scale):], nil)
		}
		return known[k], err
	})
	t.s.neighbors = count(at)
	return err
}
