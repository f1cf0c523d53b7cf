package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/internal/shareddata"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{ID: "local-np", Work: "leave-one-out MSE of tuned bandwidths", Peer: "npregbw", Run: studyBandwidths})
	suite.Register(suite.Case{ID: "local-intervals", Work: "coverage of 90% intervals over ten folds", Run: studyLocalIntervals})
	suite.Register(suite.Case{ID: "local-bands", Work: "coverage of 95% bootstrap bands", Run: studyBands})
}

// categoryTable returns one to three numbers, a category and an ordered one, of which some matter.
func categoryTable(seed uint64) (data estim.Data, kinds []int) {
	rng := rand.New(rand.NewPCG(seed, 5))
	n, numbers := []int{40, 80, 120, 200}[seed%4], int(1+seed%3)
	data = estim.Data{X: normalMatrix(n, numbers+2, seed), Y: make([]float64, n), Columns: make([]estim.Column, numbers)}
	data.Columns = append(data.Columns, estim.Column{Levels: []string{"a", "b", "c"}}, estim.Column{Levels: []string{"1", "2", "3", "4"}, Ordered: true})
	frequency, noise := 1+2*rng.Float64(), math.Exp(-2.3*rng.Float64())
	curved, shifted, stepped := float64(rng.IntN(2)), float64(rng.IntN(2)), float64(rng.IntN(2))
	for i := range n {
		row := data.X.Row(i)
		row[numbers], row[numbers+1] = float64(i%3), float64(i%4)
		data.Y[i] = math.Sin(frequency*row[0]) + curved*0.3*row[numbers-1]*row[numbers-1] +
			shifted*float64(i%3%2) + stepped*0.3*row[numbers+1] + noise*rng.NormFloat64()
	}
	return data, append(make([]int, numbers), 1, 2)
}

func studyBandwidths(b *suite.Bench) error {
	var rows []string
	compare := func(name string, data estim.Data, kinds []int) error {
		row := name
		for degree, regtype := range []string{"lc", "ll"} {
			model, err := local.Polynomial{Degree: degree}.Fit(b.Ctx, data)
			if err != nil {
				return err
			}
			theirs, _, err := b.Ask(suite.R("local.bandwidths", peer.Args{"x": data.X, "y": data.Y, "kinds": kinds, "regtype": regtype})[0])
			if err != nil {
				return err
			}
			// np's own score predicts about 0 for a row with next to no weight on any other.
			exact, err := local.Polynomial{Degree: degree, Bandwidth: theirs[1:], Diagnose: true}.Fit(b.Ctx, data)
			if err != nil {
				return err
			}
			ours := model.Summary().Error.RMSE
			row += fmt.Sprintf("\t%.4f\t%.4f", ours*ours/theirs[0], math.Pow(ours/exact.Summary().Error.RMSE, 2))
		}
		rows = append(rows, row)
		return nil
	}
	for _, name := range []string{"mcycle", "us_investment"} {
		t, err := shareddata.Read(name)
		if err == nil {
			err = compare(name, estim.Data{X: mat.NewDense(t.N, t.P, t.X), Y: t.Y}, make([]int, t.P))
		}
		if err != nil {
			return err
		}
	}
	for seed := range suite.Size[uint64](b, 2, 12) {
		data, kinds := categoryTable(seed)
		if err := compare(fmt.Sprintf("generated, %d × %d", len(data.Y), len(kinds)), data, kinds); err != nil {
			return err
		}
	}
	b.Table("our MSE over\tnw: np's score\tthe exact one there\tlocal-linear: np's score\tthe exact one there", rows...)
	return nil
}

func studyLocalIntervals(b *suite.Bench) error {
	var rows []string
	for _, name := range suite.Sizes(b, []string{"mcycle"}, []string{"mcycle", "concrete", "airfoil"}) {
		row := name
		for degree := range 2 {
			var tested, covered, width float64
			for fold := range 10 {
				train, test, err := publicSplit(name, fold)
				if err != nil {
					return err
				}
				model, err := local.Polynomial{Degree: degree}.Fit(b.Ctx, train)
				if err != nil {
					return err
				}
				lower, upper, err := bounds90(b, model.Intervals, test)
				if err != nil {
					return err
				}
				tested += float64(len(test.Y))
				for i, y := range test.Y {
					if width += upper[i] - lower[i]; lower[i] <= y && y <= upper[i] {
						covered++
					}
				}
			}
			row += fmt.Sprintf("\t%.1f%%\t%.3g", 100*covered/tested, width/tested)
		}
		rows = append(rows, row)
	}
	b.Table("data\tnw\tmean width\tlocal-linear\tmean width", rows...)
	return nil
}

// studyBands draws sin(8x) with noise that grows along x, and tunes anew each time.
func studyBands(b *suite.Bench) error {
	const points = 41
	grid := make([]float64, points)
	for i := range grid {
		grid[i] = 0.05 + 0.9*float64(i)/(points-1)
	}
	var rows []string
	for _, n := range []int{100, 1000} {
		for degree, method := range []string{"nw", "local-linear", "local-quadratic"} {
			draws := suite.Size(b, 20, 200)
			var pointwise, simultaneous float64
			for seed := range uint64(draws) {
				rng := rand.New(rand.NewPCG(seed, 6))
				x, y := make([]float64, n), make([]float64, n)
				for i := range x {
					x[i] = rng.Float64()
					y[i] = math.Sin(8*x[i]) + (0.1+0.4*x[i])*rng.NormFloat64()
				}
				model, err := local.Polynomial{Degree: degree}.Fit(b.Ctx, estim.Data{X: mat.NewDense(n, 1, x), Y: y})
				if err != nil {
					return err
				}
				for _, whole := range []bool{false, true} {
					lower, upper, err := model.Band(b.Ctx, mat.NewDense(points, 1, grid), local.Bootstrap{Simultaneous: whole, Seed: seed})
					if err != nil {
						return err
					}
					inside := 0
					for i, v := range grid {
						if truth := math.Sin(8 * v); lower[i] <= truth && truth <= upper[i] {
							inside++
						}
					}
					if !whole {
						pointwise += float64(inside) / points
					} else if inside == points {
						simultaneous++
					}
				}
			}
			rows = append(rows, fmt.Sprintf("%s\t%d\t%.1f%%\t%.1f%%", method, n, 100*pointwise/float64(draws), 100*simultaneous/float64(draws)))
		}
	}
	b.Table("method\trows\tpointwise\tsimultaneous", rows...)
	return nil
}
