package krr

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/nystrom"
	"github.com/kernreg/kernreg/estim/internal/stream"
	"github.com/kernreg/kernreg/internal/work"
)

// Exact is the [Regressor] Rank that forbids a low-rank fit.
const Exact = -1

// Batches is a table that comes a part at a time, such as a file too large for memory.
// An error ends the fit, which returns it. A batch is not used once the next is asked
// for, so its memory may be reused. Those of a few thousand rows run at full speed.
//
// All batches have the same columns, but a later one may add levels to the end of a
// category's. A label in Groups means the same group in all of them.
type Batches = iter.Seq2[estim.Data, error]

// FitStream is [Regressor.Fit] in memory that does not grow with the rows. It ranges
// over batches twice, or once if the fit is exact, and they must give the same rows
// each time. The model's HeldOut is nil.
func (r Regressor) FitStream(ctx context.Context, batches Batches) (*Model, error) {
	p, survey, err := r.survey(ctx, batches)
	if err != nil {
		return nil, err
	}
	var m *Model
	switch whole := int64(p.sample.N) == survey.Rows; {
	case r.Rank == Exact && !whole:
		return nil, p.reserveExact(survey.Rows)
	case whole && !r.lowRank(p.sample.N, p.encoding.size()):
		m, err = p.fit(ctx)
	default:
		m, err = p.fitSurveyed(ctx, survey, batches)
	}
	if err != nil {
		return nil, err
	}
	m.base.HeldOut = nil
	return m, nil
}

// lowRank reports whether a table with that many features and terms is fitted at low rank.
func (r Regressor) lowRank(rows, columns int) bool {
	return r.Rank > 0 || r.Rank == 0 && exactValues(int64(rows), columns) > r.values()
}

// values returns the memory limit as a number of float64 values.
func (r Regressor) values() float64 { return float64(r.limits().Memory()) / 8 }

// fitLowRank fits checked data as a stream.
func (r Regressor) fitLowRank(ctx context.Context, data estim.Data) (*Model, error) {
	p, survey, err := r.survey(ctx, batchesOf(data))
	if err != nil {
		return nil, err
	}
	m, err := p.fitSurveyed(ctx, survey, batchesOf(data))
	if err != nil {
		return nil, err
	}
	if bySample := m.base.HeldOut; bySample != nil {
		m.base.HeldOut = slices.Repeat([]float64{math.NaN()}, len(data.Y))
		for i, v := range bySample {
			m.base.HeldOut[survey.Places[i]] = v
		}
	}
	return m, nil
}

// batchesOf cuts checked data into batches small enough to check between looks at a context.
func batchesOf(data estim.Data) Batches {
	return func(yield func(estim.Data, error) bool) {
		n, p := data.X.Dims()
		step := max(batchValues/p, 1024)
		for lo := 0; lo < n; lo += step {
			if !yield(rowRange(data, lo, min(n, lo+step)), nil) {
				return
			}
		}
	}
}

func (p *problem) fitSurveyed(ctx context.Context, survey *stream.Survey, batches Batches) (*Model, error) {
	plan, err := p.plan(ctx, survey)
	if err != nil {
		return nil, err
	}
	sums, err := plan.sum(ctx, p.lim, batches)
	if err != nil {
		return nil, err
	}
	if sums.Rows() != survey.Rows {
		return nil, fmt.Errorf("%w: the batches gave %d rows and then %d; they must start again each time they are ranged over",
			estim.ErrShape, survey.Rows, sums.Rows())
	}
	return plan.model(ctx, p.lim, sums)
}

// survey returns the problem of a sample of the batches.
func (r Regressor) survey(ctx context.Context, batches Batches) (*problem, *stream.Survey, error) {
	if err := r.check(); err != nil {
		return nil, nil, err
	}
	survey, err := stream.Take(ctx, batches, r.sampleRows, r.Seed)
	if err != nil {
		return nil, nil, err
	}
	p, err := r.newProblem(survey.Sample)
	return p, survey, err
}

// poolRows returns how many rows that many centres are chosen from.
func poolRows(rank int) int { return max(1<<14, 4*min(rank, 1<<28)) }

// To tune bandwidths for a long table, a sample has up to mostSampleRows rows, within
// mostSampleValues values.
const mostSampleRows, mostSampleValues = 1 << 17, 1 << 21

// sampleRows returns how many rows to draw from a table of that many columns: enough to
// choose centres and to tune on, in at most a quarter of the memory. If the fit may be
// exact, it is at least as many as an exact fit could take.
func (r Regressor) sampleRows(columns int) int {
	values, rows := r.values(), float64(poolRows(r.Rank))
	if len(r.Bandwidth) == 0 {
		rows = max(rows, float64(min(mostSampleRows, mostSampleValues/columns)))
	}
	rows = min(rows, values/4/float64(3*columns+sampleOverhead))
	if r.Rank <= 0 {
		rows = max(rows, float64(sort.Search(1<<24, func(n int) bool { return exactValues(int64(n), columns) > values })))
	}
	return int(min(max(rows, float64(r.Rank), 1), 1<<30))
}

// sampleOverhead is about how many values a row of the sample takes besides its columns.
const sampleOverhead = 24

// An automatic rank keeps n·rank², the operations of the sums, near what an exact fit of
// the largest default table takes, but does not fall below a rank that serves most data.
const (
	automaticWork                     = 1e12
	leastAutomaticRank, automaticStep = 1000, 100
)

// rank returns the number of centres to look for in a table of that many rows.
func (p *problem) rank(rows int64, folds int) (int, error) {
	affords := func(rank int) bool { return p.lowRankValues(p.lim, rank, folds, rows, int64(p.sample.N)) <= p.values() }
	if p.Rank > 0 {
		rank := int(min(int64(p.Rank), rows))
		if !affords(rank) {
			return 0, p.refuseRank(rank, folds, rows)
		}
		return rank, nil
	}
	rank := min(max(int(math.Sqrt(automaticWork/float64(rows))), leastAutomaticRank), max(p.sample.N/4, min(p.sample.N, leastAutomaticRank)))
	affordable := sort.Search(rank, func(m int) bool { return !affords(m + 1) })
	if affordable < min(rank, automaticStep) { // so few centres would be a poor surprise
		return 0, p.refuseRank(int(min(rows, automaticStep)), folds, rows)
	}
	if affordable < p.sample.N {
		affordable = max(affordable/automaticStep*automaticStep, min(affordable, automaticStep))
	}
	return affordable, nil
}

// lowRankValues returns how many values a fit takes, with a sample of sampled rows.
func (p *problem) lowRankValues(lim work.Limits, rank, folds int, rows, sampled int64) float64 {
	perRow := 2*p.sample.P + p.encoding.size() + sampleOverhead
	fitting := nystrom.Values(lim, rank+len(p.encoding.terms)+1, folds, rows) + float64(sampled)*float64(perRow)
	return max(fitting, nystrom.RoundValues(sampled))
}

// refuseRank returns the error for a rank that the limit can't afford. The sample and the
// buffers grow with the limit, so the need that it names is a limit that covers its own.
func (p *problem) refuseRank(rank, folds int, rows int64) error {
	added := int64(1) // the most rows that a survey adds to its draw
	for _, col := range p.sample.Columns {
		added += int64(max(len(col.Levels), 1))
	}
	need := p.lowRankValues(p.lim, rank, folds, rows, int64(p.sample.N))
	for raised, tried := p.Regressor, 0.0; need > tried; {
		tried, raised.MaxMemory = need, int64(min(8*need, 1<<62))
		sampled := min(int64(raised.sampleRows(p.sample.P))+added, rows)
		need = max(need, p.lowRankValues(work.Limits{MaxMemory: raised.MaxMemory}, rank, folds, rows, sampled))
	}
	err := p.lim.Reserve(fmt.Sprintf("a fit of rank %d", rank), need)
	if rank > 1 {
		err = fmt.Errorf("%w, or give a lower rank", err)
	}
	return err
}
