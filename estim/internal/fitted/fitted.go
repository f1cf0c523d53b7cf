// Package fitted holds the part that every model has, whatever its method: its
// schema, summary and held-out predictions, and their place in the model file.
package fitted

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/student"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Base is the part of a model that does not depend on its method.
type Base struct {
	Schema  *estim.Schema // nil in a model that was neither fitted nor read
	Summary estim.Summary
	HeldOut []float64 // by row of the caller's data; not saved
}

// CloneSummary returns a copy of the summary that the caller may change.
func (b *Base) CloneSummary() estim.Summary {
	s := b.Summary
	s.Columns, s.Tuned, s.Notes = slices.Clone(s.Columns), slices.Clone(s.Tuned), slices.Clone(s.Notes)
	s.Bandwidth, s.Relevance = slices.Clone(s.Bandwidth), slices.Clone(s.Relevance)
	s.Coefficients, s.Effects = slices.Clone(s.Coefficients), slices.Clone(s.Effects)
	s.Details, s.Warnings = slices.Clone(s.Details), slices.Clone(s.Warnings)
	if s.Error != nil {
		s.Error = new(*s.Error)
	}
	if s.Path != nil {
		s.Path = new(*s.Path)
		s.Path.Values, s.Path.Scores = slices.Clone(s.Path.Values), slices.Clone(s.Path.Scores)
	}
	return s
}

// CheckBatch returns the error, if any, for a batch of queries x whose results go to dsts.
func (b *Base) CheckBatch(ctx context.Context, opts []mat.Option, x *mat.Dense, dsts ...[]float64) error {
	if b.Schema == nil {
		return estim.ErrNoModel
	}
	if x == nil {
		return fmt.Errorf("%w: the matrix of rows is nil", estim.ErrShape)
	}
	rows, _ := x.Dims()
	for _, dst := range dsts {
		if len(dst) != rows {
			return fmt.Errorf("%w: there are %d rows, and room for %d results", estim.ErrShape, rows, len(dst))
		}
	}
	return EachRow(ctx, work.Resolve(opts).Quiet(), rows, b.Schema.Len(), func(i int) error { return b.Schema.Check(x.Row(i)) })
}

// EachRow calls do, which takes about cost scalar steps, on each row, in parallel. It
// returns the error of the first row that has one.
func EachRow(ctx context.Context, lim work.Limits, rows, cost int, do func(i int) error) error {
	return lim.Sized(20*float64(rows)*float64(cost+8)).Split(ctx, "predicting", rows, max(1<<16/(cost+8), 1), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if err := do(i); err != nil {
				return AtRow(err, i)
			}
		}
		return nil
	})
}

// AtRow returns an error about a single row as one about row i of a table.
func AtRow(err error, i int) error {
	if bad, ok := errors.AsType[*estim.ValueError](err); ok {
		bad.Row = i
		return err
	}
	return fmt.Errorf("row %d: %w", i, err)
}

// Finite returns a prediction, or estim.ErrOverflow if it is NaN or infinite.
func Finite(prediction float64) (float64, error) {
	if !floats.Finite(prediction) {
		return 0, estim.ErrOverflow
	}
	return prediction, nil
}

// CheckLevel returns an error unless level, named param, is a probability.
func CheckLevel(param string, level float64) error {
	if !(level > 0 && level < 1) {
		return &estim.ParamError{Param: param, Problem: fmt.Sprintf("%v is not between 0 and 1; 90%% is 0.9", level)}
	}
	return nil
}

// ErrorBound returns the size that a new error stays within with probability level,
// given the sizes of held-out errors in ascending order.
func ErrorBound(sizes []float64, level float64) float64 {
	n := len(sizes)
	place := level * float64(n+1) // a new error falls below the k-th of n with probability k/(n+1)
	k := int(place)
	switch {
	case k == 0:
		return place * sizes[0]
	case k < n:
		return sizes[k-1] + (place-float64(k))*(sizes[k]-sizes[k-1])
	}
	// The residuals end here, so go on as Student's t would.
	return sizes[n-1] * student.HalfWidth(level, n) / student.HalfWidth(float64(n)/float64(n+1), n)
}
