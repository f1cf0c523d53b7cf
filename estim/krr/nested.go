package krr

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/work"
)

const (
	// unitsPerParameter is how many units for each tuned number keep the leave-one-out
	// error within about a tenth of the truth.
	unitsPerParameter = 8

	nestedFolds = 10

	// sharedByFolds counts, as tuned numbers, the choices that the folds take over from all rows.
	sharedByFolds = 3

	// nestedCost is the most that a gradient may take, if tuning is to be done ten times more.
	nestedCost = cheapRung / 4
)

// overtuned reports whether tuning chose among so many columns, for so few units, that
// the leave-one-out error at its choice may be far too low, and a better one is affordable.
func (p *problem) overtuned(ctx context.Context, t *table, chosen parameters) bool {
	units := p.units().Len()
	return p.exact && chosen.perColumn && units >= nestedFolds && units < unitsPerParameter*chosen.searched &&
		t.cost() < nestedCost && !work.IsTrial(ctx)
}

// nestedResiduals returns each row's residual from a fit whose bandwidths and λ were tuned
// without its fold. It keeps the leave-one-out residual where that is NaN, or where the
// fold's fit fails. Folds are held to the chosen kernel and to a bandwidth for each column:
// with fewer rows they would often fall back on a plainer model, whose error is not this one's.
func (p *problem) nestedResiduals(ctx context.Context, s *solution, chosen parameters, residuals []float64) ([]float64, error) {
	folds := p.units().Folds(nestedFolds, p.Seed)
	predictions := slices.Repeat([]float64{math.NaN()}, p.sample.N)
	lim, r := p.lim, p.Regressor
	n, width := s.x.Dims()
	lim.Workers = max(int(min(float64(lim.Goroutines()), float64(lim.Memory())/16/scorerValues(n, width))), 1)
	r.Kernel, r.Workers, r.Progress = chosen.kernel, 1, nil
	err := lim.Run(ctx, "tuning again in folds", len(folds), func(_, k int) error {
		if m, err := r.fitWithout(ctx, p.sample, folds[k]); err == nil {
			for _, i := range folds[k] {
				predictions[i] = m.encoding.unscaled(m.at(p.sample.X.Row(i)))
			}
		}
		return ctx.Err()
	})
	nested := slices.Clone(residuals)
	for i, y := range s.y {
		if r := y - p.encoding.scaled(predictions[s.sampleRow(i)]); floats.AllFinite(r, residuals[i]) {
			nested[i] = r
		}
	}
	return nested, err
}

// fitWithout returns an undiagnosed fit, with a bandwidth for each column, of a sample
// without the rows of a fold, which are in ascending order.
func (r Regressor) fitWithout(ctx context.Context, s *sample.Sample, fold []int) (*Model, error) {
	var rows []int
	for i := range s.N {
		if _, out := slices.BinarySearch(fold, i); !out {
			rows = append(rows, i)
		}
	}
	rest, err := sample.New(ctx, r.limits(), s.Take(rows))
	if err != nil {
		return nil, err
	}
	p, err := r.newProblem(rest)
	if err != nil {
		return nil, err
	}
	p.Diagnose, p.perColumn = false, true
	return p.fit(ctx)
}

// nestedScheme names the error that comes from nestedResiduals.
func (p *problem) nestedScheme() string {
	if p.sample.Groups != nil {
		return fmt.Sprintf("%s %d-fold by group", estim.Nested, nestedFolds)
	}
	return fmt.Sprintf("%s %d-fold", estim.Nested, nestedFolds)
}
