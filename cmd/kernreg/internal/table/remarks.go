package table

import (
	"bytes"
	"regexp"
	"slices"
)

// remark reports whether a row, in a table of that width, is a comment or the fence
// around text that was copied from Markdown. #N/A and #ff0000 start rows of data.
func remark(row []byte, cells [][]byte, width int) bool {
	return row[0] == '#' && (row[1] == ' ' || len(cells) < width || overflows(cells, width)) || bytes.HasPrefix(row, []byte("```"))
}

// overflows reports whether a row has text past the table's last column.
func overflows(cells [][]byte, width int) bool {
	return len(cells) > width && label(cells[width:]) >= 0
}

var noteLead = regexp.MustCompile(`^(?i:(data )?sources?|(foot)?notes?|quellen?|fuente|fonte|last updated|data from database) ?:`)

// footnote reports whether a row, whose first text is in column j, is words that a
// publisher put among or under the rows. A name with its values missing is still a row,
// and a short cell with digits among numbers is a typo.
func (f *File) footnote(cells [][]byte, j int) bool {
	if j+1 >= len(f.Columns) || slices.ContainsFunc(f.Columns[:j], func(c Column) bool { return c.Kind != Empty }) {
		return false
	}
	text, rest, short := cells[j], cells[j+1:], len(cells) < len(f.Columns)
	misplaced, alone := f.Columns[j].Kind != Text, label(rest) < 0
	switch {
	case len(text) <= 3: // a note's number, before its sentence
		return len(rest) > 0 && bytes.Count(rest[0], []byte(" ")) > 2 && label(rest[1:]) < 0 && !isValue(rest[0]) &&
			(short || f.Columns[j].Kind == Date || f.Columns[j+1].Kind != Text && j+2 < len(f.Columns))
	case bytes.IndexByte(text, ':') > 0 && noteLead.Match(text):
		return misplaced || short || !slices.ContainsFunc(rest, isValue)
	case short && !slices.ContainsFunc(rest, isValue) || misplaced && alone:
		prose := len(text) >= 10 && bytes.IndexByte(text, ' ') >= 0 || text[0] != '#' && !bytes.ContainsAny(text, "0123456789")
		return prose && classify(text) == worded
	}
	return false
}

// repeatsHeader reports whether a row is the header again, as where files were joined.
func (f *File) repeatsHeader(cells [][]byte) bool {
	return len(f.header) > 1 && slices.EqualFunc(cells, f.header, bytes.Equal) && !slices.ContainsFunc(cells, isValue)
}

var unitName = regexp.MustCompile(`^(\(.*\)|\[.*\]|[%°$€£].{0,2}|-|[kcmµn]?[gms][23²³]?(/\pL{1,3}[23²³]?)?|[kMG]?(W|Wh|Pa|Hz|N|J|V)|` +
	`m[lLAV]|EUR|USD|GBP|ppm|rpm|bar|psi|min|sec|lbs?|ft|mph|years|days|hours)$`)

// isUnits reports whether a row under the header holds the columns' units, and not better names.
func isUnits(row headRow) bool {
	units := 0
	for _, cell := range row.cells {
		if unitName.Match(cell) {
			units++
		}
	}
	return 2*units > row.filled
}

// skipped counts the rows that hold something and are not observations.
type skipped struct {
	rows, first, last int    // the last two are lines
	label             string // of the first
}

func (s *skipped) add(later skipped) {
	if s.rows == 0 {
		*s = later
	} else if later.rows > 0 {
		s.rows, s.last = s.rows+later.rows, later.last
	}
}

// noteSkipped notes them once, however often the file is read.
func (f *File) noteSkipped(s skipped) {
	if s.rows == 0 {
		return
	}
	f.Notes = slices.DeleteFunc(f.Notes, func(note string) bool { return note == f.noted })
	if s.rows == 1 {
		f.note("The row %s on line %d was left out as a total or a remark.", Quote(s.label), s.first)
	} else {
		f.note("The row %s on line %d and %d more, up to line %d, were left out as totals or remarks.", Quote(s.label), s.first, s.rows-1, s.last)
	}
	f.noted = f.Notes[len(f.Notes)-1]
}
