package local

import (
	"testing"

	"github.com/kernreg/kernreg/kern"
)

func TestRowExactlyOneBandwidthAwayIsOutside(t *testing.T) {
	for h := 1.0; h < 120; h++ { // 49·(1/49) is below 1
		m := fit(t, NadarayaWatson{Kernel: kern.Uniform{}, Bandwidth: []float64{h}}, curve([]float64{0, h}, []float64{1, 3}))
		near(t, "f(0)", predict(t, m, 0), 1, 1e-15)
	}
}

func TestPredictionVisitsFewRows(t *testing.T) {
	n := 1 << 16
	if testing.Short() {
		n = 1 << 13
	}
	for _, c := range []struct {
		e       Polynomial
		columns int
	}{
		{Polynomial{Kernel: kern.Tricube{}, Bandwidth: []float64{0.03}}, 2},
		{Polynomial{Kernel: kern.Epanechnikov{}, Neighbors: 30, Bandwidth: []float64{1}}, 3},
		{Polynomial{Degree: 2, Bandwidth: []float64{0.05}}, 1},
		{Polynomial{Degree: 1, Kernel: kern.Tricube{}, Neighbors: n / 2}, 1},
	} {
		w := fit(t, c.e, noisy(n, c.columns, 1, 0.1, wave)).smoother.open()
		w.aim([]float64{0.3, 0.6, 0.4})
		if !w.fit(0) {
			t.Fatal("the window is empty")
		}
		if last := w.runs[len(w.runs)-1]; last.at+last.hi-last.lo > 1024 {
			t.Errorf("%+v has %d of %d rows in view", c.e, last.at+last.hi-last.lo, n)
		}
	}
}

func TestTunedFitDoesNotStrayFarFromTheTargets(t *testing.T) {
	// Two close rows stand alone, so the line beside them is steep.
	data := noisy(60, 1, 1, 0.01, func(x float64) float64 { return wave(2 * x) })
	data.X.Set(0, 0, 3)
	data.X.Set(1, 0, 3.001)
	data.Y[0], data.Y[1] = 0.05, -0.05
	tuned := fit(t, Polynomial{Degree: 1}, data)
	given := fit(t, Polynomial{Degree: 1, Bandwidth: tuned.Summary().Bandwidth}, data)
	near(t, "the fit by its definition", predict(t, given, 2.9), 10.05, 1e-6)
	var loaded Model
	must(0, loaded.UnmarshalBinary(must(tuned.MarshalBinary())(t)))(t)
	for _, m := range []*Model{tuned, &loaded} {
		near(t, "the tuned fit", predict(t, m, 2.9), 0, 0.05)
	}
	line := fit(t, Polynomial{Degree: 1}, curve(count(10), affine(count(10), 2, 1)))
	near(t, "a line far beyond the data", predict(t, line, 1e4), 20001, 1e-9)
}
