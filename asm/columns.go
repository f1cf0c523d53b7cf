package asm

// A Tally sums up 8 neighbouring columns of a row-major table. With d = x·Scale − Origin,
// it holds the least and greatest x, Σ w·d and Σ w·d². A NaN shows in the sums, and
// leaves the range undefined.
type Tally struct{ Scale, Origin, Lo, Hi, Sum, Squares [8]float64 }

// TallyRows adds to the tallies of cols columns one row of x for each of the weights w.
func TallyRows(t []Tally, cols int, x []float64, stride int, w []float64) {
	require(cols <= 8*len(t) && cols <= stride && (len(w) == 0 || (len(w)-1)*stride+cols <= len(x)))
	// A band stays in L1 while each tally, held in registers, goes down its columns.
	band, bulk := max(2048/(cols+1), 16), cols&^7
	for i := 0; i < len(w) && cols > 0; i += band {
		rows := min(band, len(w)-i)
		for j := 0; j < bulk; j += span / 16 {
			tally(t[j/8:], x[i*stride+j:], stride, w[i:], rows, rows*stride, min(bulk-j, span/16))
		}
		tallyGo(t[bulk/8:], x[i*stride+bulk:], stride, w[i:], rows, 0, cols-bulk)
	}
}

func tallyGo(t []Tally, x []float64, stride int, w []float64, rows, _, n int) {
	for j := range n {
		t, lane := &t[j/8], j%8
		scale, origin, lo, hi, sum, squares := t.Scale[lane], t.Origin[lane], t.Lo[lane], t.Hi[lane], t.Sum[lane], t.Squares[lane]
		for i, weight := range w[:rows] {
			v := x[i*stride+j]
			if v < lo {
				lo = v
			}
			if v > hi {
				hi = v
			}
			d := v*scale - origin
			sum, squares = sum+weight*d, squares+weight*d*d
		}
		t.Lo[lane], t.Hi[lane], t.Sum[lane], t.Squares[lane] = lo, hi, sum, squares
	}
}

// A Standard takes the value x of column j to (x·Scale[j] − Origin[j] − Mean[j])·Factor[j].
type Standard struct{ Scale, Origin, Mean, Factor []float64 }

// Apply sets dst to the standard form of the row x, which it may be. It also prefetches
// next, for rows that are taken in an order that the CPU can't foresee.
func (s *Standard) Apply(dst, x, next []float64) {
	p, j := len(dst), 0
	require(len(x) == p && len(next) == p && len(s.Scale) == p && len(s.Origin) == p && len(s.Mean) == p && len(s.Factor) == p)
	for n := whole(p); n > 0; n = whole(p - j) {
		standardise(dst[j:], x[j:], next[j:], s.Scale[j:], s.Origin[j:], s.Mean[j:], s.Factor[j:], n)
		j += n
	}
	standardiseGo(dst[j:], x[j:], nil, s.Scale[j:], s.Origin[j:], s.Mean[j:], s.Factor[j:], p-j)
}

func standardiseGo(dst, x, _, scale, origin, mean, factor []float64, n int) {
	for j, v := range x[:n] {
		dst[j] = (v*scale[j] - origin[j] - mean[j]) * factor[j]
	}
}
