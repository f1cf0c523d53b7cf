package nystrom

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A Fit is the solution for one λ.
type Fit struct {
	basis  *Basis
	factor *solve.Factor
	null   []float64 // (−u, 1) for the features' coefficients u: times a row, its residual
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
	null := make([]float64, b.Size())
	null[last] = factor.At(last, last)
	factor.BackwardVec(null, null)
	return &Fit{b, factor, null}, nil
}

// Coefficients returns β for the centres and γ for the terms.
func (f *Fit) Coefficients() (beta, gamma []float64) {
	b := f.basis
	u := make([]float64, b.Size()-1)
	asm.Axpy(-1, f.null[:len(u)], u)
	head := u[:b.Head]
	for i, v := range u[b.Head:b.rank] {
		asm.Axpy(-v, b.l21.Row(i), head)
	}
	b.l11.BackwardVec(head, head)
	return u[:b.rank:b.rank], u[b.rank:]
}

// Residuals returns y − f(x) for each of the rows, whose weights are ignored.
func (f *Fit) Residuals(ctx context.Context, lim work.Limits, rows Rows) ([]float64, error) {
	n, _ := rows.X.Dims()
	residuals := make([]float64, n)
	rows.Weights = nil
	return residuals, f.basis.eachChunk(ctx, lim, rows, func(lo int, features *mat.Dense) error {
		count, _ := features.Dims()
		features.MulVec(residuals[lo:lo+count], f.null)
		return nil
	})
}

// Leverages returns Residuals, and each row's leverage for a weight of 1. Leaving
// out a row of weight w divides its residual by 1 − w·leverage.
func (f *Fit) Leverages(ctx context.Context, lim work.Limits, rows Rows) (residuals, leverages []float64, err error) {
	n, _ := rows.X.Dims()
	residuals, leverages = make([]float64, n), make([]float64, n)
	rows.Weights = nil
	err = f.basis.eachChunk(ctx, lim, rows, func(lo int, features *mat.Dense) error {
		count, size := features.Dims()
		features.MulVec(residuals[lo:lo+count], f.null)
		err := f.factor.ForwardRows(ctx, features, lim.Quiet().Option())
		for i := range count {
			v := features.Row(i)[:size-1]
			leverages[lo+i] = asm.Dot(v, v)
		}
		return err
	})
	return residuals, leverages, err
}
