package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// assessFlops is what the error estimate may spend, in smoother.queryFlops: some
// seconds. Beyond it, a sample of the rows is held out.
const assessFlops = 6e10

// assessed returns the rows whose held-out error is worth its cost, or nil for all.
func (s *smoother) assessed(seed uint64) []int32 {
	if s.sweeps() {
		return nil
	}
	return s.draw(max(int(min(assessFlops/s.queryFlops(), 1<<30)), 2048), seed+2)
}

func (f *fitting) warn(code estim.WarningCode, column, format string, args ...any) {
	diagnose.Warn(&f.model.base.Summary, code, column, format, args...)
}

// diagnose adds the error estimate, the warnings and the columns' effects to the model.
func (f *fitting) diagnose() error {
	m, s, summary := f.model, f.model.smoother, &f.model.base.Summary
	if f.units.Len() < 2 {
		return nil
	}
	rows, p := s.assessed(f.Seed), &pass{without: true, with: true, heldOut: make([]float64, s.n)}
	for i := 0; rows != nil && i < s.n; i++ {
		p.heldOut[i] = math.NaN()
	}
	t, err := s.run(f.ctx, f.lim, rows, p)
	heldOut := make([]float64, s.n)
	err = cmp.Or(err, f.lim.Quiet().Sized(100*float64(s.n)).Split(f.ctx, "", s.n, 1<<16, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			v := s.target(p.heldOut[i])
			if math.IsInf(v, 0) {
				v = math.Copysign(math.MaxFloat64, v)
			}
			heldOut[f.origin[i]] = v
		}
		return nil
	}))
	if err != nil {
		return err
	}
	m.base.HeldOut = f.sample.ByGivenRow(heldOut)
	summary.DegreesOfFreedom = estim.Fixed(t.trace * float64(s.n) / float64(t.rows))
	if t.rows < s.n {
		summary.Notes = append(summary.Notes, fmt.Sprintf("The error was estimated on %d of the rows.", t.rows))
	}
	steps := [2]func(work.Limits) error{
		func(lim work.Limits) error { return diagnose.Assess(f.ctx, lim, summary, f.sample, f.units, heldOut) },
		func(lim work.Limits) error { return f.effects(lim, p.heldOut) },
	}
	if s.oneColumn() { // they then take about as long, and are mostly serial
		err = f.lim.Sized(400*float64(s.n)).Run(f.ctx, "diagnosing", 2, func(_, step int) error {
			return steps[step](work.Limits{Workers: 1, MaxMemory: f.MaxMemory})
		})
	} else if err = steps[0](f.lim); err == nil {
		err = steps[1](f.lim)
	}
	if err != nil {
		return err
	}
	if err := f.judge(t); err != nil {
		return err
	}
	return f.relevance()
}

// judge raises the warnings that are particular to a kernel fit.
func (f *fitting) judge(t tally) error {
	s, summary := f.model.smoother, &f.model.base.Summary
	advice := "Give a wider bandwidth."
	if s.neighbors > 0 {
		advice = "Give more neighbors."
	}
	if empty := fmt.Sprintf("At %d of %d rows the window holds no other row, and the nearest stood in for the held-out prediction.",
		t.empty, t.rows); t.unserved() > 0 {
		f.warn(estim.WarnEmptyWindow, "", "%s A new row in such a place gets no prediction. "+
			"Give a wider or adaptive bandwidth, or use the Gaussian kernel.", empty)
	} else if t.empty > 0 {
		summary.Notes = append(summary.Notes, empty)
	}
	if 20*t.lowered > t.rows {
		f.warn(estim.WarnLowerDegree, "", "At %d of %d rows, the others nearby do not determine a polynomial of degree %d, and it was lowered. %s",
			t.lowered, t.rows, s.degree, advice)
	}
	// Tuning passes through the rows only if that predicts best.
	training := math.Sqrt(t.training/t.weight) * s.yUnit
	if diagnose.PassesThrough(summary, training) && (len(summary.Tuned) == 0 || summary.Warned(estim.WarnWorseThanLine)) {
		diagnose.Interpolates(summary, training, advice)
	}
	if s.neighbors > 0 {
		return nil
	}
	if f.tuner != nil {
		f.judgeEdges(t)
		return nil
	}
	return diagnose.Narrow(f.ctx, summary, f.sample, f.units, 3/s.width)
}

// judgeEdges says which bandwidths ended at an edge of their search. That is a
// warning only where it leaves the fit flat, or a lookup of the nearest row.
func (f *fitting) judgeEdges(all tally) {
	s, t, summary := f.model.smoother, f.tuner, &f.model.base.Summary
	var wide []string
	for j, a := range s.axes {
		name, h := summary.Columns[a.column], summary.Bandwidth[a.column]
		switch {
		case t.atTop(j):
			wide = append(wide, fmt.Sprintf("%q", name))
		case !t.atBottom(j) || j >= s.numeric:
		case s.numeric == 1 && 2*all.trace > float64(all.rows):
			diagnose.Edge(summary, estim.WarnLowerEdge, "bandwidth", name, h, "The fit follows the nearest rows, and does not smooth.")
		default:
			summary.Notes = append(summary.Notes, fmt.Sprintf("The bandwidth of %q is at the bottom of its range: each value is fitted apart.", name))
		}
	}
	switch names := strings.Join(wide, ", "); {
	case len(wide) == len(s.axes) && s.degree == 0 && s.variance > 0:
		column := s.axes[0].column
		diagnose.Edge(summary, estim.WarnUpperEdge, "bandwidth", summary.Columns[column], summary.Bandwidth[column], "The fit is the mean.")
	case len(wide) > 0 && s.degree == 0:
		summary.Notes = append(summary.Notes, "Smoothed out, with a bandwidth at the top of its range: "+names+".")
	case len(wide) > 0:
		summary.Notes = append(summary.Notes, "One polynomial serves for all values of "+names+": the bandwidth is at the top of its range.")
	}
	if t.shared {
		summary.Notes = append(summary.Notes, "The rows are too few to support a bandwidth for each column, so all were scaled together.")
	}
}

func (f *fitting) relevance() (err error) {
	s, summary := f.model.smoother, &f.model.base.Summary
	if len(s.axes) < 2 {
		summary.Relevance = make([]float64, f.sample.P)
		for _, a := range s.axes {
			summary.Relevance[a.column] = 1
		}
		return nil
	}
	rows := int(min(max(2e9/s.queryFlops()/float64(len(s.axes)), 64), 500))
	summary.Relevance, err = diagnose.Relevance(f.ctx, f.lim, f.sample, filled{f.model}, rows)
	return err
}

// filled is a model that predicts the mean wherever it has no prediction.
type filled struct{ *Model }

func (m filled) PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	err := m.Model.PredictBatch(ctx, dst, x, opts...)
	for i, v := range dst {
		if math.IsNaN(v) {
			dst[i] = m.smoother.target(m.smoother.mean)
		}
	}
	return unlessUnanswered(err)
}

func (m filled) Gradient(dst, row []float64) error {
	err := m.Model.Gradient(dst, row)
	if err != nil {
		clear(dst)
	}
	return unlessUnanswered(err)
}

func unlessUnanswered(err error) error {
	if errors.Is(err, ErrEmptyWindow) || errors.Is(err, estim.ErrOverflow) {
		return nil
	}
	return err
}
