// Package student gives Student's t distribution, for tests and intervals.
package student

import "math"

// Tail returns the probability that a variable with df degrees of freedom, one
// or more, exceeds t. Its error is absolute, about df·ε.
func Tail(t float64, df int) float64 {
	return (1 - within(math.Atan(t/math.Sqrt(float64(df))), df)) / 2
}

// HalfWidth returns the t for which [−t, t] has probability level.
func HalfWidth(level float64, df int) float64 {
	if df > 1000 {
		// The sum in within has df/2 terms. Here the expansion about the normal quantile
		// (Abramowitz and Stegun, 26.7.5) is as exact, and takes no longer for more rows.
		z, r := math.Sqrt2*math.Erfinv(level), 1/float64(df)
		s := z * z
		g1, g2, g3 := (s+1)/4, ((5*s+16)*s+3)/96, (((3*s+19)*s+17)*s-15)/384
		g4 := ((((79*s+776)*s+1482)*s-1920)*s - 945) / 92160
		return z * (1 + r*(g1+r*(g2+r*(g3+r*g4))))
	}
	lo, hi := 0.0, math.Pi/2
	for range 60 {
		if mid := (lo + hi) / 2; within(mid, df) < level {
			lo = mid
		} else {
			hi = mid
		}
	}
	return math.Sqrt(float64(df)) * math.Tan(lo)
}

// within returns P(|T| < √df·tan θ), signed as θ is. The density of θ is
// proportional to cos^(df−1) θ, and integrating by parts lowers the power by two.
func within(theta float64, df int) float64 {
	sin, cos := math.Sincos(theta)
	sum, term := 0.0, sin
	if df%2 == 1 {
		sum, term = theta*2/math.Pi, sin*cos*2/math.Pi
	}
	for k := 2 + df%2; k <= df; k += 2 {
		sum += term
		term *= cos * cos * float64(k-1) / float64(k)
	}
	return max(-1, min(sum, 1))
}
