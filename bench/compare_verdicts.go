package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{ID: "compare-verdicts", Work: "how often compare calls some method clearly better than the mean", Run: studyVerdicts})
}

func studyVerdicts(b *suite.Bench) error {
	candidates := []estim.Candidate{
		{Name: "krr", Fit: estim.Adapt(krr.Regressor{Workers: 1})},
		{Name: "nw", Fit: estim.Adapt(local.NadarayaWatson{Workers: 1})},
		{Name: "ols", Fit: estim.Adapt(linear.OLS{Workers: 1})},
		{Name: "ridge", Fit: estim.Adapt(linear.Ridge{Workers: 1})},
		{Name: "lasso", Fit: estim.Adapt(linear.Lasso{Workers: 1})},
		{Name: "forward", Fit: estim.Adapt(linear.Forward{Workers: 1})},
		{Name: "pls", Fit: estim.Adapt(linear.PLS{Workers: 1})},
	}
	var rows []string
	for _, n := range []int{20, 50, 120} {
		row := fmt.Sprint(n)
		for _, r2 := range []float64{0, 0.25, 0.5, 0.8} {
			tables, found := suite.Size(b, 3, 30), 0
			if r2 == 0 {
				tables *= 5 // false alarms are rare
			}
			for seed := range tables {
				c, err := estim.CrossValidation{}.Compare(b.Ctx, lineInNoise(n, r2, uint64(seed)), candidates...)
				if err != nil {
					return err
				}
				if slices.ContainsFunc(c.Scores, func(s estim.Score) bool { return s.BeatsMean }) {
					found++
				}
			}
			row += fmt.Sprintf("\t%d of %d", found, tables)
		}
		rows = append(rows, row)
	}
	b.Table("rows\tR² = 0\t0.25\t0.5\t0.8", rows...)
	return nil
}

// lineInNoise returns three normal columns, of which the first explains that share of y.
func lineInNoise(n int, r2 float64, seed uint64) estim.Data {
	rng, data := rand.New(rand.NewPCG(seed, uint64(n))), estim.Data{X: mat.NewDense(n, 3, nil)}
	for i := range n {
		for j := range 3 {
			data.X.Set(i, j, rng.NormFloat64())
		}
		data.Y = append(data.Y, math.Sqrt(r2)*data.X.At(i, 0)+math.Sqrt(1-r2)*rng.NormFloat64())
	}
	return data
}
