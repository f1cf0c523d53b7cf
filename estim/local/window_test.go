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
