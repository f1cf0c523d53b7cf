package diagnose

import (
	"context"
	"errors"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// meanResiduals returns each row's residual from the mean of the other units.
func (t *target) meanResiduals() []float64 {
	// Sums from both ends, as taking a heavy unit from the total would cancel.
	type sums struct{ wy, w float64 }
	add := func(s sums, unit int) sums {
		for _, i := range t.units.Rows(unit) {
			s.wy, s.w = s.wy+t.w[i]*t.y[i], s.w+t.w[i]
		}
		return s
	}
	after := make([]sums, t.units.Len())
	for unit := len(after) - 1; unit > 0; unit-- {
		after[unit-1] = add(after[unit], unit)
	}
	residuals := make([]float64, len(t.y))
	var before sums
	for unit, rest := range after {
		for _, i := range t.units.Rows(unit) {
			residuals[i] = t.y[i] - (before.wy+rest.wy)/(before.w+rest.w)
		}
		before = add(before, unit)
	}
	return residuals
}

// lineRidge, relative to the total weight, gives a line to columns that are collinear,
// or become so without one unit. It moves other fits by about as little.
const lineRidge = 1e-10

// lineResiduals returns each row's residual from the least-squares line through the
// other units, or nil if there are too few rows or too little memory for a line.
func (t *target) lineResiduals(ctx context.Context, lim work.Limits, s *sample.Sample) ([]float64, error) {
	z := t.design(lim, s)
	if z == nil {
		return nil, nil
	}
	n, m := z.Dims()
	total := 0.0
	for _, w := range t.w {
		total += w
	}
	factor, err := factorGram(ctx, lim, z, 1, lineRidge*total)
	if err != nil {
		return nil, unlessSingular(err)
	}
	// With Z whitened, the hat matrix is Z·Zᵀ.
	if err := factor.ForwardRows(ctx, z, lim.Option()); err != nil {
		return nil, err
	}
	e, fit, coef := make([]float64, n), make([]float64, n), make([]float64, m)
	for k, i := range t.units.Order {
		e[k] = math.Sqrt(t.w[i]) * t.y[i]
	}
	z.TMulVec(coef, e)
	z.MulVec(fit, coef)
	asm.Axpy(-1, fit, e)
	for unit := range t.units.Len() {
		lo, hi := t.units.Start[unit], t.units.Start[unit+1]
		if hi == lo+1 {
			e[lo] /= max(1-asm.Dot(z.Row(lo), z.Row(lo)), 0x1p-52)
		} else if err := leaveOut(ctx, lim, z.Slice(lo, hi, 0, m), e[lo:hi]); err != nil {
			return nil, unlessSingular(err)
		}
	}
	for k, i := range t.units.Order {
		fit[i] = e[k] / math.Sqrt(t.w[i])
	}
	return fit, nil
}

// design returns the line's weighted terms, unit after unit: 1, each standardised
// column, and an indicator for each of a category's levels but the first.
func (t *target) design(lim work.Limits, s *sample.Sample) *mat.Dense {
	mean, sd := s.Moments()
	first := make([]int, s.P)
	m := 1
	for j := range s.P {
		if first[j] = m; sd[j] > 0 {
			m += max(s.Schema.Levels(j)-1, 1)
		}
	}
	largest := 0
	for unit := range t.units.Len() {
		largest = max(largest, len(t.units.Rows(unit)))
	}
	if m > s.N-largest || lim.Reserve("", float64(s.N+m)*float64(m)) != nil {
		return nil
	}
	z := mat.NewDense(s.N, m, nil)
	for k, i := range t.units.Order {
		row, root := z.Row(k), math.Sqrt(t.w[i])
		row[0] = root
		for j, v := range s.X.Row(i) {
			switch {
			case sd[j] == 0:
			case s.Schema.Levels(j) == 0:
				row[first[j]] = (v/2 - mean[j]/2) / sd[j] * 2 * root
			case v > 0:
				row[first[j]+int(v)-1] = root
			}
		}
	}
	return z
}

// leaveOut turns a unit's residuals e into (I − Z·Zᵀ)⁻¹e, those of the fit without
// it. For a long unit that is e + Z·(I − ZᵀZ)⁻¹Zᵀe.
func leaveOut(ctx context.Context, lim work.Limits, z *mat.Dense, e []float64) error {
	rows, m := z.Dims()
	if rows <= m {
		factor, err := factorGram(ctx, lim, z.Transpose(), -1, 1)
		if err == nil {
			factor.SolveVec(e, e)
		}
		return err
	}
	factor, err := factorGram(ctx, lim, z, -1, 1)
	if err != nil {
		return err
	}
	coef, shift := make([]float64, m), make([]float64, rows)
	z.TMulVec(coef, e)
	factor.SolveVec(coef, coef)
	z.MulVec(shift, coef)
	asm.Axpy(1, shift, e)
	return nil
}

// factorGram factors alpha·ZᵀZ + diagonal·I.
func factorGram(ctx context.Context, lim work.Limits, z *mat.Dense, alpha, diagonal float64) (*solve.Factor, error) {
	_, m := z.Dims()
	gram, err := mat.NewSym(m, lim.Option())
	if err == nil {
		err = gram.AddGram(ctx, alpha, z, lim.Option())
	}
	if err != nil {
		return nil, err
	}
	gram.AddDiag(diagonal)
	return solve.Cholesky(ctx, gram, lim.Option())
}

func unlessSingular(err error) error {
	if _, singular := errors.AsType[*solve.PivotError](err); singular {
		return nil
	}
	return err
}
