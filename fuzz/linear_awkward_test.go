package fuzz

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

// awkwardTable returns a few rows with ties, copies, constants, dependent columns, and
// sizes and weights that lie far apart.
func awkwardTable(rng *rand.Rand) estim.Data {
	n, p := 2+rng.IntN(1+rng.IntN(24)), 1+rng.IntN(1+rng.IntN(10))
	columns := mat.NewDense(p+1, n, nil)
	data := estim.Data{Columns: make([]estim.Column, p+1)}
	for j := range p + 1 {
		kind, a, b := rng.IntN(8), columns.Row(rng.IntN(max(j, 1))), columns.Row(rng.IntN(max(j, 1)))
		size := math.Pow(10, float64(rng.IntN(60)-30))
		for i := range n {
			columns.Set(j, i, []float64{
				float64(rng.IntN(3)), float64(rng.IntN(2)), float64(min(i, 1)), 0.1,
				rng.NormFloat64(), rng.NormFloat64() * size, a[i] - b[i]/2, a[i] + 1e-7*rng.NormFloat64(),
			}[kind])
		}
		if kind == 0 {
			data.Columns[j].Levels = []string{"a", "b", "c"}
		}
	}
	data.X, data.Y, data.Columns = columns.Slice(0, p, 0, n).Transpose(), columns.Row(p), data.Columns[:p]
	for i, spread, groups := 0, rng.IntN(4), rng.IntN(3); i < n; i++ {
		data.Weights = append(data.Weights, math.Exp(float64(spread*spread)*rng.NormFloat64()))
		if groups == 0 {
			data.Groups = append(data.Groups, rng.IntN(4))
		}
	}
	return data
}

// Whatever the table, each method must fit its rows no worse than their mean does,
// report only finite numbers, and survive its model file.
func FuzzLinearOnAwkwardTables(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(seed)
	}
	f.Fuzz(checkAwkwardTable)
}

func checkAwkwardTable(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 2))
	p := linearProblem{Data: awkwardTable(rng), noScale: rng.IntN(4) == 0, noIntercept: rng.IntN(4) == 0}
	lambda := []estim.Param{{}, {}, estim.Fixed(0), estim.Fixed(0.1)}[rng.IntN(4)]
	components := linear.PCR{Components: rng.IntN(2) * 3, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true}
	subset := linear.Forward{Size: components.Components, Criterion: []linear.Criterion{linear.CV, linear.BIC}[rng.IntN(2)], NoIntercept: p.noIntercept, Diagnose: true}
	for _, e := range []estim.Estimator[*linear.Model]{
		linear.OLS{NoIntercept: p.noIntercept, Diagnose: true},
		linear.Ridge{Lambda: lambda, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true},
		linear.Lasso{Lambda: lambda, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true},
		linear.ElasticNet{Lambda: lambda, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true},
		components, linear.PLS(components), linear.ThreePass(components),
		subset, linear.Backward(subset), linear.Stepwise(subset), linear.BestSubset(subset),
		linear.CSR{Size: subset.Size, Subsets: 30, NoIntercept: p.noIntercept, Diagnose: true},
	} {
		model, err := e.Fit(t.Context(), p.Data)
		if errors.Is(err, estim.ErrTooFewRows) || errors.Is(err, linear.ErrSearchTooLarge) {
			continue
		}
		if err != nil {
			t.Fatalf("seed %d, %+v: %v", seed, e, err)
		}
		file, err := model.MarshalBinary()
		if err == nil {
			err = model.UnmarshalBinary(file)
		}
		s, mean := model.Summary(), p.mean(p.Y, p.rows())
		var squares, bound float64
		for i, y := range p.Y {
			got, _ := model.Predict(p.X.Row(i))
			squares += p.weight(i) * (y - got) * (y - got)
			bound += p.weight(i) * (1.001*(y-mean)*(y-mean) + 1e-24*y*y)
		}
		var numbers []float64
		for _, d := range s.Details {
			numbers = append(numbers, d.Value)
		}
		if s.Path != nil {
			numbers = slices.Concat(numbers, s.Path.Scores, s.Path.Values)
		}
		broken := slices.ContainsFunc(numbers, func(v float64) bool { return math.IsNaN(v - v) })
		if err != nil || broken || !(squares <= bound) {
			t.Errorf("seed %d, %+v: error %v, finite %t, squares %g against %g", seed, e, err, !broken, squares, bound)
		}
	}
}
