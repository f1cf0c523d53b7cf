package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{ID: "coverage", Work: "share of new rows in kernel ridge's 90% intervals", Run: studyIntervalCoverage})
}

// An outcome says whether a test row fell in its interval.
type outcome struct{ prediction, covered float64 }

// intervalOutcomes pools the test rows of that many splits.
func intervalOutcomes(b *suite.Bench, splits int, split func(k int) (train, test estim.Data, err error)) (outcomes []outcome, err error) {
	for k := range splits {
		train, test, err := split(k)
		if err != nil {
			return nil, err
		}
		model, err := krr.Regressor{}.Fit(b.Ctx, train)
		if err != nil {
			return nil, err
		}
		lower, upper, err := bounds90(b, model.Intervals, test)
		if err != nil {
			return nil, err
		}
		for i, y := range test.Y {
			outcomes = append(outcomes, outcome{(lower[i] + upper[i]) / 2, indicator(lower[i] <= y && y <= upper[i])})
		}
	}
	return outcomes, nil
}

// bounds90 returns the ends of each test row's 90% interval, given a model's Intervals method.
func bounds90(b *suite.Bench, prepare func(context.Context, ...mat.Option) (estim.Intervals, error), test estim.Data) (lower, upper []float64, err error) {
	intervals, err := prepare(b.Ctx)
	if err != nil {
		return nil, nil, err
	}
	lower, upper = make([]float64, len(test.Y)), make([]float64, len(test.Y))
	return lower, upper, intervals.IntervalBatch(b.Ctx, lower, upper, test.X, 0.9)
}

func percentCovered(outcomes []outcome) (percent float64) {
	for _, o := range outcomes {
		percent += 100 * o.covered / float64(len(outcomes))
	}
	return percent
}

// repeatedMeasures draws units that have their own x and their own offset, each
// measured six times with a little noise in both.
func repeatedMeasures(units int, rng *rand.Rand) estim.Data {
	data := estim.Data{X: mat.NewDense(6*units, 2, nil)}
	for unit := range units {
		a, c, offset := rng.NormFloat64(), rng.NormFloat64(), 0.5*rng.NormFloat64()
		for range 6 {
			x := data.X.Row(len(data.Y))
			x[0], x[1] = a+0.05*rng.NormFloat64(), c+0.05*rng.NormFloat64()
			data.Y, data.Groups = append(data.Y, math.Sin(1.5*x[0])+x[1]/2+offset+0.1*rng.NormFloat64()), append(data.Groups, unit)
		}
	}
	return data
}

func studyIntervalCoverage(b *suite.Bench) error {
	growing := generator{"", 400, 3, drawUniform, func(x []float64, rng *rand.Rand) float64 {
		return math.Exp(2*x[0]+math.Sin(3*x[1])) * (1 + 0.2*rng.NormFloat64())
	}}
	type study struct {
		name        string
		splits      int
		split       func(k int) (train, test estim.Data, err error)
		least, most float64
		byFifth     bool
	}
	public := func(name string) study {
		return study{name, suite.Size(b, 2, 10), func(fold int) (_, _ estim.Data, _ error) { return publicSplit(name, fold) }, 87, 93, false}
	}
	small := func(rows, columns int) study {
		g := generator{"", rows, columns, drawNormal, withNoise(0.4, func(x []float64) float64 { return 1.5*x[0] + math.Abs(x[1]) })}
		return study{fmt.Sprintf("two columns matter, %d×%d", rows, columns), suite.Size(b, 4, 40), func(seed int) (train, test estim.Data, _ error) {
			train, test = g.draw(uint64(seed), 300)
			return train, test, nil
		}, 85, 95, false}
	}
	var rows []string
	for _, s := range []study{
		public("concrete"), public("airfoil"), public("diabetes"), public("mcycle"),
		{"noise grows with the mean", suite.Size(b, 2, 10), func(seed int) (train, test estim.Data, _ error) {
			train, test = growing.draw(uint64(seed), 1000)
			return train, test, nil
		}, 82, 100, true},
		small(30, 10), small(30, 100), small(60, 30),
		{"40 units measured 6 times", suite.Size(b, 4, 20), func(seed int) (_, _ estim.Data, _ error) {
			rng := rand.New(rand.NewPCG(uint64(seed), 8))
			return repeatedMeasures(40, rng), repeatedMeasures(200, rng), nil
		}, 82, 100, false},
	} {
		if !b.Wants(s.name) {
			continue
		}
		outcomes, err := intervalOutcomes(b, s.splits, s.split)
		if err != nil {
			return err
		}
		slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.prediction, b.prediction) })
		var fifths []float64
		for fifth := range slices.Chunk(outcomes, (len(outcomes)+4)/5) {
			fifths = append(fifths, percentCovered(fifth))
		}
		all := percentCovered(outcomes)
		met := all >= s.least && all <= s.most && (!s.byFifth || slices.Min(fifths) >= s.least)
		rows = append(rows, fmt.Sprintf("%s\t%.1f%%\t%.0f\t%.0f-%.0f%%\t%s", s.name, all, fifths, s.least, s.most, verdict(met)))
	}
	b.Table("data\tcovered\tby fifth of the predictions\towed\t", rows...)
	return nil
}
