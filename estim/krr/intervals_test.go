package krr

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
)

func intervalsOf(t *testing.T, r Regressor, data estim.Data) estim.Intervals {
	t.Helper()
	iv, err := fit(t, r, data).Intervals(t.Context())
	noError(t, err)
	return iv
}

func width(t *testing.T, iv estim.Intervals, level float64, row ...float64) float64 {
	t.Helper()
	lower, upper, err := iv.Interval(row, level)
	noError(t, err)
	return upper - lower
}

// covers checks the share of test rows in 90% intervals, calibrated on that many units,
// to three standard errors of both samples.
func covers(t *testing.T, iv estim.Intervals, units int, test estim.Data) {
	t.Helper()
	n, inside := len(test.Y), 0.0
	lower, upper := make([]float64, n), make([]float64, n)
	noError(t, iv.IntervalBatch(t.Context(), lower, upper, test.X, 0.9))
	for i, y := range test.Y {
		if lower[i] <= y && y <= upper[i] {
			inside++
		}
	}
	if share := inside / float64(n); math.Abs(share-0.9) > 3*0.3*math.Sqrt(1/float64(n)+1/float64(units)) {
		t.Errorf("%.1f%% are covered", 100*share)
	}
}

func TestIntervalsWidenWithNoiseDistanceAndLevel(t *testing.T) {
	unequal := func(seed uint64, n int) estim.Data {
		data, rng := draw(seed, n, 1, 0, wave)
		for i := range data.Y {
			data.Y[i] += 0.1 * math.Exp(data.X.At(i, 0)) * rng.NormFloat64()
		}
		return data
	}
	iv := intervalsOf(t, given(0.05, 1), unequal(1, 200))
	covers(t, iv, 200, unequal(2, 400))
	quiet, loud, far := width(t, iv, 0.9, -1), width(t, iv, 0.9, 1), width(t, iv, 0.9, -20)
	if loud < 3*quiet || far < 2*loud {
		t.Errorf("widths: %v where it is quiet, %v where loud, %v far beyond the quiet end", quiet, loud, far)
	}
	last := 0.0
	for _, level := range []float64{1e-4, 0.5, 0.99, 0.996, 0.9999} {
		w := width(t, iv, level, 0)
		if !(w > last) {
			t.Errorf("width %v at level %v, after %v", w, level, last)
		}
		last = w
	}
}

// Among equal rows, or under a flat fit, the held-out prediction falls as the row's own
// target rises. A noise profile that read this would seem to know every residual.
func TestHeldOutPredictionsDoNotGiveResidualsAway(t *testing.T) {
	twoValues := func(seed uint64, n int) estim.Data {
		data, _ := draw(seed, n, 1, 1, func([]float64) float64 { return 0 })
		for i := range data.Y {
			data.X.Set(i, 0, float64(i%2))
			data.Y[i] += 5 * float64(i%2)
		}
		return data
	}
	for _, lambda := range []float64{0.1, 1e6} {
		covers(t, intervalsOf(t, given(lambda, 1), twoValues(3, 200)), 200, twoValues(4, 400))
	}
}

func TestIntervalsCoverNewUnits(t *testing.T) {
	covers(t, intervalsOf(t, given(1, 1), repeated(5, 50)), 50, repeated(6, 100))
}
