package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
)

// diagnoseExact adds to m everything that follows from holding out each unit. It may
// overwrite the solution's factor.
func (p *problem) diagnoseExact(ctx context.Context, m *Model, s *solution, chosen parameters) error {
	s.setUnits(p.units().Start)
	h, err := s.holdOut(ctx, p.lim.Part("estimating the error", 0, 1), s.table)
	if err != nil {
		return err
	}
	leftOut := h.divide(s.beta, math.NaN())
	residuals, nested := leftOut, p.overtuned(ctx, s.table, chosen)
	if nested {
		if residuals, err = p.nestedResiduals(ctx, s, chosen, leftOut); err != nil {
			return err
		}
		chosen.searched = sharedByFolds
	}
	heldOut := make([]float64, len(residuals))
	for i, r := range residuals {
		heldOut[s.sampleRow(i)] = p.encoding.unscaled(s.y[i] - r)
	}
	summary := &m.base.Summary
	freedom := float64(len(s.y))
	for i, v := range h.diagonal {
		freedom -= min(s.lambda*s.noise[i], 1e200) * v
	}
	summary.DegreesOfFreedom = estim.Fixed(max(freedom, 0))
	if err := p.assess(ctx, m, heldOut); err != nil {
		return err
	}
	if summary.Error == nil {
		summary.Notes = append(summary.Notes, notEstimated)
		return nil
	}
	if nested {
		summary.Error.Scheme = p.nestedScheme()
	}
	variances, err := h.variances(ctx, p.lim)
	if err != nil {
		return err
	}
	if m.calibration, err = p.calibrate(ctx, s, residuals, variances, chosen); err != nil {
		return err
	}
	if summary.Effects, err = p.effects(ctx, m, s, residuals); err != nil {
		return err
	}
	if condition := s.trace * slices.Max(h.diagonal); condition > maxCondition {
		diagnose.Warn(summary, estim.WarnIllConditioned, "", "The system is ill-conditioned, with a condition number near %.0e, so rounding may have changed the fit. Raise lambda.", condition)
	}
	if err := p.warnOfInterpolation(ctx, m, s, h, leftOut, variances); err != nil {
		return err
	}
	p.warnOfEdges(summary, chosen)
	p.noteLeftOut(m)
	return nil
}

const notEstimated = "The error was not estimated, as no row or group can be left out."

// maxCondition leaves the coefficients about two digits.
const maxCondition = 1e14

// assess fills in what needs only the model and its held-out predictions for the
// sample's rows: the error beside its baselines, their warnings, and relevance.
func (p *problem) assess(ctx context.Context, m *Model, heldOut []float64) (err error) {
	s, summary := p.sample, &m.base.Summary
	if err := diagnose.Assess(ctx, p.lim, summary, s, p.units(), heldOut); err != nil || summary.Error == nil {
		return err
	}
	m.base.HeldOut = s.ByGivenRow(heldOut)
	if !isProduct(m.kernel) && (p.Bandwidth != nil || !p.flat(summary)) {
		if err := diagnose.Narrow(ctx, summary, s, p.units(), p.reach(m)); err != nil {
			return err
		}
	}
	summary.Relevance, err = diagnose.Relevance(ctx, p.lim, s, m, 512)
	return err
}

// flat reports whether the kernel adds less than a degree of freedom to the trend.
func (p *problem) flat(summary *estim.Summary) bool {
	freedom, known := summary.DegreesOfFreedom.Get()
	return known && freedom < float64(len(p.encoding.terms))+0.5
}

// reach returns how many bandwidths apart two rows are when the kernel is 1% of its peak.
func (p *problem) reach(m *Model) float64 { return 1 / column{width: 1}.bandwidthFor(m.kernel, 0.01) }

// warnOfInterpolation warns of a fit that passes through its rows, if they prove to be
// noisy: the fit is poor, or a λ that smooths does clearly better than the one given.
func (p *problem) warnOfInterpolation(ctx context.Context, m *Model, s *solution, h *holdOut, residuals, variances []float64) error {
	summary := &m.base.Summary
	own := make([]float64, len(s.beta))
	for i, beta := range s.beta {
		own[i] = s.lambda * s.noise[i] * beta
	}
	ownSquare, _ := h.meanSquare(own)
	ownRMSE := math.Sqrt(ownSquare) * p.encoding.yScale
	if !diagnose.PassesThrough(summary, ownRMSE) {
		return nil
	}
	noisy := summary.Warned(estim.WarnNoSkill) || summary.Warned(estim.WarnWorseThanLine)
	if _, given := p.Lambda.Get(); given && !noisy {
		sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(variances), math.IsNaN)))
		at := setting{kernel: m.kernel, bandwidth: m.bandwidth, lambda: sorted[len(sorted)/2]}
		smoother, err := (&scorer{table: s.table, lim: p.lim.Quiet(), gram: s.gram}).score(ctx, heldOutError, at, nil)
		if err != nil {
			return err
		}
		square, _ := h.meanSquare(residuals)
		noisy = math.Exp(smoother/float64(len(s.pinned))) < 0.95*math.Sqrt(square)
	}
	if noisy {
		diagnose.Interpolates(summary, ownRMSE, "Raise lambda, or widen the bandwidth.")
	}
	return nil
}

// warnOfEdges warns of the searches that ended at a bound, where that did harm. A
// bandwidth at its top only drops a column, and λ at its bottom suits data without noise.
func (p *problem) warnOfEdges(summary *estim.Summary, chosen parameters) {
	for _, e := range chosen.edges {
		switch {
		case e.column >= 0:
			diagnose.Edge(summary, e.code, "bandwidth", summary.Columns[e.column], chosen.bandwidth[e.column],
				"The fit takes each value on its own, as if the column were a category.")
		case e.code == estim.WarnUpperEdge && summary.Warned(estim.WarnNoSkill):
			diagnose.Edge(summary, e.code, "penalty lambda", "", chosen.lambda, "The kernel adds nothing to the fit.")
		case e.code == estim.WarnLowerEdge && summary.Warned(estim.WarnInterpolates):
			diagnose.Edge(summary, e.code, "penalty lambda", "", chosen.lambda, "Rows may be repeated measurements; if so, give their groups.")
		}
	}
}
