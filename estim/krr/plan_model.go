package krr

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/estim/internal/nystrom"
	"github.com/kernreg/kernreg/estim/internal/stream"
	"github.com/kernreg/kernreg/internal/layout"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Model returns the fit of the rows in sums, which it does not change. A λ that was left
// unset is tuned here, on all of them. Limits are as for [Plan.Sum].
func (plan *Plan) Model(ctx context.Context, sums *Sums, opts ...mat.Option) (*Model, error) {
	plan, lim, err := plan.ready(ctx, opts)
	if err != nil {
		return nil, err
	}
	if sums == nil || sums.Rows() == 0 {
		return nil, fmt.Errorf("%w: the sums hold no rows", estim.ErrTooFewRows)
	}
	if s := plan.problem.sample; !sums.matches(plan.id, plan.folds(), plan.basis.Size(), s.N, s.P) {
		return nil, ErrOtherPlan
	}
	m, err := plan.model(ctx, lim, sums)
	if err != nil {
		return nil, err
	}
	m.base.HeldOut = nil
	return m, nil
}

// model returns the fit, whose HeldOut is by row of the sample.
func (plan *Plan) model(ctx context.Context, lim work.Limits, sums *Sums) (*Model, error) {
	s, err := plan.newSolver(lim, sums)
	if err != nil {
		return nil, err
	}
	p, chosen := *plan.problem, plan.chosen
	p.lim = lim
	lim.Report("solving", 0)
	if slices.Contains(chosen.tuned, "lambda") {
		if chosen.lambda, _, err = s.penalty(ctx); err != nil {
			return nil, err
		}
	}
	fit, err := s.solve(ctx, chosen.lambda, -1)
	if err != nil {
		return nil, plan.singular(err, chosen.lambda)
	}
	beta, gamma := fit.Coefficients()
	coef := make([]float64, len(p.encoding.terms))
	for i, k := range plan.terms {
		coef[k] = gamma[i]
	}
	m, err := p.newModel(chosen, plan.centres, beta, coef)
	if err != nil {
		return nil, err
	}
	if m.base.Schema, err = estim.NewSchema(p.sample.Columns, sums.tally.Lo, sums.tally.Hi); err != nil {
		return nil, err
	}
	lim.Report("solving", 1)
	s.describe(&m.base.Summary)
	if p.Diagnose {
		err = s.diagnose(ctx, &p, m, fit, chosen)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// describe corrects a summary of the sample to one of the table, and says why the rank is what it is.
func (s *solver) describe(summary *estim.Summary) {
	p, rank := s.problem, s.basis.Rank()
	summary.Rows, summary.Groups = s.sums.Rows(), s.groups
	summary.Details = append(summary.Details, estim.Detail{Name: "rank", Value: float64(rank)})
	if need := 8 * p.exactValues(summary.Rows); p.Rank == 0 && need > float64(p.lim.Memory()) {
		note(summary, "The fit is low-rank, on %s of the rows as centres: an exact fit needs %s, and the memory limit is %s.",
			layout.Count(int64(rank)), work.FormatBytes(need), work.FormatBytes(float64(p.lim.Memory())))
	}
	if rank < s.rank {
		note(summary, "The rank is %d and not %d, as further centres would add only rounding error.", rank, s.rank)
	}
	if s.groups == stream.MaxGroups {
		note(summary, "Groups were counted only up to %d.", s.groups)
	}
	for k, t := range p.encoding.terms {
		if t.column >= 0 && !slices.Contains(s.terms, k) {
			p.warnOfAlias(summary, t)
		}
	}
}

func note(summary *estim.Summary, format string, args ...any) {
	summary.Notes = append(summary.Notes, fmt.Sprintf(format, args...))
}

func varies(y []float64) bool { return slices.Min(y) < slices.Max(y) }

// errorProbes rows give an RMSE to about 1%, if the errors are normal.
const errorProbes = 1 << 13

// diagnose adds to m everything that follows from holding out rows of the sample.
func (s *solver) diagnose(ctx context.Context, p *problem, m *Model, fit *nystrom.Fit, chosen parameters) error {
	summary := &m.base.Summary
	p.lim.Report("estimating the error", 0)
	freedom, err := s.freedom(ctx, fit, 1<<11)
	if err != nil {
		return err
	}
	if s.sampleIsSummed() {
		summary.DegreesOfFreedom = estim.Fixed(freedom)
	}
	var ranks []int
	for rank := s.basis.Rank(); rank > 0 && len(ranks) < 6; rank /= 2 {
		ranks = slices.Insert(ranks, 0, rank)
	}
	pr, err := s.probe(ctx, chosen.lambda, errorProbes, ranks)
	if err != nil {
		return err
	}
	if y := p.sample.Y; varies(y) && len(pr.rows) < len(y) && !varies(p.sample.Take(pr.rows).Y) {
		note(summary, "The error was not estimated, as the target %q varies so rarely that it is %v in all %s rows drawn to judge the fit.",
			p.sample.Target, y[pr.rows[0]], layout.Count(int64(len(pr.rows))))
		return nil
	}
	heldOut := slices.Repeat([]float64{math.NaN()}, p.sample.N)
	var evidence []heldOutRow
	for i, r := range pr.residuals[len(ranks)-1] {
		if row := pr.rows[i]; !math.IsNaN(r) {
			prediction := p.encoding.scaled(p.sample.Y[row]) - r
			heldOut[row] = p.encoding.unscaled(prediction)
			evidence = append(evidence, heldOutRow{p.sample.X.Row(row), p.units().Of[row], prediction, r, 0, min(1/pr.weights[i], maxNoise)})
		}
	}
	if err := p.assess(ctx, m, heldOut); err != nil {
		return err
	}
	if summary.Error == nil {
		note(summary, notEstimated)
		return nil
	}
	if m.calibration, err = s.calibrate(ctx, m, evidence, chosen); err != nil {
		return err
	}
	s.describeError(summary, pr, ranks)
	s.blameRank(summary, freedom)
	p.warnOfEdges(summary, chosen)
	err = p.eachEffect(ctx, m, errorProbes, func(e diagnose.Effect, a, t []float64, factor float64) {
		effect := e.Estimate(p.sample, (asm.Dot(a, m.beta)+asm.Dot(t, m.coef))*factor, 0)
		effect.StdErr = estim.Param{} // it would take one more pass over the rows
		summary.Effects = append(summary.Effects, effect)
	})
	p.lim.Report("estimating the error", 1)
	return err
}

// freedom returns the sum of all rows' leverages, from those of at most limit of the sample's.
func (s *solver) freedom(ctx context.Context, fit *nystrom.Fit, limit int) (float64, error) {
	rows := s.encode(s.problem.sample.Take(diagnose.Spaced(s.random, limit)))
	residuals, err := fit.Residuals(ctx, s.lim, rows, []int{s.basis.Rank()})
	mean := 0.0
	for i, r := range residuals[0] {
		mean += rows.Weight(i) * r.Leverage / float64(len(rows.Y))
	}
	return min(mean*float64(s.sums.Rows()), float64(s.basis.Size()-1), float64(s.sums.Rows())), err
}

// sampleIsSummed reports whether the sums hold the sample's rows, whose leverages otherwise
// say little of theirs. Sums by group do not record their rows, so only the count can tell.
func (s *solver) sampleIsSummed() bool {
	if s.folds() > 1 {
		return s.sums.Rows() >= s.rows
	}
	for _, first := range units.FirstEqual(s.random, s.problem.sample.X.Row) {
		if s.sums.weightAt[first] == 0 {
			return false
		}
	}
	return true
}

// describeError says how the error was estimated, and what the rank costs.
func (s *solver) describeError(summary *estim.Summary, pr *probes, ranks []int) {
	if s.folds() > 1 {
		summary.Error.Scheme = fmt.Sprintf("%d-fold by group", min(s.groups, groupFolds))
	}
	if int64(len(pr.rows)) < summary.Rows {
		note(summary, "The error is that of %s rows drawn at random.", layout.Count(int64(len(pr.rows))))
	}
	path := &estim.Path{Param: "rank", Criterion: "rmse"}
	for k, rank := range ranks {
		if rmse := math.Sqrt(pr.meanSquare(k)) * s.problem.encoding.yScale; rmse <= math.MaxFloat64 {
			path.Values, path.Scores = append(path.Values, float64(rank)), append(path.Scores, rmse)
		}
	}
	if last := len(path.Values) - 1; last > 0 {
		summary.Path, path.Chosen = path, last
		note(summary, "The held-out RMSE is %.4g at rank %.0f, and would be %.4g at rank %.0f.",
			path.Scores[last], path.Values[last], path.Scores[last-1], path.Values[last-1])
	}
	if exact, known := s.exactRMSE.Get(); known && summary.Rows == s.rows {
		summary.Details = append(summary.Details, estim.Detail{Name: "exact RMSE", Value: exact})
		note(summary, "An exact fit, with all %d rows as centres, has a held-out RMSE of %.4g.", s.rows, exact)
	}
}
