package krr

import (
	"context"
	"errors"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A holdOut is the blocks on P's diagonal, one for each unit. A refit without unit g
// has the residuals P_gg⁻¹·β_g there, which unlike (y − ŷ)/(1 − leverage) stays
// accurate as λ goes to 0.
type holdOut struct {
	*table
	diagonal []float64       // P's
	factors  []*solve.Factor // of the blocks of several rows, by unit
	lost     []bool          // by unit: it can't be held out
}

// holdOut finds the blocks from the factor, which it keeps.
func (b *bordered) holdOut(ctx context.Context, lim work.Limits, t *table) (*holdOut, error) {
	v := b.correction().Transpose()
	if len(t.pinned) == len(t.y) {
		diagonal := make([]float64, len(t.y))
		if err := b.factor.InverseDiag(ctx, diagonal, lim.Option()); err != nil {
			return nil, err
		}
		return newHoldOut(ctx, lim, t, func(_, i, _ int) float64 { return diagonal[i] - asm.Dot(v.Row(i), v.Row(i)) })
	}
	blocks, err := b.factor.InverseBlocks(ctx, t.starts, lim.Option())
	if err != nil {
		return nil, err
	}
	return newHoldOut(ctx, lim, t, func(unit, i, j int) float64 {
		return blocks[unit].At(i-t.starts[unit], j-t.starts[unit]) - asm.Dot(v.Row(i), v.Row(j))
	})
}

// newHoldOut takes the blocks from element, which returns P's for two rows of a unit.
func newHoldOut(ctx context.Context, lim work.Limits, t *table, element func(unit, i, j int) float64) (*holdOut, error) {
	units := len(t.pinned)
	h := &holdOut{t, make([]float64, len(t.y)), make([]*solve.Factor, units), make([]bool, units)}
	for unit := range units {
		lo, hi := t.starts[unit], t.starts[unit+1]
		for i := lo; i < hi; i++ {
			h.diagonal[i] = element(unit, i, i)
		}
		if h.lost[unit] = t.pinned[unit] || !(h.diagonal[lo] > 0); h.lost[unit] || hi == lo+1 {
			continue
		}
		block, err := mat.NewSym(hi-lo, lim.Option())
		if err != nil {
			return nil, err
		}
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			for j := lo; j <= i; j++ {
				block.Set(i-lo, j-lo, element(unit, i, j))
			}
		}
		h.factors[unit], err = solve.Cholesky(ctx, block, lim.Quiet().Option())
		if h.lost[unit] = singular(err); err != nil && !h.lost[unit] {
			return nil, err
		}
	}
	return h, nil
}

func singular(err error) bool {
	_, is := errors.AsType[*solve.PivotError](err)
	return is
}

// divide returns P_gg⁻¹·v_g for each unit g, and fill for one that is lost.
func (h *holdOut) divide(v []float64, fill float64) []float64 {
	dst := make([]float64, len(v))
	for unit, factor := range h.factors {
		lo, hi := h.starts[unit], h.starts[unit+1]
		switch {
		case h.lost[unit]:
			for i := lo; i < hi; i++ {
				dst[i] = fill
			}
		case factor == nil:
			dst[lo] = v[lo] / h.diagonal[lo]
		default:
			factor.SolveVec(dst[lo:hi], v[lo:hi])
		}
	}
	return dst
}

// meanSquare returns the weighted mean square of residuals over the units that are
// not lost, and their weight.
func (h *holdOut) meanSquare(residuals []float64) (mean, weight float64) {
	for unit, lost := range h.lost {
		for i := h.starts[unit]; i < h.starts[unit+1] && !lost; i++ {
			mean, weight = mean+residuals[i]*residuals[i]/h.noise[i], weight+1/h.noise[i]
		}
	}
	return mean / weight, weight
}

// variances returns the diagonal of each P_gg⁻¹: up to a common factor, the variances
// that the model expects of the held-out residuals. They are NaN for a lost unit.
func (h *holdOut) variances(ctx context.Context, lim work.Limits) ([]float64, error) {
	dst := make([]float64, len(h.y))
	for unit, factor := range h.factors {
		lo, hi := h.starts[unit], h.starts[unit+1]
		switch {
		case h.lost[unit]:
			for i := lo; i < hi; i++ {
				dst[i] = math.NaN()
			}
		case factor == nil:
			dst[lo] = 1 / h.diagonal[lo]
		default:
			if err := factor.InverseDiag(ctx, dst[lo:hi], lim.Quiet().Option()); err != nil {
				return nil, err
			}
		}
	}
	return dst, nil
}
