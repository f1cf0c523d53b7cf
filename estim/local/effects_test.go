package local

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/kern"
)

// An effect is linear in y, so fitting each row's indicator gives its loadings.
func TestEffectsAndTheirErrorsMatchTheDefinition(t *testing.T) {
	for _, e := range []Polynomial{
		{Bandwidth: []float64{0.8, 0.6, 0.3}},
		{Degree: 1, Kernel: kern.Tricube{}, Bandwidth: []float64{3, 2, 0.3}},
		{Degree: 2, Bandwidth: []float64{0.8, 0.6, 0.3}, Neighbors: 12},
	} {
		data := weighted(mixed(3))
		// means returns the mean slope along the first column, and the mean change to the category's last level.
		means := func(y []float64) (effects [2]float64) {
			other := data
			other.Y = y
			m, total, gradient := fit(t, e, other), 0.0, make([]float64, 3)
			for i, w := range data.Weights {
				row := slices.Clone(data.X.Row(i))
				must(0, m.Gradient(gradient, row))(t)
				effects[0] += w * gradient[0]
				row[2] = 2
				must(0, m.Gradient(gradient, row))(t)
				effects[1], total = effects[1]+w*gradient[2], total+w
			}
			return [2]float64{effects[0] / total, effects[1] / total}
		}
		diagnosed := e
		diagnosed.Diagnose = true
		m := fit(t, diagnosed, data)
		var squares [2]float64
		for i, heldOut := range m.HeldOut() {
			indicator := make([]float64, len(data.Y))
			indicator[i] = 1
			for k, loading := range means(indicator) {
				shift := loading * (data.Y[i] - heldOut)
				squares[k] += shift * shift * 29 / 30
			}
		}
		for k, want := range means(data.Y) {
			got := m.Summary().Effects[3*k]
			stdErr, _ := got.StdErr.Get()
			near(t, "the effect", got.Value, want, 1e-9)
			near(t, "its standard error", stdErr, math.Sqrt(squares[k]), 1e-9)
		}
	}
}
