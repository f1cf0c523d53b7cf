package main

import (
	"fmt"
	"math"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
)

func init() {
	suite.Register(suite.Case{ID: "linear-intervals", Work: "coverage of the linear methods' 90% intervals on new rows", Run: studyLinearIntervals})
}

func studyLinearIntervals(b *suite.Bench) error {
	tables := suite.Size(b, 20, 200)
	var rows []string
	for _, e := range []estim.Estimator[*linear.Model]{
		linear.OLS{}, linear.Ridge{}, linear.Lasso{}, linear.Forward{}, linear.PCR{}, linear.PLS{},
	} {
		var method, cells string
		for _, shape := range [][2]int{{30, 5}, {300, 20}, {50, 200}} {
			var covered float64
			for seed := range tables {
				train, test := linearData(shape[0], shape[1], 5, uint64(seed))
				model, err := e.Fit(b.Ctx, train)
				if err != nil {
					return err
				}
				method = model.Summary().Method
				covered += coveredShare(b, model, test) / float64(tables)
			}
			cells += fmt.Sprintf("\t%.3f", covered)
		}
		rows = append(rows, method+cells)
	}
	b.Table("method\t30×5\t300×20\t50×200", rows...)
	return nil
}

// coveredShare returns the share of rows inside their interval, or NaN if the model has none.
func coveredShare(b *suite.Bench, model *linear.Model, test estim.Data) (share float64) {
	lower, upper, err := bounds90(b, model.Intervals, test)
	if err != nil {
		return math.NaN()
	}
	for i, y := range test.Y {
		if lower[i] <= y && y <= upper[i] {
			share += 1 / float64(len(test.Y))
		}
	}
	return share
}
