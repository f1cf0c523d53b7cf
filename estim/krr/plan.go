package krr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/nystrom"
	"github.com/kernreg/kernreg/estim/internal/stream"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A Plan is the centres and bandwidths of a low-rank fit, with the sample of rows that
// they were chosen on. It lets the fit be spread over machines: each takes the plan and
// calls [Plan.Sum] on its shard, and one merges the [Sums] and calls [Plan.Model].
//
// A Plan is immutable and safe for concurrent use. The zero Plan is ready for
// [Plan.UnmarshalBinary].
type Plan struct {
	problem *problem // of the sample, whose first random rows were drawn uniformly
	random  int
	rows    int64 // that were surveyed
	groups  int64
	chosen  parameters
	terms   []int // those of the encoding that the ones before do not span
	rank    int   // that was looked for

	exactRMSE estim.Param // held out, of the exact fit

	centres *mat.Dense
	head    int
	jitter  float64
	basis   *nystrom.Basis // nil if the plan was read from a file

	id uint64 // what its sums carry; 0 for one that is not given to a caller
}

var errNoPlan = fmt.Errorf("%w, or a Plan from Regressor.Plan", estim.ErrNoModel)

// Plan ranges once over batches, which are the whole table or a random sample of it, and
// tunes the fit and chooses its centres. Rank must not be [Exact].
func (r Regressor) Plan(ctx context.Context, batches Batches) (*Plan, error) {
	if r.Rank == Exact {
		return nil, &estim.ParamError{Param: "Rank", Problem: "an exact fit can't be split into shards; give a rank, or 0 to have one chosen"}
	}
	p, survey, err := r.survey(ctx, batches)
	if err != nil {
		return nil, err
	}
	plan, err := p.plan(ctx, survey)
	if err != nil {
		return nil, err
	}
	return plan, plan.identify()
}

func (p *problem) plan(ctx context.Context, survey *stream.Survey) (plan *Plan, err error) {
	plan = &Plan{problem: p, random: survey.Random, rows: survey.Rows, groups: survey.Groups}
	if plan.rank, err = p.rank(survey.Rows, plan.folds()); err != nil {
		return nil, err
	}
	r := orthonormalize(p.encoding.trend(p.sample.X), aliasTol)
	for k := range p.encoding.terms {
		if r.At(k, k) != 0 {
			plan.terms = append(plan.terms, k)
		}
	}
	if plan.chosen, err = p.choose(ctx); err != nil {
		return nil, err
	}
	if plan.exactRMSE, err = plan.exactError(ctx); err != nil {
		return nil, err
	}
	if err := plan.suitRank(ctx); err != nil {
		return nil, err
	}
	return plan, plan.chooseCentres(ctx, p.lim)
}

func (plan *Plan) kernel() nystrom.Kernel {
	return nystrom.Kernel{Func: plan.chosen.kernel, Bandwidth: plan.problem.encoding.featureBandwidths(plan.chosen.kernel, plan.chosen.bandwidth)}
}

// chooseCentres sets the basis, for the plan's parameters and rank.
func (plan *Plan) chooseCentres(ctx context.Context, lim work.Limits) error {
	p, k := plan.problem, plan.kernel()
	candidates, _ := plan.part(poolRows(plan.rank))
	pool := plan.encode(candidates)
	choice, err := nystrom.Choose(ctx, lim, k, pool.X, pool.Weights, plan.rank, p.Seed)
	if err != nil {
		return plan.singular(err, plan.chosen.lambda)
	}
	if plan.head, err = choice.Head(ctx, lim, plan.chosen.lambda/p.meanWeight/float64(plan.rows)); err != nil {
		return err
	}
	plan.centres = choice.Centres
	if plan.basis, err = nystrom.NewBasis(ctx, lim, k, plan.centres, plan.head, len(plan.terms), 0); err != nil {
		return plan.singular(err, plan.chosen.lambda)
	}
	plan.jitter = plan.basis.Jitter
	return nil
}

// singular returns a failure to factor as a *SingularError, and any other error as it is.
func (plan *Plan) singular(err error, lambda float64) error {
	if pivot, ok := errors.AsType[*solve.PivotError](err); ok {
		return &SingularError{lambda, -1, pivot}
	}
	return err
}

// ready returns the plan with its basis, and the limits after opts.
func (plan *Plan) ready(ctx context.Context, opts []mat.Option) (*Plan, work.Limits, error) {
	if plan.problem == nil {
		return nil, work.Limits{}, errNoPlan
	}
	lim := plan.problem.lim
	lim.Progress = nil
	for _, opt := range opts {
		opt(&lim)
	}
	if plan.basis != nil {
		return plan, lim, nil
	}
	rank, _ := plan.centres.Dims()
	if err := lim.Reserve(fmt.Sprintf("a fit of rank %d", rank), nystrom.Values(lim, rank+len(plan.terms)+1, plan.folds(), plan.rows)); err != nil {
		return nil, lim, err
	}
	basis, err := nystrom.NewBasis(ctx, lim, plan.kernel(), plan.centres, plan.head, len(plan.terms), plan.jitter)
	if err != nil {
		return nil, lim, plan.singular(err, plan.chosen.lambda)
	}
	built := *plan
	built.basis = basis
	return &built, lim, nil
}

// encode returns checked rows as the basis takes them.
func (plan *Plan) encode(data estim.Data) nystrom.Rows {
	p := plan.problem
	rows := nystrom.Rows{X: p.encoding.features(data.X), Y: make([]float64, len(data.Y))}
	trend := p.encoding.trend(data.X)
	for _, k := range plan.terms {
		rows.Terms = append(rows.Terms, trend.Row(k))
	}
	for i, y := range data.Y {
		rows.Y[i] = p.encoding.scaled(y)
	}
	if data.Weights != nil || p.meanWeight != 1 {
		rows.Weights = slices.Repeat([]float64{1 / p.meanWeight}, len(data.Y))
		for i, w := range data.Weights {
			rows.Weights[i] = w / p.meanWeight
		}
	}
	return rows
}

// groupFolds is the number of folds that groups are dealt into. A group's rows may lie
// anywhere in a stream, so it can be left out only with sums that were kept apart.
const groupFolds = 5

// folds returns the number of sums that the rows are shared among.
func (plan *Plan) folds() int {
	if plan.problem.Diagnose && plan.problem.sample.Groups != nil {
		return groupFolds
	}
	return 1
}

// byFold returns a function that splits the rows with the given labels by fold. The
// sample's groups are dealt out in turn, and any other goes with its neighbour among those.
func (plan *Plan) byFold() func(labels []int) [groupFolds][]int {
	known := slices.Compact(slices.Sorted(slices.Values(plan.problem.sample.Groups)))
	return func(labels []int) (rows [groupFolds][]int) {
		for i, label := range labels {
			at, _ := slices.BinarySearch(known, label)
			rows[at%groupFolds] = append(rows[at%groupFolds], i)
		}
		return rows
	}
}
