package estim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// CrossValidation estimates errors on rows that a fit has not seen. An estimator
// is given a fold's training rows and nothing else, so it scales and tunes inside
// the fold. Groups, and copies of a row, are never split between folds.
type CrossValidation struct {
	Folds int    // default 10; never more than there are rows or groups
	Seed  uint64 // the source of the folds

	// Workers is the number of fits that run at once, by default GOMAXPROCS. Each
	// has its own estimator's Workers and MaxMemory: give the goroutines to the
	// folds if the table is small, and to the estimator if it is large. Predictions
	// take each fit's share of GOMAXPROCS.
	Workers int

	Progress func(Progress) // called on the caller's goroutine
}

// Predict returns, for each row, the prediction of a model that was fitted
// without that row's fold. A row of weight zero gets NaN.
func (cv CrossValidation) Predict(ctx context.Context, data Data, fit FitFunc) ([]float64, error) {
	s, err := cv.split(ctx, data)
	if err != nil {
		return nil, err
	}
	trials, err := cv.run(ctx, s, []Candidate{{Fit: fit}})
	if err != nil {
		return nil, err
	}
	if err := trials[0].err(); err != nil {
		return nil, err
	}
	return s.spread(trials[0].predictions), nil
}

// A split is the rows of positive weight, dealt into folds.
type split struct {
	Data
	given int   // rows in the caller's data
	place []int // each row's place among them
	units *units.Units
	folds [][]int
}

func (cv CrossValidation) split(ctx context.Context, data Data) (*split, error) {
	if cv.Folds < 0 || cv.Folds == 1 {
		return nil, &ParamError{"Folds", fmt.Sprintf("%d is too few; give 2 or more", cv.Folds)}
	}
	place, err := usableRows(ctx, data)
	if err != nil {
		return nil, err
	}
	s := &split{Data: data, given: len(data.Y), place: place}
	if len(place) < s.given {
		s.Data = data.Take(place)
	}
	if len(s.Groups) == 0 {
		s.Groups = nil
	}
	if s.units, err = units.Find(ctx, s.X.Row, s.Y, s.Groups); err != nil {
		return nil, err
	}
	if s.units.Len() < 3 {
		return nil, fmt.Errorf("%w: cross-validation needs 3 distinct rows or groups, and there are %d", ErrTooFewRows, s.units.Len())
	}
	s.folds = s.units.Folds(cmp.Or(cv.Folds, 10), cv.Seed)
	return s, nil
}

// usableRows returns the rows of positive weight. It checks their values too,
// since an estimator would name a bad row by its place in a fold.
func usableRows(ctx context.Context, data Data) (rows []int, err error) {
	if err := data.CheckShape(); err != nil {
		return nil, err
	}
	_, p := data.X.Dims()
	if len(data.Columns) == 0 {
		data.Columns = make([]Column, p)
	}
	schema, err := NewSchema(data.Columns, make([]float64, p), make([]float64, p))
	if err != nil {
		return nil, err
	}
	for i := range work.Until(ctx, len(data.Y)) {
		y, w := data.Y[i], data.weight(i)
		if w == 0 {
			continue
		}
		if !(w > 0 && w <= math.MaxFloat64) {
			return nil, &ValueError{i, "weights", w, "a finite number, zero or more"}
		}
		if bad, ok := errors.AsType[*ValueError](schema.Check(data.X.Row(i))); ok {
			bad.Row = i
			return nil, bad
		}
		if !floats.Finite(y) {
			return nil, &ValueError{i, cmp.Or(data.Target, "y"), y, "a finite number"}
		}
		rows = append(rows, i)
	}
	return rows, ctx.Err()
}

func (d Data) weight(i int) float64 {
	if len(d.Weights) == 0 {
		return 1
	}
	return d.Weights[i]
}

// training returns the rows outside a fold.
func (s *split) training(fold int) []int {
	held := s.folds[fold]
	rows := make([]int, 0, len(s.Y)-len(held))
	for i := range s.Y {
		if len(held) > 0 && held[0] == i {
			held = held[1:]
		} else {
			rows = append(rows, i)
		}
	}
	return rows
}

// spread returns a value for each of the caller's rows.
func (s *split) spread(values []float64) []float64 {
	all := slices.Repeat([]float64{math.NaN()}, s.given)
	for i, v := range values {
		all[s.place[i]] = v
	}
	return all
}

// A trial is one candidate's passage through the folds.
type trial struct {
	predictions []float64       // by row
	elapsed     []time.Duration // by fold
	work.FirstError
}

func (t *trial) err() error {
	fold, err := t.First()
	if err != nil {
		return fmt.Errorf("fold %d: %w", fold+1, err)
	}
	return nil
}

// run takes each candidate through the folds. Only the end of ctx is an error.
func (cv CrossValidation) run(ctx context.Context, s *split, candidates []Candidate) ([]trial, error) {
	trials := make([]trial, len(candidates))
	for c, candidate := range candidates {
		if candidate.Fit == nil {
			return nil, &ParamError{"Fit", "it is nil; make one with Adapt"}
		}
		trials[c].predictions, trials[c].elapsed = make([]float64, len(s.Y)), make([]time.Duration, len(s.folds))
	}
	// Fold after fold, so that progress is steady however the candidates' costs differ.
	limits := work.Limits{Workers: cv.Workers, Progress: cv.Progress}
	share := max(1, runtime.GOMAXPROCS(0)/limits.Goroutines())
	err := limits.Run(ctx, "cross-validating", len(s.folds)*len(candidates), func(_, task int) error {
		fold, c := task/len(candidates), task%len(candidates)
		if t := &trials[c]; !t.Before(fold) {
			start := time.Now()
			t.Record(fold, s.predict(ctx, fold, candidates[c].Fit, t.predictions, share))
			t.elapsed[fold] = time.Since(start)
		}
		return ctx.Err()
	})
	return trials, err
}

// predict fits without a fold, and fills in that fold's rows of dst.
func (s *split) predict(ctx context.Context, fold int, fit FitFunc, dst []float64, workers int) error {
	model, err := fit(work.Trial(ctx), s.Take(s.training(fold)))
	if err != nil {
		return err
	}
	held := s.folds[fold]
	predictions := make([]float64, len(held))
	if err := model.PredictBatch(ctx, predictions, s.X.Take(held), mat.Workers(workers)); err != nil {
		return fmt.Errorf("predicting its rows: %w", err)
	}
	for k, i := range held {
		if dst[i] = predictions[k]; !floats.Finite(dst[i]) {
			return ErrOverflow
		}
	}
	return nil
}
