package local

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// In a short table, a run of equal targets makes the residuals look tiny, and the next
// residual huge beside them. That must not stretch the intervals everywhere else.
func TestIntervalsOfAShortBinaryTableStayNearItsRange(t *testing.T) {
	const tables, rows = 16, 22
	width := 0.0
	for seed := range uint64(tables) {
		r := rand.New(rand.NewPCG(seed, 1))
		x, y := make([]float64, rows), make([]float64, rows)
		for i := range x {
			if x[i] = r.Float64(); r.Float64() < x[i] {
				y[i] = 1
			}
		}
		m := fit(t, Polynomial{}, estim.Data{X: mat.NewDense(rows, 1, x), Y: y})
		intervals := must(m.Intervals(t.Context()))(t)
		for i := range x {
			lower, upper, err := intervals.Interval(x[i:i+1], 0.9)
			must(0, err)(t)
			width += (upper - lower) / tables / rows
		}
	}
	if !(width < 2.5) {
		t.Errorf("the mean width is %.3g, for targets of 0 and 1", width)
	}
}

func TestIntervalOfThreeRowsIsNoSpike(t *testing.T) {
	m := fit(t, Polynomial{}, estim.Data{X: mat.NewDense(3, 1, []float64{1, 2, 4}), Y: []float64{1, 3, 2}})
	lower, upper, err := must(m.Intervals(t.Context()))(t).Interval([]float64{4}, 0.9)
	if err != nil || upper-lower < 1 {
		t.Errorf("got [%g, %g] and %v, for targets from 1 to 3", lower, upper, err)
	}
}

func TestConstantColumnsAreNotBlamedOnGivenParameters(t *testing.T) {
	m := fit(t, Polynomial{Diagnose: true}, estim.Data{X: mat.NewDense(4, 1, []float64{3, 3, 3, 3}), Y: []float64{1, 3, 2, 5}})
	if w := m.Summary().Warnings; len(w) != 1 || !strings.HasSuffix(w[0].Text, "No column varies.") {
		t.Errorf("got the warnings %v", w)
	}
}

func TestIntervalOfANoiselessLineContainsItsPrediction(t *testing.T) {
	for seed := range uint64(8) {
		data := noisy(60, 1, seed, 0, func(x float64) float64 { return 2*x + 1 })
		for _, e := range []Polynomial{{}, {TargetBandwidth: 0.001}, {Degree: 1}} {
			m := fit(t, e, data)
			intervals := must(m.Intervals(t.Context()))(t)
			for _, x := range []float64{-1, 0, 0.3, 0.5, 1, 2} {
				lower, upper, err := intervals.Interval([]float64{x}, 0.9)
				if y := predict(t, m, x); err != nil || !(lower <= y && y <= upper) {
					t.Errorf("seed %d, %+v, at %g: got [%g, %g] and %v around %g", seed, e, x, lower, upper, err, y)
				}
			}
		}
	}
}
