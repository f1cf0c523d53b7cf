package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
)

// A Refit fits the model's method again, with other parameters.
type Refit struct {
	// With returns the estimator that takes the summary's parameters, and estimates its error.
	With func(estim.Summary) estim.FitFunc

	// Rows is the most rows that a few dozen fits should take.
	Rows int
}

// tuning draws the error against each parameter: from fits on either side of the
// choice, and from the fit's own path if it kept one.
func (f Fit) tuning(ctx context.Context) (section, error) {
	s := section{Heading: "The error against the parameters"}
	if f.Refit.With != nil {
		data := f.Data
		s.Text = "One parameter changes while the others stay as they are. A flat valley means that the choice matters little."
		if len(data.Y) > f.Refit.Rows {
			data = data.Take(drawRows(data, f.Refit.Rows))
			s.Text += fmt.Sprintf(" The fits that vary one take %s rows at random, so their errors differ from the fit's, and may favour more smoothing.",
				layout.Count(int64(len(data.Y))))
		}
		for _, v := range variations(f.Model.Summary(), f.Model.Schema()) {
			values, rmse, err := f.refitAlong(ctx, data, v)
			if err != nil {
				return section{}, err
			}
			if chart.Extent(rmse) != nil {
				s.Charts = append(s.Charts, errorCurve(chart.Axis{Label: v.label, Log: true}, "RMSE", values, rmse, steps))
			}
		}
	}
	if p := f.Model.Summary().Path; p != nil && len(p.Values) > 1 {
		x := chart.Axis{Label: p.Param, Log: p.Param == "lambda", Whole: p.Param != "lambda"}
		s.Charts = append(s.Charts, errorCurve(x, strings.ToUpper(p.Criterion), p.Values, p.Scores, p.Chosen))
	}
	if sizeAll(s.Charts); len(s.Charts) == 1 {
		s.Charts[0].Height = halfHeight
	}
	return s, nil
}

// steps is the number of fits on each side of the choice.
const steps = 6

// A variation multiplies a parameter by factors from 1/reach to reach.
type variation struct {
	label string
	reach float64
	apply func(s *estim.Summary, factor float64) (value float64)
}

func variations(s estim.Summary, schema *estim.Schema) (all []variation) {
	var numbers []int // a category's bandwidth is not a length, and stays
	for j, h := range s.Bandwidth {
		if h > 0 && schema.Levels(j) == 0 {
			numbers = append(numbers, j)
		}
	}
	widen := func(s *estim.Summary, factor float64) float64 {
		for _, j := range numbers {
			s.Bandwidth[j] *= factor
		}
		if len(numbers) == 1 {
			return s.Bandwidth[numbers[0]]
		}
		return factor
	}
	switch at := slices.IndexFunc(s.Details, func(d estim.Detail) bool { return d.Name == "neighbors" }); {
	case at >= 0: // an adaptive bandwidth has no scale of its own
		all = append(all, variation{"neighbors", 8, func(s *estim.Summary, factor float64) float64 {
			s.Details[at].Value = max(1, math.Round(factor*s.Details[at].Value))
			return s.Details[at].Value
		}})
	case len(numbers) == 1:
		all = append(all, variation{"bandwidth of " + s.Columns[numbers[0]], 8, widen})
	case len(numbers) > 1:
		all = append(all, variation{"bandwidths, times the fit's", 8, widen})
	}
	if lambda, _ := s.Lambda.Get(); lambda > 0 {
		all = append(all, variation{"lambda", 1000, func(s *estim.Summary, factor float64) float64 {
			s.Lambda = estim.Fixed(factor * lambda)
			return factor * lambda
		}})
	}
	return all
}

// refitAlong returns the error at each step, and NaN where the fit fails, as a singular one may.
func (f Fit) refitAlong(ctx context.Context, data estim.Data, v variation) (values, rmse []float64, err error) {
	values, rmse = make([]float64, 2*steps+1), slices.Repeat([]float64{math.NaN()}, 2*steps+1)
	for i := range values {
		f.Limits.Report("varying "+v.label, float64(i)/float64(len(values)))
		varied := f.Model.Summary()
		values[i] = v.apply(&varied, math.Pow(v.reach, float64(i-steps)/steps))
		if model, err := f.Refit.With(varied)(ctx, data); err == nil && model.Summary().Error != nil {
			rmse[i] = model.Summary().Error.RMSE
		}
	}
	return values, rmse, ctx.Err()
}

func errorCurve(x chart.Axis, criterion string, values, scores []float64, chosen int) chart.Chart {
	curve := chart.Layer{Mark: chart.Line, Color: chart.Blue, X: slices.Clone(values), Y: slices.Clone(scores)}
	if values[0] > values[len(values)-1] {
		slices.Reverse(curve.X)
		slices.Reverse(curve.Y)
	}
	choice := chart.Layer{Mark: chart.Spots, Name: "this fit", Color: chart.Orange, X: values[chosen : chosen+1], Y: scores[chosen : chosen+1]}
	// The valley is what matters, so walls that rise far above most of it run off the chart.
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(scores)), math.IsNaN)
	y := chart.Axis{Label: criterion}
	if len(sorted) > 0 {
		y.Range = around([]float64{sorted[0], sorted[len(sorted)*3/4], scores[chosen]}, scores)
		if criterion == "RMSE" { // and a flat one must look flat
			y.Range = append(y.Range, 1.03*sorted[0])
		}
	}
	return chart.Chart{Title: criterion + " against " + x.Label, X: x, Y: y, Layers: []chart.Layer{curve, choice}}
}

// drawRows returns at most limit rows of positive weight, at random but the same each time.
func drawRows(data estim.Data, limit int) (rows []int) {
	for _, i := range rand.New(rand.NewPCG(0, 0)).Perm(len(data.Y)) {
		if len(rows) < limit && (len(data.Weights) == 0 || data.Weights[i] > 0) {
			rows = append(rows, i)
		}
	}
	slices.Sort(rows)
	return rows
}
