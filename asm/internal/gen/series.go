package main

import (
	"math"
	"math/big"
	"slices"
)

// The constants here come from math/big, so that every machine generates the same bits.

// halvingPolynomial returns the coefficients, highest first, of a polynomial that
// is near the best for 2^−x where |x| ≤ 2^−(tableBits+1). It takes Taylor's series
// four terms further, and cancels those with multiples of Chebyshev polynomials.
func halvingPolynomial(degree, tableBits int) []constant {
	top := degree + 4
	ln2, _ := new(big.Rat).SetString("0.693147180559945309417232121458176568")
	step := new(big.Rat).Mul(ln2, big.NewRat(-1, 2<<tableBits))

	series := []*big.Rat{big.NewRat(1, 1)} // in u = x·2^(tableBits+1), so |u| ≤ 1
	chebyshev := [][]int64{{1}, {0, 1}}
	for n := 1; n <= top; n++ {
		term := new(big.Rat).Mul(series[n-1], step)
		series = append(series, term.Mul(term, big.NewRat(1, int64(n))))
		next := make([]int64, n+2)
		for i, c := range chebyshev[n] {
			next[i+1] = 2 * c
		}
		for i, c := range chebyshev[n-1] {
			next[i] -= c
		}
		chebyshev = append(chebyshev, next)
	}
	for n := top; n > degree; n-- {
		for i, c := range chebyshev[n][:n] {
			series[i].Sub(series[i], new(big.Rat).Mul(series[n], big.NewRat(c, chebyshev[n][n])))
		}
	}
	coefficients := make([]constant, degree+1)
	for n := range coefficients {
		c, _ := series[n].Float64()
		coefficients[n] = constant(math.Ldexp(c, n*(tableBits+1)))
	}
	slices.Reverse(coefficients)
	return coefficients
}

// rootsOfTwo returns 2^(i/n) for i below n = 2^bits.
func rootsOfTwo(bits int) []float64 {
	roots := make([]float64, 1<<bits)
	for i := range roots {
		root := big.NewFloat(math.Ldexp(1, i)).SetPrec(200)
		for range bits {
			root.Sqrt(root)
		}
		roots[i], _ = root.Float64()
	}
	return roots
}
