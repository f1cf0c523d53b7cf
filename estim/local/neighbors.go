package local

import (
	"math"
	"slices"
	"sort"
)

// nearest returns the k-th nearest row that is not held out, counted from 1, and its measure.
func (w *window) nearest(k int, by measure) (row int, distance float64) {
	s := w.s
	k = min(k, s.n-len(w.skip))
	w.viewTable()
	if s.oneColumn() {
		row = w.nearestSorted(k)
		u := (s.x[0][row] - w.at[0]) * w.scale[0]
		return row, u * u
	}
	// The smallest node around the query that has k rows bounds the distance.
	id := int32(0)
	for s.nodes[id].right != 0 {
		child := id + 1
		left, _ := w.span(child, by)
		if right, _ := w.span(s.nodes[id].right, by); right < left {
			child = s.nodes[id].right
		}
		if nd := s.nodes[child]; int(nd.hi-nd.lo) < k+len(w.skip) {
			break
		}
		id = child
	}
	w.view(int(s.nodes[id].lo), int(s.nodes[id].hi))
	if row, distance = w.kthInView(k, by, math.MaxFloat64); id != 0 {
		w.collect(by, distance*(1+1e-12))
		row, distance = w.kthInView(k, by, distance)
	}
	return row, distance
}

// kthInView is nearest among the rows in view, at least k of which are within bound.
func (w *window) kthInView(k int, by measure, bound float64) (row int, distance float64) {
	hidden, within := w.skip, w.within[:0]
	for _, r := range w.runs {
		d := w.kernel(r)
		w.distances(d, r, by)
		hidden = hide(d, r, hidden, math.Inf(1))
		for _, v := range d[:min(r.hi, w.s.n)-r.lo] {
			if v <= bound {
				if within = append(within, v); k == 1 {
					bound = v
				}
			}
		}
	}
	w.within, distance = within, kth(within, k-1)
	for _, r := range w.runs {
		if i := slices.Index(w.kernel(r), distance); i >= 0 {
			return r.lo + i, distance
		}
	}
	panic("local: a distance belongs to no row")
}

// nearestSorted finds the k nearest rows of one column, which are consecutive once
// those held out are passed over, and returns the farthest.
func (w *window) nearestSorted(k int) int {
	x, q := w.s.x[0], w.at[0]
	row := func(i int) int {
		return i + sort.Search(len(w.skip), func(j int) bool { return int(w.skip[j])-j > i })
	}
	first := sort.Search(w.s.n-len(w.skip)-k, func(i int) bool { return q-x[row(i)] <= x[row(i+k)]-q })
	lo, hi := row(first), row(first+k-1)
	if q-x[lo] > x[hi]-q {
		return lo
	}
	return hi
}

// neighborMeasure returns what an adaptive window is the ball of: a compact kernel's is a box.
func (s *smoother) neighborMeasure() measure {
	if s.compact() {
		return byWidest
	}
	return byNumeric
}

// adapt sets the window's scale. An adaptive bandwidth ends a hair beyond the k-th
// neighbour, so that it and its ties are inside. If they lie at the query, only they count,
// unless the smoother reaches past ties.
func (w *window) adapt() {
	s := w.s
	copy(w.scale, s.scale)
	if s.neighbors+w.spare == 0 || s.numeric == 0 {
		return
	}
	var distance float64
	w.neighbor, distance = w.nearest(s.neighbors+w.spare, s.neighborMeasure())
	if s.pastTies {
		distance = max(distance, w.tieGap())
	}
	for j := range s.numeric {
		w.scale[j] = min(w.scale[j]*(1-0x1p-40)/math.Sqrt(distance), maxScale)
	}
}

// tieGap returns the measure from the row nearest the query to the next distinct one, if
// enough rows share its place to fill an adaptive window; or else 0. It overwrites the centre.
func (w *window) tieGap() float64 {
	s, by := w.s, w.s.neighborMeasure()
	row, _ := w.nearest(1, by)
	copy(w.centre, w.query)
	defer copy(w.query, w.centre)
	for j, x := range s.x {
		w.query[j] = x[row]
	}
	reach := func(k int) float64 {
		_, distance := w.nearest(k, by)
		return distance
	}
	tied := s.neighbors
	if reach(tied) > 0 {
		return 0
	}
	for tied < s.n/2 && reach(2*tied) == 0 {
		tied *= 2
	}
	return reach(tied + sort.Search(tied+1, func(more int) bool { return reach(tied+more) > 0 }))
}

// anchor moves the centre to the nearest row. It reports false if the query's
// levels are parted from those of every row.
func (w *window) anchor() bool {
	row, distance := w.nearest(1, byDistance)
	if distance >= apart/2 {
		return false
	}
	if w.anchored = !w.s.compact(); w.anchored {
		w.base = distance
	}
	for range 8 {
		for j, x := range w.s.x {
			w.centre[j] = x[row]
		}
		if w.base < 1e6 || w.s.oneColumn() {
			break
		}
		// So far out, rounding may have hidden a nearer row.
		w.collect(byDistance, distance*(1+1e-12))
		least, hidden := 0.0, w.skip
		for _, r := range w.runs {
			d := w.kernel(r)
			w.relativeDistances(d, r)
			hidden = hide(d, r, hidden, 0)
			for i, v := range d[:min(r.hi, w.s.n)-r.lo] {
				if v < least {
					row, least = r.lo+i, v
				}
			}
		}
		if least == 0 {
			break
		}
	}
	return true
}
