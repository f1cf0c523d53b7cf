package local

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim/internal/diagnose"
)

// A bracket is where the search for one log bandwidth starts, and how far it may go.
type bracket struct {
	lo, start, hi float64
	wide          float64 // above it the score is nearly flat, and a descent would stall
}

// A category's scale² runs from 10⁻⁶ to 50: its bandwidth from 1 − 5·10⁻⁷ to 10⁻¹¹.
var categoryBracket = bracket{lo: -math.Log(50) / 2, start: -0.4, wide: 0.5, hi: math.Log(1e3)}

// belowGaps is how many times narrower than the gaps between values a bandwidth may get.
const belowGaps = 5

// brackets returns one for each axis, for the Gaussian kernel.
func (t *table) brackets() []bracket {
	brackets := make([]bracket, len(t.axes))
	for j := range brackets {
		switch x := t.x[j][:t.n]; {
		case j >= t.numeric:
			brackets[j] = categoryBracket
		case t.oneColumn():
			brackets[j] = bracketOf(x, x[t.n-1]-x[0], 1)
		default:
			brackets[j] = bracketOf(x, slices.Max(x)-slices.Min(x), t.numeric)
		}
	}
	return brackets
}

// bracketOf returns the bracket of a column, with that range, that is smoothed in that many dimensions.
// It runs from well below the gaps between values to a thousand times their range.
func bracketOf(x []float64, extent float64, dimensions int) bracket {
	some := make([]float64, 0, min(len(x), 4096))
	for _, i := range diagnose.Spaced(len(x), cap(some)) {
		some = append(some, x[i])
	}
	slices.Sort(some)
	var gaps []float64
	for i, v := range some[1:] {
		if gap := v - some[i]; gap > 1e-12*extent {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 { // nearly all values are equal
		return bracket{math.Log(extent / 8), math.Log(extent / 4), math.Log(1e3 * extent), math.Log(extent)}
	}
	gap := kth(gaps, (len(gaps)-1)/4)
	if 2*len(gaps) > len(some) { // the rows that were passed over lie in the gaps
		gap *= float64(len(some)) / float64(len(x))
	} else { // values repeat, and may be best fitted wholly apart
		gap /= 2.5
	}
	b := bracket{lo: math.Log(gap / belowGaps), hi: math.Log(1e3 * extent), wide: math.Log(extent / 2)}
	b.start = min(max(math.Log(ruleOfThumb(some, len(x), dimensions)), b.lo+0.5), b.wide)
	return b
}

// ruleOfThumb returns Silverman's 0.9·min(SD, IQR/1.34)·n^(−1/(4+dimensions)) from
// some sorted values of a column of n. An interquartile range of 0 is ignored.
func ruleOfThumb(sorted []float64, n, dimensions int) float64 {
	var mean, squares float64
	for i, v := range sorted {
		step := v - sorted[0] - mean
		mean += step / float64(i+1)
		squares += step * (v - sorted[0] - mean)
	}
	spread := math.Sqrt(squares / float64(len(sorted)-1))
	if iqr := quantileOf(sorted, 0.75) - quantileOf(sorted, 0.25); iqr > 0 {
		spread = min(spread, iqr/1.34)
	}
	return 0.9 * spread * math.Pow(float64(n), -1/float64(4+dimensions))
}

// quantileOf interpolates between sorted values, from the first at 0 to the last at 1.
func quantileOf(sorted []float64, level float64) float64 {
	whole, part := math.Modf(level * float64(len(sorted)-1))
	lo, hi := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return lo + part*(hi-lo)
}
