package krr

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/kern"
)

// maxFineColumns is the most columns in which rows lie close enough to show a second,
// finer pattern.
const maxFineColumns = 3

// finer returns candidates with narrow bandwidths if the leader has missed a fine
// pattern, such as seasons on top of a trend. The likelihood then has a second basin,
// which a subset with too few rows for each season could not show.
func (t *tuner) finer(ctx context.Context, tab *table, leader *candidate) ([]*candidate, error) {
	if columns := len(leader.columns); columns == 0 || columns > maxFineColumns || isProduct(leader.kernel) || tab.cost() > 40*cheapRung {
		return nil, nil
	}
	s := &scorer{table: tab, lim: t.lim.Quiet()}
	if z, err := s.neighbourScore(ctx, leader.setting(leader.theta)); err != nil || !(z > 5) {
		return nil, err
	}
	kernels := []kern.Kernel{t.Kernel}
	if t.Kernel == nil {
		kernels = []kern.Kernel{kern.Gaussian{}, kern.Matern32{}}
	}
	var heats []heat
	for _, k := range kernels {
		heats = append(heats, func(s *scorer) ([]*candidate, error) {
			c := t.space.newCandidate(k, tab)
			if err := c.survey(ctx, s, 50*c.finest(tab), []float64{0.02, 0.001}); err != nil {
				return nil, err
			}
			return t.descendAndSplit(ctx, s, c)
		})
	}
	return runHeats(ctx, t.lim.Quiet(), tab, heats)
}

// neighbourScore returns how far, in standard errors, the signs of the residuals at a
// setting agree between rows and their nearest neighbours in other units.
func (s *scorer) neighbourScore(ctx context.Context, at setting) (float64, error) {
	b, err := s.factorize(ctx, at)
	if singular(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	beta, _, _ := b.solve(s.y) // the residuals are λ·noise·β
	points, err := kern.NewPoints(kern.Laplacian{}, s.x, s.held(at.bandwidth))
	if err != nil {
		return 0, err
	}
	units, likeness, agree := diagnose.Spaced(len(s.pinned), 1000), make([]float64, len(beta)), 0.0
	for _, unit := range units {
		i, nearest := s.starts[unit], 0
		points.Row(likeness, s.x.Row(i))
		clear(likeness[i:s.starts[unit+1]])
		for j, v := range likeness {
			if v > likeness[nearest] {
				nearest = j
			}
		}
		if likeness[nearest] > 0 && likeness[nearest] < 1 { // replicates of a skewed target agree anyway
			agree += math.Copysign(1, beta[i]*beta[nearest])
		}
	}
	return agree / math.Sqrt(float64(len(units))), ctx.Err()
}
