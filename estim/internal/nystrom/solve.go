package nystrom

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A Fit is the solution for one λ.
type Fit struct {
	basis  *Basis
	factor *solve.Factor
	z      []float64 // the forward solve for the target
}

// Solve fits the rows that were added to sums, whose memory becomes the Fit's. A
// system that is singular to working precision gives a [*solve.PivotError].
func (b *Basis) Solve(ctx context.Context, lim work.Limits, sums *mat.Sym, lambda float64) (*Fit, error) {
	// With the target as the last feature, factoring also does the forward solve.
	// Its own diagonal affects nothing else, and is raised in case the fit is perfect.
	last := b.Size() - 1
	sums.Add(lambda, b.penalty)
	sums.Set(last, last, 2*sums.At(last, last)+1)
	factor, err := solve.Cholesky(ctx, sums, lim.Quiet().Option())
	if err != nil {
		return nil, err
	}
	z := make([]float64, last+1)
	for j := range last {
		z[j] = factor.At(last, j)
	}
	return &Fit{b, factor, z}, nil
}

// Coefficients returns β for the centres and γ for the terms.
func (f *Fit) Coefficients() (beta, gamma []float64) {
	b := f.basis
	u := make([]float64, b.Size())
	f.factor.BackwardVec(u, f.z)
	gamma, beta = u[:b.Terms:b.Terms], u[b.Terms:][:b.rank]
	head := beta[:b.Head]
	for i, v := range beta[b.Head:] {
		asm.Axpy(-v, b.l21.Row(i), head)
	}
	b.l11.BackwardVec(head, head)
	return beta, gamma
}

// A Residual is y − f(x) for a row. Leaving out a weight w of that row divides it
// by 1 − w·Leverage.
type Residual struct{ Value, Leverage float64 }

// Residuals returns, for each of the rising ranks, the rows' residuals from the fit on
// that many of the first centres. A leading block of the factor is the factor of that
// fit, so all ranks cost no more than the last. The rows' weights are ignored.
func (f *Fit) Residuals(ctx context.Context, lim work.Limits, rows Rows, ranks []int) ([][]Residual, error) {
	residuals := make([][]Residual, len(ranks))
	for k := range residuals {
		residuals[k] = make([]Residual, len(rows.Y))
	}
	rows.Weights = nil
	b := f.basis
	lim = lim.Sized(float64(len(rows.Y)) * float64(b.Size()) * float64(b.Size()+100))
	lim.Workers = min(lim.Workers, chunkSlabs(lim, b.Size())) // as each holds two slabs
	err := lim.Split(ctx, "", len(rows.Y), slabRows, func(_, lo, hi int) error {
		buf := blocks.Get(2 * b.slabValues())
		defer blocks.Put(buf)
		slab, values := panel.Rectangle(*buf, slabRows), (*buf)[b.slabValues():][:(hi-lo)*b.Size()]
		if err := b.fill(ctx, slab, rows, lo, hi); err != nil {
			return err
		}
		panel.Unpack(panel.RowMajor(values, hi-lo, b.Size(), b.Size()).T(), slab)
		features := mat.NewDense(hi-lo, b.Size(), values)
		if err := f.factor.ForwardRows(ctx, features, mat.Workers(1)); err != nil {
			return err
		}
		for i := range hi - lo {
			r, from := Residual{Value: rows.Y[lo+i]}, 0
			for k, rank := range ranks {
				v := features.Row(i)[from : b.Terms+rank]
				r.Value -= asm.Dot(v, f.z[from:][:len(v)])
				r.Leverage += asm.Dot(v, v)
				residuals[k][lo+i], from = r, from+len(v)
			}
		}
		return nil
	})
	return residuals, err
}
