package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/estim/internal/nystrom"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A solver fits a plan's sums, and holds rows of its sample out of them: each with its
// copies, by its leverage, or with groups each with its fold.
type solver struct {
	*Plan
	lim    work.Limits
	sums   *Sums
	system *mat.Sym // the memory of the latest fit
}

func (plan *Plan) newSolver(lim work.Limits, sums *Sums) (*solver, error) {
	system, err := mat.NewSym(plan.basis.Size(), lim.Option())
	return &solver{plan, lim.Quiet(), sums, system}, err
}

// solve fits all folds but one, or all if without is −1. The fit lasts until the next.
func (s *solver) solve(ctx context.Context, lambda float64, without int) (*nystrom.Fit, error) {
	s.sums.total(s.system, without)
	return s.basis.Solve(ctx, s.lim, s.system, min(lambda/s.problem.meanWeight, 1e200))
}

// A probes is rows of the sample, with their held-out residuals.
type probes struct {
	rows      []int
	weights   []float64
	residuals [][]float64 // by rank, then by row; NaN where a row can't be held out
}

// leastKept is the least that 1 − leverage may be, as dividing by it magnifies rounding.
const leastKept = 1e-9

// probe holds out at most limit rows, from the fits on each number of centres in ranks.
func (s *solver) probe(ctx context.Context, lambda float64, limit int, ranks []int) (*probes, error) {
	sample := s.problem.sample
	pr := &probes{rows: diagnose.Spaced(s.random, limit)}
	for range ranks {
		pr.residuals = append(pr.residuals, slices.Repeat([]float64{math.NaN()}, len(pr.rows)))
	}
	data := sample.Take(pr.rows)
	all := s.encode(data)
	for i := range pr.rows {
		pr.weights = append(pr.weights, all.Weight(i))
	}
	if s.folds() == 1 {
		fit, err := s.solve(ctx, lambda, -1)
		if err != nil {
			return nil, err
		}
		residuals, err := fit.Residuals(ctx, s.lim, all, ranks)
		if err != nil {
			return nil, err
		}
		s.leaveOut(pr, residuals)
		return pr, nil
	}
	for f, places := range s.byFold()(data.Groups) {
		if len(places) == 0 || len(places) == len(pr.rows) {
			continue
		}
		fit, err := s.solve(ctx, lambda, f)
		if singular(err) { // as when only this fold has some linear term
			continue
		} else if err != nil {
			return nil, err
		}
		residuals, err := fit.Residuals(ctx, s.lim, s.encode(data.Take(places)), ranks)
		if err != nil {
			return nil, err
		}
		for k := range ranks {
			for i, place := range places {
				pr.residuals[k][place] = residuals[k][i].Value
			}
		}
	}
	return pr, nil
}

// leaveOut turns residuals from the fit of all rows into held-out ones.
func (s *solver) leaveOut(pr *probes, residuals [][]nystrom.Residual) {
	first := units.FirstEqual(s.random, s.problem.sample.X.Row)
	for i, row := range pr.rows {
		summed := s.sums.weightAt[first[row]] // 0 if the sums lack the row, which is then held out already
		if s.sums.differs[first[row]] {
			summed = min(summed, pr.weights[i])
		}
		for k, r := range residuals {
			if kept := 1 - summed*r[i].Leverage; kept > leastKept {
				pr.residuals[k][i] = r[i].Value / kept
			}
		}
	}
}

// meanSquare returns the weighted mean square of the residuals at rank k, or +Inf if
// too few rows were held out to stand for all.
func (pr *probes) meanSquare(k int) float64 {
	var sum, weight float64
	var count int
	for i, r := range pr.residuals[k] {
		if !math.IsNaN(r) {
			sum, weight, count = sum+pr.weights[i]*r*r, weight+pr.weights[i], count+1
		}
	}
	if 3*count < 2*len(pr.rows) || !(sum/weight >= 0) {
		return math.Inf(1)
	}
	return sum / weight
}

// searchProbes returns how many rows compare two settings. Their errors are so alike
// that few are needed, but more find smaller gains, and a long table can afford them.
func (plan *Plan) searchProbes() int { return int(min(max(plan.rows/8, 1<<11), 1<<14)) }

// gain returns the factor by which a score must fall for that to be more than luck.
func (plan *Plan) gain() float64 {
	return 1 - min(4/float64(min(plan.searchProbes(), plan.random)), 0.02)
}

// score returns the held-out mean square at lambda, and +Inf if that is singular.
func (s *solver) score(ctx context.Context, lambda float64) (float64, error) {
	pr, err := s.probe(ctx, lambda, s.searchProbes(), []int{s.basis.Rank()})
	if singular(err) {
		return math.Inf(1), nil
	} else if err != nil {
		return 0, err
	}
	return pr.meanSquare(0), nil
}

// penalty returns the plan's λ with its score. If λ was tuned, on fewer rows, it is first
// moved to suit these rows and centres.
func (s *solver) penalty(ctx context.Context) (lambda, score float64, err error) {
	lambda = s.chosen.lambda
	if score, err = s.score(ctx, lambda); err != nil || !slices.Contains(s.chosen.tuned, "lambda") {
		return lambda, score, err
	}
	least := min(lambda, leastLambdaPerRow*float64(s.sums.Rows())*s.problem.meanWeight)
	factor, score, err := s.walk(score, 10, 12, func(factor float64) (float64, error) {
		if moved := lambda * factor; moved >= least && moved <= math.MaxFloat64 {
			return s.score(ctx, moved)
		}
		return math.Inf(1), nil
	})
	return lambda * factor, score, err
}

// walk looks for the least score among the powers of base, at most steps either way from
// 1, whose score is start. It goes on while a step gains, so on a plateau it stays at 1.
// It goes up for as long as scores are infinite.
func (plan *Plan) walk(start, base float64, steps int, score func(float64) (float64, error)) (at, least float64, err error) {
	at, least = 1, start
	for _, step := range []float64{base, 1 / base} {
		for range steps {
			next, err := score(at * step)
			if err != nil {
				return 0, 0, err
			}
			if stuck := step > 1 && math.IsInf(least, 1); !stuck && !(next < plan.gain()*least) {
				break
			}
			at, least = at*step, next
		}
		if math.IsInf(least, 1) {
			return 1, least, nil
		}
		if at != 1 {
			break
		}
	}
	return at, least, nil
}
