// Package sample turns a caller's data into what every estimator starts from:
// checked rows of positive weight, their schema, and which rows are held out together.
package sample

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Sample is checked data without its rows of weight zero. Its slices may be the
// caller's: they must not be changed, nor kept in a model.
type Sample struct {
	estim.Data // Weights and Groups are nil if none were given
	N, P       int
	Schema     *estim.Schema
	MeanWeight float64
	Heaviest   int // the first row of the greatest weight

	mass    float64 // the sum of the weights over the greatest
	tallies []Tally
	given   int   // rows in the caller's data
	origin  []int // each row's place among them; nil if none was dropped
}

// New checks data. Errors name rows by their place in data.
func New(ctx context.Context, lim work.Limits, data estim.Data) (*Sample, error) {
	if err := data.CheckShape(); err != nil {
		return nil, err
	}
	s := &Sample{Data: data}
	s.given, s.P = data.X.Dims()
	s.Target = cmp.Or(data.Target, "y")
	if len(s.Weights) == 0 {
		s.Weights = nil
	}
	if len(s.Groups) == 0 {
		s.Groups = nil
	}
	if len(s.Columns) == 0 {
		s.Columns = make([]estim.Column, s.P)
	}
	if err := s.dropWeightless(); err != nil {
		return nil, err
	}
	s.weigh()
	if err := s.describe(ctx, lim); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sample) dropWeightless() error {
	s.N = s.given
	for i, w := range s.Weights {
		if !(w >= 0 && w <= math.MaxFloat64) {
			return &estim.ValueError{Row: i, Column: "weights", Value: w, Want: "a finite number, zero or more"}
		}
		if w == 0 {
			s.N--
		}
	}
	if s.N == 0 {
		return fmt.Errorf("%w: every weight is zero", estim.ErrTooFewRows)
	}
	if s.N < s.given {
		for i, w := range s.Weights {
			if w > 0 {
				s.origin = append(s.origin, i)
			}
		}
		s.Data = s.Take(s.origin)
	}
	return nil
}

func (s *Sample) weigh() {
	if s.Weights == nil {
		s.MeanWeight, s.mass = 1, float64(s.N)
		return
	}
	top := slices.Max(s.Weights)
	for _, w := range s.Weights {
		s.mass += w / top
	}
	s.MeanWeight, s.Heaviest = max(s.mass/float64(s.N)*top, math.SmallestNonzeroFloat64), slices.Index(s.Weights, top)
}

// describe sums up the columns and the target, and checks every value.
func (s *Sample) describe(ctx context.Context, lim work.Limits) error {
	columns, finiteX, errX := s.tally(ctx, lim, s.X)
	target, finiteY, errY := s.tally(ctx, lim, mat.NewDense(s.N, 1, s.Y))
	err := cmp.Or(errX, errY)
	if err != nil {
		return err
	}
	s.tallies = slices.Concat(columns, target)
	lo, hi := make([]float64, s.P), make([]float64, s.P)
	for j, t := range columns {
		lo[j], hi[j] = t.Lo, t.Hi
	}
	if s.Schema, err = estim.NewSchema(s.Columns, lo, hi); err != nil {
		return err
	}
	if finiteX && finiteY && s.codesValid(ctx) {
		return ctx.Err()
	}
	for i := range work.Until(ctx, s.N) { // to name the first bad value
		if err := s.Schema.Check(s.X.Row(i)); err != nil {
			return fitted.AtRow(err, s.Origin(i))
		}
		if y := s.Y[i]; !floats.Finite(y) {
			return &estim.ValueError{Row: s.Origin(i), Column: s.Target, Value: y, Want: "a finite number"}
		}
	}
	return ctx.Err()
}

// codesValid reports whether every category holds only the indices of its levels.
func (s *Sample) codesValid(ctx context.Context) bool {
	for j, t := range s.tallies[:s.P] {
		levels := s.Schema.Levels(j)
		if levels == 0 {
			continue
		}
		if t.Lo < 0 || t.Hi >= float64(levels) {
			return false
		}
		for i := range work.Until(ctx, s.N) {
			if v := s.X.At(i, j); v != math.Trunc(v) {
				return false
			}
		}
	}
	return true
}

// Origin returns the place of row i in the caller's data.
func (s *Sample) Origin(i int) int {
	if s.origin == nil {
		return i
	}
	return s.origin[i]
}

// Weight returns the weight of row i.
func (s *Sample) Weight(i int) float64 {
	if s.Weights == nil {
		return 1
	}
	return s.Weights[i]
}

// Base starts a model of this sample.
func (s *Sample) Base(method string) fitted.Base {
	b := fitted.Base{Schema: s.Schema, Summary: estim.Summary{Method: method, Target: s.Target, Rows: int64(s.N)}}
	b.Summary.Groups = int64(len(slices.Compact(slices.Sorted(slices.Values(s.Groups)))))
	for j := range s.P {
		b.Summary.Columns = append(b.Summary.Columns, s.Schema.Name(j))
		if s.Constant(j) {
			b.Summary.Notes = append(b.Summary.Notes, fmt.Sprintf("Column %q is constant.", s.Schema.Name(j)))
		}
	}
	return b
}

// ByGivenRow returns a value for each row of the sample as one for each of the caller's,
// NaN where a row was dropped. If none was, it returns values itself.
func (s *Sample) ByGivenRow(values []float64) []float64 {
	if s.origin == nil {
		return values
	}
	given := slices.Repeat([]float64{math.NaN()}, s.given)
	for i, v := range values {
		given[s.origin[i]] = v
	}
	return given
}

// Units returns the sets of rows that are held out together: groups and copies.
func (s *Sample) Units(ctx context.Context) (*units.Units, error) {
	return units.Find(ctx, s.X.Row, s.Y, s.Groups)
}
