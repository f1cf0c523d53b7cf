package estim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/student"
)

// A Candidate is an estimator with the name that a comparison lists it under.
type Candidate struct {
	Name string
	Fit  FitFunc
}

// Baseline is the name of the candidate that every comparison has: the mean of
// the training rows.
const Baseline = "mean"

// A Comparison ranks methods by their error on the same held-out rows.
type Comparison struct {
	Rows   int // with a weight above zero
	Folds  int
	Scores []Score   // best first, the Baseline among them
	Failed []Failure // in the order given
}

// A Score is one method's result in a [Comparison].
type Score struct {
	Method string
	RMSE   float64 // over all held-out rows, weighted as the data are

	// StdErr is the standard error of RMSE. Most of it is shared by all methods,
	// as they meet the same rows, so Tied and BeatsMean rest on paired tests instead.
	StdErr    float64
	Tied      bool // it is the best, or can't be told from the best
	BeatsMean bool // it is clearly better than the Baseline

	HeldOut []float64     // by row of the data; NaN where the weight is zero
	Elapsed time.Duration // of all its fits and predictions together
}

// A Failure is a method that gave no result, with the reason.
type Failure struct {
	Method string
	Err    error
}

// Compare takes every candidate through the same folds. One that fails in any fold
// is listed under Failed, and the rest go on.
func (cv CrossValidation) Compare(ctx context.Context, data Data, candidates ...Candidate) (*Comparison, error) {
	names := map[string]bool{"": true, Baseline: true}
	for _, c := range candidates {
		if names[c.Name] {
			return nil, &ParamError{"Name", fmt.Sprintf("%q is empty or taken; give each candidate its own", c.Name)}
		}
		names[c.Name] = true
	}
	s, err := cv.split(ctx, data)
	if err != nil {
		return nil, err
	}
	trials, err := cv.run(ctx, s, candidates)
	if err != nil {
		return nil, err
	}

	result := &Comparison{Rows: len(s.Y), Folds: len(s.folds)}
	residuals := map[string][]float64{}
	add := func(name string, predictions []float64, elapsed []time.Duration) {
		score := Score{Method: name, HeldOut: s.spread(predictions)}
		for _, d := range elapsed {
			score.Elapsed += d
		}
		residuals[name] = s.residuals(predictions)
		score.RMSE, score.StdErr = s.rmse(residuals[name])
		result.Scores = append(result.Scores, score)
	}
	add(Baseline, s.means(), nil) // first, so that it wins an exact tie
	for c, candidate := range candidates {
		if err := trials[c].err(); err != nil {
			result.Failed = append(result.Failed, Failure{candidate.Name, err})
		} else {
			add(candidate.Name, trials[c].predictions, trials[c].elapsed)
		}
	}
	slices.SortStableFunc(result.Scores, func(a, b Score) int { return cmp.Compare(a.RMSE, b.RMSE) })
	best := residuals[result.Scores[0].Method]
	for i := range result.Scores {
		score := &result.Scores[i]
		score.Tied = !s.clearlyBetter(best, residuals[score.Method])
		score.BeatsMean = s.clearlyBetter(residuals[score.Method], residuals[Baseline])
	}
	return result, nil
}

// means returns the baseline's held-out predictions.
func (s *split) means() []float64 {
	predictions, shares := make([]float64, len(s.Y)), s.shares()
	for fold, held := range s.folds {
		var mean, total float64
		for _, i := range s.training(fold) {
			if total += shares[i]; total > 0 {
				mean += (s.Y[i] - mean) * (shares[i] / total)
			}
		}
		for _, i := range held {
			predictions[i] = mean
		}
	}
	return predictions
}

// shares returns the weights, scaled to a sum of 1.
func (s *split) shares() []float64 {
	shares, top, total := make([]float64, len(s.Y)), divisor(s.Weights), 0.0
	for i := range shares {
		shares[i] = s.weight(i) / top
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}

// residuals returns errors that are weighted so that their squares add up to the MSE.
func (s *split) residuals(predictions []float64) []float64 {
	e := s.shares()
	for i, share := range e {
		e[i] = math.Sqrt(share) * (s.Y[i] - predictions[i])
	}
	return e
}

// divisor returns one that keeps the squares of values within range.
func divisor(values []float64) float64 { return cmp.Or(floats.Largest(values), 1) }

// sumVariance estimates the variance of Σ term(i), for terms that add up to zero
// and are independent between units.
func (s *split) sumVariance(term func(i int) float64) (variance float64) {
	n := s.units.Len()
	for unit := range n {
		var sum float64
		for _, i := range s.units.Rows(unit) {
			sum += term(i)
		}
		variance += sum * sum
	}
	return variance * float64(n) / float64(n-1)
}

// rmse returns the RMSE and, by the delta method, its standard error.
func (s *split) rmse(e []float64) (rmse, stdErr float64) {
	scale, shares := divisor(e), s.shares()
	square := func(i int) float64 { return (e[i] / scale) * (e[i] / scale) }
	var mse float64
	for i := range e {
		mse += square(i)
	}
	if mse == 0 {
		return 0, 0
	}
	variance := s.sumVariance(func(i int) float64 { return square(i) - shares[i]*mse })
	return scale * math.Sqrt(mse), scale * math.Sqrt(variance/mse) / 2
}

// clearlyBetter reports whether the residuals a have a smaller mean square than b,
// by a one-sided test. Its level is a strict 1%, as many methods are tested at once
// and folds that share training rows are not quite independent.
//
// Since b² − a² = (b+a)(b−a), that is so when b+a rises with b−a, and the test is
// of the slope (Morgan, Granger and Newbold). A t test on b² − a² itself would
// excuse a method whose few wild predictions inflate the variance.
func (s *split) clearlyBetter(a, b []float64) bool {
	scale := max(divisor(a), divisor(b))
	sum := func(i int) float64 { return b[i]/scale + a[i]/scale }
	gap := func(i int) float64 { return b[i]/scale - a[i]/scale }
	var gain, gaps, sums float64
	for i := range a {
		gain += sum(i) * gap(i)
		gaps += gap(i) * gap(i)
		sums += sum(i) * sum(i)
	}
	// Two routes to one model differ by rounding, or by where an iteration stopped.
	if gain <= 1e-6*sums || scale*math.Sqrt(gaps) <= 1e-12*divisor(s.Y) {
		return false
	}
	slope, df := gain/gaps, s.units.Len()-1
	// The robust variance allows for unequal noise and for groups; the classical
	// one holds when a few rows make up the whole gap.
	robust := s.sumVariance(func(i int) float64 { return gap(i) * (sum(i) - slope*gap(i)) })
	classical := gaps * (sums - slope*gain) / float64(len(a)-1)
	return student.Tail(gain/math.Sqrt(max(robust, classical)), df) < 0.01
}
