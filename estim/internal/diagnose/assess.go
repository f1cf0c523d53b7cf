// Package diagnose judges a fit from its held-out predictions, in the same way for
// every kernel method: it sets the error beside that of the mean and of a straight
// line, words the warnings, and measures what each column does.
package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
)

// Assess sets summary.Error from heldOut, which has for each row of s the prediction
// made without its unit, or NaN. It warns if the model is no better than the mean or
// clearly worse than a line, both held out in the same way and scored on the same
// rows. If no row was held out it leaves the summary alone.
func Assess(ctx context.Context, lim work.Limits, summary *estim.Summary, s *sample.Sample, u *units.Units, heldOut []float64) error {
	if versusMean, versusLine, ok := compareCurve(s, u, heldOut); ok {
		t := &target{scale: 1}
		t.judgeSkill(summary, s, versusMean)
		t.judgeLine(summary, versusLine)
		return nil
	}
	t, model := assessSkill(summary, s, u, heldOut)
	if t == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	line, err := t.lineResiduals(ctx, lim.Quiet(), s)
	if line == nil || err != nil {
		return err
	}
	t.judgeLine(summary, t.compare(model, line))
	return nil
}

// judgeLine adds the line's error to the summary, and warns if it is clearly lower.
func (t *target) judgeLine(summary *estim.Summary, versusLine comparison) {
	e := summary.Error
	lineRMSE := t.rmse(versusLine.baseline)
	e.LineRMSE = estim.Fixed(lineRMSE)
	clearly := e.RMSE > 1.5*lineRMSE || e.RMSE > 1.1*lineRMSE && versusLine.excess() > 2*versusLine.stdErr
	if clearly && e.RMSE > 0.01*e.MeanRMSE { // below that, both are as good as exact
		Warn(summary, estim.WarnWorseThanLine, "", "The model is clearly worse than a straight line: its held-out RMSE is %.4g, and the line's is %.4g. "+
			"%s", e.RMSE, lineRMSE, remedy(summary, "Use a linear method."))
	}
}

// AssessSkill is [Assess] without the line, for methods that fit one themselves.
func AssessSkill(summary *estim.Summary, s *sample.Sample, u *units.Units, heldOut []float64) {
	assessSkill(summary, s, u, heldOut)
}

// assessSkill returns the target and the model's residuals, unless there is nothing more to compare.
func assessSkill(summary *estim.Summary, s *sample.Sample, u *units.Units, heldOut []float64) (*target, []float64) {
	if u.Len() < 2 {
		return nil, nil
	}
	t := newTarget(s, u)
	model := make([]float64, s.N)
	for i, v := range heldOut {
		if model[i] = (s.Y[i]/2 - v/2) / t.scale * 2; !math.IsNaN(v) {
			t.scored += t.w[i]
		}
	}
	if t.scored == 0 || !t.judgeSkill(summary, s, t.compare(model, t.meanResiduals())) {
		return nil, nil
	}
	return t, model
}

// judgeSkill sets the summary's error, and warns if it is no lower than the mean's.
// It reports whether there is more to compare.
func (t *target) judgeSkill(summary *estim.Summary, s *sample.Sample, versusMean comparison) bool {
	e := &estim.ErrorEstimate{Scheme: "leave-one-out", RMSE: t.rmse(versusMean.model), MeanRMSE: t.rmse(versusMean.baseline)}
	if s.Groups != nil {
		e.Scheme = "leave-one-group-out"
	}
	summary.Error = e
	if t.constant {
		summary.Notes = append(summary.Notes, fmt.Sprintf("The target %q is constant.", s.Target))
		return false
	}
	// Tuning finds a small gain even in noise, so a small one must also be well above its standard error.
	if r2 := e.R2(e.RMSE); !(r2 > 0.002) || r2 < 0.2 && -versusMean.excess() < 1.5*versusMean.stdErr {
		advice := "No column varies."
		for j := range s.P {
			if !s.Constant(j) {
				advice = remedy(summary, "These columns may say nothing about the target."+orGiven(summary))
			}
		}
		Warn(summary, estim.WarnNoSkill, "", "The model is no better than the mean: its held-out RMSE is %.4g, and the mean's is %.4g. "+
			"%s", e.RMSE, e.MeanRMSE, advice)
	}
	return true
}

// remedy returns the advice for a poor fit, which is ifTuned unless tuning might mend it.
func remedy(summary *estim.Summary, ifTuned string) string {
	if len(summary.Tuned) == 0 && summary.Method != "ols" { // which has nothing to tune
		return "Leave the parameters unset, so that they are tuned."
	}
	return ifTuned
}

// orGiven returns the other cause of a poor fit whose bandwidth or λ was given and the rest tuned.
func orGiven(summary *estim.Summary) string {
	for _, param := range []string{"bandwidth", "lambda"} {
		if summary.Method == string(estim.KindKRR) && !slices.Contains(summary.Tuned, param) {
			return fmt.Sprintf(" Or the given %s hides it: leave it unset, so that it is tuned.", param)
		}
	}
	return ""
}

// A target is y, centred and scaled so that its squares neither overflow nor vanish.
type target struct {
	units    *units.Units
	y, w     []float64 // the weights are at most 1
	scale    float64
	constant bool
	scored   float64 // the weight of the rows that were held out
}

func newTarget(s *sample.Sample, u *units.Units) *target {
	mean, sd := s.TargetMoments()
	t := &target{units: u, y: make([]float64, s.N), w: make([]float64, s.N), scale: sd}
	if t.constant = sd <= 0x1p-51*math.Abs(mean); t.constant {
		t.scale = max(math.Abs(mean), 1)
	}
	top := s.Weight(s.Heaviest)
	for i, y := range s.Y {
		t.y[i], t.w[i] = (y/2-mean/2)/t.scale*2, max(s.Weight(i)/top, 0x1p-500)
	}
	return t
}

func (t *target) rmse(meanSquare float64) float64 {
	return min(t.scale*math.Sqrt(meanSquare), math.MaxFloat64)
}

// A comparison holds two mean squared errors and the standard error of their difference.
type comparison struct{ model, baseline, stdErr float64 }

func (c comparison) excess() float64 { return c.model - c.baseline }

// compare pairs the residuals unit by unit, over the rows where the model has one.
func (t *target) compare(model, baseline []float64) comparison {
	var (
		modelSum, baselineSum float64
		p                     pairing
	)
	for unit := range t.units.Len() {
		var difference, weight float64
		for _, i := range t.units.Rows(unit) {
			if w := t.w[i] / t.scored; !math.IsNaN(model[i]) {
				a, b := w*model[i]*model[i], w*baseline[i]*baseline[i]
				modelSum, baselineSum, difference, weight = modelSum+a, baselineSum+b, difference+a-b, weight+w
			}
		}
		p = p.plus(difference, weight)
	}
	return p.comparison(modelSum, baselineSum)
}

// A pairing sums products of each unit's difference d in squared error and its share w of the weight.
type pairing struct{ dd, dw, ww float64 }

func (p pairing) plus(d, w float64) pairing { return pairing{p.dd + d*d, p.dw + d*w, p.ww + w*w} }

func (p pairing) comparison(model, baseline float64) comparison {
	excess := model - baseline
	return comparison{model, baseline, math.Sqrt(max(0, p.dd-2*excess*p.dw+excess*excess*p.ww))}
}
