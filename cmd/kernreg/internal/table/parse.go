package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A parser turns chunks into blocks. It is safe for concurrent use.
type parser struct {
	*File
	advice func(column int) string
	slots  []slot // by column

	// The decimal mark of a plain number in quotes, and of one without. Where there
	// can be none it is a digit, which scanNumber never takes for a mark.
	mark, bareMark byte
}

// A slot says where in a block's row a column goes; −1 is nowhere.
type slot struct {
	number, text int
	plain        bool // a number that is likely to be written plainly
	end          byte // what follows the cell
}

func newParser(f *File, req Request) *parser {
	p := &parser{File: f, advice: req.Advice, slots: slices.Repeat([]slot{{-1, -1, false, f.delimiter}}, len(f.Columns))}
	p.slots[len(p.slots)-1].end = '\n'
	for k, j := range req.Texts {
		p.slots[j].text = k
	}
	for k, j := range req.Numbers {
		col := f.Columns[j]
		p.slots[j].number, p.slots[j].plain = k, col.Kind != Date && col.Unit == "" && p.slots[j].text < 0
	}
	p.mark = [...]byte{unknownMark: '0', likelyPoint: '.', point: '.', comma: ','}[f.decimal]
	if p.bareMark = p.mark; p.mark == f.delimiter {
		p.bareMark = '0'
	}
	return p
}

func (p *parser) parse(b *Block) error {
	text, line := b.chunk, b.line
	b.Rows, b.trailing, b.skipped = 0, 0, skipped{}
	b.Lines, b.Gaps, b.Numbers, b.texts = b.Lines[:0], b.Gaps[:0], b.Numbers[:0], b.texts[:0]
	var cells [][]byte
	for at := 0; at < len(text); {
		numbers, texts := (b.Rows+1)*b.width, (b.Rows+1)*b.textWidth
		b.Numbers, b.texts = slices.Grow(b.Numbers, b.width), slices.Grow(b.texts, b.textWidth)
		row, words := b.Numbers[numbers-b.width:numbers], b.texts[texts-b.textWidth:texts]

		next, kept := p.quickRow(text, at, row, words)
		lines := 1
		if !kept || len(p.totals) > 0 && p.totals[line] {
			var err error
			if cells, next, err = splitRow(cells[:0], text, at, p.delimiter); err != nil {
				return p.Errorf(line, "%w", err)
			}
			if kept = p.isData(b, text[at:next], cells, line); kept {
				if err := p.row(cells, line, row, words); err != nil {
					return err
				}
			}
			lines = bytes.Count(text[at:next], newline)
		}
		if kept {
			b.Numbers, b.texts = b.Numbers[:numbers], b.texts[:texts]
			b.Lines, b.Gaps = append(b.Lines, line), append(b.Gaps, b.trailing)
			b.Rows, b.trailing = b.Rows+1, 0
		}
		at, line = next, line+lines
	}
	return nil
}

// quickRow reads the usual row, of one line and the table's width, in one pass.
// It declines any other, and any with an error, and leaves those to isData and row.
func (p *parser) quickRow(text []byte, at int, numbers []float64, texts [][]byte) (next int, ok bool) {
	delimiter, last := p.delimiter, len(p.slots)-1
	for j := range p.slots {
		s := &p.slots[j]
		if s.plain {
			from, mark, quoted := at, p.bareMark, text[at] == '"'
			if quoted {
				from, mark = at+1, p.mark
			} else if text[at] == ' ' {
				from++
			}
			if v, end, ok := scanNumber(text, from, mark); ok && (!quoted || text[end] == '"') {
				if quoted {
					end++
				}
				if text[end] == '\r' {
					end++
				}
				if text[end] == s.end && (s.end != ' ' || text[end+1] > ' ') {
					numbers[s.number], at = v, end+1
					continue
				}
			}
		}
		cell, next, err := nextCell(text, at, delimiter)
		if err != nil || (text[next-1] == '\n') != (j == last) || j == 0 && !p.ordinary(cell, text[next:]) ||
			len(cell)+1 < next-at && bytes.Contains(text[at:next-1], newline) {
			return 0, false
		}
		if s.number >= 0 {
			if numbers[s.number], ok = p.Number(j, cell); !ok {
				return 0, false
			}
		}
		if s.text >= 0 {
			if texts[s.text] = cell; !utf8.Valid(cell) {
				return 0, false
			}
		}
		at = next
	}
	return at, true
}

// ordinary reports whether a row is certainly data, going by its first cell and what follows.
func (p *parser) ordinary(cell, rest []byte) bool {
	if len(cell) == 0 || cell[0] == '#' || cell[0] == '`' || len(cell) <= 3 && p.Columns[0].Kind == Date {
		return false
	}
	// An empty second cell may follow a footnote.
	if len(rest) < 2 || rest[0] == p.delimiter || rest[0] <= '\r' || rest[0] == '"' && rest[1] == '"' {
		return false
	}
	return summaryOf(cell) == noSummary && (cell[0]-'0' < 10 || bytes.IndexByte(cell, ':') < 0)
}

// isData reports whether a row is one of data, and counts it in b if it is empty.
func (p *parser) isData(b *Block, text []byte, cells [][]byte, line int) bool {
	first := label(cells)
	switch {
	case remark(text, cells, len(p.slots)):
		if len(cells) == len(p.slots) && slices.ContainsFunc(cells, isValue) { // it may be a row whose name starts so
			b.skipped.add(skipped{1, line, line, string(cells[0])})
		}
	case first < 0:
		if len(p.slots) == 1 && text[0] == '"' { // a missing value, as pandas writes it
			return true
		}
		if len(cells) > 1 || len(p.slots) == 1 {
			b.trailing++
		}
	case p.skips(cells, first, line):
		b.trailing++
		b.skipped.add(skipped{1, line, line, string(cells[first])})
	default:
		return true
	}
	return false
}

// skips reports whether a row, whose first text is in column j, is not an observation.
func (p *parser) skips(cells [][]byte, j, line int) bool {
	return p.summarizes(cells, j, line) || p.footnote(cells, j) || p.repeatsHeader(cells)
}

// row reads a row that has been split.
func (p *parser) row(cells [][]byte, line int, numbers []float64, texts [][]byte) error {
	if err := p.checkWidth(cells, line); err != nil {
		return err
	}
	for j, s := range p.slots {
		var cell []byte
		if j < len(cells) {
			cell = cells[j]
		}
		if (s.number >= 0 || s.text >= 0) && !utf8.Valid(cell) {
			return p.CellErrorf(line, j, notUTF8, Quote(string(cell)))
		}
		if s.text >= 0 {
			texts[s.text] = cell
		}
		if s.number >= 0 {
			var ok bool
			if numbers[s.number], ok = p.Number(j, cell); !ok {
				why := p.whyNot(cell, j)
				if line < p.startLine+5 && (!p.Named || len(cells) > 1 && !slices.ContainsFunc(cells, isValue)) {
					why += fmt.Sprintf("; if this line names the columns, add --header %d", line)
				}
				return p.CellErrorf(line, j, "%s %s", Quote(string(cell)), why)
			}
		}
	}
	return nil
}

// checkWidth lets a row add empty cells, and lack those of unnamed empty columns.
// Any other row may have its values under the wrong names.
func (p *parser) checkWidth(cells [][]byte, line int) error {
	width := len(p.slots)
	if overflows(cells, width) {
		return p.Errorf(line, "the row has %d cells, and the table has %d columns; put quotes around any cell that holds a %q, "+
			"or name the right delimiter with --delimiter", len(cells), width, p.delimiter)
	}
	if len(cells) < width && slices.ContainsFunc(p.Columns[len(cells):], func(c Column) bool { return !c.Unnamed || c.Kind != Empty }) {
		return p.Errorf(line, "the row that starts %s has only %d of the table's %d columns; complete it or delete it",
			Quote(string(cells[0])), len(cells), width)
	}
	return nil
}

// Number reads a trimmed cell of column j as [Request.Numbers] are read.
func (f *File) Number(j int, cell []byte) (v float64, ok bool) {
	if len(cell) == 0 || cell[0]-'0' >= 10 && missingNumber(cell) {
		return math.NaN(), true
	}
	col := &f.Columns[j]
	if col.Kind == Date {
		t, ok := ParseDate(string(cell), col.order)
		return days(t), ok
	}
	s, ok := spell(cell)
	if !ok {
		// Accounting formats write zero as a dash beside the currency.
		return 0, bytes.Count(cell, []byte("-")) == 1 && isCurrency(trim(bytes.Trim(cell, "-")))
	}
	v, ok, ambiguous := s.read(f.decimal)
	// A bare 0.12 among percentages could be 12% or 0.12%.
	sameUnit := string(s.unit) == col.Unit || len(s.unit) == 0 && (v == 0 || isCurrency([]byte(col.Unit)))
	return v, ok && !ambiguous && sameUnit
}

// whyNot says why Number declined a cell, and what to do.
func (p *parser) whyNot(cell []byte, j int) string {
	col := &p.Columns[j]
	if col.Kind == Date {
		if dayFirst, monthFirst := dateOrders(string(cell)); dayFirst && monthFirst {
			return "could have the day or the month first; say which with --dates dmy or --dates mdy"
		}
		return "is not a date like the others in its column"
	}
	if s, ok := spell(cell); ok {
		_, ok, ambiguous := s.read(p.decimal)
		_, eitherWay, _ := s.read(unknownMark)
		switch {
		case ambiguous:
			return "could have a decimal mark or a thousands separator; name the decimal mark with --decimal point or --decimal comma"
		case ok && col.Unit != "":
			return "is not in " + col.Unit + ", as the other numbers in its column are"
		case !ok && eitherWay && p.decimal == comma:
			return "is not a number with a decimal comma, as the others are; correct it, or add --decimal point"
		case !ok && eitherWay:
			return "is not a number with a decimal point, as the others are; correct it, or add --decimal comma"
		}
	}
	if word := strings.ToLower(strings.TrimLeft(string(cell), "+-")); word == "inf" || word == "infinity" || word == "∞" {
		return "is not a finite number; correct it, or leave the cell empty"
	}
	why := "is not a number; correct it, or leave the cell empty"
	if len(bytes.Trim(cell, "-–—")) == 0 {
		why = "is not a number, and could mean zero or no value; write 0, or leave the cell empty"
	}
	if p.advice != nil {
		why += p.advice(j)
	}
	return why
}
