package forecast

import (
	"fmt"
	"math"
	"strconv"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/floats"
)

// A Table is a set of series over the same evenly spaced periods, oldest first.
// Only Target's Values are required.
type Table struct {
	Target Series
	Others []Series // further predictors

	// Season is the number of rows in a cycle, such as 12 for monthly data, or 1 for
	// none. By default 4, 7, 12 and 24 are tried. Where the target repeats with it,
	// earlier seasons join the target's own lags.
	Season int

	// Label names a row, counted from zero, in notes and errors. It is also asked
	// for rows past the last. By default it counts from 1.
	Label func(row int) string
}

// A Series is one column of a [Table].
type Series struct {
	Name   string
	Values []float64 // NaN is a hole

	// Transform makes the series stationary. If the target has one, its growth (or
	// change) over the horizon is forecast; otherwise its value.
	Transform Transform
}

// checked returns t with its defaults filled in.
func (t Table) checked() (Table, error) {
	if t.Label == nil {
		t.Label = func(row int) string { return "row " + strconv.Itoa(row+1) }
	}
	if t.Season = min(t.Season, len(t.Target.Values)); t.Season < 0 {
		return t, &estim.ParamError{Param: "Season", Problem: "it is negative"}
	}
	all, names := append([]Series{t.Target}, t.Others...), map[string]bool{}
	for j := range all {
		s := &all[j]
		if s.Name == "" {
			if s.Name = "y"; j > 0 {
				s.Name = "x" + strconv.Itoa(j)
			}
		}
		if names[s.Name] {
			return t, &estim.ParamError{Param: "Name", Problem: fmt.Sprintf("two series are named %q; rename one", s.Name)}
		}
		names[s.Name] = true
		if err := s.check(len(t.Target.Values)); err != nil {
			return t, err
		}
	}
	t.Target, t.Others = all[0], all[1:]
	for row, v := range t.Target.Values {
		if t.Target.Transform.logged() && v <= 0 {
			return t, fmt.Errorf("%s: %w", t.Label(row),
				&estim.ValueError{Row: -1, Column: t.Target.Name, Value: v, Want: "above 0, as its transform takes logarithms"})
		}
	}
	return t, nil
}

func (s Series) check(rows int) error {
	if len(s.Values) != rows {
		return fmt.Errorf("%w: the target has %d rows, and %q has %d", estim.ErrShape, rows, s.Name, len(s.Values))
	}
	if s.Transform < Auto || s.Transform > GrowthDiff {
		return &estim.ParamError{Param: "Transform", Problem: fmt.Sprintf("%q has the code %d; codes run from 1 to 7", s.Name, s.Transform)}
	}
	for row, v := range s.Values {
		if math.IsInf(v, 0) {
			return &estim.ValueError{Row: row, Column: s.Name, Value: v, Want: "a finite number, or NaN for a hole"}
		}
	}
	return nil
}

// known reports whether v is a value, and not a hole.
func known(v float64) bool { return floats.Finite(v) }
