package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	lasso := tunedLinear{linear.Lasso{}, func(b *suite.Bench, args peer.Args) []suite.Side {
		if rows, cols := args["x"].(*mat.Dense).Dims(); b.Quick && cols > rows { // LassoCV takes five times as long
			return suite.R("linear.lasso", args)
		}
		return append(suite.R("linear.lasso", args), suite.Python("linear.lasso", args)...)
	}}
	ridge := tunedLinear{linear.Ridge{}, func(_ *suite.Bench, args peer.Args) []suite.Side { return suite.Python("linear.ridge", args) }}
	pls := tunedLinear{linear.PLS{MaxComponents: 20}, func(_ *suite.Bench, args peer.Args) []suite.Side { return suite.R("linear.pls", args) }}
	wide, tall := [2]int{1000, 5000}, [2]int{20000, 200}
	for _, c := range []suite.Case{
		{ID: "S10", Work: "10-fold LASSO, wide", Peer: "cv.glmnet, LassoCV", Floor: 2, Goal: 5, Run: lasso.on(wide)},
		{ID: "S10", Work: "10-fold LASSO, tall", Peer: "cv.glmnet, LassoCV", Floor: 20, Goal: 50, Run: lasso.on(tall)},
		{ID: "S11", Work: "leave-one-out ridge, wide", Peer: "RidgeCV", Floor: 2, Goal: 5, Run: ridge.on(wide)},
		{ID: "S11", Work: "leave-one-out ridge, tall", Peer: "RidgeCV", Floor: 25, Goal: 60, Run: ridge.on(tall)},
		{ID: "S12", Work: "10-fold PLS, 20 components", Peer: "plsr", Floor: 20, Goal: 80, Run: pls.on(wide, tall)},
		{ID: "S13", Work: "best subset of every size", Peer: "leaps", Floor: 2, Goal: 10, Run: compareBestSubsets},
	} {
		suite.Register(c)
	}
}

// linearData returns normal columns whose neighbours have correlation 0.5, and a target
// that some of them explain about half of. The first n rows are to fit, the rest to test.
func linearData(n, p, relevant int, seed uint64) (train, test estim.Data) {
	const extra = 1000
	x, y := normalMatrix(n+extra, p, seed), make([]float64, n+extra)
	rng := rand.New(rand.NewPCG(seed, 1))
	coef := make([]float64, p)
	for _, j := range rng.Perm(p)[:relevant] {
		coef[j] = rng.NormFloat64() / math.Sqrt(float64(relevant))
	}
	for i := range y {
		row := x.Row(i)
		for j := range row {
			if j > 0 {
				row[j] = 0.5*row[j-1] + math.Sqrt(0.75)*row[j]
			}
			y[i] += coef[j] * row[j]
		}
		y[i] += rng.NormFloat64()
	}
	return estim.Data{X: x.Slice(0, n, 0, p), Y: y[:n]}, estim.Data{X: x.Slice(n, n+extra, 0, p), Y: y[n:]}
}

// A tunedLinear has both sides tune on the same folds, and answer with their error on new rows.
type tunedLinear struct {
	ours  estim.Estimator[*linear.Model]
	peers func(*suite.Bench, peer.Args) []suite.Side
}

func (t tunedLinear) on(shapes ...[2]int) func(*suite.Bench) error {
	return func(b *suite.Bench) error {
		for _, shape := range shapes {
			name := fmt.Sprintf("n=%d p=%d", shape[0], shape[1])
			if !b.Wants(name) {
				continue
			}
			train, test := linearData(shape[0], shape[1], 20, 1)
			folds := make([]float64, len(train.Y))
			sets, err := units.Find(b.Ctx, train.X.Row, train.Y, nil)
			if err != nil {
				return err
			}
			for i, k := range sets.Deal(10, 0).Of {
				folds[i] = float64(k)
			}
			var model *linear.Model
			err = b.Compare(suite.Trial{
				Name: name,
				Ours: suite.Go{
					Run: func() (err error) { model, err = t.ours.Fit(b.Ctx, train); return err },
					Answer: func() ([]float64, error) {
						rmse, err := heldOutRMSE(model, test)
						return []float64{rmse}, err
					},
				},
				Peers: t.peers(b, peer.Args{"x": train.X, "y": train.Y, "folds": folds, "queries": test.X, "truth": test.Y}),
				Check: suite.NoWorse(0.005),
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// compareBestSubsets has both sides answer with the BIC of each size's best subset.
// The work depends on how many columns matter, so it takes none, some and all.
func compareBestSubsets(b *suite.Bench) error {
	p := suite.Size(b, 32, 40)
	for _, relevant := range suite.Sizes(b, []int{10}, []int{0, 10, p}) {
		data, _ := linearData(500, p, relevant, 1)
		var model *linear.Model
		err := b.Compare(suite.Trial{
			Name: fmt.Sprintf("n=500 p=%d relevant=%d", p, relevant),
			Ours: suite.Go{
				Run:    func() (err error) { model, err = linear.BestSubset{Criterion: linear.BIC}.Fit(b.Ctx, data); return err },
				Answer: func() ([]float64, error) { return model.Summary().Path.Scores[1:], nil },
			},
			Peers: suite.R("linear.subsets", peer.Args{"x": data.X, "y": data.Y}),
			Check: suite.Agree(1e-9),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
