package local

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// A window is the kernel's view of a table from one query, and the polynomial
// fitted in it. It holds all the scratch space that a query needs.
type window struct {
	s     *smoother
	query []float64 // by axis
	scale []float64 // the smoother's, or narrowed to the query's neighbours
	skip  []int32   // the rows that are held out, ascending
	self  [1]int32  // room for skip, if that is one row

	// centre is where the polynomial is expanded: the query, or the nearest row if
	// that is more accurate. Gaussian weights are then relative to that row's,
	// whose distance is base, so that they can't all underflow.
	centre   []float64
	anchored bool
	base     float64

	// The rows in view are runs of pts, which is the table or, where proxies stand
	// in for rows, gathered. There x is measured from the centre.
	pts        *points
	at, origin []float64 // the query and the centre, measured as pts is
	runs       []run
	hidden     []int32   // skip, as places in pts
	k          []float64 // the kernel's values, run after run
	pruned     bool      // some rows with a kernel above zero are out of view
	gathered   points
	gone       []int32

	spare    int       // neighbours beyond the smoother's count
	neighbor int       // the row that sets an adaptive bandwidth
	within   []float64 // the distances among which it is sought

	polynomial
	mixture    mixture
	spareSums  []float64
	gradient   []float64       // by numeric axis
	a, b, c, d *[chunk]float64 // allocated apart, so that they start on cache lines
}

// A run is whole strips of points, at most a chunk, whose kernel values start at k[at].
type run struct{ lo, hi, at int }

func (r run) of(values []float64) []float64 { return values[r.lo:r.hi] }

func (w *window) kernel(r run) []float64 { return w.k[r.at : r.at+r.hi-r.lo] }

func newWindow(s *smoother) *window {
	p, room := len(s.axes), asm.WholeStrips(s.n)
	w := &window{query: make([]float64, p), scale: make([]float64, p), centre: make([]float64, p)}
	w.at, w.origin = make([]float64, p), make([]float64, p)
	w.a, w.b, w.c, w.d = new([chunk]float64), new([chunk]float64), new([chunk]float64), new([chunk]float64)
	w.gradient = make([]float64, s.numeric)
	if s.proxies != nil {
		room = min(2*room, 4096)
		w.gathered = points{x: [][]float64{make([]float64, 0, room)}, w: make([]float64, 0, room), wy: make([]float64, 0, room)}
	}
	w.k, w.runs = make([]float64, room), make([]run, 0, room/asm.Strip)
	if !s.oneColumn() {
		w.within = make([]float64, 0, min(s.n, 4096))
	}
	w.polynomial = newPolynomial(s.numeric, s.degree)
	return w
}

// aim points the window at one of the caller's rows.
func (w *window) aim(row []float64) {
	for j, a := range w.s.axes {
		w.query[j] = row[a.column] / a.unit
	}
	w.skip = nil
}

// aimAt points the window at row i of the table, and holds out its unit if asked.
func (w *window) aimAt(i int, holdOut bool) {
	for j, x := range w.s.x {
		w.query[j] = x[i]
	}
	switch w.self[0] = int32(i); {
	case !holdOut:
		w.skip = nil
	case w.s.unit == nil:
		w.skip = w.self[:]
	default:
		w.skip = w.s.mates(i)
	}
}

// A need is what a caller wants of a fit beyond its value.
type need uint8

const (
	needRows   need = 1 << iota // the table's own rows in view, not proxies
	needSlopes                  // every term, even one that does not change the value
)

// underflow is the distance beyond which the Gaussian is 0.
const underflow = 1417

// fit weighs the rows and fits the polynomial. It reports false if no row has weight.
func (w *window) fit(needs need) bool {
	if !w.settle(needs) {
		return false
	}
	for degree := w.s.degree - 1; degree >= 0 && w.s.guarded && w.wild(); degree-- {
		w.solveFirst(min(w.terms, termCount(w.s.numeric, degree)))
	}
	return true
}

// wild reports whether the value lies outside the targets' range by over half of it, as
// when a few rows that nearly coincide set the slope. Beyond the data's box, a
// polynomial may climb ten such ranges for each width of the box.
func (w *window) wild() bool {
	s := w.s
	excess := s.targets.gap(w.value) / (s.targets.hi - s.targets.lo)
	if !(excess > 0.5) {
		return false
	}
	beyond := 0.0
	for j, v := range s.box(0)[:s.numeric] {
		beyond += v.gap(w.place(j)) / (v.hi - v.lo)
	}
	return excess > math.Pow(1+10*beyond, float64(s.degree))-0.5 && !w.remote()
}

// settle is fit by the definition alone.
//
// The first try is right for nearly every query. Where it can't be shown to be,
// the second starts from the nearest row, and the third leaves no row out.
func (w *window) settle(needs need) bool {
	s := w.s
	if len(w.skip) == s.n {
		return false
	}
	w.adapt()
	reach := s.accuracy.reach + 2*math.Log(float64(s.n)) + 10*float64(s.degree)
	copy(w.centre, w.query)
	w.anchored, w.base = false, 0
	if !w.remote() {
		w.weigh(reach, needs)
		if w.solve() && w.firm() && w.tight(reach, needs) {
			return true
		}
	}
	if !w.anchor() {
		return false
	}
	if w.weigh(reach, needs); w.solve() && w.tight(reach, needs) {
		return true
	}
	if w.pruned {
		w.weigh(underflow, needs)
	}
	return w.solve()
}

// farthest is how far from the data, in their ranges, a query may be taken to lie.
// The weights no longer change out there.
const farthest = 1e30

// place returns the query's coordinate on axis j, kept where its square is finite.
func (w *window) place(j int) float64 { return min(max(w.query[j], -farthest), farthest) }

func (w *window) remote() bool {
	return slices.ContainsFunc(w.query, func(q float64) bool { return math.Abs(q) > farthest })
}

// weigh puts in view the rows within reach of the centre's distance, with their kernel values.
func (w *window) weigh(reach float64, needs need) {
	s := w.s
	limit := (w.base + reach) * (1 + 1e-12)
	switch {
	case s.proxies != nil && needs&needRows == 0:
		w.gather(limit)
	case s.compact():
		w.collect(byWidest, 1)
	default:
		w.collect(byDistance, limit)
	}
	w.pruned = w.pruned && !s.compact()
	hidden := w.hidden
	for _, r := range w.runs {
		k := w.kernel(r)
		switch {
		case s.compact():
			w.compactKernel(k, r)
		case w.anchored:
			w.relativeDistances(k, r)
			asm.Apply(asm.Gaussian, k)
		default:
			w.distances(k, r, byDistance)
			asm.Apply(asm.Gaussian, k)
		}
		hidden = hide(k, r, hidden, 0)
	}
}

// hide sets the values of the run's rows that are among hidden, and returns the rest of hidden.
func hide(values []float64, r run, hidden []int32, to float64) []int32 {
	for ; len(hidden) > 0 && int(hidden[0]) < r.hi; hidden = hidden[1:] {
		if i := int(hidden[0]) - r.lo; i >= 0 {
			values[i] = to
		}
	}
	return hidden
}

// numericMetric sets d to the metric between the query and a run, over the numeric axes.
func (w *window) numericMetric(m asm.Metric, d []float64, r run) {
	p := w.s.numeric
	asm.Distances(m, d, w.pts.strips[r.lo*p:], w.at[:p], w.scale[:p])
}

func (w *window) compactKernel(k []float64, r run) {
	if w.s.numeric == 0 {
		copy(k, ones[:])
	} else {
		w.numericMetric(w.s.metric, k, r)
	}
	if len(w.s.axes) > w.s.numeric {
		factor := w.b[:len(k)]
		clear(factor)
		w.addCategories(factor, r)
		asm.Apply(asm.Gaussian, factor)
		asm.Mul(k, k, factor)
	}
}

// relativeDistances sets d to each row's distance less the centre's. With t its
// offset from the centre and u the centre's from the query, that is Σ t·(t+2u),
// which keeps its digits however far away the query is.
func (w *window) relativeDistances(d []float64, r run) {
	own := 0.0
	for j := w.s.numeric; j < len(w.query); j++ {
		own += w.steps(j, math.Abs(w.centre[j]-w.query[j]))
	}
	asm.Shift(d, ones[:len(d)], 0, -own)
	w.addCategories(d, r)
	t, sum := w.a[:len(d)], w.b[:len(d)]
	for j := range w.s.numeric {
		asm.Shift(t, r.of(w.pts.x[j]), w.origin[j], w.scale[j])
		asm.Shift(sum, t, 2*(w.at[j]-w.origin[j])*w.scale[j], 1)
		asm.Mul(t, t, sum)
		asm.Axpy(1, t, d)
	}
}

// steps returns the distance along the category j between levels that are gap apart.
func (w *window) steps(j int, gap float64) float64 {
	if !w.s.axes[j].ordered {
		gap = min(gap, 1)
	}
	return gap * w.scale[j] * w.scale[j]
}

func (w *window) addCategories(d []float64, r run) {
	for j := w.s.numeric; j < len(w.query); j++ {
		if w.scale[j] > 0 {
			asm.Axpy(w.scale[j]*w.scale[j], w.levelGaps(j, r), d)
		}
	}
}

// levelGaps returns, in w.a, the number of steps from the query's level of category j to each row's.
func (w *window) levelGaps(j int, r run) []float64 {
	gaps := w.a[:r.hi-r.lo]
	if w.s.axes[j].ordered {
		asm.Distances(asm.Absolutes, gaps, r.of(w.pts.x[j]), w.query[j:j+1], ones[:1])
	} else {
		asm.Distances(asm.Uniform, gaps, r.of(w.pts.x[j]), w.query[j:j+1], ones[:1])
		asm.Shift(gaps, gaps, 1, -1)
	}
	return gaps
}
