package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
)

// rows are complete rows, with their categories coded.
type rows struct {
	x, y, weights []float64
	groups        []int
	weightless    int // rows that were left out for a weight of zero
}

// fields returns every column in use.
func (s *Set) fields() []*field {
	return slices.DeleteFunc(append(slices.Clone(s.predictors), s.target, s.weights, s.group), func(p *field) bool { return p == nil })
}

// request asks for the fields, and tells each its slot.
func (s *Set) request(progress func(float64)) table.Request {
	req := table.Request{Progress: progress}
	for _, p := range s.fields() {
		list := &req.Numbers
		if p.levels != nil {
			list = &req.Texts
		}
		if p.slot = len(*list); p == s.group && slices.Contains(*list, p.column) {
			p.slot = slices.Index(*list, p.column)
		} else {
			*list = append(*list, p.column)
		}
	}
	req.Advice = func(column int) string {
		if column == s.target.column || s.weights != nil && column == s.weights.column {
			return ""
		}
		return fmt.Sprintf("; if the column is a category, add --categorical %s", table.Quote(s.file.Columns[column].Name))
	}
	return req
}

// convert replaces r with the complete rows of b, and counts what the others miss.
func (s *Set) convert(r *rows, b *table.Block) error {
	width, fields := len(s.predictors), s.fields()
	*r = rows{x: slices.Grow(r.x[:0], b.Rows*width), y: slices.Grow(r.y[:0], b.Rows), weights: r.weights[:0], groups: r.groups[:0]}
	numeric := !slices.ContainsFunc(s.predictors, func(p *field) bool { return p.levels != nil })
	for i := range b.Rows {
		numbers, complete := b.Row(i), true
		for _, p := range fields {
			if p.levels == nil && math.IsNaN(numbers[p.slot]) || p.levels != nil && b.Missing(i, p.slot) {
				p.missing++
				complete = false
			} else if p.unsure {
				p.look(b.Text(i, p.slot))
			}
		}
		if !complete {
			continue
		}
		if s.weights != nil {
			w := numbers[s.weights.slot]
			if w < 0 {
				return s.file.CellErrorf(b.Lines[i], s.weights.column, "the weight %v is negative", w)
			}
			if w == 0 {
				r.weightless++
				continue
			}
			r.weights = append(r.weights, w)
		}
		r.y = append(r.y, numbers[s.target.slot])
		if s.group != nil {
			r.groups = append(r.groups, s.group.levels.code(b.Text(i, s.group.slot), b.Lines[i]))
		}
		if numeric {
			r.x = append(r.x, numbers[:width]...)
			continue
		}
		for _, p := range s.predictors {
			if p.levels == nil {
				r.x = append(r.x, numbers[p.slot])
			} else {
				r.x = append(r.x, float64(p.levels.code(b.Text(i, p.slot), b.Lines[i])))
			}
		}
	}
	return nil
}

var errManyLevels = errors.New("a column has too many levels")

// survey reads the file until the predictors are settled. Leaving one out brings
// back the rows that missed only its value, so the count then starts again.
func (s *Set) survey(ctx context.Context) error {
	for {
		if len(s.predictors) == 0 {
			return s.file.Errorf(0, "no column is left to predict %s from. %s", table.Quote(s.Target),
				cmp.Or(strings.Join(s.Notes, " "), "If the file has more columns, name its delimiter with --delimiter."))
		}
		var foot table.Foot
		read, weightless, err := s.count(ctx, &foot)
		if err != nil && !errors.Is(err, errManyLevels) {
			return err
		}
		if read == 0 {
			return s.file.Errorf(0, "the file has no rows of data")
		}
		if s.findLateNumbers() || err == nil && s.file.SkipTotal(&foot) {
			continue
		}
		before := len(s.predictors)
		if err := s.dropUseless(read, err == nil); err != nil {
			return err
		}
		if len(s.predictors) == before {
			return s.finish(read, weightless)
		}
	}
}

// look takes a column for numbers if one of its first five values is a number.
func (p *field) look(cell []byte) {
	p.looked, p.numeric = p.looked+1, table.IsNumber(string(cell))
	p.unsure = !p.numeric && p.looked < 5
}

// findLateNumbers reports whether a column that was read as text, for want of a value
// in the first rows, holds numbers. It is then read as such.
func (s *Set) findLateNumbers() (found bool) {
	for _, p := range s.predictors {
		if p.numeric && p.levels != nil {
			p.levels, found = nil, true
		}
	}
	return found
}

// count makes one pass, and returns how many rows it read and how many had no weight.
func (s *Set) count(ctx context.Context, foot *table.Foot) (read, weightless int64, err error) {
	for _, p := range s.fields() {
		if p.missing = 0; p.levels != nil {
			p.levels.reset()
		}
	}
	s.Rows, s.held = 0, []*rows{}
	r := new(rows)
	err = s.file.Scan(ctx, s.request(s.progress), func(b *table.Block) error {
		if err := s.convert(r, b); err != nil {
			return err
		}
		foot.Add(b)
		read, weightless, s.Rows = read+int64(b.Rows), weightless+int64(r.weightless), s.Rows+int64(len(r.y))
		if 8*s.Rows*int64(len(s.predictors)+1) > holdBytes {
			s.held = nil
		} else if len(r.y) > 0 {
			s.held, r = append(s.held, r), new(rows)
		}
		if slices.ContainsFunc(s.predictors, tooManyLevels) {
			return errManyLevels
		}
		return nil
	})
	return read, weightless, err
}

// Limits on a category's levels: for a column that a flag names, and for any other.
const (
	maxLevels     = 10_000
	maxTextLevels = 1000
)

func tooManyLevels(p *field) bool {
	return p.levels != nil && len(p.levels.names) > maxTextLevels && (!p.asked || len(p.levels.names) > maxLevels)
}

// dropUseless leaves out the predictors that nobody asked for and that can't help.
// Empty ones go first: until they have, few rows are complete to judge the others by.
func (s *Set) dropUseless(read int64, finished bool) error {
	if j := slices.IndexFunc(s.predictors, func(p *field) bool { return p.asked && tooManyLevels(p) }); j >= 0 {
		return s.file.Errorf(0, "column %s has more than the limit of %s levels; leave it out, or use it as --group",
			table.Quote(s.file.Columns[s.predictors[j].column].Name), layout.Count(maxLevels))
	}
	sparse := func(p *field) string {
		switch {
		case finished && p.missing == read:
			return "is empty"
		case finished && p.levels != nil && 2*p.missing > read:
			return "is text that most rows lack"
		}
		return ""
	}
	uninformative := func(p *field) string {
		switch n := s.Rows; {
		case p.levels == nil:
		case tooManyLevels(p) || finished && n > 3 && 10*int64(len(p.levels.names)) >= 9*n:
			return "is an identifier or free text"
		case finished && len(p.levels.names) == 1 && n > 1:
			return "holds one text throughout"
		}
		return ""
	}
	for _, reason := range []func(*field) string{sparse, uninformative} {
		before := len(s.predictors)
		s.predictors = slices.DeleteFunc(s.predictors, func(p *field) bool {
			if p.asked || reason(p) == "" {
				return false
			}
			s.leaveOut(p.column, reason(p))
			return true
		})
		if len(s.predictors) < before {
			break
		}
	}
	return nil
}

// finish orders the levels, describes the columns and notes what was left out.
func (s *Set) finish(read, weightless int64) error {
	if s.Rows == 0 && weightless > 0 {
		return s.file.Errorf(0, "every complete row has a weight of zero")
	}
	if s.Rows == 0 {
		return s.file.Errorf(0, "every row has a missing value (%s); leave out columns with --exclude", s.missingByColumn())
	}
	if incomplete := read - s.Rows - weightless; incomplete > 0 {
		s.note("Left out %s of %s rows for missing values: %s.", layout.Count(incomplete), layout.Count(read), s.missingByColumn())
	}
	if weightless > 0 {
		s.note("Left out %s of %s rows for a weight of zero.", layout.Count(weightless), layout.Count(read))
	}
	for j, p := range s.predictors {
		col := estim.Column{Name: s.file.Columns[p.column].Name}
		if p.levels != nil {
			recode, err := s.settle(p)
			if err != nil {
				return err
			}
			col.Levels, col.Ordered = p.levels.names, p.levels.ordered
			for _, r := range s.held {
				for at := j; at < len(r.x); at += len(s.predictors) {
					r.x[at] = float64(recode[int(r.x[at])])
				}
			}
		} else if s.file.Columns[p.column].Kind == table.Date {
			col.Name += DateSuffix
		}
		s.Columns = append(s.Columns, col)
	}
	for _, p := range s.fields() {
		if p.levels == nil {
			s.file.NoteUnit(p.column)
		}
	}
	return nil
}

// missingByColumn lists the columns that miss most values, with their counts.
func (s *Set) missingByColumn() string {
	const shown = 10
	fields := slices.DeleteFunc(s.fields(), func(p *field) bool { return p.missing == 0 })
	slices.SortStableFunc(fields, func(a, b *field) int { return cmp.Compare(b.missing, a.missing) })
	var counts []string
	for _, p := range fields[:min(len(fields), shown)] {
		counts = append(counts, fmt.Sprintf("%s in %s", layout.Count(p.missing), table.Quote(s.file.Columns[p.column].Name)))
	}
	if len(fields) > shown {
		counts = append(counts, fmt.Sprintf("and some in %d more columns", len(fields)-shown))
	}
	return strings.Join(counts, ", ")
}
