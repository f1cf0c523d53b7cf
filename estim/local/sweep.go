package local

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
)

// A sweep is a pass over all rows of one column in O(n). Across a piece about a
// bandwidth wide, the curve f and the leverage g vary so smoothly that a few fits
// determine them at every row. Without a unit of weight W, the residual is then
// (y − f)/(1 − W·g).
//
// With the Gaussian, a piece is halved until its interpolants have converged. Other
// curves have a small kink at every row, so their pieces must hold many rows, and
// the sweep is exact for the curve with those kinks smoothed over.

const sweepPoints = 8

var sweepAt, sweepTransform = chebyshev(sweepPoints)

// exactRows is the most rows for which an error is reported from a fit at each.
const exactRows = 1 << 14

func (s *smoother) sweeps() bool {
	return s.oneColumn() && !s.grouped && s.proxies != nil && (s.accuracy != exact || s.n > exactRows)
}

func (s *smoother) kinked() bool { return s.compact() || s.neighbors > 0 }

// pieces returns where pieces of about that many Gaussian bandwidths start, and then n.
func (s *smoother) pieces(bandwidths float64) []int {
	x, starts := s.x[0], []int{0}
	width := bandwidths / s.scale[0]
	if s.compact() {
		width = min(width, 0.5/s.scale[0])
	}
	for lo := 0; lo < s.n; {
		rows := min(s.n-lo, 1<<17)
		if s.neighbors > 0 {
			rows = min(rows, max(s.neighbors/4, asm.Strip))
		} else {
			within := sort.Search(rows, func(i int) bool { return x[lo+i]-x[lo] > width })
			if within <= sweepPoints {
				within = max(within, min(rows, 2*sweepPoints)) // fitted one by one anyway
			}
			rows = within
		}
		if rows > 4*chunk && lo+rows < s.n { // end where a proxy does, so that it needs no rows
			rows = s.proxyStart(lo+rows) - lo
		}
		lo += rows
		starts = append(starts, lo)
	}
	return starts
}

// proxyStart returns the first row of the smallest node with a proxy that holds row i.
func (t *table) proxyStart(i int) int {
	id := int32(0)
	for nd := t.nodes[0]; nd.right != 0 && t.nodes[nd.right].proxy >= 0; nd = t.nodes[id] {
		if id++; int(t.nodes[nd.right].lo) <= i {
			id = nd.right
		}
	}
	return int(t.nodes[id].lo)
}

func (s *smoother) sweep(ctx context.Context, lim work.Limits, p *pass) (all tally, err error) {
	if s.accuracy == exact {
		s = new(*s)
		s.accuracy = reporting
	}
	starts := s.pieces(s.accuracy.piece)
	tallies := make([]tally, len(starts)-1)
	lim = lim.Sized(100*float64(s.n) + sweepPoints*s.queryFlops()*float64(len(tallies)))
	err = lim.Run(ctx, "cross-validating", len(tallies), func(_, piece int) error {
		w := s.open()
		defer w.close()
		var t tally
		w.sweepPiece(p, &t, starts[piece], starts[piece+1])
		tallies[piece] = t
		return nil
	})
	for _, t := range tallies {
		all.add(t)
	}
	return all, err
}

func (w *window) sweepPiece(p *pass, t *tally, lo, hi int) {
	s := w.s
	span, least := interval{s.x[0][lo], s.x[0][hi-1]}, 2*sweepPoints
	if s.kinked() && span.lo < span.hi {
		least = 2 * asm.Strip
	}
	if hi-lo <= least {
		w.fitEach(p, t, lo, hi)
		return
	}
	c := interpolant{span: span}
	t.fits += sweepPoints
	if !w.interpolate(&c, p.without) {
		if span.lo == span.hi {
			w.fitEach(p, t, lo, hi)
			return
		}
		w.sweepPiece(p, t, lo, (lo+hi)/2)
		w.sweepPiece(p, t, (lo+hi)/2, hi)
		return
	}
	if s.accuracy == searching && p.heldOut == nil && p.fitted == nil && s.unit == nil && s.unweighted {
		w.recordNode(p, t, &c, 0, lo, hi)
	} else {
		w.recordRows(p, t, &c, lo, hi)
	}
}

// An interpolant is the curve and the leverage over a span, as polynomials in its
// coordinate from −1 to 1, lowest power first.
type interpolant struct {
	span            interval
	curve, leverage [sweepPoints]float64
}

// evaluate returns the curve in w.c and the leverage in w.d, at the coordinates u.
func (w *window) evaluate(c *interpolant, u []float64) (f, g []float64) {
	f, g, power := w.c[:len(u)], w.d[:len(u)], w.b[:len(u)]
	asm.Shift(f, ones[:len(u)], 0, c.curve[0])
	asm.Shift(g, ones[:len(u)], 0, c.leverage[0])
	for k, last := 1, ones[:len(u)]; k < sweepPoints; k, last = k+1, power {
		asm.Mul(power, last, u)
		asm.Axpy(c.curve[k], power, f)
		asm.Axpy(c.leverage[k], power, g)
	}
	return f, g
}

// recordNode records those of a node's rows that are in [lo, hi), which have weight 1
// and stand alone. Their squared residuals are y² − 2·y·f + f², which a proxy sums.
func (w *window) recordNode(p *pass, t *tally, c *interpolant, id int32, lo, hi int) {
	nd := w.s.nodes[id]
	lo, hi = max(lo, int(nd.lo)), min(hi, int(nd.hi))
	switch {
	case lo >= hi:
	case nd.proxy < 0 || nd.right == 0 && hi-lo < int(nd.hi-nd.lo):
		w.recordRows(p, t, c, lo, hi)
	case hi-lo < int(nd.hi-nd.lo):
		w.recordNode(p, t, c, id+1, lo, hi)
		w.recordNode(p, t, c, nd.right, lo, hi)
	default:
		stand, box, u := &w.s.proxies[nd.proxy], w.s.boxes[id], w.a[:proxyPoints]
		asm.Shift(u, proxyAt, 0, box.extent())
		asm.Shift(u, u, c.span.middle()-box.middle(), c.span.perRadius())
		f, g := w.evaluate(c, u)
		squares, trace := stand.squares, asm.Dot(stand.w[:], g)
		for k, v := range f {
			squares += v * (v*stand.w[k] - 2*stand.wy[k])
		}
		// Not if the squares cancel, nor if the leverage is too large for its mean to do.
		rows := float64(hi - lo)
		if squares < 1e-6*stand.squares || slices.Max(g) > 0.002 {
			w.recordRows(p, t, c, lo, hi)
			return
		}
		rest := 1 - trace/rows
		t.add(tally{weight: rows, trace: trace, rows: hi - lo, heldOut: squares / (rest * rest), training: squares})
	}
}

func (w *window) recordRows(p *pass, t *tally, c *interpolant, lo, hi int) {
	for ; lo < hi; lo += chunk {
		u := w.a[:min(chunk, hi-lo)]
		asm.Shift(u, w.s.x[0][lo:lo+len(u)], c.span.middle(), c.span.perRadius())
		f, g := w.evaluate(c, u)
		w.recordCurve(p, t, lo, f, g)
	}
}

// fitEach fits rows [lo, hi) one by one, but copies only once.
func (w *window) fitEach(p *pass, t *tally, lo, hi int) {
	var f rowFit
	for i := lo; i < hi; i++ {
		if i == lo || w.s.unit == nil || w.s.unit[i] != w.s.unit[i-1] {
			f = w.fitRow(p, i)
			t.fits++
		}
		p.record(t, w.s, i, f)
	}
}

// recordCurve records the rows from lo on, given the curve f and the leverage g at each.
func (w *window) recordCurve(p *pass, t *tally, lo int, f, g []float64) {
	s, n := w.s, len(f)
	y, weights, unitWeights := s.y[lo:lo+n], s.w[lo:lo+n], s.w[lo:lo+n]
	if s.unit != nil {
		unitWeights = w.b[:n] // each is read before its place is written
		for i := range unitWeights {
			unitWeights[i] = s.unitWeight(lo + i)
		}
	}
	with, without := w.a[:n], w.b[:n]
	for i, v := range y {
		rest := 1 - unitWeights[i]*g[i]
		if rest < 0.5 { // the division would magnify the interpolants' errors
			w.fitEach(p, t, lo, lo+n)
			return
		}
		with[i] = v - f[i]
		without[i] = with[i] / rest
	}
	if p.fitted != nil {
		copy(p.fitted[lo:], f)
	}
	if p.heldOut != nil {
		copy(p.heldOut[lo:], y)
		asm.Axpy(-1, without, p.heldOut[lo:lo+n])
	}
	asm.Mul(with, with, with)
	asm.Mul(without, without, without)
	t.add(tally{
		weight: asm.Dot(weights, ones[:n]), trace: asm.Dot(weights, g), rows: n,
		heldOut: asm.Dot(weights, without), training: asm.Dot(weights, with),
	})
}

// interpolate completes c from its span, and reports whether it can be trusted.
func (w *window) interpolate(c *interpolant, holdOut bool) bool {
	span := c.span
	var f, g [sweepPoints]float64
	w.skip = nil
	if holdOut && w.s.neighbors > 0 { // the row to be held out will be one of the neighbours
		w.spare = 1
		defer func() { w.spare = 0 }()
	}
	for i, u := range sweepAt {
		w.query[0] = span.middle() + u*span.extent()
		// Rounding must not move the point along the piece, as it may with timestamps.
		if math.Abs(w.query[0]-span.middle()-u*span.extent()) > w.s.accuracy.tail*span.extent() ||
			!w.fit(0) || w.lowered() || w.base > 100 {
			return false
		}
		f[i], g[i] = w.value, w.leverage*math.Exp(w.base/2)
	}
	fTail, fChange := toPowers(&c.curve, &f)
	gTail, _ := toPowers(&c.leverage, &g)
	if w.s.kinked() {
		return gTail <= 0.02*g[0]
	}
	return fTail <= w.s.accuracy.tail*fChange+1e-14 && gTail <= 100*w.s.accuracy.tail*g[0]
}

// toPowers sets powers to the polynomial through values at the Chebyshev points. It
// returns the size of its last Chebyshev coefficients, and of all but the first.
func toPowers(powers, values *[sweepPoints]float64) (tail, change float64) {
	var before, now [sweepPoints + 1]float64 // Tₖ₋₁ and Tₖ, by power
	before[1], now[0] = 1, 1
	for k, row := range sweepTransform {
		c := dot(row, values[:])
		if k > 0 {
			change += math.Abs(c)
		}
		tail = tail/8 + math.Abs(c)*float64(max(0, k-sweepPoints+3))/2
		for i := range powers {
			powers[i] += c * now[i]
			before[i+1] = 2*now[i] - before[i+1]
		}
		before[0] = -before[0]
		before, now = now, before
	}
	return tail, change
}
