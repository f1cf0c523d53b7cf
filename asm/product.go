package asm

import "math"

// MR is the most panels in a row of tiles: 24 rows, which every level's register
// tile divides (24×8 with AVX-512, 12×4 with AVX2 and NEON).
const MR = 3

// maxRow bounds a row's tiles × depth, and so one call, to 3 million operations.
const maxRow = 8192

// Update adds alpha·A·Bᵀ to a row of tiles of C. A has height panels, at most MR,
// and B has width panels; both have depth columns, a multiple of 4. As it goes it
// prefetches the panels that follow A's.
func Update(c, a, b Panels, height, width, depth int, alpha float64) {
	require(height <= MR && depth%4 == 0 && width*depth <= maxRow &&
		c.holds(height, 8*width) && a.holds(height, depth) && b.holds(width, depth))
	update(height, c.Data, c.Stride, c.Grow, a.Data, a.Stride, a.Grow, b.Data, b.Stride, b.Grow, width, depth, 768/width+8, alpha)
}

func updateGo(height int, c []float64, cStride, cGrow int, a []float64, aStride, aGrow int,
	b []float64, bStride, bGrow, width, depth, _ int, alpha float64,
) {
	cs, as, bs := Panels{c, cStride, cGrow}, Panels{a, aStride, aGrow}, Panels{b, bStride, bGrow}
	for j := range width {
		for i := range height {
			addProduct((*[64]float64)(cs.Panel(i, 8*j, 8*j+8)), as.Panel(i, 0, depth), bs.Panel(j, 0, depth), alpha)
		}
	}
}

// addProduct adds alpha·a·bᵀ to a tile, 4×2 elements at a time: as many sums as
// stay in amd64's scalar registers.
func addProduct(tile *[64]float64, a, b []float64, alpha float64) {
	for col := 0; col < 8 && len(a) > 0; col += 2 {
		for row := 0; row < 8; row += 4 {
			var s0, s1, s2, s3, t0, t1, t2, t3 float64
			x, y := a[row:], b[col:]
			for k := 0; k < len(x)-3 && k < len(y)-1; k += 8 {
				u, v := y[k], y[k+1]
				s0, t0 = s0+x[k]*u, t0+x[k]*v
				s1, t1 = s1+x[k+1]*u, t1+x[k+1]*v
				s2, t2 = s2+x[k+2]*u, t2+x[k+2]*v
				s3, t3 = s3+x[k+3]*u, t3+x[k+3]*v
			}
			for i, sum := range [8]float64{s0, s1, s2, s3, t0, t1, t2, t3} {
				tile[8*(col+i/4)+row+i%4] += alpha * sum
			}
		}
	}
}

// Solve continues the solution of X·Lᵀ = C, in place, for height panels of X, at
// most MR. The first solved columns of x, a multiple of 8, hold X already, and
// Solve finishes the next width tiles. l starts at the panel of L for the first of
// those tiles, in the column where x starts. inverse holds the reciprocals of those
// panels' diagonal.
//
// A value below tiny in magnitude becomes zero before it is divided by the
// diagonal. That keeps subnormal numbers, which are slow, out of later products.
func Solve(x, l Panels, inverse []float64, height, width, solved int, tiny float64) {
	end := solved + 8*width
	require(height <= MR && solved >= 0 && solved%8 == 0 && width*(solved+end)/2 <= maxRow &&
		x.holds(height, end) && l.holds(width, end) && len(inverse) >= 8*width)
	solve(height, x.Data, x.Stride, x.Grow, l.Data, l.Stride, l.Grow, inverse, width, solved, tiny)
}

func solveGo(height int, x []float64, xStride, xGrow int, l []float64, lStride, lGrow int,
	inverse []float64, width, solved int, tiny float64,
) {
	xs, ls := Panels{x, xStride, xGrow}, Panels{l, lStride, lGrow}
	for t := range width {
		k := solved + 8*t
		diagonal := (*[64]float64)(ls.Panel(t, k, k+8))
		for i := range height {
			tile := (*[64]float64)(xs.Panel(i, k, k+8))
			addProduct(tile, xs.Panel(i, 0, k), ls.Panel(t, 0, k), -1)
			for j := range 8 {
				for r := range 8 {
					v := tile[8*j+r]
					for m := range j {
						v -= tile[8*m+r] * diagonal[8*m+j]
					}
					if math.Abs(v) < tiny {
						v = 0
					}
					tile[8*j+r] = v * inverse[8*t+j]
				}
			}
		}
	}
}
