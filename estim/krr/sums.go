package krr

import (
	"context"
	"errors"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/estim/internal/stream"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// ErrOtherPlan reports [Sums] that are mixed with those of another [Plan].
var ErrOtherPlan = errors.New("the sums were made with another plan; give every shard the same one")

// Sums hold what some rows contribute to the fit of a [Plan], in about 4·rank² bytes
// however many they are. The zero Sums hold no rows, and are ready for [Sums.Merge] and
// [Sums.UnmarshalBinary].
type Sums struct {
	plan  uint64
	tally stream.Tally
	folds []*mat.Sym // nil in the zero Sums

	// For each row of the plan's sample that is the first with its x: the weight that was
	// summed at that x, and whether any of it had another y. If not, it is all copies.
	weightAt []float64
	differs  []bool
}

// Rows returns the number of rows with a weight above zero.
func (s *Sums) Rows() int64 { return s.tally.Rows }

// Merge adds the rows of other to s. Each shard must be merged once.
func (s *Sums) Merge(other *Sums) error {
	switch {
	case other == nil || other.folds == nil:
		return nil
	case s.folds == nil:
		*s = Sums{plan: other.plan, weightAt: make([]float64, len(other.weightAt)), differs: make([]bool, len(other.differs))}
		for _, fold := range other.folds {
			s.folds = append(s.folds, fold.Clone())
		}
	case !s.matches(other.plan, len(other.folds), other.folds[0].Size(), len(other.weightAt), len(other.tally.Lo)):
		return ErrOtherPlan
	default:
		for f, fold := range other.folds {
			s.folds[f].Add(1, fold)
		}
	}
	s.tally.Merge(other.tally)
	for i, w := range other.weightAt {
		s.weightAt[i] += w
		s.differs[i] = s.differs[i] || other.differs[i]
	}
	return nil
}

// matches reports whether s is for that plan. It checks sizes too, as a file may lie.
func (s *Sums) matches(plan uint64, folds, size, sampled, columns int) bool {
	return s.plan == plan && len(s.folds) == folds && s.folds[0].Size() == size && len(s.weightAt) == sampled &&
		(len(s.tally.Lo) == columns || min(len(s.tally.Lo), columns) == 0)
}

// Sum ranges once over batches, a shard of the table, and returns its sums. A category's
// levels are numbered as in the plan: a batch without Columns takes the plan's. The
// limits are the Regressor's, or the defaults for a plan read from a file, until opts
// change them.
func (plan *Plan) Sum(ctx context.Context, batches Batches, opts ...mat.Option) (*Sums, error) {
	plan, lim, err := plan.ready(ctx, opts)
	if err != nil {
		return nil, err
	}
	return plan.sum(ctx, lim, batches)
}

func (plan *Plan) sum(ctx context.Context, lim work.Limits, batches Batches) (*Sums, error) {
	p := plan.problem
	sums := &Sums{plan: plan.id, weightAt: make([]float64, p.sample.N), differs: make([]bool, p.sample.N)}
	for range plan.folds() {
		fold, err := mat.NewSym(plan.basis.Size(), lim.Option())
		if err != nil {
			return nil, err
		}
		sums.folds = append(sums.folds, fold)
	}
	add := plan.adder(sums)
	// A step is encoded at once, so it must be small beside the limit.
	step := int(min(max(min(lim.Memory()/8/16, batchValues)/int64(p.sample.P+p.encoding.size()+2), 256), 1<<15))
	layout := stream.Layout{Columns: p.sample.Columns, Grouped: p.sample.Groups != nil}
	err := stream.Each(ctx, batches, &layout, func(s *sample.Sample, _ int64) error {
		for lo := 0; lo < s.N; lo += step {
			hi := min(s.N, lo+step)
			share := func(i int) float64 { return min(float64(sums.Rows()+int64(i))/float64(plan.rows), 1) }
			if err := add(ctx, lim.Part("fitting", share(lo), share(hi)), rowRange(s.Data, lo, hi)); err != nil {
				return err
			}
		}
		sums.tally.Count(s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sums, nil
}

// adder returns a function that adds checked rows to sums, all but their tally.
func (plan *Plan) adder(sums *Sums) func(context.Context, work.Limits, estim.Data) error {
	s := plan.problem.sample
	if len(sums.folds) > 1 {
		byFold := plan.byFold()
		return func(ctx context.Context, lim work.Limits, data estim.Data) error {
			for f, rows := range byFold(data.Groups) {
				part := lim.Part("", float64(f)/groupFolds, float64(f+1)/groupFolds)
				if err := plan.basis.Add(ctx, part, sums.folds[f], plan.encode(data.Take(rows))); err != nil {
					return err
				}
			}
			return nil
		}
	}
	var index *units.Index
	if plan.problem.Diagnose {
		index = units.NewIndex(s.N, s.X.Row)
	}
	return func(ctx context.Context, lim work.Limits, data estim.Data) error {
		rows := plan.encode(data)
		for i := 0; index != nil && i < len(data.Y); i++ {
			if at := index.Find(data.X.Row(i)); at >= 0 {
				sums.weightAt[at] += rows.Weight(i)
				sums.differs[at] = sums.differs[at] || data.Y[i] != s.Y[at]
			}
		}
		return plan.basis.Add(ctx, lim, sums.folds[0], rows)
	}
}

// rowRange returns rows [lo, hi) of d, sharing its memory.
func rowRange(d estim.Data, lo, hi int) estim.Data {
	_, p := d.X.Dims()
	d.X, d.Y = d.X.Slice(lo, hi, 0, p), d.Y[lo:hi]
	if len(d.Weights) > 0 {
		d.Weights = d.Weights[lo:hi]
	}
	if len(d.Groups) > 0 {
		d.Groups = d.Groups[lo:hi]
	}
	return d
}

// total sets dst to the sums of all folds but one, or of all if without is −1.
func (s *Sums) total(dst *mat.Sym, without int) {
	dst.Zero()
	for f, fold := range s.folds {
		if f != without {
			dst.Add(1, fold)
		}
	}
}
