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
		e.Diagnose = true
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
			if e.Degree == 0 { // its slope is not that of its curve
				effects[0] = total * m.Summary().Effects[0].Value
			}
			return [2]float64{effects[0] / total, effects[1] / total}
		}
		m := fit(t, e, data)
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

// A narrow window makes a staircase of whole numbers, whose treads have no slope.
func TestAverageSlopeAlongWholeNumbersIsTheTrueOne(t *testing.T) {
	for _, size := range [][2]int{{300, 1}, {300, 3}, {40000, 1}} {
		data := noisy(size[0], size[1], 1, 0.5, func(x float64) float64 { return math.Floor(8 + 10*x) })
		for i := range data.Y {
			data.X.Set(i, 0, math.Floor(8+10*data.X.At(i, 0)))
		}
		estimators := []Polynomial{
			{}, {Degree: 1, Kernel: kern.Tricube{}, Bandwidth: []float64{0.5}},
			{Kernel: kern.Epanechnikov{}}, {Kernel: kern.Uniform{}}, {Adaptive: true},
			{Degree: 1}, {Degree: 1, Neighbors: 5}, {Degree: 1, Bandwidth: []float64{0.1}}, {Degree: 2},
		}
		if size != [2]int{300, 1} {
			estimators = estimators[:1]
		}
		for _, e := range estimators {
			e.Diagnose = true
			effect := fit(t, e, data).Summary().Effects[0]
			stdErr, _ := effect.StdErr.Get()
			if !(math.Abs(effect.Value-1) < 3*stdErr && stdErr < 0.05) {
				t.Errorf("%v, %+v: the slope is %g ± %g, want 1", size, e, effect.Value, stdErr)
			}
		}
	}
}
