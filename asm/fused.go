package asm

import "math"

// Sum returns Σ coef[i]·k(query, point i) over whole strips of points that are
// already scaled, where k is the profile of its metric. The profile is not a slope.
func Sum(k Profile, degree int, strips, coef, query []float64) (total float64) {
	p := len(query)
	require(k < Slope32 && p > 0 && len(coef)%Strip == 0 && len(strips) == len(coef)*p)
	for len(coef) > 0 {
		n := min(len(coef)/Strip, stripsPerCall(p))
		total += sum(k, strips, coef, query, n, p, degree)
		strips, coef = strips[n*Strip*p:], coef[n*Strip:]
	}
	return total
}

func sumGo(k Profile, strips, coef, query []float64, n, p, degree int) (total float64) {
	m := k.Metric()
	for s := range n {
		var d [Strip]float64
		for j, z := range query[:p] {
			m.fold(d[:], strips[(s*p+j)*Strip:], z, 1)
		}
		applyGo(k, d[:], 1, degree)
		total += dotGo(d[:], coef[s*Strip:], Strip)
	}
	return total
}

// SumExp2 is Sum for 2^(query·point i), which with no differences to take and no
// underflow to guard against has a third fewer operations. No term may come near
// overflow or underflow. It takes count queries, 1 or 2, whose columns alternate. Two
// are faster than one after the other, and give the same bits.
func SumExp2(count int, strips, coef, queries []float64) (totals [2]float64) {
	p := len(queries) >> (count - 1)
	require(count <= 2 && p > 0 && len(queries) == count*p && len(coef)%Strip == 0 && len(strips) == len(coef)*p)
	for len(coef) > 0 {
		var part [2]float64
		n := min(len(coef)/Strip, stripsPerCall(p))
		sumExp2(count, part[:], strips, coef, queries, n, p)
		totals[0], totals[1] = totals[0]+part[0], totals[1]+part[1]
		strips, coef = strips[n*Strip*p:], coef[n*Strip:]
	}
	return totals
}

func sumExp2Go(count int, totals, strips, coef, queries []float64, n, p int) {
	for q := range count {
		totals[q] = 0
		for s := range n {
			var d [Strip]float64
			for j := range p {
				axpyGo(queries[j*count+q]*math.Ln2, strips[(s*p+j)*Strip:], d[:], Strip)
			}
			for i, v := range d {
				totals[q] += coef[s*Strip+i] * math.Exp(v)
			}
		}
	}
}

// KernelTiles fills dst, a row of tiles, with the kernel between the points of
// panel a and those of the consecutive panels b. The points are already scaled.
func KernelTiles(k Profile, degree int, dst, a, b []float64) {
	p := len(a) / 8
	require(p > 0 && len(a) == 8*p && len(dst)%64 == 0 && len(b) == len(dst)/8*p)
	for len(dst) > 0 {
		n := min(len(dst)/64, stripsPerCall(p))
		tiles(k, dst, a, b, n, p, degree)
		dst, b = dst[64*n:], b[8*n*p:]
	}
}

func tilesGo(k Profile, dst, a, b []float64, n, p, degree int) {
	m := k.Metric()
	clear(dst[:64*n])
	for col := range 8 * n {
		for j := range p {
			m.fold(dst[8*col:][:8], a[8*j:], b[8*(col/8*p+j)+col%8], 1)
		}
	}
	applyGo(k, dst, n, degree)
}

// Spread weighs each column's share of the metric m between the points of panel a
// and those of the consecutive panels b. With weights a row of tiles, it adds to
// sums[8j+r] the sum over b's points c of weights[8c+r] times column j's term for
// points r and c. The metric is one of those that add over columns.
func Spread(m Metric, sums, weights, a, b []float64) {
	p := len(a) / 8
	require(m <= Products && p > 0 && len(a) == 8*p && len(sums) == len(a) && len(weights)%64 == 0 && len(b) == len(weights)/8*p)
	for len(weights) > 0 {
		n := min(len(weights)/64, stripsPerCall(p))
		spread(m, sums, weights, a, b, n, p)
		weights, b = weights[64*n:], b[8*n*p:]
	}
}

func spreadGo(m Metric, sums, weights, a, b []float64, n, p int) {
	for col := range 8 * n {
		for j := range p {
			var terms [8]float64
			m.fold(terms[:], a[8*j:], b[8*(col/8*p+j)+col%8], 1)
			for r, term := range terms {
				sums[8*j+r] += weights[8*col+r] * term
			}
		}
	}
}
