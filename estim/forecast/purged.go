package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// purgedErrors returns the errors of kernel ridge, with the columns of
// trend unpenalised, when each pair is predicted without any pair whose outcome
// overlaps its own. a is K + λI, and is overwritten. A singular system gives none.
//
// Groups can't express this, as pairs on either side of a cut overlap too. With P
// the leading block of the bordered system's inverse, leaving out the rows B gives
// the residuals (P_BB)⁻¹(Py)_B, of which those far enough inside B count.
func (w *window) purgedErrors(ctx context.Context, a *mat.Sym, trend [][]float64) (errs []float64, err error) {
	defer func() {
		if _, singular := errors.AsType[*solve.PivotError](err); singular {
			errs, err = nil, nil
		}
	}()
	n, alone := len(w.y), mat.Workers(1)
	factor, err := solve.Cholesky(ctx, a, alone)
	if err != nil {
		return nil, err
	}
	p, err := factor.Inverse(ctx, alone)
	if err != nil {
		return nil, err
	}
	u := make([]float64, n)
	for _, f := range trend {
		p.MulVec(u, f)
		p.AddOuter(-1/asm.Dot(f, u), u, u)
	}
	beta := u
	p.MulVec(beta, w.y)

	// Runs of a few rows share one block. A short window can't spare the whole overlap.
	run, margin := (w.horizon+1)/2, min(w.horizon-1, n/6)
	for lo := 0; lo < n; lo += run {
		hi := min(n, lo+run)
		from, to := max(0, lo-margin), min(n, hi+margin)
		block, err := mat.NewSym(to - from)
		if err != nil {
			return nil, err
		}
		for i := from; i < to; i++ {
			for j := from; j <= i; j++ {
				block.Set(i-from, j-from, p.At(i, j))
			}
		}
		if factor, err = solve.Cholesky(ctx, block, alone); err != nil {
			return nil, err
		}
		residuals := slices.Clone(beta[from:to])
		factor.SolveVec(residuals, residuals)
		errs = append(errs, residuals[lo-from:hi-from]...)
	}
	return errs, nil
}

// unpenalised returns independent columns that span the constant and the first own lags.
func (w *window) unpenalised(order int) [][]float64 {
	n, fit := len(w.y), newNested(w.y)
	for _, column := range w.columns[:order] {
		fit.add(column)
	}
	columns := [][]float64{slices.Repeat([]float64{1}, n)}
	for _, q := range fit.basis {
		columns = append(columns, q[:n])
	}
	return columns
}
