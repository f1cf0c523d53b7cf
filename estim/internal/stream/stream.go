// Package stream reads data that come in batches: it checks them, and surveys them
// in memory that does not grow with their rows.
package stream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
)

// A Layout is what all batches of a table have in common.
type Layout struct {
	Columns []estim.Column
	Grouped bool
}

// Each checks each batch, against layout too, and gives do those with a row of
// positive weight, with the number of rows before them. A batch without Columns
// takes the layout's. An empty layout is set from the first batch, and then a later
// one may add levels to the end of a category's.
func Each(ctx context.Context, batches iter.Seq2[estim.Data, error], layout *Layout, do func(s *sample.Sample, before int64) error) error {
	if batches == nil {
		return fmt.Errorf("%w: the batches are nil", estim.ErrTooFewRows)
	}
	open, before := layout.Columns == nil, int64(0)
	for batch, err := range batches {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		s, err := layout.check(ctx, batch, open)
		if bad, ok := errors.AsType[*estim.ValueError](err); ok {
			bad.Row += int(before)
		} else if err != nil && before > 0 {
			err = fmt.Errorf("the batch from row %d on: %w", before, err)
		}
		if s != nil {
			err = do(s, before)
		}
		if err != nil {
			return err
		}
		before += int64(len(batch.Y))
	}
	return ctx.Err()
}

// check returns nil and no error for a batch with no rows that count.
func (l *Layout) check(ctx context.Context, batch estim.Data, open bool) (*sample.Sample, error) {
	if len(batch.Columns) == 0 {
		batch.Columns = l.Columns
	}
	s, err := sample.New(ctx, work.Limits{Workers: 1}, batch)
	if errors.Is(err, estim.ErrTooFewRows) && (batch.X != nil || len(batch.Y) == 0) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if l.Columns == nil {
		l.Columns, l.Grouped = make([]estim.Column, s.P), s.Groups != nil
		for j, col := range s.Columns {
			l.Columns[j] = estim.Column{Name: s.Schema.Name(j), Levels: slices.Clone(col.Levels), Ordered: s.Schema.Ordered(j)}
		}
	}
	if s.P != len(l.Columns) {
		return nil, fmt.Errorf("%w: there are %d columns here, and %d elsewhere", estim.ErrShape, s.P, len(l.Columns))
	}
	if l.Grouped != (s.Groups != nil) {
		return nil, fmt.Errorf("%w: some rows have Groups and some have none", estim.ErrShape)
	}
	for j, col := range s.Columns {
		known := &l.Columns[j]
		common := min(len(col.Levels), len(known.Levels))
		switch {
		case s.Schema.Name(j) != known.Name:
			return nil, fmt.Errorf("%w: column %d is %q here, and %q elsewhere", estim.ErrShape, j, s.Schema.Name(j), known.Name)
		case (len(col.Levels) > 0) != (len(known.Levels) > 0), s.Schema.Ordered(j) != known.Ordered,
			!slices.Equal(col.Levels[:common], known.Levels[:common]):
			return nil, fmt.Errorf("%w: column %q has other levels here than elsewhere; list them in one order throughout", estim.ErrShape, known.Name)
		case len(col.Levels) > common && !open:
			return nil, &estim.LevelError{Column: known.Name, Level: col.Levels[common]}
		}
		known.Levels = append(known.Levels, col.Levels[common:]...)
	}
	return s, nil
}

// A Tally counts rows and follows the range of their columns.
type Tally struct {
	Rows   int64
	Lo, Hi []float64 // nil while there are no rows
}

// Count adds the rows of s.
func (t *Tally) Count(s *sample.Sample) {
	batch := Tally{Rows: int64(s.N), Lo: make([]float64, s.P), Hi: make([]float64, s.P)}
	for j := range s.P {
		batch.Lo[j], batch.Hi[j] = s.Schema.Range(j)
	}
	t.Merge(batch)
}

// Merge adds the rows that other counted.
func (t *Tally) Merge(other Tally) {
	if t.Lo == nil {
		t.Lo, t.Hi = slices.Clone(other.Lo), slices.Clone(other.Hi)
	}
	t.Rows += other.Rows
	for j := range other.Lo {
		t.Lo[j], t.Hi[j] = min(t.Lo[j], other.Lo[j]), max(t.Hi[j], other.Hi[j])
	}
}
