package asm

import "math"

// span is the most elements that one call of a streaming kernel takes: 128 KiB of
// each operand, some tens of microseconds even from main memory.
const span = 1 << 14

// whole returns how many of n remaining elements the next call takes. Kernels
// work in eights; the wrappers finish the last few elements in Go.
func whole(n int) int { return min(n, span) &^ 7 }

func require(ok bool) {
	if !ok {
		panic("asm: operands of the wrong size")
	}
}

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) (sum float64) {
	require(len(x) == len(y))
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		sum += dot(x, y, n)
		x, y = x[n:], y[n:]
	}
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func dotGo(x, y []float64, n int) float64 {
	var s0, s1, s2, s3 float64
	for i := 0; i < n; i += 4 {
		a, b := (*[4]float64)(x[i:]), (*[4]float64)(y[i:])
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	return s0 + s1 + (s2 + s3)
}

// Axpy adds alpha·x to y.
func Axpy(alpha float64, x, y []float64) {
	require(len(x) == len(y))
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		axpy(alpha, x, y, n)
		x, y = x[n:], y[n:]
	}
	axpyGo(alpha, x, y, len(x))
}

func axpyGo(alpha float64, x, y []float64, n int) {
	y = y[:n]
	for i, v := range x[:n] {
		y[i] += alpha * v
	}
}

// Mul sets dst[i] to x[i]·y[i]. dst may be x or y.
func Mul(dst, x, y []float64) {
	require(len(x) == len(dst) && len(y) == len(dst))
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		mul(dst, x, y, n)
		dst, x, y = dst[n:], x[n:], y[n:]
	}
	mulGo(dst, x, y, len(x))
}

func mulGo(dst, x, y []float64, n int) {
	dst, y = dst[:n], y[:n]
	for i, v := range x[:n] {
		dst[i] = v * y[i]
	}
}

// Scale multiplies x by alpha.
func Scale(alpha float64, x []float64) {
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		scale(alpha, x, n)
		x = x[n:]
	}
	scaleGo(alpha, x, len(x))
}

func scaleGo(alpha float64, x []float64, n int) {
	for i := range x[:n] {
		x[i] *= alpha
	}
}

// Shift sets dst[i] to (x[i]−origin)·alpha. dst may be x.
func Shift(dst, x []float64, origin, alpha float64) {
	require(len(x) == len(dst))
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		shift(dst, x, origin, alpha, n)
		dst, x = dst[n:], x[n:]
	}
	shiftGo(dst, x, origin, alpha, len(x))
}

func shiftGo(dst, x []float64, origin, alpha float64, n int) {
	dst = dst[:n]
	for i, v := range x[:n] {
		dst[i] = (v - origin) * alpha
	}
}

// Min returns the least value in x, which holds no NaN, or +Inf if x is empty.
func Min(x []float64) float64 {
	low := math.Inf(1)
	for n := whole(len(x)); n > 0; n = whole(len(x)) {
		low = min(low, least(x, n))
		x = x[n:]
	}
	return min(low, leastGo(x, len(x)))
}

func leastGo(x []float64, n int) float64 {
	low := math.Inf(1)
	for _, v := range x[:n] {
		if v < low {
			low = v
		}
	}
	return low
}
