package main

import (
	"fmt"
	"os/exec"
	"runtime"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{
		ID: "S4", Work: "kernel ridge, parameters given", Peer: "KernelRidge.fit", Floor: 3, Least: 2, Goal: 5, Run: compareGivenFit,
	})
	suite.Register(suite.Case{
		ID: "S5", Work: "one Predict", Peer: "a C loop with libmvec", Floor: 2, Goal: 3, Run: comparePredict,
	})
	suite.Register(suite.Case{
		ID: "S6", Work: "PredictBatch", Peer: "KernelRidge.predict", Floor: 15, Goal: 30, Run: comparePredictBatch,
	})
}

// givenRidge is scikit-learn's KernelRidge, which has no intercept.
var givenRidge = krr.Regressor{
	Kernel:      kern.Gaussian{},
	Bandwidth:   typicalBandwidth(ridgeColumns),
	Lambda:      estim.Fixed(ridgeLambda),
	NoIntercept: true,
}

func givenRidgeArgs(data estim.Data, queries *mat.Dense) peer.Args {
	return peer.Args{"x": data.X, "y": data.Y, "queries": queries, "bandwidth": givenRidge.Bandwidth[0], "ridge": ridgeLambda}
}

func compareGivenFit(b *suite.Bench) error {
	queries := normalMatrix(200, ridgeColumns, 2)
	for _, n := range suite.Sizes(b, []int{500, 2000}, []int{500, 1000, 2000, 3001, 4000, 8000}) {
		data := smoothData(n, ridgeColumns, 1)
		var model *krr.Model
		err := b.Compare(suite.Trial{
			Name: fmt.Sprintf("n=%d p=%d", n, ridgeColumns),
			Ours: suite.Go{
				Run:    func() (err error) { model, err = givenRidge.Fit(b.Ctx, data); return err },
				Answer: func() ([]float64, error) { return predictions(model, queries) },
			},
			Peers: suite.Python("ridge.fit", givenRidgeArgs(data, queries)),
			Check: suite.Agree(1e-9),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func comparePredict(b *suite.Bench) error {
	if _, err := exec.LookPath("gcc"); err != nil || runtime.GOOS != "linux" {
		return fmt.Errorf("gcc with glibc's libmvec is %w", peer.ErrUnavailable)
	}
	const n, rows = 1024, 1000
	data, queries, dst := smoothData(n, ridgeColumns, 1), normalMatrix(rows, ridgeColumns, 2), make([]float64, rows)
	model, err := givenRidge.Fit(b.Ctx, data)
	if err != nil {
		return err
	}
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d p=%d", n, ridgeColumns),
		Ours: suite.Go{
			Run: func() (err error) {
				for i := 0; i < rows && err == nil; i++ {
					dst[i], err = model.Predict(queries.Row(i))
				}
				return err
			},
			Answer: func() ([]float64, error) { return dst, nil },
		},
		Peers: []suite.Side{suite.Script{Name: "gcc", Env: peer.OpenBLAS, Func: "ridge.predict_in_c", Args: givenRidgeArgs(data, queries)}},
		Check: suite.Agree(1e-9),
		Calls: rows,
	})
}

func comparePredictBatch(b *suite.Bench) error {
	const n = 2000
	rows := suite.Size(b, 10_000, 50_000)
	data, queries := smoothData(n, ridgeColumns, 1), normalMatrix(rows, ridgeColumns, 2)
	model, err := givenRidge.Fit(b.Ctx, data)
	if err != nil {
		return err
	}
	var dst []float64
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d rows=%d", n, rows),
		Ours: suite.Go{
			Run:    func() (err error) { dst, err = predictions(model, queries); return err },
			Answer: func() ([]float64, error) { return dst, nil },
		},
		Peers: suite.Python("ridge.predict", givenRidgeArgs(data, queries)),
		Check: suite.Agree(1e-9),
	})
}
