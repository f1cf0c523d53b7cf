package table

import (
	"bytes"
	"slices"
)

// describe sets the columns' kinds and the decimal mark from the first rows of data.
func (f *File) describe(body []headRow, opts Options) {
	var rows []headRow
	for _, row := range body {
		if row.filled > 0 && len(row.cells) >= len(f.Columns) && !remark(row.text, row.cells, len(f.Columns)) {
			rows = append(rows, row)
		}
	}
	f.findKinds(rows, opts)
	f.findTotals(rows)
	if kept := f.observations(rows); len(kept) < len(rows) {
		f.findKinds(kept, opts)
	}
}

// observations returns those of the first rows that a scan won't skip, whichever columns it reads.
func (f *File) observations(rows []headRow) (kept []headRow) {
	p := newParser(f, Request{})
	for i, row := range rows {
		j := label(row.cells)
		kind := f.labelKind(row.cells, j)
		if undecided := kind == statistic && !f.totals[row.line]; !undecided && p.skips(row.cells, j, row.line) {
			continue
		}
		if kept = append(kept, row); kind == maybeTotal && i == len(rows)-1 {
			f.note("The row %s on line %d does not add up the others, and was read as one of them.", Quote(string(row.cells[j])), row.line)
		}
	}
	return kept
}

func (f *File) findKinds(rows []headRow, opts Options) {
	points, commas := 0, 0
	for j := range f.Columns {
		col, t := &f.Columns[j], tally{}
		col.Sample = nil
		for _, row := range rows {
			if cell := row.cells[j]; !missing(cell) {
				col.Sample = append(col.Sample, string(cell))
				t.add(cell, row.classes[j])
			}
		}
		if col.Kind, col.Unit = t.kind(); col.Kind == Text && t.numbers > 2 && mostlyMarks(col.Sample) {
			col.Kind = Number
		}
		if col.order = opts.Dates; col.order == UnknownOrder && t.dayFirst > t.monthFirst {
			col.order = DayFirst
		} else if col.order == UnknownOrder && t.monthFirst > t.dayFirst {
			col.order = MonthFirst
		}
		if col.Kind == Number {
			points, commas = points+t.points, commas+t.commas
		}
		if col.labels = true; col.Kind == Text {
			f.findLevels(j)
		}
	}
	switch {
	case opts.Decimal == ',' || opts.Decimal == 0 && commas > points:
		f.decimal = comma
	case opts.Decimal == '.' || points > 0:
		f.decimal = point
	case f.delimiter == ',' || f.delimiter == ' ' || f.delimiter == noDelimiter:
		f.decimal = likelyPoint
	}
}

// mostlyMarks reports whether cells are many different numbers among a few words, such
// as ND or <0.5, however often those recur.
func mostlyMarks(cells []string) bool {
	distinct, numbers := slices.Compact(slices.Sorted(slices.Values(cells))), 0
	for _, cell := range distinct {
		if IsNumber(cell) {
			numbers++
		}
	}
	return numbers > 2 && 2*numbers > len(distinct)
}

// findLevels tells a text column of names from a category. A level that recurs
// throughout is kept, as in a table of men, women and the total.
func (f *File) findLevels(j int) {
	col, counts := &f.Columns[j], map[string]int{}
	for _, cell := range col.Sample {
		if counts[cell]++; counts[cell] > 1 && 10*counts[cell] > len(col.Sample) {
			f.KeepLevel(j, cell)
		}
	}
	col.labels = len(counts) > 5 && 10*len(counts) >= 9*len(col.Sample)
}

// A tally is the evidence of what a column holds.
type tally struct {
	cells, numbers, dates int
	units                 map[string]int // of the numbers that have one
	attached              int            // numbers that touch their unit, as in 4WD or 2b
	fractions             int            // those of them that are not whole
	points, commas        int            // numbers that need that decimal mark
	dayFirst, monthFirst  int            // dates that can be read in that order
}

func (t *tally) add(cell []byte, c class) {
	if c == absent {
		return
	}
	t.cells++
	if c == dated {
		t.dates++
		dayFirst, monthFirst := dateOrders(string(cell))
		if dayFirst {
			t.dayFirst++
		}
		if monthFirst {
			t.monthFirst++
		}
		return
	}
	s, ok := spell(cell)
	if !ok {
		return
	}
	_, withPoint := s.value('.')
	_, withComma := s.value(',')
	switch {
	case !withPoint && !withComma:
		return
	case !withComma:
		t.points++
	case !withPoint:
		t.commas++
	}
	if len(s.unit) > 0 {
		if t.units == nil {
			t.units = map[string]int{}
		}
		t.units[string(s.unit)]++
	}
	if !s.attached {
		t.numbers++
	} else if t.attached++; bytes.ContainsAny(s.digits, ".,") {
		t.fractions++
	}
}

// kind leans to Number. A category that is taken for numbers gives an error that a
// flag settles, while numbers taken for a category would give a wrong fit.
func (t *tally) kind() (kind Kind, unit string) {
	most := 0
	for u, n := range t.units {
		if n > most || n == most && u < unit {
			unit, most = u, n
		}
	}
	if t.fractions > 0 || t.attached > 20 && len(t.units) == 1 && t.attached == t.cells {
		t.numbers += t.attached
	}
	if 2*most <= t.numbers {
		unit = ""
	}
	switch {
	case t.cells == 0:
		return Empty, ""
	case 2*t.dates >= t.cells:
		return Date, ""
	case 5*t.numbers >= t.cells:
		return Number, unit
	}
	return Text, ""
}
