// Package dataset turns a table into the data that estimators take: it picks the
// columns, codes the categories and leaves out the rows with a missing value.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// holdBytes is the most that Open keeps of what it reads. A larger table is read
// again, in batches or into memory of the right size.
const holdBytes = 64 << 20

// A Set is the chosen part of a table, which has been read once and found sound.
type Set struct {
	Columns []estim.Column
	Target  string
	Rows    int64    // that are complete, with a weight above zero
	Notes   []string // what was left out, and how the file was read

	file       *table.File
	limits     work.Limits
	predictors []*field
	target     *field
	weights    *field // or nil
	group      *field // or nil

	held []*rows // all the rows, or nil if there are too many
}

// Open reads f once, to check every value and to count rows and levels. It reports
// progress to limits, whose memory bounds [Set.Load].
func Open(ctx context.Context, f *table.File, choice Choice, limits work.Limits) (*Set, error) {
	s := &Set{file: f, limits: limits}
	f.SkipCodes = true
	if err := s.choose(choice); err != nil {
		return nil, err
	}
	if err := s.survey(ctx); err != nil {
		return nil, err
	}
	s.Notes = slices.Concat(f.Notes, s.Notes)
	return s, nil
}

// File returns the table that the set was chosen from.
func (s *Set) File() *table.File { return s.file }

// Index returns the place among Columns of the predictor that a user calls name.
func (s *Set) Index(name string) (int, error) {
	column, err := s.file.Find(name)
	if err != nil {
		return 0, err
	}
	j := slices.IndexFunc(s.predictors, func(p *field) bool { return p.column == column })
	if j < 0 {
		return 0, fmt.Errorf("column %s is not among the predictors; add it to --columns", table.Quote(name))
	}
	return j, nil
}

// Load returns all the rows.
func (s *Set) Load(ctx context.Context) (estim.Data, error) {
	width := len(s.predictors)
	if err := s.limits.Reserve("holding the table", float64(s.Rows)*float64(width+1)); err != nil {
		return estim.Data{}, err
	}
	n := int(s.Rows)
	all := rows{x: make([]float64, 0, n*width), y: make([]float64, 0, n)}
	err := s.each(ctx, s.progress, func(r *rows) error {
		all.x, all.y = append(all.x, r.x...), append(all.y, r.y...)
		all.weights, all.groups = append(all.weights, r.weights...), append(all.groups, r.groups...)
		return nil
	})
	if err != nil {
		return estim.Data{}, err
	}
	s.held = []*rows{&all}
	return s.data(&all), nil
}

// Batches yields the rows in order, in batches of any size, in memory that does not
// grow with the file. It may be ranged over any number of times, and codes levels and
// groups the same way each time. A batch must not be changed, nor kept past its turn.
func (s *Set) Batches(ctx context.Context) iter.Seq2[estim.Data, error] {
	return func(yield func(estim.Data, error) bool) {
		stopped := errors.New("stopped")
		err := s.each(ctx, nil, func(r *rows) error {
			if !yield(s.data(r), nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(estim.Data{}, err)
		}
	}
}

// each calls do for every run of rows, from memory if they are held.
func (s *Set) each(ctx context.Context, progress func(float64), do func(*rows) error) error {
	if s.held != nil {
		for _, r := range s.held {
			if err := do(r); err != nil {
				return err
			}
		}
		return nil
	}
	changed := s.file.Errorf(0, "the file changed while it was being read")
	var r rows
	left := s.Rows
	err := s.file.Scan(ctx, s.request(progress), func(b *table.Block) error {
		if err := s.convert(&r, b); err != nil || len(r.y) == 0 {
			return err
		}
		if left -= int64(len(r.y)); left < 0 {
			return changed
		}
		return do(&r)
	})
	if err == nil && left > 0 {
		return changed
	}
	return err
}

func (s *Set) progress(done float64) { s.limits.Report("reading", done) }

func (s *Set) data(r *rows) estim.Data {
	x := mat.NewDense(len(r.y), len(s.Columns), r.x)
	return estim.Data{X: x, Y: r.y, Weights: r.weights, Groups: r.groups, Columns: s.Columns, Target: s.Target}
}

func (s *Set) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}
