package forecast

import (
	"context"
	"slices"

	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// mostFactors bounds the principal components that BIC chooses from.
const mostFactors = 8

// diffusionIndex is Stock and Watson's forecast: an autoregression with the
// leading principal components of the other series added.
func diffusionIndex(ctx context.Context, w *window) (float64, error) {
	factors, err := w.factors(ctx, min(mostFactors, len(w.current), len(w.y)/8))
	if err != nil {
		return 0, err
	}
	return w.regress(factors), nil
}

// factors returns the scores of the other series' first count components, as
// columns of the window. The origin's row is projected, and has no say in them.
func (w *window) factors(ctx context.Context, count int) (factors [][]float64, err error) {
	if count == 0 {
		return nil, nil
	}
	n, p, alone := len(w.y), len(w.current), mat.Workers(1)
	panel := mat.NewDense(p, n+1, slices.Concat(w.current...)) // a row for each series
	past := panel.Slice(0, p, 0, n)

	// The smaller Gram matrix gives the loadings or, with more series than rows, the scores.
	gram, err := mat.NewSym(min(n, p), mat.MaxMemory(w.MaxMemory))
	if err != nil {
		return nil, err
	}
	fill := gram.AddRowGram
	if p > n {
		fill = gram.AddGram
	}
	if err := fill(ctx, 1, past, alone); err != nil {
		return nil, err
	}
	values, vectors, err := solve.Eigen(ctx, gram, count, alone, mat.MaxMemory(w.MaxMemory))
	if err != nil {
		return nil, err
	}
	for k := 0; k < count && values[k] > 1e-10*values[0]; k++ {
		loadings, scores := vectors.Row(k), make([]float64, n+1)
		if p > n {
			loadings = make([]float64, p)
			past.MulVec(loadings, vectors.Row(k))
		}
		panel.TMulVec(scores, loadings)
		standardise(scores, n)
		factors = append(factors, scores)
	}
	return factors, nil
}
