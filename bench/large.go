package main

import (
	"fmt"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
)

func init() {
	suite.Register(suite.Case{
		ID: "S14", Work: "low-rank kernel ridge", Peer: "Nystroem + Ridge", Floor: 3, Goal: 6, Run: compareLowRank,
	})
	suite.Register(suite.Case{
		ID: "S15", Work: "slide an online window by a row", Peer: "our own refit", Floor: 5, Goal: 15, Run: compareSlide,
	})
}

// compareLowRank lets each side choose its centres, so they answer with their test errors.
func compareLowRank(b *suite.Bench) error {
	n := suite.Size(b, 20_000, 200_000)
	data, test, r := smoothData(n, ridgeColumns, 1), smoothData(10_000, ridgeColumns, 2), givenRidge
	r.Rank = 1000
	var model *krr.Model
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d rank=%d", n, r.Rank),
		Ours: suite.Go{
			Run: func() (err error) { model, err = r.Fit(b.Ctx, data); return err },
			Answer: func() ([]float64, error) {
				rmse, err := heldOutRMSE(model, test)
				return []float64{rmse}, err
			},
		},
		Peers: suite.Python("large.nystroem", peer.Args{
			"x": data.X, "y": data.Y, "queries": test.X, "targets": test.Y, "bandwidth": r.Bandwidth[0], "ridge": ridgeLambda, "rank": r.Rank,
		}),
		Check: suite.NoWorse(0.01),
		Flops: float64(n) * float64(r.Rank) * float64(r.Rank),
	})
}

// compareSlide slides through a cycle of window+1 rows, and refits the window that the
// latest slide left. A slide includes solving for the new coefficients.
func compareSlide(b *suite.Bench) error {
	const window, slides = 2000, 8
	cycle, queries, r := smoothData(window+1, ridgeColumns, 1), normalMatrix(100, ridgeColumns, 2), givenRidge
	online, err := r.Online(b.Ctx, cycle, window)
	if err != nil {
		return err
	}
	next := 0 // the one row that is not in the window
	latest := func() estim.Data {
		rows := make([]int, window)
		for i := range rows {
			rows[i] = (next + 1 + i) % (window + 1)
		}
		return cycle.Take(rows)
	}
	var rows estim.Data
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d", window), Calls: slides,
		Ours: suite.Go{
			Run: func() (err error) {
				for i := 0; i < slides && err == nil; i++ {
					err, next = online.Add(cycle.X.Row(next), cycle.Y[next]), (next+1)%(window+1)
				}
				return err
			},
			Answer: func() ([]float64, error) {
				model, err := online.Snapshot()
				if err != nil {
					return nil, err
				}
				return predictions(model, queries)
			},
		},
		Peers: []suite.Side{suite.Go{
			Name:  "refit",
			Reset: func() { rows = latest() },
			Run: func() (err error) {
				for i := 0; i < slides && err == nil; i++ {
					_, err = r.Fit(b.Ctx, rows)
				}
				return err
			},
			Answer: func() ([]float64, error) {
				model, err := r.Fit(b.Ctx, latest())
				if err != nil {
					return nil, err
				}
				return predictions(model, queries)
			},
		}},
		Check: suite.Agree(1e-8),
	})
}
