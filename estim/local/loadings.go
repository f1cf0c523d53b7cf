package local

import (
	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/work"
)

func (w *window) aimAtSite(at site) {
	w.aimAt(at.row, false)
	w.query[0] = at.x
}

// contrastLoadings returns the loadings of the mean change as axis j goes from one end of e to the other.
func (f *fitting) contrastLoadings(sites []site, j int, e diagnose.Effect) ([]float64, error) {
	s := f.model.smoother
	from, to := s.open(), s.open()
	defer from.close()
	defer to.close()
	loadings, weight := make([]float64, len(s.w)), 0.0
	for _, at := range sites {
		if f.ctx.Err() != nil {
			break
		}
		from.aimAtSite(at)
		to.aimAtSite(at)
		from.query[j], to.query[j] = e.From/s.axes[j].unit, e.To/s.axes[j].unit
		if from.fit(needRows) && to.fit(needRows) {
			from.addShares(loadings, -at.weight)
			to.addShares(loadings, at.weight)
			weight += at.weight
		}
	}
	asm.Mul(loadings, loadings, s.w)
	asm.Scale(1/weight, loadings)
	return loadings, f.ctx.Err()
}

func (w *window) addShares(dst []float64, factor float64) {
	for _, r := range w.runs {
		asm.Axpy(factor, w.shares(r), r.of(dst))
	}
}

// slopeLoadings returns the loadings of the mean derivative along each of axes.
func (f *fitting) slopeLoadings(lim work.Limits, s *smoother, sites []site, axes []int) ([][]float64, error) {
	// Lanes sum apart, and their number must not depend on the workers.
	lanes := make([][][]float64, min(max(1<<21/s.n/len(axes), 2), 8))
	weights := make([]float64, len(lanes))
	ceiling := s.gapScales()
	lim = lim.Sized(3 * s.queryFlops() * float64(len(sites)))
	err := lim.Run(f.ctx, "marginal effects", len(lanes), func(_, lane int) error {
		w := s.open()
		defer w.close()
		secant, duals := newSecant(s, ceiling), make([]float64, len(axes)*max(len(w.factors), 1+s.numeric))
		for range axes {
			lanes[lane] = append(lanes[lane], make([]float64, len(s.w)))
		}
		for i := lane; i < len(sites) && f.ctx.Err() == nil; i += len(lanes) {
			if at := secant.slopesAt(w, sites[i], axes, needRows|needSlopes); at != nil {
				at.addSlopeShares(lanes[lane], axes, duals, sites[i].weight, at == w)
				weights[lane] += sites[i].weight
			}
		}
		return f.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for k, loadings := range lanes[0] {
		for _, lane := range lanes[1:] {
			asm.Axpy(1, lane[k], loadings)
		}
		asm.Mul(loadings, loadings, s.w)
		asm.Scale(1/asm.Dot(weights, ones[:len(weights)]), loadings)
	}
	return lanes[0], nil
}

// addSlopeShares adds to dst[k] factor times the derivative along axes[k] of each
// row's share, k·aᵀz. With ψ = ∂log k/∂query that is k·(ψ·aᵀz + bᵀz), where
// M·b = ∂z(query) − Σ w·k·ψ·aᵀz·z. duals is room for each b. Unless the weights
// are moving, ψ is 0, which leaves the polynomial's own slope.
func (w *window) addSlopeShares(dst [][]float64, axes []int, duals []float64, factor float64, moving bool) {
	dual := func(k int) []float64 { return duals[k*w.terms:][:w.terms] }
	for k, j := range axes {
		for t := range w.terms {
			dual(k)[t] = w.termSlope(t, j)
		}
	}
	for _, r := range w.runs {
		if !moving {
			break
		}
		shares := w.shares(r)
		for k, j := range axes {
			moved := w.rises(j, r)
			asm.Mul(moved, moved, shares)
			asm.Axpy(factor, moved, r.of(dst[k]))
			asm.Mul(moved, moved, r.of(w.pts.w))
			for t := range w.terms {
				dual(k)[t] -= asm.Dot(moved, w.term(t, r))
			}
		}
	}
	for k := range axes {
		b := dual(k)
		for t := range b {
			b[t] = w.reduce(t, b[t], b)
		}
		w.backward(b)
	}
	for _, r := range w.runs {
		w.expand(r, w.terms)
		for k := range axes {
			bz := w.a[:r.hi-r.lo]
			w.combine(bz, dual(k), r)
			asm.Mul(bz, bz, w.kernel(r))
			asm.Axpy(factor, bz, r.of(dst[k]))
		}
	}
}
