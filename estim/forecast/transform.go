package forecast

import (
	"math"
	"slices"
)

// A Transform makes a series stationary. The values are FRED-MD's codes.
type Transform int

// The transforms.
const (
	Auto       Transform = iota // chosen from each window: Level, or one of the differences
	Level                       // x
	Diff                        // Δx
	Diff2                       // Δ²x
	Log                         // log x
	LogDiff                     // Δ log x
	LogDiff2                    // Δ² log x
	GrowthDiff                  // Δ(xₜ/xₜ₋₁ − 1)
)

func (t Transform) logged() bool { return t >= Log && t <= LogDiff2 }

// order returns the number of differences that t takes of its scale.
func (t Transform) order() int { return [...]int{0, 0, 1, 2, 0, 1, 2, 2}[t] }

// scale returns the series that t differences: x, its logarithm or its running
// sum of growth rates. It is NaN wherever it is not defined.
func (t Transform) scale(x []float64) []float64 {
	z := slices.Clone(x)
	last, sum := math.NaN(), 0.0
	for i, v := range x {
		switch {
		case t.logged():
			z[i] = math.Log(v)
		case t == GrowthDiff && known(v):
			if growth := v/last - 1; known(growth) {
				sum += growth
			}
			z[i], last = sum, v
		}
		if !known(z[i]) {
			z[i] = math.NaN()
		}
	}
	return z
}

// advance returns the value that x reaches when its scale rises by step.
func (t Transform) advance(x, step float64) float64 {
	switch {
	case t.logged():
		return x * math.Exp(step)
	case t == GrowthDiff:
		return x * (1 + step)
	}
	return x + step
}

// difference overwrites z with its differences of that order, NaN at first, and returns it.
func difference(z []float64, order int) []float64 {
	for range order {
		last := math.NaN()
		for i, v := range z {
			z[i], last = v-last, v
		}
	}
	return z
}

// carried returns z with each hole filled by the last value before it.
func carried(z []float64) []float64 {
	filled := slices.Clone(z)
	for i := 1; i < len(z); i++ {
		if !known(z[i]) {
			filled[i] = filled[i-1]
		}
	}
	return filled
}
