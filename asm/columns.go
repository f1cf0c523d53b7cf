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

// A Standard takes each value x of 8 neighbouring columns to (x·Scale − Origin − Mean)·Factor.
type Standard struct{ Scale, Origin, Mean, Factor [8]float64 }

// Standardise sets line i of dst, which has any number of lines, to w[i] times the standard
// form of cols values from x[rows[i]·stride] on. It prefetches, as the rows may be scattered.
func Standardise(dst Tiles, s []Standard, cols int, x []float64, stride int, rows []int, w []float64) {
	require(cols <= 8*len(s) && len(w) == len(rows) && dst.Line >= 0 && dst.Step >= 8 &&
		(len(rows) == 0 || cols == 0 || (len(rows)-1)*dst.Line+(cols-1)/8*dst.Step+(cols-1)%8 < len(dst.Data)))
	var starts [2 * 64]int // of this band's rows and the next one's
	band, bulk := min(max(1024/(cols+1), 4), 64), cols&^7
	for i := 0; i < len(rows) && cols > 0; i += band {
		count := min(band, len(rows)-i)
		for k := range 2 * count {
			starts[k] = rows[min(i+k, len(rows)-1)] * stride
			require(starts[k] >= 0 && starts[k] <= len(x)-cols)
		}
		to := dst.Data[i*dst.Line:]
		for j := 0; j < bulk; j += span / 4 {
			standardise(to[j/8*dst.Step:], dst.Line, dst.Step, s[j/8:], x[j:], starts[:], starts[count:], w[i:], count, min(bulk-j, span/4))
		}
		if bulk < cols {
			standardiseGo(to[bulk/8*dst.Step:], dst.Line, dst.Step, s[bulk/8:], x[bulk:], starts[:], nil, w[i:], count, cols-bulk)
		}
	}
}

func standardiseGo(dst []float64, line, step int, s []Standard, x []float64, starts, _ []int, w []float64, rows, n int) {
	for j := range n {
		s, lane, to := &s[j/8], j%8, dst[j/8*step+j%8:]
		scale, origin, mean, factor := s.Scale[lane], s.Origin[lane], s.Mean[lane], s.Factor[lane]
		for i, start := range starts[:rows] {
			to[i*line] = (x[start+j]*scale - origin - mean) * factor * w[i]
		}
	}
}
