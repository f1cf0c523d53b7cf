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

// A pilot fit has at most this rank, and rows in proportion.
const (
	pilotRank        = 1000
	pilotRowsPerRank = 8
	leastPilotRows   = 4000
)

// suitRank adapts what was tuned for an exact fit to the plan's rank. Few centres do
// better with wider bandwidths, and with the Gaussian, whose span converges fastest.
// Candidates are scored by pilot fits of the sample.
func (plan *Plan) suitRank(ctx context.Context) error {
	p, tuned := plan.problem, plan.chosen
	if !slices.Contains(tuned.tuned, "bandwidth") || isProduct(tuned.kernel) || int64(plan.rank) >= plan.rows || plan.rank > 2*pilotRank {
		return nil
	}
	pilot, err := plan.newPilot()
	if err != nil {
		return err
	}
	kernels := []kern.Kernel{tuned.kernel}
	if slices.Contains(tuned.tuned, "kernel") && tuned.kernel != (kern.Gaussian{}) {
		kernels = append(kernels, kern.Gaussian{})
	}
	best, tried := math.Inf(1), 0.0
	for _, k := range kernels {
		candidate := tuned
		candidate.kernel = k
		_, _, err := walk(1, math.Sqrt2, 8, func(factor float64) (float64, error) {
			p.lim.Report("suiting the rank", tried/(tried+3))
			tried++
			candidate.bandwidth = p.encoding.widened(tuned.bandwidth, factor)
			lambda, score, err := pilot.try(ctx, candidate)
			if candidate.lambda = lambda; score < 0.998*best {
				plan.chosen, best = candidate, score
			}
			return score, err
		})
		if err != nil {
			return err
		}
	}
	p.lim.Report("suiting the rank", 1)
	return nil
}

// newPilot returns a plan like this one, for a table that is a part of its sample.
func (plan *Plan) newPilot() (_ *Plan, err error) {
	pilot, p := *plan, *plan.problem
	pilot.rank = min(plan.rank, pilotRank)
	rows := diagnose.Spaced(plan.random, max(pilotRowsPerRank*pilot.rank, leastPilotRows))
	pilot.problem, pilot.random = &p, len(rows)
	for i := plan.random; i < p.sample.N; i++ {
		rows = append(rows, i)
	}
	pilot.rows, p.foundUnits, p.lim = int64(len(rows)), nil, p.lim.Quiet()
	p.sample, err = sample.New(p.sample.Take(rows))
	return &pilot, err
}

// try returns a pilot's best λ for the other parameters, and its score.
func (plan *Plan) try(ctx context.Context, chosen parameters) (lambda, score float64, err error) {
	p := plan.problem
	plan.chosen = chosen
	if err := plan.chooseCentres(ctx, p.lim); singular(err) {
		return chosen.lambda, math.Inf(1), nil
	} else if err != nil {
		return 0, 0, err
	}
	sums, err := plan.sum(ctx, p.lim, once(p.sample.Data))
	if err != nil {
		return 0, 0, err
	}
	s, err := plan.newSolver(p.lim, sums)
	if err != nil {
		return 0, 0, err
	}
	return s.penalty(ctx)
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
