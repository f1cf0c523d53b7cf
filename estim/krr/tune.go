package krr

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
)

func (p *problem) tune(ctx context.Context) (parameters, error) {
	if p.units().Len() < 2 {
		return parameters{}, fmt.Errorf("%w: tuning needs two rows or groups that differ; add rows, or give Bandwidth and Lambda", estim.ErrTooFewRows)
	}
	pl, sp := p.newPool(), p.newSearchSpace()
	s := &scorer{table: pl.subset(min(pl.size, 500)), lim: p.lim.Quiet()}
	kernels := []kern.Kernel{kern.Gaussian{}, kern.Matern32{}}
	if p.Kernel == (kern.Polynomial{}) {
		kernels = []kern.Kernel{kern.Polynomial{Degree: 2}, kern.Polynomial{Degree: 3}}
	} else if p.Kernel != nil {
		kernels = []kern.Kernel{p.Kernel}
	}
	var field []*candidate
	for _, k := range kernels {
		c := sp.newCandidate(k)
		if err := c.survey(ctx, s, []float64{0.3, 1, 3, 10, 30}, []float64{1, 0.02}); err != nil {
			return parameters{}, err
		}
		if err := c.descend(ctx, s, 40); err != nil {
			return parameters{}, err
		}
		field = append(field, c)
	}
	best := slices.MinFunc(field, func(a, b *candidate) int { return cmp.Compare(a.score(), b.score()) })
	if sp.grouped {
		best.criterion, best.value = heldOutError, math.Inf(1)
		if err := best.descend(ctx, s, 40); err != nil {
			return parameters{}, err
		}
	}
	return p.parameters(best), nil
}
