package local

import (
	"math"

	"github.com/kernreg/kernreg/asm"
)

// slope returns the fitted polynomial's derivative along the numeric axis j at the query.
func (w *window) slope(j int) (slope float64) {
	for t := 1; t < w.terms; t++ {
		slope += w.coef[t] * w.termSlope(t, j)
	}
	return slope
}

// termSlope returns the derivative of term t along the axis j at the query.
func (w *window) termSlope(t, j int) (slope float64) {
	f := w.factors[t]
	for side, axis := range f {
		if other := f[1-side]; axis == j && other < 0 {
			slope++
		} else if axis == j {
			slope += w.query[other] - w.centre[other]
		}
	}
	return slope
}

// falls returns, in w.a, −∂log k/∂u for each row of a run, where u is its offset
// from the query along the numeric axis j, in bandwidths; or u times that.
func (w *window) falls(j int, r run, timesOffset bool) []float64 {
	falls := w.a[:r.hi-r.lo]
	switch {
	case w.s.compact():
		asm.Shift(falls, r.of(w.pts.x[j]), w.at[j], w.scale[j])
	case timesOffset:
		return w.squares(j, r)
	default:
		// Pulls sum to zero, so any origin will do, and the centre loses no digits.
		asm.Shift(falls, r.of(w.pts.x[j]), w.origin[j], w.scale[j])
		return falls
	}
	for i, u := range falls {
		size := math.Abs(u)
		switch {
		case size >= 1 || w.s.metric == asm.Uniform:
			falls[i] = 0
		case w.s.metric == asm.Epanechnikov:
			falls[i] = 2 * u / (1 - u*u)
		default:
			falls[i] = 9 * u * size / (1 - size*size*size)
		}
		if timesOffset {
			falls[i] *= u
		}
	}
	return falls
}

// rises returns, in w.a, the derivative of the log of each row's kernel as the
// query moves along the numeric axis j.
func (w *window) rises(j int, r run) []float64 {
	stretch, rises := w.stretch(j), w.a[:r.hi-r.lo]
	if stretch == 0 {
		asm.Shift(rises, w.falls(j, r, false), 0, w.scale[j])
		return rises
	}
	sum := w.d[:len(rises)]
	asm.Shift(sum, w.falls(j, r, false), 0, w.scale[j])
	for l := range w.s.numeric { // an adaptive window also widens, along every axis
		asm.Axpy(stretch, w.falls(l, r, true), sum)
	}
	copy(rises, sum)
	return rises
}

// differentiateValue sets w.gradient to the derivative of the value along each
// numeric axis: the polynomial's slope, and what the moving weights add to it.
func (w *window) differentiateValue() {
	for j := range w.gradient {
		w.gradient[j] = w.slope(j)
	}
	for _, r := range w.runs {
		pulls := w.pulls(r)
		for j := range w.gradient {
			w.gradient[j] += asm.Dot(pulls, w.rises(j, r))
		}
	}
}

// stretch returns the derivative of an adaptive bandwidth's logarithm along the axis j.
func (w *window) stretch(j int) float64 {
	if w.s.neighbors == 0 || w.scale[j] == maxScale {
		return 0
	}
	offset := func(j int) float64 { return (w.place(j) - w.s.x[j][w.neighbor]) * w.scale[j] }
	if w.s.compact() { // the box follows the neighbour along one axis only
		for l := range w.gradient {
			if math.Abs(offset(l)) > math.Abs(offset(j)) {
				return 0
			}
		}
	}
	return offset(j) * w.scale[j]
}
