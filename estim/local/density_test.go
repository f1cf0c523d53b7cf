package local

import (
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

func TestAdaptiveDensityAtTiesReachesTheNextValue(t *testing.T) {
	for p := 1; p <= 2; p++ {
		data := estim.Data{X: mat.NewDense(100, p, nil)}
		for i := range 100 {
			copy(data.X.Row(i), []float64{float64(i % 5), float64(i / 5 % 2)})
		}
		fixed := must(KernelDensity{Bandwidth: []float64{1}}.Fit(t.Context(), data))(t)
		adaptive := must(KernelDensity{Bandwidth: []float64{1}, Neighbors: 3}.Fit(t.Context(), data))(t)
		for _, x := range []float64{0, 2, 2 + 1e-9, 2.3} {
			point := []float64{x, 1}[:p]
			near(t, "the density", must(adaptive.At(point))(t), must(fixed.At(point))(t), 1e-9)
		}
	}
}

func TestTunedAdaptiveDensityHasAboutUnitMassOverItsData(t *testing.T) {
	for seed := range uint64(10) {
		d := must(KernelDensity{Adaptive: true}.Fit(t.Context(), estim.Data{X: noisy(80, 1, seed, 0, wave).X}))(t)
		mass := integral(0, 1, 0.002, func(x float64) float64 { return must(d.At([]float64{x}))(t) })
		if d.Neighbors() < 9 || !(mass > 0.8 && mass < 1.2) {
			t.Errorf("seed %d: %d neighbours give a mass of %g", seed, d.Neighbors(), mass)
		}
	}
}
