package forecast

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// choose returns the transform for a series whose recent history is x.
func choose(x []float64) Transform {
	if !wanders(x) {
		return Level
	}
	first, second := Diff, Diff2
	if growsByFactors(x) {
		first, second = LogDiff, LogDiff2
	}
	// A unit root is hard to reject in a short series, and a needless second
	// difference costs much more than a needless first, so it takes more evidence.
	if steps := difference(first.scale(x), 1); autocorrelation(steps, 1) > 0.9 && wanders(steps) {
		return second
	}
	return first
}

// wanders reports whether x has a trend, or a unit root that the Dickey-Fuller
// test can't reject at 5%. It regresses Δx on a constant, the last value and time.
func wanders(x []float64) bool {
	var step, last, time []float64
	for i := 1; i < len(x); i++ {
		if d := x[i] - x[i-1]; known(d) {
			step, last, time = append(step, d), append(last, x[i-1]), append(time, float64(i))
		}
	}
	n := len(step)
	if n < 4 {
		return false
	}
	if _, _, varies := standardise(last, n); !varies {
		return false
	}
	if _, _, varies := standardise(step, n); !varies {
		return true // a straight line
	}
	standardise(time, n)
	fit := newNested(step)
	reverts := fit.add(append(last, 0)) < -2.86
	trends := math.Abs(fit.add(append(time, 0))) > 3
	return !reverts || trends
}

// growsByFactors reports whether the steps of log x are clearly more likely than
// those of x to have a constant mean and variance, by the Box-Cox likelihood.
func growsByFactors(x []float64) bool {
	if slices.ContainsFunc(x, func(v float64) bool { return v <= 0 }) {
		return false
	}
	var steps, logSteps []float64
	var jacobian float64
	for i := 1; i < len(x); i++ {
		if d := x[i] - x[i-1]; known(d) {
			steps, logSteps = append(steps, d), append(logSteps, math.Log(x[i]/x[i-1]))
			jacobian += math.Log(x[i])
		}
	}
	n := len(steps)
	_, sd, varies := standardise(steps, n)
	_, logSD, _ := standardise(logSteps, n)
	return varies && float64(n)*math.Log(sd/logSD)-jacobian > 2
}

// autocorrelation returns the correlation of x with itself lag rows earlier.
func autocorrelation(x []float64, lag int) float64 {
	var now, then []float64
	for i := lag; i < len(x); i++ {
		if known(x[i]) && known(x[i-lag]) {
			now, then = append(now, x[i]), append(then, x[i-lag])
		}
	}
	n := len(now)
	if n < 4 {
		return 0
	}
	standardise(now, n)
	standardise(then, n)
	return asm.Dot(now, then) / float64(n)
}

// standardise shifts and scales x so that its first n values have mean 0 and mean
// square 1. If they differ only by rounding, it sets x to zero.
func standardise(x []float64, n int) (mean, sd float64, varies bool) {
	lo, hi := x[0], x[0]
	for _, v := range x[:n] {
		if v < lo {
			lo = v
		} else if v > hi {
			hi = v
		}
	}
	// The steps of a line such as 0.1·t keep the rounding errors of its far larger values.
	middle, radius := lo/2+hi/2, hi/2-lo/2
	if radius <= max(1e-11*math.Abs(middle), 0x1p-1000) {
		clear(x)
		return middle, 0, false
	}
	inverse := 1 / radius // values within ±1 have squares that neither overflow nor vanish
	for i, v := range x[:n] {
		x[i] = (v - middle) * inverse
		mean += x[i]
	}
	for i := n; i < len(x); i++ {
		x[i] = (x[i] - middle) * inverse
	}
	mean /= float64(n)
	for i := range x {
		x[i] -= mean
	}
	sd = math.Sqrt(asm.Dot(x[:n], x[:n]) / float64(n))
	asm.Scale(1/sd, x)
	return middle + radius*mean, radius * sd, true
}
