// Package floats holds the tests and scalings that keep arithmetic within the range of float64.
package floats

import "math"

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// AllFinite reports whether every value is finite.
func AllFinite(values ...float64) bool {
	for _, v := range values {
		if !Finite(v) {
			return false
		}
	}
	return true
}

// Largest returns the greatest magnitude among the values that are not NaN, or 0.
func Largest(values []float64) (top float64) {
	for _, v := range values {
		if math.Abs(v) > top {
			top = math.Abs(v)
		}
	}
	return top
}

// Unit returns the least power of two above size, or 1 for 0. Dividing by it is exact. It
// is kept between 2⁻¹⁰⁰⁰ and 2¹⁰²², so that its reciprocal is a normal number too.
func Unit(size float64) float64 {
	_, exponent := math.Frexp(min(size, math.MaxFloat64))
	return math.Ldexp(1, min(max(exponent, -1000), 1022))
}
