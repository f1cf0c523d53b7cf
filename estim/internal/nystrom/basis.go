package nystrom

import (
	"cmp"
	"context"
	"errors"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// The centres' kernel matrix has its diagonal raised by a jitter, relative and just
// above rounding error, which keeps it positive definite however alike they are.
const (
	leastJitter = 0x1p-44
	mostJitter  = 0x1p-28
)

// A Basis turns rows into features whose products can be summed accurately. It is
// safe for concurrent use.
//
// Summing products of kernel values k squares their condition number, and whitening
// them first, as L⁻¹k with K = L·Lᵀ, doubles the work. But pivoting has put the large
// directions first, so it is enough to whiten a head of the centres and to take what
// those explain out of the rest:
//
//	φ₁ = L₁₁⁻¹·k₁,  φ₂ = k₂ − L₂₁·φ₁.
//
// On these features the penalty is I for the head and K₂₂ − L₂₁·L₂₁ᵀ for the rest.
// The terms come before them and the target last.
type Basis struct {
	Centres *mat.Dense
	Head    int     // the number of centres that are whitened
	Jitter  float64 // what K needed
	Terms   int     // the number of unpenalised terms

	rank        int
	first, rest *kern.Points // the head, and the other centres
	l11         *solve.Factor
	l21         *mat.Dense
	l21Panels   asm.Panels // L₂₁ among zeros, for a slab from the panel in which the rest starts
	penalty     *mat.Sym   // of Size rows, and zero for the terms and the target
}

// NewBasis returns the basis on those centres, which it keeps. It starts from the
// given jitter, or from the least for 0.
func NewBasis(ctx context.Context, lim work.Limits, k Kernel, centres *mat.Dense, head, terms int, jitter float64) (*Basis, error) {
	rank, p := centres.Dims()
	b := &Basis{Centres: centres, Head: head, Jitter: max(jitter, leastJitter), Terms: terms, rank: rank}
	var err error
	if b.first, err = kern.NewPoints(k.Func, centres.Slice(0, head, 0, p), k.Bandwidth); err != nil {
		return nil, err
	}
	if b.rest, err = kern.NewPoints(k.Func, centres.Slice(head, rank, 0, p), k.Bandwidth); err != nil {
		return nil, err
	}
	for {
		err := b.factor(ctx, lim.Quiet().Option(), k)
		if err == nil {
			return b, nil
		}
		if _, singular := errors.AsType[*solve.PivotError](err); !singular || b.Jitter >= mostJitter {
			return nil, err
		}
		b.Jitter *= 16
	}
}

// Rank returns the number of centres.
func (b *Basis) Rank() int { return b.rank }

// Size returns the number of features, with the terms and the target.
func (b *Basis) Size() int { return b.rank + b.Terms + 1 }

func (b *Basis) factor(ctx context.Context, opt mat.Option, k Kernel) error {
	_, p := b.Centres.Dims()
	gram := func(lo, hi int) (*mat.Sym, error) {
		s, err := mat.NewSym(hi-lo, opt)
		if err != nil || lo == hi {
			return s, err
		}
		err = kern.Fill(ctx, s, k.Func, b.Centres.Slice(lo, hi, 0, p), k.Bandwidth, opt)
		for i := range hi - lo {
			s.Set(i, i, cmp.Or(s.At(i, i)*(1+b.Jitter), 1)) // a feature that is always 0 can have any penalty
		}
		return s, err
	}
	k11, err := gram(0, b.Head)
	if err != nil {
		return err
	}
	if b.l11, err = solve.Cholesky(ctx, k11, opt); err != nil {
		return err
	}
	k22, err := gram(b.Head, b.rank)
	if err != nil {
		return err
	}
	above := (b.Terms + b.Head) % 8
	padded := mat.NewDense(above+b.rank-b.Head+1, b.Head, nil)
	b.l21 = padded.Slice(above, above+b.rank-b.Head, 0, b.Head)
	for i := range b.rank - b.Head {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.first.Row(b.l21.Row(i), b.Centres.Row(b.Head+i))
	}
	if err := b.l11.ForwardRows(ctx, b.l21, opt); err != nil {
		return err
	}
	rows, depth := above+b.rank-b.Head+1, panel.Depth(b.Head)
	values, stride := padded.Raw()
	b.l21Panels = panel.Rectangle(make([]float64, 8*panel.Count(rows)*depth), depth)
	panel.Pack(b.l21Panels, depth, panel.RowMajor(values, rows, b.Head, stride))
	if err := k22.AddRowGram(ctx, -1, b.l21, opt); err != nil {
		return err
	}
	return b.setPenalty(ctx, opt, k22)
}

func (b *Basis) setPenalty(ctx context.Context, opt mat.Option, rest *mat.Sym) (err error) {
	if b.penalty, err = mat.NewSym(b.Size(), opt); err != nil {
		return err
	}
	for i := range b.Head {
		b.penalty.Set(b.Terms+i, b.Terms+i, 1)
	}
	for i := 0; i < rest.Size() && ctx.Err() == nil; i++ {
		for j := range i + 1 {
			b.penalty.Set(b.Terms+b.Head+i, b.Terms+b.Head+j, rest.At(i, j))
		}
	}
	return ctx.Err()
}
