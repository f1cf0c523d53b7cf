package local

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// Every query of every model gives finite numbers or a typed error.
func TestAwkwardDataNeverGiveNaN(t *testing.T) {
	edit := func(n, p int, change func(i int, x []float64, y *float64)) estim.Data {
		data := noisy(n, p, 1, 0.2, wave)
		for i := range n {
			change(i, data.X.Row(i), &data.Y[i])
		}
		return data
	}
	tables := map[string]estim.Data{
		"two rows":        noisy(2, 1, 1, 1, wave),
		"three by two":    noisy(3, 2, 1, 1, wave),
		"constant target": edit(9, 2, func(_ int, _ []float64, y *float64) { *y = 7 }),
		"constant column": edit(9, 1, func(_ int, x []float64, _ *float64) { x[0] = 7 }),
		"huge":            edit(9, 1, func(_ int, x []float64, y *float64) { x[0], *y = (2*x[0]-1)*1.7e308, *y*1e307 }),
		"tiny":            edit(9, 1, func(_ int, x []float64, y *float64) { x[0], *y = x[0]*1e-305, *y*1e-310 }),
		"one far row":     edit(9, 1, func(i int, x []float64, _ *float64) { x[0] += float64(i/8) * 1e200 }),
		"one wild target": edit(9, 1, func(i int, _ []float64, y *float64) { *y += float64(i/8) * 1e200 }),
		"two values":      edit(9, 1, func(i int, x []float64, y *float64) { x[0], *y = float64(i%2), float64(i%2) }),
	}
	lopsided := noisy(9, 1, 1, 1, wave)
	lopsided.Weights = []float64{1e300, 1, 1, 1e-300, 1, 1, 1, 1, 1}
	tables["lopsided weights"] = lopsided
	estimators := []Polynomial{{}, {Degree: 1, Kernel: kern.Tricube{}}, {Degree: 2, Adaptive: true}, {Bandwidth: []float64{1e-300}, TargetBandwidth: 1e-300}}
	if testing.Short() {
		estimators = estimators[1:2]
	}
	for name, data := range tables {
		for i, e := range estimators {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) { askEverything(t, fit(t, e, data), data) })
		}
	}
}

func askEverything(t *testing.T, m *Model, data estim.Data) {
	check := func(what string, err error, values ...float64) {
		t.Helper()
		if err != nil && !errors.Is(err, ErrEmptyWindow) && !errors.Is(err, estim.ErrOverflow) {
			t.Errorf("%s: %v", what, err)
		}
		for _, v := range values {
			if err == nil && (math.IsNaN(v) || math.IsInf(v, 0)) {
				t.Errorf("%s: %v", what, values)
			}
		}
	}
	must(0, new(Model).UnmarshalBinary(must(m.MarshalBinary())(t)))(t)
	d, intervals := must(m.Distribution(t.Context()))(t), must(m.Intervals(t.Context()))(t)
	_, p := data.X.Dims()
	for _, row := range [][]float64{data.X.Row(0), {0.5, 0.5}, {-1e300, 1e20}} {
		row, values := row[:p], make([]float64, 2)
		y, err := m.Predict(row)
		check("Predict", err, y)
		check("Gradient", m.Gradient(values[:p], row), values...)
		check("Quantiles", d.Quantiles(values, row, []float64{0.1, 0.9}), values...)
		cdf, err := d.CDF(row, data.Y[0])
		check("CDF", err, cdf)
		density, err := d.Density(row, data.Y[0])
		check("Density", err, density)
		lower, upper, err := intervals.Interval(row, 0.9)
		check("Interval", err, lower, upper)
		below, above, err := m.Band(t.Context(), mat.NewDense(1, p, row), Bootstrap{Replicates: 19, Simultaneous: true})
		check("Band", err, append(below, above...)...)
	}
}
