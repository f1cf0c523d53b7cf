package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{
		ID: "S8", Work: "Nadaraya-Watson bandwidth, 1 column", Peer: "npregbw", Floor: 50, Goal: 200,
		Run: func(b *suite.Bench) error { return compareBandwidths(b, 2000, 1) },
	})
	suite.Register(suite.Case{
		ID: "S8", Work: "Nadaraya-Watson bandwidths, 3 columns", Peer: "npregbw", Floor: 300, Goal: 1000,
		Run: func(b *suite.Bench) error { return compareBandwidths(b, suite.Size(b, 400, 2000), 3) },
	})
	suite.Register(suite.Case{
		ID: "S9", Work: "tuned local linear curve", Peer: "dpill + locpoly", Floor: 5, Goal: 20, Run: compareCurve,
	})
}

// compareBandwidths times our whole fit, with its diagnostics, against np's search alone.
func compareBandwidths(b *suite.Bench, n, p int) error {
	data := smoothData(n, p, 1)
	var model *local.Model
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d p=%d", n, p),
		Ours: suite.Go{
			Run:    func() (err error) { model, err = local.NadarayaWatson{}.Fit(b.Ctx, data); return err },
			Answer: func() ([]float64, error) { return []float64{math.Pow(model.Summary().Error.RMSE, 2)}, nil },
		},
		Peers: suite.R("local.bandwidths", peer.Args{"x": data.X, "y": data.Y}),
		Check: suite.NoWorse(0.001),
	})
}

// compareCurve has both sides tune a bandwidth and draw the curve on a grid. They
// answer with its distance from the true one.
func compareCurve(b *suite.Bench) error {
	const n, points = 1_000_000, 401
	f := func(x float64) float64 { return math.Sin(8*x) + 2*math.Exp(-200*(x-0.5)*(x-0.5)) }
	rng := rand.New(rand.NewPCG(1, 0))
	x, y := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = rng.Float64()
		y[i] = f(x[i]) + 0.3*rng.NormFloat64()
	}
	grid, truth := make([]float64, points), make([]float64, points)
	for i := range grid {
		grid[i] = float64(i) / (points - 1)
		truth[i] = f(grid[i])
	}
	var curve []float64
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("n=%d", n),
		Ours: suite.Go{
			Run: func() error {
				model, err := local.Polynomial{Degree: 1}.Fit(b.Ctx, estim.Data{X: mat.NewDense(n, 1, x), Y: y})
				if err == nil {
					curve, err = predictions(model, mat.NewDense(points, 1, grid))
				}
				return err
			},
			Answer: func() ([]float64, error) {
				sum := 0.0
				for i, v := range curve {
					sum += (v - truth[i]) * (v - truth[i])
				}
				return []float64{math.Sqrt(sum / points)}, nil
			},
		},
		Peers: suite.R("local.curve", peer.Args{"x": x, "y": y, "truth": truth}),
		Check: suite.NoWorse(0.1),
	})
}
