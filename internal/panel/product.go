package panel

import "github.com/kernreg/kernreg/asm"

// Depth rounds a number of columns up to what a product takes.
func Depth(cols int) int { return (cols + 3) &^ 3 }

// Even returns the size of the fewest equal parts, each a multiple of unit and
// none much above limit, that n can be cut into. It avoids a sliver at the end.
func Even(n, limit, unit int) int {
	parts := max(1, (n+limit-1)/limit)
	return max(unit, ((n+parts-1)/parts+unit-1)/unit*unit)
}

// height returns how many of the m remaining panels the next row of tiles takes.
// A row of one panel is slow, so four are taken as two and two.
func height(m int) int {
	if m == asm.MR+1 {
		return 2
	}
	return min(m, asm.MR)
}

// Update adds alpha·A·Bᵀ to the m×n tiles of c. Each row of tiles keeps its
// part of A in L1 while a block of B, which all rows share, streams from L2.
func Update(c, a, b asm.Panels, m, n, depth int, alpha float64) {
	blocks := asm.Blocks()
	kc, nc := Even(depth, blocks.KC, 4), Even(n, blocks.NC, 1)
	for j := 0; j < n; j += nc {
		for k := 0; k < depth; k += kc {
			for i := 0; i < m; i += height(m - i) {
				asm.Update(c.From(i, 8*j), a.From(i, k), b.From(j, k), height(m-i), min(nc, n-j), min(kc, depth-k), alpha)
			}
		}
	}
}

// UpdateLower is Update for the tiles on and below the diagonal of an m×m block.
func UpdateLower(c, a, b asm.Panels, m, depth int, alpha float64) {
	kc := Even(depth, asm.Blocks().KC, 4)
	for k := 0; k < depth; k += kc {
		d := min(kc, depth-k)
		for i := 0; i < m; i += asm.MR {
			end := min(m, i+asm.MR)
			Update(c.From(i, 0), a.From(i, k), b.From(0, k), end-i, i+1, d, alpha)
			for j := i + 1; j < end; j++ {
				asm.Update(c.From(j, 8*j), a.From(j, k), b.From(j, k), end-j, 1, d, alpha)
			}
		}
	}
}

// AddingGram cuts the addition of alpha·A·Aᵀ to l into tasks, which may run at once: square
// blocks with a side of that many panels.
func (l *Lower) AddingGram(alpha float64, a asm.Panels, depth, side int) (tasks int, do func(task int)) {
	c, panels := l.Panels(), Count(l.Size())
	count := (panels + side - 1) / side
	return count * (count + 1) / 2, func(task int) {
		i, j := LowerBlock(task, count)
		i, j = i*side, j*side
		if m := min(side, panels-i); i == j {
			UpdateLower(c.From(i, 8*i), a.From(i, 0), a.From(i, 0), m, depth, alpha)
		} else {
			Update(c.From(i, 8*j), a.From(i, 0), a.From(j, 0), m, side, depth, alpha)
		}
	}
}

// Solve overwrites the m×n tiles of x with x·L⁻ᵀ, where l starts on L's diagonal
// and inverse holds the reciprocals of that diagonal. For tiny see [asm.Solve].
func Solve(x, l asm.Panels, inverse []float64, m, n int, tiny float64) {
	nc := Even(n, asm.Blocks().NC, 1)
	for j := 0; j < n; j += nc {
		SolveBlock(x, l, inverse, m, j, min(n, j+nc), tiny)
	}
}

// SolveBlock is the step of Solve that finishes tiles [j0, j1), at most NC of them.
func SolveBlock(x, l asm.Panels, inverse []float64, m, j0, j1 int, tiny float64) {
	Update(x.From(0, 8*j0), x, l.From(j0, 0), m, j1-j0, 8*j0, -1)
	for i := 0; i < m; i += height(m - i) {
		asm.Solve(x.From(i, 8*j0), l.From(j0, 8*j0), inverse[8*j0:], height(m-i), j1-j0, 0, tiny)
	}
}

// Side returns the side, in panels, of the square blocks into which parallel work
// on m panels is cut: small enough to give about parts of them along each edge, and
// at most NC. It depends on the size alone, so that results don't vary with workers.
func Side(m, parts int) int {
	return min(max(m/parts/asm.MR, 2), asm.Blocks().NC/asm.MR) * asm.MR
}

// LowerBlock returns the row and column of block t of a lower triangle of n×n
// blocks, counted column after column.
func LowerBlock(t, n int) (i, j int) {
	for t >= n-j {
		t -= n - j
		j++
	}
	return j + t, j
}
