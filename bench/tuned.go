package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
)

func init() {
	suite.Register(suite.Case{
		ID: "S7", Work: "tuned kernel ridge", Peer: "GaussianProcessRegressor", Floor: 30, Goal: 100, Run: compareTunedFit,
	})
	suite.Register(suite.Case{ID: "accuracy", Work: "test error of the automatic fit on public data", Run: studyAccuracy})
	suite.Register(suite.Case{ID: "awkward", Work: "test error on generated tables", Peer: "a Gaussian process and boosting", Run: studyAwkwardTables})
	suite.Register(suite.Case{ID: "restraint", Work: "test error where a kernel has nothing to add", Run: studyRestraint})
}

func splitArgs(train, test estim.Data) peer.Args {
	return peer.Args{"x": train.X, "y": train.Y, "test_x": test.X, "test_y": test.Y}
}

func compareTunedFit(b *suite.Bench) error {
	train, test, err := publicSplit("kin40k", 0)
	if err != nil {
		return err
	}
	const n = 2000 // in a quick run too, as the ratio grows with n
	train = firstRows(train, n)
	var model *krr.Model
	return b.Compare(suite.Trial{
		Name: fmt.Sprintf("kin40k n=%d p=8", n),
		Ours: suite.Go{
			Run: func() (err error) { model, err = krr.Regressor{}.Fit(b.Ctx, train); return err },
			Answer: func() ([]float64, error) {
				rmse, err := heldOutRMSE(model, test)
				return []float64{rmse}, err
			},
		},
		Peers: suite.Python("tuned.gaussian_process", splitArgs(train, test)),
		Check: suite.NoWorse(0.02),
	})
}

// fitAndScore returns a fit's test RMSE and its summary.
func fitAndScore[M estim.Model](b *suite.Bench, e estim.Estimator[M], train, test estim.Data) (float64, estim.Summary, error) {
	model, err := e.Fit(b.Ctx, train)
	if err != nil {
		return 0, estim.Summary{}, err
	}
	rmse, err := heldOutRMSE(model, test)
	return rmse, model.Summary(), err
}

// verdict words whether a figure meets what is owed.
func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func studyAccuracy(b *suite.Bench) error {
	const folds = 3
	var rows []string
	for _, set := range []struct {
		name  string
		floor float64
	}{{"concrete", 3.95}, {"airfoil", 1.0}} {
		mean, kernels := 0.0, []string{}
		for fold := range folds {
			train, test, err := publicSplit(set.name, fold)
			if err != nil {
				return err
			}
			rmse, summary, err := fitAndScore(b, krr.Regressor{}, train, test)
			if err != nil {
				return err
			}
			mean, kernels = mean+rmse/folds, append(kernels, summary.Kernel)
		}
		rows = append(rows, fmt.Sprintf("%s\t%v\t%.3f\t%.2f\t%s", set.name, slices.Compact(kernels), mean, set.floor, verdict(mean <= set.floor)))
	}
	b.Table("data\tkernel\tRMSE, folds 0-2\tat most\t", rows...)
	return nil
}

func studyAwkwardTables(b *suite.Bench) error {
	seeds := suite.Size(b, 1, 3)
	var rows []string
	var ratios []float64
	for _, g := range awkwardTables {
		if !b.Wants(g.name) {
			continue
		}
		var ours float64
		var theirs [2]float64
		for seed := range seeds {
			train, test := g.draw(uint64(seed), 2000)
			rmse, _, err := fitAndScore(b, krr.Regressor{}, train, test)
			if err != nil {
				return err
			}
			ours += rmse / float64(seeds)
			for i, function := range []string{"tuned.gaussian_process", "tuned.boosting"} {
				answer, _, err := b.Ask(suite.Script{Env: peer.OpenBLAS, Func: function, Args: splitArgs(train, test)})
				if err != nil {
					return err
				}
				theirs[i] += answer[0] / float64(seeds)
			}
		}
		ratio := ours / min(theirs[0], theirs[1])
		ratios = append(ratios, ratio)
		rows = append(rows, fmt.Sprintf("%s\t%d×%d\t%.3f\t%.3f\t%.3f\t%.2f", g.name, g.rows, g.columns, ours, theirs[0], theirs[1], ratio))
	}
	b.Table("table\tsize\tkernreg\tGaussian process\tboosting\tover the better", rows...)
	b.Printf("geometric mean %.3f; the goal is 0.95 or less\n", suite.GeometricMean(ratios))
	return nil
}

// studyRestraint sets the automatic fit beside the mean on pure noise, and beside least
// squares on a straight line.
func studyRestraint(b *suite.Bench) error {
	seeds := suite.Size(b, 10, 50)
	var rows []string
	for _, truth := range []struct {
		name         string
		slope, noise float64
	}{{"noise", 0, 1}, {"line, R² 0.5", 1, 1}, {"line, R² 0.99", 1, 0.1}} {
		for _, size := range [][2]int{{20, 1}, {20, 10}, {100, 1}, {100, 10}, {300, 1}, {300, 10}} {
			g := generator{"", size[0], size[1], drawNormal, withNoise(truth.noise, func(x []float64) float64 { return truth.slope * alternatingSum(x) })}
			var ours, baseline, warned float64
			for seed := range seeds {
				train, test := g.draw(uint64(seed), 1000)
				rmse, summary, err := fitAndScore(b, krr.Regressor{}, train, test)
				if err != nil {
					return err
				}
				ours, warned = ours+rmse, warned+indicator(len(summary.Warnings) > 0)
				if rmse = meanRMSE(train, test); truth.slope != 0 {
					if rmse, _, err = fitAndScore(b, linear.OLS{}, train, test); err != nil {
						return err
					}
				}
				baseline += rmse
			}
			limit := 1.05
			if truth.slope == 0 && g.rows >= 100 {
				limit = 1.02
			}
			rows = append(rows, fmt.Sprintf("%s\t%d×%d\t%.0f%%\t%.3f\t%.2f\t%s", truth.name, g.rows, g.columns,
				100*warned/float64(seeds), ours/baseline, limit, verdict(ours/baseline <= limit)))
		}
	}
	b.Table("truth\tsize\tfits that warn\tRMSE over the baseline's\tat most\t", rows...)
	return nil
}

// meanRMSE returns the test RMSE of predicting the training rows' mean.
func meanRMSE(train, test estim.Data) float64 {
	var mean, sum float64
	for _, y := range train.Y {
		mean += y / float64(len(train.Y))
	}
	for _, y := range test.Y {
		sum += (y - mean) * (y - mean)
	}
	return math.Sqrt(sum / float64(len(test.Y)))
}
