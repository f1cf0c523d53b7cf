package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/internal/layout"
	"github.com/kernreg/kernreg/mat"
)

type predictCommand struct {
	Model string `arg:"" help:"A file that fit --out wrote."`
	Path  string `arg:"" name:"data" help:"The table, or - for standard input."`

	Interval  probability   `placeholder:"LEVEL" help:"Add lower and upper, which hold a new observation with this probability, such as 0.9."`
	Quantiles []probability `placeholder:"LEVEL" help:"For nw and local-*: add these quantiles of the target, such as 0.1,0.5,0.9."`
	Gradient  bool          `help:"Add the prediction's derivative by each column, as d_COL."`
	Slopes    bool          `help:"For nw and local-*: add the slopes of the local fit, as slope_COL."`
	Band      probability   `placeholder:"LEVEL" help:"For nw and local-*: add a bootstrap confidence band for the curve, as band_lower and band_upper."`
	Keep      []string      `placeholder:"COL" help:"Copy these columns of the table to the front of the output."`
	Out       string        `placeholder:"FILE" help:"Write to this file, whole or not at all, and not to standard output."`
	Strict    bool          `help:"Fail if there is a warning, as for rows outside the training range."`
	Memory    byteSize      `placeholder:"SIZE" help:"The most memory that --interval may take, such as 8GB (default: 2GiB)."`
	Seed      uint64        `placeholder:"N" help:"The source of --band's bootstrap (default: 0)."`

	Reading readFlags `embed:""`
}

func (*predictCommand) Help() string {
	return `Prints CSV with one row for each row of the table. Columns are matched by name, or by position if the table has no header.

Examples:

	kernreg predict price.model new.csv > predictions.csv
	kernreg predict price.model new.csv --keep id --interval 0.9
	gzip -dc huge.csv.gz | kernreg predict price.model - --out predictions.csv`
}

func (c *predictCommand) Run(s *session) error {
	if c.Model == "-" && c.Path == "-" {
		return errors.New("the model and the table can't both come from standard input")
	}
	if c.Out == "-" {
		c.Out = ""
	}
	if err := s.checkOutput("--out", c.Out, c.Model, c.Path); err != nil {
		return err
	}
	model, err := s.loadModel(c.Model)
	if err != nil {
		return err
	}
	p := &prediction{model: model}
	if p.file, err = s.openTable(c.Path, c.Reading, true); err != nil {
		return err
	}
	if p.query, err = dataset.NewQuery(p.file, model.Schema(), c.Keep); err != nil {
		return err
	}
	if p.results, err = c.results(s, model); err != nil {
		return err
	}
	write := func(w io.Writer) error {
		if err := p.stream(s, w); err != nil {
			return err
		}
		if warned := p.report(s); warned && c.Strict {
			return errStrict
		}
		return nil
	}
	if c.Out != "" {
		return s.writeFile(c.Out, write)
	}
	return write(s.stdout)
}

// A prediction is one pass of a model over a table.
type prediction struct {
	model   estim.Model
	file    *table.File
	query   *dataset.Query
	results []result
	total   counts
}

// counts are the rows that a user should hear about.
type counts struct {
	rows, incomplete, outside, unreached int64
	firstOutside                         int // a line
}

// A blockOutput is the text for one block of rows, and the memory that made it.
type blockOutput struct {
	dataset.Batch
	counts
	values []float64
	text   []byte
}

// stream writes the CSV. Blocks are parsed, predicted and formatted in parallel.
func (p *prediction) stream(s *session, w io.Writer) error {
	// The header waits for the first block, so that an error in it leaves no output.
	pending := p.header()
	req := p.query.Request
	req.Prepare = p.prepare
	if !isTerminal(w) {
		req.Progress = func(done float64) { s.progress(estim.Progress{Stage: "predicting", Fraction: done}) }
		req.Progress(0)
	}
	s.meter.Clear()
	err := p.file.Scan(s.ctx, req, func(b *table.Block) error {
		out := b.State.(*blockOutput)
		p.total.add(out.counts)
		p.total.addEmpty(b.Lead)
		if pending = p.appendEmpty(pending, b.Lead); len(pending) > 0 {
			if _, err := w.Write(pending); err != nil {
				return err
			}
		}
		pending = pending[:0]
		_, err := w.Write(out.text)
		return err
	})
	if err == nil && len(pending) > 0 {
		_, err = w.Write(pending)
	}
	return err
}

func (p *prediction) header() []byte {
	kept := slices.Clone(p.query.Kept)
	var added []string
	for _, r := range p.results {
		added = append(added, r.names...)
	}
	// Or a reader who goes by name would take an earlier run's prediction for this one's.
	for i, given := range p.query.Kept {
		for slices.Contains(added, kept[i]) || kept[i] != given && slices.Contains(p.query.Kept, kept[i]) {
			kept[i] = "kept_" + kept[i]
		}
	}
	var row []byte
	for _, name := range slices.Concat(kept, added) {
		row = append(table.AppendText(row, []byte(name)), ',')
	}
	return table.EndRow(row)
}

func (p *prediction) width() int {
	width := 0
	for _, r := range p.results {
		width += len(r.names)
	}
	return width
}

func (p *prediction) appendEmpty(text []byte, rows int) []byte {
	for range rows {
		text = table.EndRow(append(text, slices.Repeat([]byte{','}, len(p.query.Kept)+p.width())...))
	}
	return text
}

func (p *prediction) prepare(ctx context.Context, b *table.Block) error {
	out, reused := b.State.(*blockOutput)
	if !reused {
		out = new(blockOutput)
		b.State = out
	}
	if err := p.query.Fill(&out.Batch, b); err != nil {
		return err
	}
	n, width := len(out.Rows), p.width()
	out.counts = counts{rows: int64(b.Rows), incomplete: int64(b.Rows - n)}
	out.values = slices.Grow(out.values[:0], n*width)[:n*width]
	if n > 0 {
		if err := p.compute(ctx, out, b); err != nil {
			return err
		}
	}

	text, k, schema := out.text[:0], 0, p.model.Schema()
	for i := range b.Rows {
		text = p.query.AppendKept(p.appendEmpty(text, b.Gaps[i]), b, i)
		out.addEmpty(b.Gaps[i])
		complete := k < n && out.Rows[k] == i
		for j := range width {
			if complete {
				text = table.AppendNumber(text, out.values[j*n+k])
			}
			text = append(text, ',')
		}
		if text = table.EndRow(text); !complete {
			continue
		}
		if !schema.InRange(out.X.Row(k)) {
			out.add(counts{outside: 1, firstOutside: b.Lines[i]})
		}
		if math.IsNaN(out.values[k]) {
			out.unreached++
		}
		k++
	}
	out.text = text
	return nil
}

// compute fills out.values, a result's column after another, for the complete rows.
func (p *prediction) compute(ctx context.Context, out *blockOutput, b *table.Block) error {
	n, values := len(out.Rows), out.values
	for _, r := range p.results {
		dst := mat.NewDense(len(r.names), n, values[:len(r.names)*n])
		values = values[len(r.names)*n:]
		err := r.compute(ctx, dst, out.X)
		if err == nil || errors.Is(err, local.ErrEmptyWindow) { // which leaves NaN in those rows only
			continue
		}
		// The error names a row of the block. Find it again, to name its line.
		for k := 0; k < n && ctx.Err() == nil; k++ {
			if _, err := p.model.Predict(out.X.Row(k)); err != nil && !errors.Is(err, local.ErrEmptyWindow) {
				return p.file.Errorf(b.Lines[out.Rows[k]], "%w", err)
			}
		}
		return p.file.Errorf(0, "in the rows from line %d on: %w", b.Lines[0], err)
	}
	return nil
}

func (c *counts) add(more counts) {
	if c.outside == 0 {
		c.firstOutside = more.firstOutside
	}
	c.rows, c.incomplete = c.rows+more.rows, c.incomplete+more.incomplete
	c.outside, c.unreached = c.outside+more.outside, c.unreached+more.unreached
}

func (c *counts) addEmpty(rows int) {
	c.rows, c.incomplete = c.rows+int64(rows), c.incomplete+int64(rows)
}

// report tells what the output does not show, and returns whether it warned.
func (p *prediction) report(s *session) (warned bool) {
	t := p.total
	share := func(n int64) string { return fmt.Sprintf("%s of %s rows", layout.Count(n), layout.Count(t.rows)) }
	s.note(p.file.Notes...)
	if t.incomplete > 0 {
		s.note(fmt.Sprintf("A value is missing in %s, whose prediction is empty.", share(t.incomplete)))
	}
	if t.outside > 0 {
		s.warn(fmt.Sprintf("The prediction is an extrapolation for %s, which lie outside the training range; the first is on line %d.",
			share(t.outside), t.firstOutside))
	}
	if t.unreached > 0 {
		s.warn(fmt.Sprintf("The kernel reaches no training row from %s, whose prediction is empty; "+
			"refit with a wider --bandwidth or --kernel gaussian.", share(t.unreached)))
	}
	return t.outside+t.unreached > 0
}
