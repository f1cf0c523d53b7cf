package linear

import (
	"context"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// settings are what the estimators have in common.
type settings struct {
	method               string
	noIntercept, noScale bool
	contrasts            bool // a category's first level gets no term
	holdOut              bool // the error is to be estimated
	folds                int  // or 0 to hold out each unit alone
	seed                 uint64
	lim                  work.Limits
}

const foldCount = 10

// A solution is what a method makes of a design.
type solution struct {
	coef    []float64 // for each term, in the design's units
	heldOut []float64 // the design's held-out residuals, NaN where there is none; may be nil
	report  estim.Summary
	exact   *exactFit // if coef is a least-squares fit
}

func (s *solution) detail(name string, value float64) {
	s.report.Details = append(s.report.Details, estim.Detail{Name: name, Value: value})
}

func (s *solution) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, args...))
}

func (s *solution) warn(code estim.WarningCode, format string, args ...any) {
	diagnose.Warn(&s.report, code, "", format, args...)
}

// fit does what comes before and after every method. It calls solve only if the
// target and at least one term vary.
func (s settings) fit(ctx context.Context, data estim.Data, solve func(context.Context, *design) (*solution, error)) (*Model, error) {
	rows, err := sample.New(ctx, s.lim, data)
	if err != nil {
		return nil, err
	}
	d := &design{Sample: rows, settings: s}
	defer d.release()
	if err := d.build(ctx); err != nil {
		return nil, err
	}
	if len(d.terms) == 0 || asm.Dot(d.y, d.y) == 0 {
		solve = fitMean
	}
	sol, err := solve(ctx, d)
	if err != nil {
		return nil, err
	}
	d.warnDwarfed(sol)
	m, err := d.model(ctx, sol)
	if err != nil {
		return nil, err
	}
	if sol.heldOut != nil {
		if err := d.assess(ctx, m, sol.heldOut); err != nil {
			return nil, err
		}
	}
	if !m.finite() {
		return nil, fmt.Errorf("%w: rescale the columns or the target", estim.ErrOverflow)
	}
	return m, ctx.Err()
}

// warnDwarfed says so if columns went unseen for their units. A λ that is given reaches them.
func (d *design) warnDwarfed(sol *solution) {
	_, penalised := sol.report.Lambda.Get()
	if len(d.dwarfed) == 0 || penalised && len(sol.report.Tuned) == 0 || sol.report.Warned(estim.WarnIllConditioned) {
		return
	}
	which := d.name(d.dwarfed[0])
	if len(d.dwarfed) > 1 {
		which += fmt.Sprintf(", like %d more,", len(d.dwarfed)-1)
	}
	sol.warn(estim.WarnIllConditioned, "Unscaled, the %s varies less than a millionth as much as the largest, and the fit may have missed it. Scale the columns.", which)
}

// arrange orders the rows by the sets in which they are held out.
func (d *design) arrange(ctx context.Context) error {
	if !d.holdOut {
		d.order = indices.Sequence[int](d.N)
		return nil
	}
	sets, err := d.Units(ctx)
	if err != nil {
		return err
	}
	if sets.Len() < 2 {
		return fmt.Errorf("%w: to tune or to estimate the error takes two distinct rows or groups, and there is one", estim.ErrTooFewRows)
	}
	if d.folds > 0 {
		sets = sets.Deal(d.folds, d.seed)
	}
	d.sets, d.order, d.cuts = sets, sets.Order, sets.Start
	return nil
}

// fitMean is the fit with no terms.
func fitMean(ctx context.Context, d *design) (sol *solution, err error) {
	sol = &solution{coef: make([]float64, len(d.terms))}
	sol.note("The target or every column is constant, so the model is the mean.")
	if d.holdOut {
		sol.heldOut, err = d.newSmoother(mat.NewDense(d.N, 0, nil), false).residuals(ctx, nil)
	}
	return sol, err
}

// targetScale returns the target's units for one of the design's.
func (d *design) targetScale() float64 { return d.scale[len(d.terms)] }

// rmse returns, in the target's units, the error whose squares in the design sum to squares.
func (d *design) rmse(squares float64) float64 {
	return math.Sqrt(squares/float64(d.N)) * d.targetScale()
}

// model returns the solution in the data's units.
func (d *design) model(ctx context.Context, sol *solution) (*Model, error) {
	q := len(d.terms)
	m := &Model{base: d.Base(d.method), level: d.anchor[q] + d.offset[q]}
	slopes := make([]float64, q)
	for k, b := range sol.coef {
		if b != 0 {
			slopes[k] = b * (d.targetScale() / d.scale[k])
			m.level -= slopes[k] * d.offset[k]
		}
	}
	intercept := m.level - asm.Dot(slopes, d.anchor[:q])
	if sol.exact != nil {
		var err error
		if m.level, intercept, err = sol.exact.refine(ctx, d, slopes, m.level, intercept); err != nil {
			return nil, err
		}
		m.spread = sol.exact.spread
	}
	for k, slope := range slopes {
		if slope != 0 {
			m.parts = append(m.parts, part{d.terms[k], d.anchor[k], slope})
		}
	}

	s, r := &m.base.Summary, &sol.report
	s.Lambda, s.Details, s.Tuned, s.Path, s.DegreesOfFreedom = r.Lambda, r.Details, r.Tuned, r.Path, r.DegreesOfFreedom
	s.Notes, s.Warnings = append(s.Notes, r.Notes...), r.Warnings
	intercept += d.describe(s, slopes, sol.exact)
	if !d.noIntercept || intercept != 0 {
		s.Intercept = estim.Fixed(intercept)
	}
	return m, nil
}

// describe lists a coefficient for each number, and for each level but a category's
// first. It returns the effect of those first levels, which the intercept takes in.
func (d *design) describe(s *estim.Summary, slopes []float64, exact *exactFit) (firsts float64) {
	index := make(map[term]int, len(d.terms))
	for k, t := range d.terms {
		index[t] = k
	}
	s.Coefficients = make([]estim.Estimate, 0, len(d.terms))
	for j := range d.P {
		first, hasFirst := index[term{j, 0}]
		if hasFirst {
			firsts += slopes[first]
		}
		add := func(level int, name string) {
			e := estim.Estimate{Column: d.Schema.Name(j), Level: name}
			k, ok := index[term{j, level}]
			if ok {
				e.Value = slopes[k]
			}
			if hasFirst {
				e.Value -= slopes[first]
			}
			if ok && exact != nil && exact.spread != nil {
				e.StdErr = exact.stdErr(k, first, hasFirst)
			}
			s.Coefficients = append(s.Coefficients, e)
		}
		if d.Schema.Levels(j) == 0 {
			add(-1, "")
		}
		for level := 1; level < d.Schema.Levels(j); level++ {
			add(level, d.Schema.Level(j, level))
		}
	}
	return firsts
}

// assess gives the model its held-out predictions, error estimate and calibration. It overwrites residuals.
func (d *design) assess(ctx context.Context, m *Model, residuals []float64) error {
	sets, predictions, misses := d.sets, make([]float64, d.N), residuals[:0]
	for i, row := range d.order {
		miss := residuals[i] * d.targetScale()
		if predictions[row] = d.Y[row] - miss/d.root[i]; d.root[i] < 0x1p-40 { // so light a row's residual may be all rounding
			predictions[row] = math.NaN()
		}
		if !math.IsNaN(miss) {
			misses = append(misses, min(math.Abs(miss), math.MaxFloat64))
		}
	}
	s := &m.base.Summary
	err := d.lim.Quiet().Sized(1000*float64(d.N)).Run(ctx, "", 2, func(_, task int) (err error) {
		if task == 1 {
			diagnose.AssessSkill(s, d.Sample, sets, predictions)
		} else if m.spread == nil && len(misses) > 0 {
			m.misses, err = newCalibration(ctx, share(d.lim, 2), misses)
		}
		return err
	})
	if err != nil || s.Error == nil {
		return err
	}
	if d.folds > 0 && !sets.Single() {
		s.Error.Scheme = fmt.Sprintf("%d-fold", sets.Len())
	}
	m.base.HeldOut = d.ByGivenRow(predictions)
	return nil
}

// least returns the index of the lowest of the sums of squares, which are those of
// ever larger models. Where rounding can't tell them apart, the smallest model wins.
func (d *design) least(squares []float64) int {
	best := 0
	for k, s := range squares {
		if s < squares[best]*(1-1e-10)-1e-24*float64(d.N) || math.IsNaN(squares[best]) {
			best = k
		}
	}
	return best
}

// errorPath returns the path of a parameter whose values gave those sums of squares.
func (d *design) errorPath(param string, values, squares []float64, chosen int) *estim.Path {
	path := &estim.Path{Param: param, Criterion: "rmse"}
	for k, s := range squares {
		if k == chosen {
			path.Chosen = len(path.Values)
		}
		if k == chosen || !math.IsNaN(s) {
			path.Values, path.Scores = append(path.Values, values[k]), append(path.Scores, d.rmse(s))
		}
	}
	return path
}

func checkLambda(lambda estim.Param) error {
	if v, set := lambda.Get(); set && !(v >= 0 && v <= math.MaxFloat64) {
		return &estim.ParamError{Param: "Lambda", Problem: fmt.Sprintf("%v is not a finite number, zero or more", v)}
	}
	return nil
}

func checkCount(param string, count int) error {
	if count < 0 {
		return &estim.ParamError{Param: param, Problem: fmt.Sprintf("%d is negative; give a count, or 0 to have it chosen", count)}
	}
	return nil
}
