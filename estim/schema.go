package estim

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kernreg/kernreg/internal/floats"
)

// A Schema is a model's immutable description of its columns. Its methods do not
// allocate, except to return an error. A nil Schema has no columns.
type Schema struct {
	columns []schemaColumn
	index   map[string]int
}

type schemaColumn struct {
	Column
	lo, hi float64
	codes  map[string]int
}

// NewSchema returns the schema of columns whose training values ran from lo[j] to
// hi[j]. A column without a name gets x1, x2, … by its place. Estimators call it.
func NewSchema(columns []Column, lo, hi []float64) (*Schema, error) {
	if len(lo) != len(columns) || len(hi) != len(columns) {
		return nil, fmt.Errorf("%w: Columns describes %d columns, and the data have %d", ErrShape, len(columns), len(lo))
	}
	s := &Schema{make([]schemaColumn, len(columns)), make(map[string]int, len(columns))}
	for j, col := range columns {
		if col.Name == "" {
			col.Name = "x" + strconv.Itoa(j+1)
		}
		if s.index[col.Name] = j; len(s.index) <= j {
			return nil, &ParamError{"Columns", fmt.Sprintf("two columns are named %q; rename one", col.Name)}
		}
		col.Levels = slices.Clone(col.Levels)
		s.columns[j] = schemaColumn{Column: col, lo: lo[j], hi: hi[j]}
		if len(col.Levels) == 0 {
			continue
		}
		codes := make(map[string]int, len(col.Levels))
		for code, level := range col.Levels {
			if codes[level] = code; len(codes) <= code {
				return nil, &ParamError{"Columns", fmt.Sprintf("column %q lists the level %q twice", col.Name, level)}
			}
		}
		s.columns[j].codes = codes
	}
	return s, nil
}

// Len returns the number of columns.
func (s *Schema) Len() int {
	if s == nil {
		return 0
	}
	return len(s.columns)
}

// Name returns the name of column j.
func (s *Schema) Name(j int) string { return s.columns[j].Name }

// Index returns the place in a row of the column with that name.
func (s *Schema) Index(name string) (j int, ok bool) {
	if s != nil {
		j, ok = s.index[name]
	}
	return j, ok
}

// Levels returns the number of levels of column j, or 0 if it is not a category.
func (s *Schema) Levels(j int) int { return len(s.columns[j].Levels) }

// Level returns the name of a level of column j.
func (s *Schema) Level(j, code int) string { return s.columns[j].Levels[code] }

// Ordered reports whether column j is a category whose levels have an order.
func (s *Schema) Ordered(j int) bool { return s.columns[j].Ordered && s.Levels(j) > 0 }

// Code returns the number that stands for the named level in column j of a row.
// An unknown name gives a [*LevelError].
func (s *Schema) Code(j int, level string) (float64, error) {
	code, ok := s.columns[j].codes[level]
	if !ok {
		return 0, &LevelError{s.Name(j), level}
	}
	return float64(code), nil
}

// Range returns the least and greatest training values of column j.
func (s *Schema) Range(j int) (lo, hi float64) { return s.columns[j].lo, s.columns[j].hi }

// InRange reports whether every value of row lies within its column's [Schema.Range].
// Outside it, a prediction is an extrapolation.
func (s *Schema) InRange(row []float64) bool {
	if s == nil || len(row) != len(s.columns) {
		return false
	}
	for j, v := range row {
		if col := &s.columns[j]; !(v >= col.lo && v <= col.hi) {
			return false
		}
	}
	return true
}

// Check returns the error, if any, that Predict gives for row: it must have a
// finite number for each column, and a level's code for each category.
func (s *Schema) Check(row []float64) error {
	if s == nil {
		return ErrNoModel
	}
	if len(row) != len(s.columns) {
		return fmt.Errorf("%w: the row has %d values, and the model has %d columns", ErrShape, len(row), len(s.columns))
	}
	for j, v := range row {
		col := &s.columns[j]
		if !floats.Finite(v) {
			return &ValueError{-1, col.Name, v, "a finite number"}
		}
		if levels := len(col.Levels); levels > 0 && (v < 0 || v >= float64(levels) || v != math.Trunc(v)) {
			return &ValueError{-1, col.Name, v, fmt.Sprintf("the index of a level, from 0 to %d", levels-1)}
		}
	}
	return nil
}
