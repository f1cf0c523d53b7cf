package local

import (
	"math"
	"slices"
)

// maxSecantColumns is the most numeric columns for which a local mean is given average
// slopes. The lines they come from cost the square of it, and the mean itself does not.
const maxSecantColumns = 32

// A secant takes the slopes of a smoother that has none of its own, such as a local mean,
// whose curve is a staircase wherever the rows are sparse or their values discrete. It is
// a Gaussian local line, in the smoother's window widened until it holds other values.
type secant struct {
	of      *smoother
	line    smoother
	w       *window   // made on first use
	ceiling []float64 // the scales at which a window starts to reach the next value
}

// newSecant returns a secant for one goroutine.
func newSecant(s *smoother, ceiling []float64) *secant {
	line := newSmoother(s.table, shapes[0], 1, slices.Clone(s.scale))
	line.accuracy = searching // far finer than any standard error
	return &secant{of: s, line: line, ceiling: ceiling}
}

// gapScales returns, for each numeric axis, the scale of the smaller gaps between its values.
func (t *table) gapScales() (scales []float64) {
	for _, b := range t.brackets()[:t.numeric] {
		scales = append(scales, math.Exp(-b.lo)/belowGaps)
	}
	return scales
}

// slopesAt fits the window whose slopes along axes count at a site: w, which belongs to
// the smoother, if its polynomial determines them, or else the line's. It is nil if neither fits.
func (c *secant) slopesAt(w *window, at site, axes []int, needs need) *window {
	if w.aimAtSite(at); c.of.degree == 0 {
		w.adapt()
	} else if w.fit(needs) && w.terms > 1 && !slices.ContainsFunc(axes, func(j int) bool { return w.row(1 + j)[1+j] == 0 }) {
		return w
	}
	for j, most := range c.ceiling {
		c.line.scale[j] = min(w.scale[j]*c.of.width, most)
	}
	if c.w == nil {
		c.w = c.line.open()
	}
	for c.w.aimAtSite(at); c.w.fit(needs); {
		if !c.widen() {
			return c.w
		}
	}
	return nil
}

// widen doubles the bandwidths along which the rows in the fitted window hardly vary, or
// all of them if the line rests on one row. It reports false if none was left to double.
func (c *secant) widen() (widened bool) {
	const (
		whole       = 0.5 // the scale of a bandwidth that spans its axis
		leastSpread = 0.3 // of the rows, in bandwidths; evenly spread ones have 1, or 0.6 at their edge
	)
	w := c.w
	few := w.lowered() || w.leverage*c.line.weight > 0.5*float64(c.line.n)
	for j, scale := range c.line.scale[:c.line.numeric] {
		if scale > whole && (few || w.row(1 + j)[1+j]*scale < leastSpread*math.Sqrt(w.mass)) {
			c.line.scale[j], widened = scale/2, true
		}
	}
	return widened
}
