package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/kern"
)

// A pilot is a fit of part of a plan's sample, at no more than pilotRank. It has a quarter
// of the table's rows if that keeps n·rank² within pilotWork, and at least 8 for each centre.
const (
	pilotRank      = 1000
	pilotWork      = 3e10
	leastPilotRows = 4000
)

// A trial is parameters with a pilot's held-out mean square and degrees of freedom.
type trial struct {
	parameters
	score, freedom float64
}

// suitRank adapts what was tuned for an exact fit of a few thousand rows to the plan. Few
// centres do better with wider bandwidths, and with the Gaussian, whose span converges
// fastest. Many rows may show detail that the few did not, and that needs narrower ones.
func (plan *Plan) suitRank(ctx context.Context) error {
	p, tuned := plan.problem, plan.chosen
	short := plan.rank <= 2*pilotRank // or else the pilot would be far shorter of centres than the plan
	long := plan.rows > 8*lastRung
	if !slices.Contains(tuned.tuned, "bandwidth") || isProduct(tuned.kernel) || int64(plan.rank) >= plan.rows || !short && !long {
		return nil
	}
	pilot, err := plan.newPilot(ctx)
	if err != nil {
		return err
	}
	best, trials := trial{parameters: tuned, score: math.Inf(1)}, 0.0
	try := func(from parameters, factor float64) (trial, error) {
		p.lim.Report("suiting the rank", trials/(trials+3))
		trials++
		from.bandwidth = p.encoding.widened(from.bandwidth, factor)
		t, err := pilot.try(ctx, from)
		if t.score < pilot.gain()*best.score {
			best = t
		}
		return t, err
	}
	// Detail lies beyond a plateau, so go on narrowing while most centres are idle.
	t, err := try(tuned, 1)
	for step := 0; err == nil && long && step < 4 && t.freedom < float64(pilot.rank)/3 && t.score < 1.05*best.score; step++ {
		t, err = try(t.parameters, 0.5)
	}
	starts := []trial{best}
	if err == nil && short && slices.Contains(tuned.tuned, "kernel") && tuned.kernel != (kern.Gaussian{}) {
		t = best
		t.kernel = kern.Gaussian{}
		t, err = try(t.parameters, 1)
		starts = append(starts, t)
	}
	for i := 0; err == nil && short && i < len(starts); i++ {
		_, _, err = pilot.walk(starts[i].score, math.Sqrt2, 8, func(factor float64) (float64, error) {
			t, err := try(starts[i].parameters, factor)
			return t.score, err
		})
	}
	plan.chosen = best.parameters
	p.lim.Report("suiting the rank", 1)
	return err
}

// part returns at most limit of the sample's random rows, and then all its others.
func (plan *Plan) part(limit int) (data estim.Data, random int) {
	s := plan.problem.sample
	if plan.random <= limit {
		return s.Data, plan.random
	}
	rows := diagnose.Spaced(plan.random, limit)
	for i := plan.random; i < s.N; i++ {
		rows = append(rows, i)
	}
	return s.Take(rows), len(rows) - (s.N - plan.random)
}

func (plan *Plan) newPilot(ctx context.Context) (_ *Plan, err error) {
	pilot, p := *plan, *plan.problem
	pilot.rank = min(plan.rank, pilotRank)
	affordable := min(float64(plan.rows)/4, pilotWork/float64(pilot.rank*pilot.rank), mostSampleRows)
	data, random := plan.part(max(int(affordable), 8*pilot.rank, leastPilotRows))
	pilot.problem, pilot.random, pilot.rows = &p, random, int64(len(data.Y))
	p.foundUnits, p.lim = nil, p.lim.Quiet()
	p.sample, err = sample.New(ctx, p.lim, data)
	return &pilot, err
}

// try fits a pilot with those parameters, but the λ that suits them.
func (plan *Plan) try(ctx context.Context, chosen parameters) (t trial, err error) {
	p := plan.problem
	plan.chosen, t = chosen, trial{parameters: chosen, score: math.Inf(1)}
	if err := plan.chooseCentres(ctx, p.lim); singular(err) {
		return t, nil
	} else if err != nil {
		return t, err
	}
	sums, err := plan.sum(ctx, p.lim, batchesOf(p.sample.Data))
	if err != nil {
		return t, err
	}
	s, err := plan.newSolver(p.lim, sums)
	if err != nil {
		return t, err
	}
	lambda, score, err := s.penalty(ctx)
	if err != nil || math.IsInf(score, 1) {
		return t, err
	}
	fit, err := s.solve(ctx, lambda, -1)
	if err != nil {
		return t, plan.singular(err, lambda)
	}
	t.lambda, t.score = lambda, score
	t.freedom, err = s.freedom(ctx, fit, 384)
	return t, err
}

// widened returns bandwidths by column that are factor times as wide. A category's
// likeness changes as the Gaussian's would.
func (e *encoding) widened(bandwidth []float64, factor float64) []float64 {
	bandwidth = slices.Clone(bandwidth)
	for j, c := range e.columns {
		if c.levels > 0 {
			bandwidth[j] = math.Pow(bandwidth[j], 1/(factor*factor))
		} else if !c.unseen {
			bandwidth[j] = min(max(bandwidth[j]*factor, 0x1p-1022), math.MaxFloat64)
		}
	}
	return bandwidth
}

// comparedRows is the most for which an exact fit takes no longer than tuning does.
const comparedRows = 5000

// exactError returns the held-out RMSE of the exact fit, where that is cheap and is
// held out as the plan's will be.
func (plan *Plan) exactError(ctx context.Context) (estim.Param, error) {
	p := *plan.problem
	if !p.Diagnose || plan.folds() > 1 || plan.rows > int64(min(p.sample.N, comparedRows)) || p.reserveExact(plan.rows) != nil {
		return estim.Param{}, nil
	}
	chosen := plan.chosen
	chosen.bandwidth, p.lim = slices.Clone(chosen.bandwidth), p.lim.Quiet()
	m, err := p.fitExact(ctx, chosen)
	if singular(err) || err == nil && m.base.Summary.Error == nil {
		return estim.Param{}, nil
	} else if err != nil {
		return estim.Param{}, err
	}
	return estim.Fixed(m.base.Summary.Error.RMSE), nil
}
