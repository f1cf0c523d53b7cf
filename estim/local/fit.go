package local

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
)

// A fitting is one call of Fit.
type fitting struct {
	Polynomial
	ctx    context.Context
	lim    work.Limits
	sample *sample.Sample
	units  *units.Units
	origin []int32 // for each row of the table, its place in the sample
	model  *Model
	tuner  *tuner // nil unless the bandwidths were tuned

	fewestNeighbors int // that tuning may choose
}

func newFitting(ctx context.Context, e Polynomial) *fitting {
	return &fitting{Polynomial: e, ctx: ctx, lim: work.Limits{Workers: e.Workers, MaxMemory: e.MaxMemory, Progress: e.Progress}}
}

// Fit tunes what is unset and returns the model.
func (e Polynomial) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	f := newFitting(ctx, e)
	if err := f.prepare(data); err != nil {
		return nil, err
	}
	if err := f.tune(e.Criterion.loss, false); err != nil {
		return nil, err
	}
	f.describe()
	if e.Diagnose || len(f.model.base.Summary.Tuned) > 0 {
		if err := f.diagnose(); err != nil {
			return nil, err
		}
	}
	return f.model, nil
}

// prepare checks the data and settings, and makes a model with the given parameters.
func (f *fitting) prepare(data estim.Data) (err error) {
	if f.sample, err = sample.New(f.ctx, f.lim, data); err != nil {
		return err
	}
	s := f.sample
	kernel, err := f.check(s)
	if err != nil {
		return err
	}
	if err := f.lim.Reserve("local smoothing", float64(s.N)*float64(5*s.P+16)); err != nil {
		return err
	}
	m := &Model{base: s.Base(methods[f.Degree]), targetBandwidth: f.TargetBandwidth, seed: f.Seed}
	if len(f.Bandwidth) > 0 {
		if m.base.Summary.Bandwidth, err = s.Bandwidths(f.Bandwidth); err != nil {
			return err
		}
	}
	_, numeric := axesOf(s)
	degree := f.Degree
	for termCount(numeric, degree) > s.N {
		degree--
	}
	if terms := termCount(numeric, degree); terms > maxTerms {
		return badParam("Degree", "a local polynomial of degree %d in %d columns has %d terms, and the limit is %d; "+
			"lower the degree or use fewer columns", degree, numeric, terms, maxTerms)
	}

	t, origin, scale, err := tabulate(f.ctx, f.lim, s, m.base.Summary.Bandwidth)
	if f.origin = origin; err != nil {
		return err
	}
	if err := t.index(f.ctx, f.lim); err != nil {
		return err
	}
	if err := f.partition(t); err != nil {
		return err
	}
	m.smoother = new(newSmoother(t, kernel, degree, scale))
	m.smoother.neighbors = f.Neighbors
	f.model = m
	return nil
}

// partition finds the rows that are held out together.
func (f *fitting) partition(t *table) (err error) {
	s := f.sample
	if s.Groups == nil && t.oneColumn() && !t.hasCopies() {
		f.units = units.Singles(s.N)
	} else if f.units, err = s.Units(f.ctx); err != nil {
		return err
	} else if !f.units.Single() {
		t.unit = make([]int32, s.N)
		for i, row := range f.origin {
			t.unit[i] = int32(f.units.Of[row])
		}
	}
	t.link()
	return nil
}

// startingScales returns the scales of bandwidth, or of a rule of thumb if it is nil.
func (t *table) startingScales(bandwidth []float64) []float64 {
	if bandwidth != nil {
		return t.scales(bandwidth)
	}
	scale := slices.Repeat([]float64{1}, len(t.axes))
	if len(scale) > 1 {
		for j, b := range t.brackets() {
			scale[j] = math.Exp(-b.start)
		}
	}
	return scale
}

// tune chooses what is unset by a loss, for which a sweep is of no use if everyFitCounts.
func (f *fitting) tune(l loss, everyFitCounts bool) error {
	s, summary := f.model.smoother, &f.model.base.Summary
	adaptive := (f.Adaptive || f.Neighbors > 0) && s.numeric > 0
	if !adaptive {
		s.neighbors = 0
	}
	// An adaptive bandwidth leaves only the ratios of the columns' to choose.
	bandwidths := len(f.Bandwidth) == 0 && len(s.axes) > 0 && (!adaptive || !s.oneColumn())
	neighbors := adaptive && f.Neighbors == 0
	if !bandwidths && !neighbors {
		return nil
	}
	if err := f.checkTunable(); err != nil {
		return err
	}
	t := newTuner(f.ctx, f.lim, *s, l, f.Seed)
	t.everyFitCounts = everyFitCounts
	if bandwidths {
		if err := t.bandwidths(); err != nil {
			return err
		}
		summary.Tuned, f.tuner = append(summary.Tuned, "bandwidth"), t
	}
	if neighbors {
		if err := t.neighbors(f.fewestNeighbors); err != nil {
			return err
		}
		summary.Tuned = append(summary.Tuned, "neighbors")
	}
	s.scale, s.neighbors = t.s.scale, t.s.neighbors
	f.lim.Report("tuning", 1)
	return nil
}

func (f *fitting) checkTunable() error {
	least := 2
	if f.Criterion == AICc {
		least = termCount(f.model.smoother.numeric, f.model.smoother.degree) + 3
	}
	if have := f.model.smoother.units; have < least {
		return fmt.Errorf("%w: tuning needs %d that are independent (not copies, nor of one group), and the data have %d; "+
			"give the bandwidth", estim.ErrTooFewRows, least, have)
	}
	return nil
}

// describe puts the parameters in the summary, and has the smoother use them
// exactly as they stand there, so that giving them back repeats the fit.
func (f *fitting) describe() {
	s, summary := f.model.smoother, &f.model.base.Summary
	summary.Kernel = s.name()
	if f.model.bandwidthGiven = summary.Bandwidth != nil; !f.model.bandwidthGiven {
		if s.neighbors > 0 {
			s.scale = s.typicalScales()
		}
		summary.Bandwidth = s.bandwidths(s.scale, f.sample.P)
		s.scale = s.scales(summary.Bandwidth)
		s.guard()
	}
	if s.neighbors > 0 {
		summary.Details = append(summary.Details, estim.Detail{Name: "neighbors", Value: float64(s.neighbors)})
		summary.Notes = append(summary.Notes, fmt.Sprintf(
			"The bandwidth is adaptive: at each point, those shown are scaled to reach the nearest %d rows.", s.neighbors))
	}
	if f.TargetBandwidth > 0 {
		summary.Details = append(summary.Details, estim.Detail{Name: "target bandwidth", Value: f.TargetBandwidth})
	}
	if f.Criterion == AICc && len(summary.Tuned) > 0 {
		summary.Notes = append(summary.Notes, "Tuning minimised the corrected AIC.")
	}
	if s.degree < f.Degree {
		f.warn(estim.WarnLowerDegree, "", "A polynomial of degree %d has more terms than there are rows, so the degree is %d. Use fewer columns.",
			f.Degree, s.degree)
	}
}

// typicalScales returns an adaptive smoother's scales at its median row.
func (s *smoother) typicalScales() []float64 {
	w := s.open()
	defer w.close()
	var factors []float64
	for _, i := range indices.Spaced(s.n, 31) {
		w.aimAt(int(i), true)
		if len(w.skip) < s.n {
			if w.adapt(); w.scale[0] < maxScale {
				factors = append(factors, w.scale[0]/s.scale[0])
			}
		}
	}
	scale := slices.Clone(s.scale)
	if len(factors) > 0 {
		factor := kth(factors, len(factors)/2)
		for j := range s.numeric {
			scale[j] *= factor
		}
	}
	return scale
}
