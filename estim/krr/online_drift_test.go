package krr_test

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func TestAnOnlineSlopeSurvivesAWindowFarFromItsStart(t *testing.T) {
	const window = 60
	series := func(start float64, n int) (x, y []float64) {
		for i := range n {
			x, y = append(x, start+60*float64(i)), append(y, math.Sin(float64(i)/10)+float64(i)/10)
		}
		return x, y
	}
	r := krr.Regressor{Kernel: kern.Gaussian{}, Bandwidth: []float64{600}, Lambda: estim.Fixed(0.01), Linear: []string{"x1"}}
	x, y := series(1.8e9, 200) // Unix times
	fresh, err := r.Fit(t.Context(), estim.Data{X: mat.NewDense(window, 1, x[200-window:]), Y: y[200-window:]})
	if err != nil {
		t.Fatal(err)
	}
	next := []float64{x[199] + 600}
	want, _ := fresh.Predict(next)
	for name, start := range map[string]struct {
		at   float64
		rows int
	}{"empty": {0, 0}, "a year before": {1.8e9 - 3e7, window}} {
		oldX, oldY := series(start.at, start.rows)
		online, err := r.Online(t.Context(), estim.Data{X: mat.NewDense(start.rows, 1, oldX), Y: oldY}, window)
		if err != nil {
			t.Fatal(name, err)
		}
		for i := range x {
			if err := online.Add(x[i:i+1], y[i]); err != nil {
				t.Fatal(name, err)
			}
		}
		if got, _ := online.Predict(next); !(math.Abs(got-want) < 1e-8) {
			t.Errorf("%s: got %v, and a fresh fit gives %v", name, got, want)
		}
	}
}
