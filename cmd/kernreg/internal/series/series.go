// Package series turns a table into the time series that forecasts take: it finds
// the dates, puts the rows in order, and reads FRED-MD's row of transform codes.
package series

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim/forecast"
)

// A Choice names columns by their role. The zero value finds the dates, and
// forecasts the last column of numbers from all the others.
type Choice struct {
	Target           string
	Columns, Exclude []string
	Date             []string // the parts of the date, largest first; or NoDates
	Order            table.DateOrder
	IgnoreGaps       bool
}

// NoDates as a Choice's only Date takes the rows as they come.
const NoDates = "none"

// A Set is the chosen series, oldest row first.
type Set struct {
	forecast.Table
	Calendar *Calendar
	Notes    []string

	file    *table.File
	dates   []int // columns of the file
	numbers []int // likewise, the target first
}

// Read reads the chosen columns of f.
func Read(ctx context.Context, f *table.File, c Choice) (*Set, error) {
	s := &Set{file: f}
	if err := s.choose(c); err != nil {
		return nil, err
	}
	rows, codes, err := s.scan(ctx)
	if err != nil {
		return nil, err
	}
	if rows, err = s.sort(rows, c); err != nil {
		return nil, err
	}
	for k, column := range s.numbers {
		series := forecast.Series{Name: f.Columns[column].Name, Values: make([]float64, len(rows))}
		for i, r := range rows {
			series.Values[i] = r.values[k]
		}
		if codes != nil {
			code := codes.values[k]
			if series.Transform = forecast.Transform(code); !(code >= 1 && code <= 7) || code != math.Trunc(code) {
				return nil, f.CellErrorf(codes.line, column, "the transform code must be a whole number from 1 to 7")
			}
		}
		if f.NoteUnit(column); k == 0 {
			s.Target = series
		} else if slices.ContainsFunc(series.Values, func(v float64) bool { return !math.IsNaN(v) }) {
			s.Others = append(s.Others, series)
		}
	}
	s.Season, s.Label, s.Notes = s.Calendar.Season, s.Calendar.Label, slices.Concat(f.Notes, s.Notes)
	return s, nil
}

func (s *Set) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Set) choose(c Choice) error {
	f, undated := s.file, slices.Equal(c.Date, []string{NoDates})
	var target, asked, excluded []int
	for _, flag := range []struct {
		name    string
		values  []string
		columns *[]int
	}{{"--target", []string{c.Target}, &target}, {"--columns", c.Columns, &asked}, {"--exclude", c.Exclude, &excluded}, {"--date-column", c.Date, &s.dates}} {
		for _, name := range flag.values {
			if name == "" || flag.name == "--date-column" && undated {
				continue
			}
			column, err := f.Find(name)
			if err != nil {
				return fmt.Errorf("%s: %w", flag.name, err)
			}
			*flag.columns = append(*flag.columns, column)
		}
	}
	// A date that is excluded as a predictor still orders the rows.
	if s.dates == nil && !undated {
		var err error
		if s.dates, err = findDates(f, func(column int) bool { return slices.Contains(target, column) }); err != nil {
			return err
		}
	}

	var rest []int
	for column, col := range f.Columns {
		switch {
		case slices.Contains(s.dates, column) || slices.Contains(excluded, column):
		case col.Kind == table.Text || col.Kind == table.Date || dataset.Identifier(f, column):
			if asked == nil && !slices.Contains(target, column) {
				s.note("Column %s holds text, dates or identifiers, and was left out.", table.Quote(col.Name))
			}
		default:
			if rest = append(rest, column); c.Target == "" && col.Kind == table.Number {
				target = []int{column}
			}
		}
	}
	if !slices.ContainsFunc(f.Columns, func(col table.Column) bool { return col.Kind != table.Empty }) {
		return f.Errorf(0, "the file has no rows of data")
	} else if target == nil {
		return f.Errorf(0, "no column of numbers is left to forecast; name one with --target")
	}
	if asked != nil {
		rest = asked
	}
	s.numbers = target
	for _, column := range rest {
		if !slices.Contains(s.numbers, column) {
			s.numbers = append(s.numbers, column)
		}
	}
	for _, column := range s.numbers {
		if col := f.Columns[column]; col.Kind == table.Text || col.Kind == table.Date {
			return f.Errorf(0, "a series must hold numbers, and column %s holds %s", table.Quote(col.Name), table.Quote(col.Sample[0]))
		} else if _, err := f.Find(col.Name); err != nil {
			return err
		}
	}
	return nil
}

// A row is one period, as the file has it.
type row struct {
	line   int
	date   string
	values []float64
}

// scan returns the rows of data, and the row of transform codes if there is one.
func (s *Set) scan(ctx context.Context) (rows []row, codes *row, err error) {
	req := table.Request{Numbers: s.numbers, Texts: slices.Clone(s.dates)}
	req.Advice = func(column int) string {
		if column == s.numbers[0] {
			return ""
		}
		return "; --exclude leaves the column out"
	}
	if !slices.Contains(req.Texts, 0) {
		req.Texts = append(req.Texts, 0)
	}
	first := slices.Index(req.Texts, 0)
	err = s.file.Scan(ctx, req, func(b *table.Block) error {
		for i := range b.Rows {
			// Without dates, an empty row between others is the only sign of a missing period.
			empty := b.Gaps[i]
			if i == 0 {
				empty += b.Lead
			}
			for ; empty > 0 && len(s.dates) == 0 && len(rows) > 0; empty-- {
				rows = append(rows, row{values: slices.Repeat([]float64{math.NaN()}, len(s.numbers))})
			}
			r := row{b.Lines[i], joinDate(s.file, s.dates, func(k int) string { return string(b.Text(i, k)) }), slices.Clone(b.Row(i))}
			switch label := string(b.Text(i, first)); {
			case table.IsCodeLabel(label):
				if !strings.HasPrefix(strings.ToLower(label), "factors") {
					codes = &r
				}
			case len(s.dates) == 0 || !b.Missing(i, 0):
				rows = append(rows, r)
			case slices.ContainsFunc(r.values, func(v float64) bool { return !math.IsNaN(v) }):
				return s.file.CellErrorf(r.line, s.dates[0], "the row has no date; give it one, or remove it")
			}
		}
		return nil
	})
	if err == nil && len(rows) == 0 {
		err = s.file.Errorf(0, "the file has no rows of data")
	}
	return rows, codes, err
}

// sort makes the calendar, and returns the rows in its order.
func (s *Set) sort(rows []row, c Choice) ([]row, error) {
	if len(s.dates) == 0 {
		times := make([]time.Time, len(rows))
		for i := range times {
			times[i] = counter(int64(i + 1))
		}
		s.Calendar = newCalendar(times, counters)
		s.note("No column was read as dates, so the rows are taken as consecutive periods, oldest first, and numbered from 1.")
		return rows, nil
	}
	cells, lines := make([]string, len(rows)), make([]int, len(rows))
	for i, r := range rows {
		cells[i], lines[i] = r.date, r.line
	}
	r, at, err := readDates(cells, s.file.Columns[s.dates[len(s.dates)-1]].Name, c.Order)
	if err == nil {
		at, err = r.check(lines, c.IgnoreGaps)
	}
	if err != nil {
		return nil, s.file.CellErrorf(lines[at], s.dates[0], "%w", err)
	}
	s.Calendar = r.Calendar
	if !slices.IsSorted(r.order) {
		s.note("The rows were out of order, and were sorted by %s.", table.Quote(s.file.Columns[s.dates[0]].Name))
	}
	if breaks := r.breaks(); len(breaks) > 0 {
		s.note("The rows are taken as consecutive although the dates have gaps: %d, the first before %s.", len(breaks), r.Label(breaks[0]))
	}
	sorted := make([]row, len(rows))
	for i, from := range r.order {
		sorted[i] = rows[from]
	}
	return sorted, nil
}
