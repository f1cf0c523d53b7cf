package table

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// A summary is what a row's first text says that it holds, if not an observation.
type summary uint8

const (
	noSummary  summary = iota
	total              // words that are never anything else
	maybeTotal         // words that may be a name too: Total is an oil company
	statistic          // a word that is often a category's level, such as "average"
	codes              // the rows under the header of FRED-MD and FRED-QD
)

func summaryOf(label []byte) summary {
	var lower [len("grand total:")]byte
	if len(label) <= len(lower) {
		for i, c := range label {
			lower[i] = c | 0x20 // which leaves a space and a colon as they are
		}
		switch strings.TrimSuffix(string(lower[:len(label)]), ":") {
		case "totals", "grand total", "subtotal", "summe", "gesamt", "insgesamt", "totale", "totaal":
			return total
		case "total", "sum":
			return maybeTotal
		case "average", "avg", "mean", "median", "minimum", "maximum", "stdev", "std", "count":
			return statistic
		case "transform", "tcode", "factors":
			return codes
		}
	}
	if n := len(label) - len("total "); n > 0 && (label[5] == ' ' && bytes.EqualFold(label[:5], []byte("total")) ||
		label[n] == ' ' && bytes.EqualFold(label[n+1:], []byte("total"))) {
		return maybeTotal
	}
	return noSummary
}

type keptLevel struct {
	column int
	text   string
}

// KeepLevel says that a row which starts with this text, in this column, is an
// observation, even if the text is "Total".
func (f *File) KeepLevel(column int, level string) {
	if summaryOf([]byte(level)) != noSummary {
		f.levels[keptLevel{column, level}] = true
	}
}

// labelKind returns what the text in a row's column j says of the row.
func (f *File) labelKind(cells [][]byte, j int) summary {
	if f.levels[keptLevel{j, string(cells[j])}] {
		return noSummary
	}
	return summaryOf(cells[j])
}

// A running sum of a column's numbers.
type running struct {
	count, terms            int // its numbers, and those that are not 0
	sum, squares, low, high float64
}

func (r *running) add(v float64) {
	if math.IsNaN(v) {
		return
	}
	if r.count++; r.count == 1 {
		r.low, r.high = v, v
	}
	r.sum, r.squares, r.low, r.high = r.sum+v, r.squares+v*v, min(r.low, v), max(r.high, v)
	if v != 0 {
		r.terms++
	}
}

// near allows for the rounding of published figures.
func near(v, want float64) bool { return v != 0 && math.Abs(v-want) <= 0.002*math.Abs(v) }

func (r running) addsUpTo(v float64) bool { return r.terms > 1 && near(v, r.sum) }

func (r running) averages(v float64) bool {
	return r.count > 2 && math.Abs(v-r.sum/float64(r.count)) <= 0.02*(r.high-r.low)
}

// isWithin reports whether v could be the total of these rows and more, and not one of them.
func (r running) isWithin(v float64) bool {
	return r.terms > 2 && math.Abs(v) >= math.Abs(r.sum) && math.Abs(v) > 3*max(r.high, -r.low)
}

// isHalfOf reports whether v, which is among the numbers, is the sum of all the others.
// So is 3 by chance after 1 and 2, and nearly so the last of any doubling series.
func (r running) isHalfOf(v float64) bool {
	return r.terms > 5 && near(v, r.sum-v) && r.squares-v*v < 0.3*v*v
}

// numbers returns a row's numbers by column, with NaN for any other cell.
func (f *File) numbers(cells [][]byte) []float64 {
	row := slices.Repeat([]float64{math.NaN()}, len(f.Columns))
	for j, cell := range cells[:min(len(cells), len(row))] {
		if f.Columns[j].Kind != Number {
			continue
		}
		if v, ok := f.Number(j, cell); ok {
			row[j] = v
		}
	}
	return row
}

// agree returns how many of a row's numbers stand in a relation to their columns, and how many don't.
func agree(columns []running, row []float64, relation func(running, float64) bool) (yes, no int) {
	for j, v := range row {
		if relation(columns[j], v) {
			yes++
		} else if !math.IsNaN(v) {
			no++
		}
	}
	return yes, no
}

// label returns the place of a row's first cell that is not empty, or −1.
func label(cells [][]byte) int {
	return slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
}

// findTotals marks those of the first rows whose numbers sum up or average others. A
// label alone does not tell: totals go by any name or none, and Total may be a name.
func (f *File) findTotals(rows []headRow) {
	f.totals, f.sums = map[int]bool{}, make([]running, len(f.Columns))
	values, kinds := make([][]float64, len(rows)), make([]summary, len(rows))
	for i, row := range rows {
		kinds[i] = f.labelKind(row.cells, label(row.cells))
		if values[i] = f.numbers(row.cells); kinds[i] == noSummary {
			for j, v := range values[i] {
				f.sums[j].add(v)
			}
		}
	}
	run, subtotals := make([]running, len(f.Columns)), 0
	for i, row := range rows {
		found, atFoot := false, i >= len(rows)-5
		switch kinds[i] {
		case noSummary:
			yes, no := agree(f.sums, values[i], running.isHalfOf)
			found = (i == 0 || atFoot) && yes > 1 && yes >= no
		case total, maybeTotal:
			ofRun, others := agree(run, values[i], running.addsUpTo)
			ofAll, _ := agree(f.sums, values[i], running.addsUpTo)
			if found = ofAll > 0 || ofRun > 0 && ofRun >= others; found && ofAll == 0 {
				subtotals++
			}
			fallthrough
		case statistic:
			yes, no := agree(f.sums, values[i], running.averages)
			found = found || atFoot && yes > 1 && no == 0
		}
		if found {
			f.totals[row.line] = true
			clear(run)
			continue
		}
		if kinds[i] == noSummary && slices.ContainsFunc(row.classes, class.value) {
			f.lastPlain = row.line
		}
		for j, v := range values[i] {
			run[j].add(v)
		}
	}
	if subtotals > 1 {
		f.subtotalsPast = rows[len(rows)-1].line
	}
}

// summarizes reports whether a row whose first text is in column j sums up or describes
// the others. Its numbers would otherwise be fitted, unseen, whenever that column is left out.
func (p *parser) summarizes(cells [][]byte, j, line int) bool {
	if j >= len(p.slots) || p.levels[keptLevel{j, string(cells[j])}] {
		return false
	}
	if p.totals[line] {
		return true
	}
	switch kind, col := summaryOf(cells[j]), &p.Columns[j]; kind {
	case noSummary:
		return false
	case maybeTotal:
		beyond, _ := agree(p.sums, p.numbers(cells), running.isWithin)
		return col.Kind != Text || beyond > 0 || p.subtotalsPast > 0 && line > p.subtotalsPast
	default:
		if kind == statistic && col.Kind == Text && line < p.lastPlain { // Mean is a surname, above the foot
			return false
		}
		return kind == total || col.labels && p.slots[j].number < 0 && (kind == statistic || p.SkipCodes)
	}
}

// A Foot follows a scan, to find a row of sums under a table that is too long for its
// first rows to show one. A few columns are evidence enough.
type Foot struct {
	sums [4]running
	last []float64
	line int
}

// Add takes in the next block.
func (t *Foot) Add(b *Block) {
	from := max(0, b.width-len(t.sums)) // a fit asks for its target last
	for i := range b.Rows {
		for k, v := range b.Row(i)[from:] {
			t.sums[k].add(v)
		}
	}
	t.last, t.line = append(t.last[:0], b.Row(b.Rows - 1)[from:]...), b.Lines[b.Rows-1]
}

// SkipTotal reports whether the last row of a finished scan sums up the others. If so,
// later scans skip it.
func (f *File) SkipTotal(t *Foot) bool {
	yes, no := agree(t.sums[:], t.last, running.isHalfOf)
	if yes < 2 || yes < no || f.totals[t.line] {
		return false
	}
	f.totals[t.line] = true
	return true
}

// IsCodeLabel reports whether a cell opens a row of codes in a FRED-MD or FRED-QD file.
func IsCodeLabel(cell string) bool { return summaryOf([]byte(cell)) == codes }
