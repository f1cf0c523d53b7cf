package krr

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
)

func newTestProblem(t *testing.T, r Regressor, data estim.Data) *problem {
	t.Helper()
	s, err := sample.New(t.Context(), work.Limits{}, data)
	noError(t, err)
	p, err := r.newProblem(s)
	noError(t, err)
	return p
}

func newTestScorer(t *testing.T, r Regressor, data estim.Data) (*searchSpace, *scorer) {
	t.Helper()
	p := newTestProblem(t, r, data)
	space := p.newSearchSpace()
	pl := p.newPool()
	return space, &scorer{table: pl.subset(pl.size)}
}

// cauchy is a kernel of the caller's own, of a type that can't be compared.
type cauchy struct{ _ []int }

func (cauchy) Eval(x, z []float64) float64 {
	sum := 1.0
	for j := range x {
		sum += (x[j] - z[j]) * (x[j] - z[j])
	}
	return 1 / sum
}

func FuzzCriterionGradientsMatchDifferences(f *testing.F) {
	for seed := range uint8(14) {
		f.Add(seed, seed*5+seed/7)
	}
	kernels := []kern.Kernel{kern.Gaussian{}, kern.Matern32{}, kern.Matern52{}, kern.Laplacian{}, kern.Linear{}, kern.Polynomial{Degree: 3}, cauchy{}}
	f.Fuzz(func(t *testing.T, seed, options uint8) {
		data, rng := draw(uint64(seed), 21, 3, 0.3, func(x []float64) float64 { return math.Sin(x[0]) + x[1] })
		data.Columns = []estim.Column{{}, {}, {Levels: []string{"a", "b", "c"}}}
		r := Regressor{Kernel: kernels[int(seed)%len(kernels)], NoIntercept: options&1 != 0}
		for i := range data.Y {
			data.X.Set(i, 2, float64(i%3))
			if options&2 != 0 {
				data.Weights = append(data.Weights, 0.3+rng.Float64())
			}
			if options&4 != 0 {
				data.Groups = append(data.Groups, i*i%13)
			}
		}
		if options&8 != 0 {
			r.Linear = []string{"x2"}
		}
		space, s := newTestScorer(t, r, data)
		for _, criterion := range []criterion{likelihood, heldOutError} {
			c := space.newCandidate(r.Kernel, s.table).split()
			if c.criterion = criterion; criterion == heldOutError {
				c.anchor = slices.Clone(c.theta)
			}
			for i := range c.theta {
				c.put(c.theta, i, c.theta[i]+rng.Float64()-1)
			}
			grad := make([]float64, len(c.theta))
			_, err := c.slopeAt(t.Context(), s, c.theta, grad, math.Inf(1))
			noError(t, err)
			for i := range c.theta {
				if !c.free(i) {
					continue
				}
				const step = 1e-5
				var ends [2]float64
				for k := range ends {
					moved := slices.Clone(c.theta)
					moved[i] += step * float64(2*k-1)
					ends[k], err = c.at(t.Context(), s, moved)
					noError(t, err)
				}
				// Higher derivatives are of the order of the 21 rows, and rounding is about 1e-12/step.
				tol := 1e-6
				if _, builtin := kern.Name(r.Kernel); !builtin {
					tol = 21 * ownKernelStep
				}
				if want := (ends[1] - ends[0]) / (2 * step); !(math.Abs(grad[i]-want) <= tol) {
					t.Errorf("criterion %d, coordinate %d: derivative %v, difference %v", criterion, i, grad[i], want)
				}
			}
		}
	})
}

func TestLikelihoodTendsToThatOfTheTrend(t *testing.T) {
	data := dataB()
	data.Weights = []float64{1, 2, 3, 1, 2, 3, 1, 5}
	space, s := newTestScorer(t, Regressor{Linear: []string{"x1"}}, data)
	got, err := s.score(t.Context(), likelihood, setting{kernel: kern.Gaussian{}, bandwidth: space.spread, lambda: 1e10}, nil)
	noError(t, err)
	near(t, "likelihood", got, s.trendLikelihood(), 1e-8)
}
