package asm

import "math"

// A Profile turns the distance d between two points into their kernel value.
type Profile uint8

// The profiles, each with the [Metric] that it is fused with. A slope is −2 times
// the derivative by d; the Gaussian is its own. Every exponential is exactly 0
// where it would be subnormal, and NaN stays NaN.
const (
	Identity Profile = iota // d, of Products
	Power                   // (1+d)^degree, of Products
	Decay                   // exp(−d), of Absolutes; d must be above −700
	Gaussian                // exp(−d/2), of Squares, like those below
	Matern32                // (1+s)·exp(−s), s = √(3d)
	Matern52                // (1+s+s²/3)·exp(−s), s = √(5d)
	Slope32                 // 3·exp(−s), s = √(3d)
	Slope52                 // 5/3·(1+s)·exp(−s), s = √(5d)
)

// Metric returns the distance that the profile is a function of.
func (p Profile) Metric() Metric {
	switch p {
	case Identity, Power:
		return Products
	case Decay:
		return Absolutes
	}
	return Squares
}

// Apply replaces each distance in d by the profile's value, which for Power is
// 1+d. A profile of Squares takes a negative d, left by rounding, as 0.
func Apply(p Profile, d []float64) { ApplyDegree(p, 1, d) }

// ApplyDegree is Apply with a degree for Power.
func ApplyDegree(p Profile, degree int, d []float64) {
	if p == Identity {
		return
	}
	for len(d) >= Strip {
		n := min(len(d), span) / Strip
		apply(p, d, n, degree)
		d = d[n*Strip:]
	}
	if len(d) > 0 { // through the same kernel, so that a value does not depend on its place
		var last [Strip]float64
		copy(last[:], d)
		apply(p, last[:], 1, degree)
		copy(d, last[:])
	}
}

func applyGo(p Profile, d []float64, strips, degree int) {
	for i, v := range d[:strips*Strip] {
		d[i] = p.at(v, degree)
	}
}

func (p Profile) at(d float64, degree int) float64 {
	switch p {
	case Identity:
		return d
	case Power:
		v := 1.0
		for range degree {
			v *= 1 + d
		}
		return v
	case Decay:
		return decay(d)
	}
	d = max(d, 0)
	if p == Gaussian {
		return decay(d / 2)
	}
	d = min(d, 1e6) // far past underflow, and keeps Inf·0 away
	if p == Matern32 || p == Slope32 {
		s := math.Sqrt(3 * d)
		if p == Slope32 {
			return 3 * decay(s)
		}
		return (1 + s) * decay(s)
	}
	s := math.Sqrt(5 * d)
	if p == Slope52 {
		return 5.0 / 3 * (1 + s) * decay(s)
	}
	return (1 + s + s*s/3) * decay(s)
}

func decay(d float64) float64 {
	if d > 1022*math.Ln2 {
		return 0
	}
	return math.Exp(-d)
}
