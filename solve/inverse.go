package solve

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Inverse overwrites the factor with A⁻¹, in 2n³/3 operations, and returns it: it
// is the matrix that was factored. The factor can't be used afterwards, even after an error.
func (f *Factor) Inverse(ctx context.Context, opts ...mat.Option) (*mat.Sym, error) {
	n := panel.Count(f.Size())
	side := max(panel.Side(n, 8), min(panel.Side(n, 3), 4*asm.MR)) // also the products' depth, so not too small
	buf := scratch.Get(64 * side * (n + side))
	defer scratch.Put(buf)
	s := sweep{l: f.l, inverse: f.inverse, n: n, side: side, column: panel.Rectangle(*buf, 8*side), pivot: panel.Triangle((*buf)[64*side*n:])}
	f.l = nil
	var phases []work.Phase
	for s.lo = 0; s.lo < n; s.lo += side {
		s.hi = min(n, s.lo+side)
		phases = append(phases, s.step()...)
	}
	lim := work.Resolve(opts).Sized(math.Pow(float64(8*n), 3) * 2 / 3)
	if err := lim.RunPhases(ctx, "inverting", phases); err != nil {
		return nil, err
	}
	return (*mat.Sym)(s.l), nil
}

// A sweep inverts L and forms A⁻¹ = L⁻ᵀ·L⁻¹ in one pass down the diagonal. When it
// reaches panels [lo, hi), their rows hold B, the right side of L·X = I as far as
// it has been eliminated. Then T = Bᵀ·L₁₁⁻ᵀ is the transpose of those rows of L⁻¹,
// where L₁₁ is their diagonal block. The rows down to hi gain T·Tᵀ, and those
// below lose S·Tᵀ, where S is their part of L in these columns.
type sweep struct {
	l       *panel.Lower
	inverse []float64
	n, side int
	lo, hi  int
	pivot   asm.Panels // a copy of L₁₁
	column  asm.Panels // T above panel hi, and S from there on
}

func (s sweep) step() []work.Phase {
	// Blocks right of column hi still hold L, and come last in LowerBlock's order.
	blocks, columns := (s.n+s.side-1)/s.side, s.lo/s.side+1
	return []work.Phase{
		{Tasks: 1, Do: func(int) { s.takePivot() }},
		{Tasks: blocks, Do: func(i int) { s.gather(i*s.side, min(s.n, (i+1)*s.side)) }},
		{Tasks: columns*blocks - columns*(columns-1)/2, Do: func(task int) {
			i, j := panel.LowerBlock(task, blocks)
			s.update(i*s.side, j*s.side)
		}},
	}
}

func (s sweep) takePivot() {
	for i := range s.hi - s.lo {
		row := s.l.Panels().Panel(s.lo+i, 8*s.lo, 8*(s.lo+i+1))
		copy(s.pivot.Panel(i, 0, 8*i+8), row)
		clear(row)
	}
}

// gather moves panels [from, to) of T or S out of the matrix, and leaves zeros.
func (s sweep) gather(from, to int) {
	l, width := s.l.Panels(), s.hi-s.lo
	switch {
	case from < s.lo:
		for k := range width {
			row := l.Panel(s.lo+k, 8*from, 8*to)
			asm.Move(asm.Transposed, asm.Tiles{Data: s.column.From(from, 8*k).Data, Line: 8, Step: s.column.Stride},
				asm.Tiles{Data: row, Line: 8, Step: 64}, to-from)
			clear(row)
		}
		panel.Solve(s.column.From(from, 0), s.pivot, s.inverse[8*s.lo:], to-from, width, negligible)
	case from == s.lo:
		for i := range width {
			row := s.column.Panel(from+i, 0, 8*width)
			clear(row)
			for r := range 8 {
				row[64*i+9*r] = 1
			}
		}
		for i := 0; i < width; i += asm.MR {
			panel.Solve(s.column.From(from+i, 8*i), s.pivot.From(i, 8*i), s.inverse[8*(s.lo+i):], min(asm.MR, width-i), width-i, negligible)
		}
	default:
		for i := from; i < to; i++ {
			row := l.Panel(i, 8*s.lo, 8*s.hi)
			copy(s.column.Panel(i, 0, 8*width), row)
			clear(row)
		}
	}
}

// update changes the block whose corner is tile (i, j). The last block of T is
// triangular, so products with it go in slices that skip its zeros.
func (s sweep) update(i, j int) {
	l, t, width := s.l.Panels(), s.column, s.hi-s.lo
	m := min(s.side, s.n-i)
	switch {
	case i < s.lo && i == j:
		panel.UpdateLower(l.From(i, 8*j), t.From(i, 0), t.From(j, 0), m, 8*width, 1)
	case i < s.lo:
		panel.Update(l.From(i, 8*j), t.From(i, 0), t.From(j, 0), m, s.side, 8*width, 1)
	case i == s.lo:
		for k := 0; k < width; k += asm.MR {
			rows, depth := min(asm.MR, width-k), 8*(width-k)
			a := t.From(i+k, 8*k)
			panel.Update(l.From(i+k, 8*j), a, t.From(j, 8*k), rows, min(s.side, i+k-j), depth, 1)
			if i == j {
				panel.UpdateLower(l.From(i+k, 8*(i+k)), a, a, rows, depth, 1)
			}
		}
	case j < s.lo:
		panel.Update(l.From(i, 8*j), t.From(i, 0), t.From(j, 0), m, s.side, 8*width, -1)
	default:
		for k := 0; k < width; k += asm.MR {
			panel.Update(l.From(i, 8*(j+k)), t.From(i, 8*k), t.From(j+k, 8*k), m, min(asm.MR, width-k), 8*(width-k), -1)
		}
	}
}
