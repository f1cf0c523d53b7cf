package local

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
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
			rows = indices.Sequence[int32](s.n)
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
func (f *fitting) effects(lim work.Limits, heldOut []float64) error {
	s, effects := f.model.smoother, diagnose.Effects(f.sample)
	if s.degree == 0 && (s.numeric > maxSecantColumns || s.numeric >= s.n) { // no local line to take slopes from
		effects = slices.DeleteFunc(effects, func(e diagnose.Effect) bool { return !e.Contrast() })
	}
	var slopes, contrasts []int32 // places in effects
	axes := make([]int, len(effects))
	for e, effect := range effects {
		axes[e] = slices.IndexFunc(s.axes, func(a axis) bool { return a.column == effect.Column })
		if effect.Contrast() {
			contrasts = append(contrasts, int32(e))
		} else {
			slopes = append(slopes, int32(e))
		}
	}
	if len(effects) == 0 {
		return nil
	}
	passes := float64(3 + 2*len(contrasts))
	if s.degree == 0 && len(slopes) > 0 {
		passes += 3 * (newSecant(s, nil).line.queryFlops()/s.queryFlops() - 1)
	}
	sites := s.sites(passes, f.Seed)
	if thin := max(32*len(sites), pilotRows); s.oneColumn() && len(slopes) == 1 && s.units > s.n-s.n/100 && s.n > 2*thin {
		return f.longEffect(lim, effects[0], sites, s.draw(thin, f.Seed), heldOut)
	}
	residuals, known := make([]float64, s.n), 0
	for i, v := range heldOut {
		if residuals[f.origin[i]] = s.y[i] - v; !math.IsNaN(v) {
			known++
		}
	}
	values, stdErrs := make([]float64, len(effects)), make([]float64, len(effects))
	finish := func(e int32, loadings []float64, unit float64) {
		inSample := make([]float64, s.n)
		for i, row := range f.origin {
			inSample[row] = loadings[i]
		}
		values[e] = asm.Dot(loadings, s.y) * unit
		stdErrs[e] = diagnose.StdErr(f.units, inSample, residuals) * math.Sqrt(float64(s.n)/float64(known)) * unit
	}

	if len(slopes) > 0 {
		loadings, err := f.slopeLoadings(lim, s, sites, indices.Pick(axes, slopes))
		if err != nil {
			return err
		}
		for k, e := range slopes {
			finish(e, loadings[k], s.yUnit/s.axes[axes[e]].unit)
		}
	}
	err := lim.Run(f.ctx, "marginal effects", len(contrasts), func(_, k int) error {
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

// longEffect reports the mean slope along the one column of a long table. Its standard
// error is that of the same fit to some of the rows, times √(their share).
func (f *fitting) longEffect(lim work.Limits, e diagnose.Effect, sites []site, rows []int32, heldOut []float64) error {
	s := f.model.smoother
	w := s.open()
	defer w.close()
	secant, slope := newSecant(s, s.gapScales()), 0.0
	for i, at := range sites {
		if fitted := secant.slopesAt(w, at, []int{0}, needSlopes); fitted == w {
			w.differentiateValue()
			slope += at.weight / s.weight * w.gradient[0]
		} else if fitted != nil {
			slope += at.weight / s.weight * fitted.slope(0)
		}
		sites[i].row = 0 // x alone places it, in any table
	}
	t, err := s.subset(f.ctx, lim, rows, s.scale)
	if err != nil {
		return err
	}
	thin := s.over(t)
	loadings, err := f.slopeLoadings(lim, thin, sites, []int{0})
	if err != nil {
		return err
	}
	residuals := indices.Pick(heldOut, rows)
	for i := range residuals {
		residuals[i] = t.y[i] - residuals[i]
	}
	stdErr := diagnose.StdErr(units.Singles(t.n), loadings[0], residuals) * math.Sqrt(float64(t.n)/float64(s.n))
	f.report(e, slope*s.yUnit/s.axes[0].unit, stdErr*s.yUnit/s.axes[0].unit)
	return nil
}
