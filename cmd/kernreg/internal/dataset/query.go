package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// A Query reads a table's rows as a model takes them. Its methods are safe for concurrent use.
type Query struct {
	Request table.Request
	Kept    []string // the names of the columns to copy

	file    *table.File
	schema  *estim.Schema
	columns []int            // the table's, for each of the model's
	slots   []int            // and their places in Request.Numbers or Request.Texts
	codes   []map[string]int // nil for a number
	kept    []int            // places in Request.Texts
}

// NewQuery matches a model's columns with f's, and finds the columns to keep.
func NewQuery(f *table.File, schema *estim.Schema, keep []string) (*Query, error) {
	q := &Query{file: f, schema: schema, codes: make([]map[string]int, schema.Len())}
	for j := range schema.Len() {
		for code := range schema.Levels(j) {
			if code == 0 {
				q.codes[j] = map[string]int{}
			}
			q.codes[j][table.Level(schema.Level(j, code))] = code
		}
	}
	f.SkipCodes = true
	match := q.matchByName
	if !f.Named {
		match = q.matchByPosition
	}
	if err := match(); err != nil {
		return nil, err
	}

	text := func(column int) int {
		if !slices.Contains(q.Request.Texts, column) {
			q.Request.Texts = append(q.Request.Texts, column)
		}
		return slices.Index(q.Request.Texts, column)
	}
	for j, column := range q.columns {
		if q.codes[j] != nil {
			for level := range q.codes[j] {
				f.KeepLevel(column, level)
			}
			q.slots = append(q.slots, text(column))
			continue
		}
		q.slots, q.Request.Numbers = append(q.slots, len(q.Request.Numbers)), append(q.Request.Numbers, column)
		// The model, not the file, says whether these are dates.
		if f.Columns[column].Kind = table.Number; strings.HasSuffix(schema.Name(j), DateSuffix) && f.Columns[column].Name != schema.Name(j) {
			f.Columns[column].Kind = table.Date
		}
		f.NoteUnit(column)
	}
	for _, name := range keep {
		column, err := f.Find(name)
		if err != nil {
			return nil, fmt.Errorf("--keep: %w", err)
		}
		q.Kept, q.kept = append(q.Kept, f.Columns[column].Name), append(q.kept, text(column))
	}
	return q, nil
}

func (q *Query) matchByName() error {
	q.columns = nil
	owner := map[int]string{}
	for j := range q.schema.Len() {
		name := q.schema.Name(j)
		if len(q.file.Lookup(name)) == 0 {
			name = strings.TrimSuffix(name, DateSuffix)
		}
		column, err := q.file.Find(name)
		if err != nil {
			return fmt.Errorf("the model needs the column %s, but in %w", table.Quote(name), err)
		}
		if other, taken := owner[column]; taken {
			return q.file.Errorf(0, "the model needs both %s and %s, and only one is here", table.Quote(other), table.Quote(name))
		}
		q.columns, owner[column] = append(q.columns, column), name
	}
	return nil
}

var placeName = regexp.MustCompile(`^x[1-9]\d*$`)

// matchByPosition takes a table of just the model's columns. A wider one may be laid
// out as the training file was, which its values must bear out.
func (q *Query) matchByPosition() error {
	f, p := q.file, q.schema.Len()
	width := len(f.Columns)
	for width > p && spare(f.Columns[width-1]) {
		width--
	}
	if p == 1 && f.MaybeOneColumn {
		return f.Errorf(0, "the commas could part two columns or mark decimals; add a header, --delimiter comma or --decimal comma")
	}
	var names []string
	for j := range p {
		names = append(names, q.schema.Name(j))
	}
	if len(f.Notes) > 0 {
		f.Notes[0] = "The table has no header, so its columns were matched by position."
	}
	placed := !slices.ContainsFunc(names, func(name string) bool { return !placeName.MatchString(name) })
	if width > p && placed && q.matchByName() == nil && q.plausible() {
		return nil
	}
	q.columns = nil
	for j := range p {
		q.columns = append(q.columns, j)
	}
	if width == p {
		return nil
	}
	if width == p+1 && q.plausible() {
		f.Notes = append(f.Notes, "The last column was taken for the target, and ignored.")
		return nil
	}
	return f.Errorf(0, "the table has no header and %d columns, and the model has %d; add a header, or give just these columns in this order: %s",
		width, p, table.List(names))
}

// plausible reports whether most of each matched column's first values are ones that
// the model has seen: levels, or numbers in the training range.
func (q *Query) plausible() bool {
	for j, column := range q.columns {
		sample, fitting := q.file.Columns[column].Sample, 0
		lo, hi := q.schema.Range(j)
		for _, cell := range sample {
			_, known := q.codes[j][table.Level(cell)]
			if v, ok := q.file.Number(column, []byte(cell)); known || q.codes[j] == nil && ok && v >= lo && v <= hi {
				fitting++
			}
		}
		if 2*fitting < len(sample) {
			return false
		}
	}
	return true
}

// A Batch is the complete rows of a block.
type Batch struct {
	X    *mat.Dense
	Rows []int // their places in the block

	values []float64
}

// Fill replaces dst with the complete rows of b, in dst's memory or b's.
func (q *Query) Fill(dst *Batch, b *table.Block) error {
	p := len(q.columns)
	dst.Rows = dst.Rows[:0]
	if len(q.Request.Numbers) == p && !math.IsNaN(asm.Dot(b.Numbers, b.Numbers)) { // the usual block needs no copy
		for i := range b.Rows {
			dst.Rows = append(dst.Rows, i)
		}
		dst.X = mat.NewDense(b.Rows, p, b.Numbers)
		return nil
	}
	dst.values = slices.Grow(dst.values[:0], b.Rows*p)[:b.Rows*p]
	for i := range b.Rows {
		row, numbers, complete := dst.values[len(dst.Rows)*p:][:p], b.Row(i), true
		for j, slot := range q.slots {
			switch {
			case q.codes[j] == nil:
				row[j] = numbers[slot]
				complete = complete && !math.IsNaN(row[j])
			case b.Missing(i, slot):
				complete = false
			default:
				code, known := q.codes[j][string(b.Text(i, slot))]
				if !known {
					level := table.Level(string(b.Text(i, slot)))
					if code, known = q.codes[j][level]; !known {
						return q.file.CellErrorf(b.Lines[i], q.columns[j], "the model was not fitted with the level %s; %s",
							table.Quote(level), table.Suggest(level, Levels(q.schema, j)))
					}
				}
				row[j] = float64(code)
			}
		}
		if complete {
			dst.Rows = append(dst.Rows, i)
		}
	}
	dst.X = mat.NewDense(len(dst.Rows), p, dst.values[:len(dst.Rows)*p])
	return nil
}

// AppendKept appends row i's kept cells as CSV, each with a comma after it.
func (q *Query) AppendKept(row []byte, b *table.Block, i int) []byte {
	for _, slot := range q.kept {
		row = append(q.file.AppendCell(row, q.Request.Texts[slot], b.Text(i, slot)), ',')
	}
	return row
}

// Levels returns the levels of column j, or nil if it is not a category.
func Levels(schema *estim.Schema, j int) []string {
	var levels []string
	for code := range schema.Levels(j) {
		levels = append(levels, schema.Level(j, code))
	}
	return levels
}
