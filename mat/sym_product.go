package mat

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
)

// MulVec sets dst to s·x.
func (s *Sym) MulVec(dst, x []float64) {
	checkLen("MulVec", dst, s.Size())
	checkLen("MulVec", x, s.Size())
	for i := range panel.Count(s.Size()) {
		row := s.lower().Row(i)
		var own, sum [8]float64
		copy(own[:], x[8*i:])
		asm.PanelMul(&sum, row[:64*i], x[:8*i])
		asm.PanelMul(&sum, row[64*i:], own[:])
		copy(dst[8*i:], sum[:])
		asm.PanelTMul(dst[:8*i], row[:64*i], &own)
	}
}

// AddOuter adds alpha·(u·vᵀ + v·uᵀ)/2, which for u = v is alpha·u·uᵀ.
func (s *Sym) AddOuter(alpha float64, u, v []float64) {
	checkLen("AddOuter", u, s.Size())
	checkLen("AddOuter", v, s.Size())
	m, depth := panel.Count(s.Size()), panel.Depth(2)
	buf := blocks.Get(2 * 8 * m * depth)
	defer blocks.Put(buf)
	clear(*buf)
	a, b := panel.Rectangle(*buf, depth), panel.Rectangle((*buf)[8*m*depth:], depth)
	for i := range u {
		at := a.Offset(i/8) + i%8
		a.Data[at], a.Data[at+8] = u[i], v[i]
		b.Data[at], b.Data[at+8] = v[i], u[i]
	}
	panel.UpdateLower(s.lower().Panels(), a, b, m, depth, alpha/2)
	s.lower().Mirror()
	s.lower().ClearPadding()
}

// AddGram adds alpha·aᵀ·a, the inner products of a's columns.
func (s *Sym) AddGram(ctx context.Context, alpha float64, a *Dense, opts ...Option) error {
	return s.addRowGram(ctx, work.Resolve(opts), alpha, a.strided().T())
}

// AddRowGram adds alpha·a·aᵀ, the inner products of a's rows.
func (s *Sym) AddRowGram(ctx context.Context, alpha float64, a *Dense, opts ...Option) error {
	return s.addRowGram(ctx, work.Resolve(opts), alpha, a.strided())
}

func (s *Sym) addRowGram(ctx context.Context, lim work.Limits, alpha float64, a panel.Strided) error {
	s.checkSize("a Gram product", a.Rows, a.Rows)
	if a.Rows == 0 {
		return ctx.Err()
	}
	kc := slabDepth(a.Rows, a.Cols, 2*asm.Blocks().KC)
	buf := slabs.Get(8 * panel.Count(a.Rows) * kc)
	defer slabs.Put(buf)
	var phases []work.Phase
	for k := 0; k < a.Cols; k += kc {
		part := newSlab(*buf, a.Block(0, k, a.Rows, kc))
		tasks, do := s.lower().AddingGram(alpha, part.Panels, part.depth, panel.Side(part.panels, 5))
		phases = append(phases, part.packing(), work.Phase{Tasks: tasks, Do: do})
	}
	defer s.lower().ClearPadding()
	return lim.Sized(2*SymValues(a.Rows+8)*float64(a.Cols+8)).RunPhases(ctx, "multiplying", phases)
}
