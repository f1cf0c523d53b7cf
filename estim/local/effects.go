package local

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/units"
)

// An average marginal effect is linear in the targets: Σ loadings[i]·y[i]. The
// loadings give both its value and its standard error.

// A site is a place where effects are taken, and the weight of the rows that it stands for.
type site struct {
	row    int
	x      float64 // replaces the row's first coordinate
	weight float64
}

// sites returns the rows, or as many as passes over them can afford.
func (s *smoother) sites(passes float64, seed uint64) (sites []site) {
	single := func(i int) site { return site{i, s.x[0][i], s.w[i]} }
	if !s.oneColumn() || s.n <= 1024 {
		rows := s.draw(max(int(min(4e9/passes/s.queryFlops(), 1<<30)), 200), seed+3)
		if rows == nil {
			rows = sequence(s.n)
		}
		for _, i := range rows {
			sites = append(sites, single(int(i)))
		}
		return sites
	}
	// Along one column, the mean of each short piece stands for its rows.
	x := s.x[0]
	width := min(1/s.width/s.width, s.scale[0]*(x[s.n-1]-x[0])/16)
	starts := s.pieces(width)
	for piece, hi := range starts[1:] {
		lo := starts[piece]
		if hi-lo <= 2*sweepPoints && (x[hi-1]-x[lo])*s.scale[0] > width {
			for i := lo; i < hi; i++ {
				sites = append(sites, single(i))
			}
			continue
		}
		var weight, moment float64
		for i, w := range s.w[lo:hi] {
			weight, moment = weight+w, moment+w*(x[lo+i]-x[lo])
		}
		sites = append(sites, site{lo, x[lo] + moment/weight, weight})
	}
	return sites
}

// effects sets the summary's average marginal effects, given the held-out fits by row of the table.
func (f *fitting) effects(heldOut []float64) error {
	s, effects := f.model.smoother, diagnose.Effects(f.sample)
	if s.degree == 0 && s.metric == asm.Uniform { // its curve is a staircase, whose slopes say nothing
		effects = slices.DeleteFunc(effects, func(e diagnose.Effect) bool { return !e.Contrast() })
	}
	var slopes, contrasts []int // places in effects
	axes := make([]int, len(effects))
	for e, effect := range effects {
		axes[e] = slices.IndexFunc(s.axes, func(a axis) bool { return a.column == effect.Column })
		if effect.Contrast() {
			contrasts = append(contrasts, e)
		} else {
			slopes = append(slopes, e)
		}
	}
	if len(effects) == 0 {
		return nil
	}
	sites := s.sites(float64(3+2*len(contrasts)), f.Seed)
	if s.oneColumn() && len(slopes) == 1 && s.units > s.n-s.n/100 && s.n > 2*thinRows && 32*len(sites) < thinRows {
		return f.longEffect(effects[0], sites, heldOut)
	}
	residuals, known := make([]float64, s.n), 0
	for i, v := range heldOut {
		if residuals[f.origin[i]] = s.y[i] - v; !math.IsNaN(v) {
			known++
		}
	}
	values, stdErrs := make([]float64, len(effects)), make([]float64, len(effects))
	finish := func(e int, loadings []float64, unit float64) {
		inSample := make([]float64, s.n)
		for i, row := range f.origin {
			inSample[row] = loadings[i]
		}
		values[e] = asm.Dot(loadings, s.y) * unit
		stdErrs[e] = diagnose.StdErr(f.units, inSample, residuals) * math.Sqrt(float64(s.n)/float64(known)) * unit
	}

	if len(slopes) > 0 {
		loadings, err := f.slopeLoadings(s, sites, pickInts(axes, slopes))
		if err != nil {
			return err
		}
		for k, e := range slopes {
			finish(e, loadings[k], s.yUnit/s.axes[axes[e]].unit)
		}
	}
	err := f.lim.Run(f.ctx, "marginal effects", len(contrasts), func(_, k int) error {
		e := contrasts[k]
		loadings, err := f.contrastLoadings(sites, axes[e], effects[e])
		finish(e, loadings, s.yUnit)
		return err
	})
	for e, effect := range effects {
		f.report(effect, values[e], stdErrs[e])
	}
	return err
}

func (f *fitting) report(e diagnose.Effect, value, stdErr float64) {
	if math.Abs(value)+stdErr <= math.MaxFloat64 { // not if no window held both ends of a contrast
		f.model.base.Summary.Effects = append(f.model.base.Summary.Effects, e.Estimate(f.sample, value, stdErr))
	}
}

// thinRows is enough rows to find the standard error of a slope along one column.
const thinRows = 1 << 16

// longEffect reports the mean slope along the one column of a long table. Its standard
// error is that of the same fit to a sample of the rows, times √(their share).
func (f *fitting) longEffect(e diagnose.Effect, sites []site, heldOut []float64) error {
	s := f.model.smoother
	w := s.open()
	defer w.close()
	slope := 0.0
	for i, at := range sites {
		if w.aimAtSite(at); w.fit(needSlopes) {
			w.differentiateValue()
			slope += at.weight / s.weight * w.gradient[0]
		}
		sites[i].row = 0 // x alone places it, in any table
	}
	rows := s.draw(thinRows, f.Seed)
	t, err := s.subset(f.ctx, f.lim, rows, s.scale)
	if err != nil {
		return err
	}
	thin := s.over(t)
	loadings, err := f.slopeLoadings(thin, sites, []int{0})
	if err != nil {
		return err
	}
	residuals := pick(heldOut, rows)
	for i := range residuals {
		residuals[i] = t.y[i] - residuals[i]
	}
	stdErr := diagnose.StdErr(units.Singles(t.n), loadings[0], residuals) * math.Sqrt(float64(t.n)/float64(s.n))
	f.report(e, slope*s.yUnit/s.axes[0].unit, stdErr*s.yUnit/s.axes[0].unit)
	return nil
}

func pickInts(values, places []int) (picked []int) {
	for _, i := range places {
		picked = append(picked, values[i])
	}
	return picked
}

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
func (f *fitting) slopeLoadings(s *smoother, sites []site, axes []int) ([][]float64, error) {
	// Lanes sum apart, and their number must not depend on the workers.
	lanes := make([][][]float64, min(max(1<<21/s.n/len(axes), 2), 8))
	weights := make([]float64, len(lanes))
	lim := f.lim.Sized(3 * s.queryFlops() * float64(len(sites)))
	err := lim.Run(f.ctx, "marginal effects", len(lanes), func(_, lane int) error {
		w := s.open()
		defer w.close()
		duals := make([]float64, len(axes)*len(w.factors))
		for range axes {
			lanes[lane] = append(lanes[lane], make([]float64, len(s.w)))
		}
		for i := lane; i < len(sites) && f.ctx.Err() == nil; i += len(lanes) {
			if w.aimAtSite(sites[i]); w.fit(needRows | needSlopes) {
				w.addSlopeShares(lanes[lane], axes, duals, sites[i].weight)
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
// M·b = ∂z(query) − Σ w·k·ψ·aᵀz·z. duals is room for each b.
func (w *window) addSlopeShares(dst [][]float64, axes []int, duals []float64, factor float64) {
	dual := func(k int) []float64 { return duals[k*w.terms:][:w.terms] }
	for k, j := range axes {
		for t := range w.terms {
			dual(k)[t] = w.termSlope(t, j)
		}
	}
	for _, r := range w.runs {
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
