package krr

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// calibrate returns the calibration of a low-rank model's intervals. Their shape is the
// variance of an exact fit in which each centre stands for its share of the rows, so they
// widen where the centres are sparse.
func (s *solver) calibrate(ctx context.Context, m *Model, evidence []heldOutRow, chosen parameters) (*calibration, error) {
	p, rank := s.problem, len(m.beta)
	slices.SortStableFunc(evidence, func(a, b heldOutRow) int { return cmp.Compare(a.unit, b.unit) })

	// A centre has next to no variance, unlike a new row, and so is no evidence of one.
	centres, features := units.NewIndex(rank, m.centres.Row), make([]float64, p.encoding.width)
	others := slices.DeleteFunc(slices.Clone(evidence), func(e heldOutRow) bool {
		p.encoding.encode(features, e.row)
		return centres.Find(features) >= 0
	})
	if 2*len(others) < len(evidence) {
		return p.newCalibration(ctx, evidence, 1, chosen), ctx.Err() // with no variance, any λ gives the same shape
	}

	gram, err := kern.Matrix(ctx, m.kernel, m.centres, m.bandwidth, s.lim.Option())
	if err != nil {
		return nil, err
	}
	lambda, noise := min(max(chosen.lambda/p.meanWeight, 1e-12), 1e200), make([]float64, rank)
	for i := range noise { // at least enough for the system to factor on any machine
		noise[i] = max(float64(rank)/float64(s.sums.Rows()), 0x1p-32*gram.At(i, i)/lambda)
	}
	trend := mat.NewDense(len(m.coef), rank, nil) // zeros, as so many rows leave it no variance to speak of
	system, err := factorize(ctx, s.lim, gram, lambda, noise, trend)
	if err != nil {
		return nil, s.singular(err, chosen.lambda)
	}
	if err := (&intervals{m, system}).setVariances(ctx, others, s.lim.Option()); err != nil {
		return nil, err
	}
	c := p.newCalibration(ctx, others, lambda, chosen)
	c.noise, c.trend = noise, trend
	return c, ctx.Err()
}

// setVariances sets the variance of each row of evidence.
func (iv *intervals) setVariances(ctx context.Context, evidence []heldOutRow, opt mat.Option) error {
	m := iv.model
	step := min(len(evidence), 384)
	features, kernels := mat.NewDense(step, m.encoding.width, nil), mat.NewDense(step, len(m.beta), nil)
	for part := range slices.Chunk(evidence, step) {
		for i, e := range part {
			m.encoding.encode(features.Row(i), e.row)
		}
		block := kernels.Slice(0, len(part), 0, len(m.beta))
		if err := m.sum.Points().Rows(ctx, block, features.Slice(0, len(part), 0, m.encoding.width), opt); err != nil {
			return err
		}
		if err := iv.system.factor.ForwardRows(ctx, block, opt); err != nil {
			return err
		}
		for i := range part {
			part[i].variance = iv.variance(part[i].row, features.Row(i), block.Row(i))
		}
	}
	return nil
}
