package local

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// A measure is a way to say how far a row is from the query.
type measure uint8

const (
	byDistance measure = iota // the smoother's d
	byNumeric                 // d without the categories
	byWidest                  // the largest of the numeric axes' terms of d
)

// span returns the least and greatest measure of any point in a node's box.
func (w *window) span(id int32, by measure) (least, most float64) {
	box, numeric := w.s.box(id), w.s.numeric
	at, scale := w.at[:numeric], w.scale[:numeric]
	for j, v := range box[:numeric] {
		near, far := v.gap(at[j])*scale[j], v.reach(at[j])*scale[j]
		if by == byWidest {
			least, most = max(least, near*near), max(most, far*far)
		} else {
			least, most = least+near*near, most+far*far
		}
	}
	for j := numeric; j < len(box) && by == byDistance; j++ {
		least, most = least+w.steps(j, box[j].gap(w.at[j])), most+w.steps(j, box[j].reach(w.at[j]))
	}
	return least, most
}

// distances sets d to the measure of each row of a run.
func (w *window) distances(d []float64, r run, by measure) {
	if by == byWidest || w.s.numeric == 0 {
		clear(d)
	} else {
		w.numericMetric(asm.Squares, d, r)
	}
	switch by {
	case byDistance:
		w.addCategories(d, r)
	case byWidest:
		for j := range w.s.numeric {
			for i, term := range w.squares(j, r) {
				d[i] = max(d[i], term)
			}
		}
	}
}

// squares returns, in w.a, the term of d for the numeric axis j and each row of a run.
func (w *window) squares(j int, r run) []float64 {
	terms := w.a[:r.hi-r.lo]
	asm.Distances(asm.Squares, terms, r.of(w.pts.x[j]), w.at[j:j+1], w.scale[j:j+1])
	return terms
}

// viewTable starts an empty view of the table's own rows.
func (w *window) viewTable() {
	w.pts, w.hidden, w.runs, w.pruned = &w.s.points, w.skip, w.runs[:0], false
	copy(w.origin, w.centre)
	for j := range w.at {
		w.at[j] = w.place(j)
	}
}

// collect puts in view every strip that may hold a row within limit.
func (w *window) collect(by measure, limit float64) {
	w.viewTable()
	w.visit(0, by, limit)
}

func (w *window) visit(id int32, by measure, limit float64) {
	nd := w.s.nodes[id]
	switch least, most := w.span(id, by); {
	case least > limit:
		w.pruned = w.pruned || least < apart/2
	case nd.right == 0 || most <= limit:
		w.view(int(nd.lo), int(nd.hi))
	default:
		w.visit(id+1, by, limit)
		w.visit(nd.right, by, limit)
	}
}

// view adds the points [lo, hi), which come after all that are in view.
func (w *window) view(lo, hi int) {
	at := 0
	if n := len(w.runs); n > 0 {
		last := w.runs[n-1]
		if at = last.at + last.hi - last.lo; last.hi == lo {
			lo, at, w.runs = last.lo, last.at, w.runs[:n-1]
		}
	}
	for hi = asm.WholeStrips(hi); lo < hi; lo += chunk {
		w.runs = append(w.runs, run{lo, min(lo+chunk, hi), at})
		at += min(chunk, hi-lo)
	}
	if at > len(w.k) {
		w.k = make([]float64, min(2*at, max(at, len(w.s.w))))
	}
}

// gather is collect for one column. It copies the rows within limit, or the
// proxies that stand in for them: O(log n) points, whatever the bandwidth.
func (w *window) gather(limit float64) {
	g := &w.gathered
	g.x[0], g.w, g.wy, w.gone = g.x[0][:0], g.w[:0], g.wy[:0], w.gone[:0]
	w.pts, w.runs, w.pruned = g, w.runs[:0], false
	w.at[0], w.origin[0] = w.place(0)-w.centre[0], 0
	radius := math.Sqrt(limit)
	if w.s.compact() {
		radius = 1
	}
	w.take(0, w.place(0), radius)
	n := len(g.w)
	var zeros [asm.Strip]float64
	padding := zeros[:asm.WholeStrips(n)-n]
	g.x[0], g.w, g.wy = append(g.x[0], padding...), append(g.w, padding...), append(g.wy, padding...)
	g.strips, w.hidden = g.x[0], w.gone
	w.view(0, n)
}

func (w *window) take(id int32, q, radius float64) {
	s, g := w.s, &w.gathered
	nd, box := s.nodes[id], s.boxes[id]
	if box.gap(q)*w.scale[0] > radius {
		w.pruned = true
		return
	}
	first, end := 0, 0 // the node's rows among those held out
	if n := len(w.skip); n > 0 && w.skip[0] < nd.hi && w.skip[n-1] >= nd.lo {
		first, _ = slices.BinarySearch(w.skip, nd.lo)
		end, _ = slices.BinarySearch(w.skip, nd.hi)
	}
	switch n := len(g.w); {
	case end-first == int(nd.hi-nd.lo):
	case nd.proxy >= 0 && w.smoothOver(box, q) && w.minor(w.skip[first:end], nd):
		p := &s.proxies[nd.proxy]
		g.w, g.wy = append(g.w, p.w[:]...), append(g.wy, p.wy[:]...)
		g.x[0] = append(g.x[0], proxyAt...)
		at, middle, extent := g.x[0][n:], box.middle()-w.centre[0], box.extent()
		for i, u := range at {
			at[i] = middle + u*extent
		}
		for _, row := range w.skip[first:end] { // taken back out of the proxy
			g.x[0], g.w, g.wy = append(g.x[0], s.x[0][row]-w.centre[0]), append(g.w, -s.w[row]), append(g.wy, -s.wy[row])
		}
	case nd.right == 0:
		g.x[0] = append(g.x[0], s.x[0][nd.lo:nd.hi]...)
		asm.Shift(g.x[0][n:], g.x[0][n:], w.centre[0], 1)
		g.w, g.wy = append(g.w, s.w[nd.lo:nd.hi]...), append(g.wy, s.wy[nd.lo:nd.hi]...)
		for _, row := range w.skip[first:end] {
			w.gone = append(w.gone, int32(n)+row-nd.lo)
		}
	default:
		w.take(id+1, q, radius)
		w.take(nd.right, q, radius)
	}
}

// minor reports whether rows are so small a part of a node that subtracting them loses no digits.
func (w *window) minor(rows []int32, nd node) bool {
	if len(rows) == 0 {
		return true
	}
	if 4*len(rows) > int(nd.hi-nd.lo) {
		return false
	}
	weight := 0.0
	for _, row := range rows {
		weight += w.s.w[row]
	}
	return 4*weight <= asm.Dot(w.s.proxies[nd.proxy].w[:], ones[:proxyPoints])
}

// smoothOver reports whether the kernel at q is so near a polynomial over box that
// a proxy may stand in for the rows there.
//
// For the Gaussian, with the box's radius r and its distance u in bandwidths,
// interpolation at 16 Chebyshev points errs by about (r·max(u, 3))¹⁶/(2¹⁵·16!) of
// the kernel's value. That is 10⁻¹³ where the product is 2.
func (w *window) smoothOver(box interval, q float64) bool {
	lo, hi := (box.lo-q)*w.scale[0], (box.hi-q)*w.scale[0]
	if !w.s.compact() {
		return 3*(hi-lo) <= 2*w.s.accuracy.smooth && (hi-lo)*math.Abs(hi+lo) <= 4*w.s.accuracy.smooth
	}
	// Next to the window's edge the kernel is a small difference of large terms.
	const inside = 1 - 0x1p-10
	return lo == hi || lo > -inside && hi < inside && (w.s.metric != asm.Tricube || lo >= 0 || hi <= 0)
}
