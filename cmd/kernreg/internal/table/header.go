package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A shape is what the rows of a table's head have in common.
type shape struct {
	width  int
	valued []bool // the columns that hold numbers or dates
	filled int    // the number of columns that mostly hold something
}

func newShape(rows []headRow) shape {
	s := shape{width: usualWidth(rows)}
	values, words, filled := make([]int, s.width), make([]int, s.width), make([]int, s.width)
	regular := 0
	for _, row := range rows {
		if len(row.cells) != s.width || row.filled == 0 {
			continue
		}
		regular++
		for j, c := range row.classes {
			if c != blank {
				filled[j]++
			}
			if c.value() {
				values[j]++
			} else if c == worded {
				words[j]++
			}
		}
	}
	for j := range s.width {
		s.valued = append(s.valued, values[j] > 0 && 4*values[j] >= words[j])
		if 2*filled[j] >= regular {
			s.filled++
		}
	}
	return s
}

// count returns how many of row's cells in the valued columns are values, and how
// many are words. A row that is one short is taken to lack its first cell, as R's headers do.
func (s shape) count(row headRow) (values, words int) {
	shift := 0
	if len(row.cells) == s.width-1 {
		shift = 1
	}
	for j, c := range row.classes[:min(len(row.classes), s.width)] {
		if s.valued[j+shift] && c.value() {
			values++
		} else if s.valued[j+shift] && c == worded {
			words++
		}
	}
	return values, words
}

// isData reports whether row has a value, and little else, where values belong.
func (s shape) isData(row headRow) bool {
	values, words := s.count(row)
	return len(row.cells) == s.width && values > words
}

// isNames reports whether row could be the header: it names nearly every column,
// with words where the rows below have values.
func (s shape) isNames(row headRow) bool {
	need := s.filled
	if len(row.cells[0]) == 0 || len(row.cells) == s.width-1 || s.width > 3 {
		need -= 1 + s.width/10
	}
	// A lone cell is a title, unless it names the one column beside an index.
	title := row.filled == 1 && s.filled > 1 && len(row.cells[0]) > 0 && row.text[0] != '"'
	if row.filled < max(need, 1) || len(row.cells) < s.width-1 || title {
		return false
	}
	// As many values as words is a row of data with a typo, unless the values are years.
	values, words := s.count(row)
	return values < words || !slices.Contains(s.valued, true) || values == words && slices.ContainsFunc(row.cells, isYear)
}

func isYear(cell []byte) bool {
	year, err := strconv.Atoi(string(cell))
	return err == nil && year >= 1800 && year <= 2100
}

// numberedNames reports whether a row of mostly numbers names its columns, as years,
// wavelengths and pandas' 0, 1, 2 do: they step evenly, above numbers that don't.
func numberedNames(row headRow, below []headRow) bool {
	var numbers []float64
	var places []int
	for j, cell := range row.cells {
		if v, err := strconv.ParseFloat(string(cell), 64); err == nil && row.classes[j] == numeric {
			numbers, places = append(numbers, v), append(places, j)
		}
	}
	if len(numbers) < 2 || len(numbers) == 2 && row.classes[0] == numeric || numbers[0] == numbers[1] {
		return false
	}
	for k, v := range numbers {
		if v != numbers[0]+float64(k)*(numbers[1]-numbers[0]) || v != float64(int64(v)) {
			return false
		}
	}
	if row.classes[0] == blank || slices.Contains(row.classes, worded) && numbers[0] >= 200 {
		return true
	}
	fractional := func(cell []byte) bool { return bytes.ContainsAny(cell, ".,") }
	alike := func(r headRow) bool { return !slices.ContainsFunc(r.cells, fractional) }
	if !alike(row) || len(below) == 0 {
		return false
	}
	if isYear(row.cells[places[0]]) && math.Abs(numbers[1]-numbers[0]) == 1 {
		alike = func(r headRow) bool { return isYear(r.cells[places[0]]) && isYear(r.cells[places[1]]) }
	} else if (numbers[0] != 0 || numbers[1] != 1) && (numbers[0] < 200 || len(numbers) < 5) {
		return false
	}
	return !slices.ContainsFunc(below, func(r headRow) bool {
		return len(r.cells) == len(row.cells) && r.classes[places[0]] == numeric && alike(r)
	})
}

// locate returns the index among rows of the header, or −1, and of the first row of data.
func (s shape) locate(rows []headRow) (header, data int) {
	const preamble = 30 // rows
	header, data = -1, -1
	dataRows, afterGap := 0, false
	for i, row := range rows[:min(len(rows), preamble)] {
		switch {
		case row.filled == 0:
			afterGap = true
			continue
		case remark(row.text, row.cells, s.width):
			// NumPy writes its header as a comment.
			if header < 0 && data < 0 && i+1 < len(rows) && s.isData(rows[i+1]) && s.commentedNames(row) {
				header = i
			}
		case s.isNames(row) && (header < 0 && data < 0 || afterGap && s.restarts(rows[i:], dataRows)):
			header, data, dataRows = i, -1, 0 // what came before was details of the export
		case header < 0 && data < 0 && len(row.cells) == s.width && numberedNames(row, rows[i+1:]):
			header = i
		case s.isData(row):
			if dataRows++; data < 0 {
				data = i
			}
		}
		afterGap = false
	}
	if header >= 0 {
		return header, header + 1
	}
	// Without a header, a title must stand apart: it might be a row with a typo.
	if data > 1 && rows[data-1].filled == 0 && !slices.ContainsFunc(rows[:data], func(row headRow) bool { return row.filled > 1 && isUncommented(row) }) {
		return -1, data
	}
	return -1, 0
}

// restarts reports whether rows are a header and data below it, though a row above
// them looked like a header too. The more rows of data lie between, the surer it must be.
func (s shape) restarts(rows []headRow, between int) bool {
	values, words := s.count(rows[0])
	if values > 0 || len(rows) < 2 || !s.isData(rows[1]) {
		return false
	}
	return between == 0 || between <= 2 && words >= min(2, s.width) && rows[0].filled >= s.filled
}

func (s shape) commentedNames(row headRow) bool {
	named := row.filled
	if len(row.cells) == s.width+1 && string(row.cells[0]) == "#" {
		named--
	}
	return s.width > 1 && named == s.width && !slices.ContainsFunc(row.classes, class.value)
}

// findHeader names the columns and finds where the data start. It returns the rows of data.
func (f *File) findHeader(rows []headRow, given *int) ([]headRow, error) {
	if !slices.ContainsFunc(rows, func(row headRow) bool { return row.filled > 0 }) {
		return nil, f.Errorf(0, "the file is empty")
	}
	s := newShape(rows)
	header, data := -1, 0
	if given == nil {
		header, data = s.locate(rows)
	} else if *given > 0 {
		if header = slices.IndexFunc(rows, func(row headRow) bool { return row.line == *given && row.filled > 0 }); header < 0 {
			return nil, f.Errorf(0, "--header %d: no row of names starts on that line", *given)
		}
		s, data = newShape(rows[header:]), header+1
	}
	if header < 0 {
		f.Columns = make([]Column, s.width)
		for j := range f.Columns {
			f.Columns[j] = Column{Name: "x" + strconv.Itoa(j+1), Placed: true}
		}
		f.start, f.startLine = rows[data].offset, rows[data].line
		if given == nil {
			f.note("The table has no header, so its columns are named x1, x2, … by their place; --header 1 reads names from line 1.")
		}
		if slices.ContainsFunc(rows[:data], isUncommented) {
			f.note("The data start on line %d; the lines above it were skipped.", f.startLine)
		}
		return rows[data:], nil
	}

	if given == nil && slices.ContainsFunc(rows[:header], func(row headRow) bool { return isUncommented(row) && row.text[0] != '`' }) {
		f.note("The header is on line %d; the lines above it were skipped.", rows[header].line)
	}
	if data+1 < len(rows) && s.isData(rows[data+1]) {
		if values, words := s.count(rows[data]); values == 0 && words > 0 && (given != nil || isUnits(rows[data])) {
			f.note("Line %d was skipped as part of the header.", rows[data].line)
			data++
		} else if values == 0 && words > 1 {
			return nil, f.Errorf(rows[data].line, "this is a second row of names or units, starting %s; "+
				"choose the one that names the columns with --header %d or --header %d",
				Quote(string(trim(rows[data].text))), rows[header].line, rows[data].line)
		}
	}
	last := rows[data-1]
	f.start, f.startLine = last.offset+len(last.text), last.nextLine
	return rows[data:], f.name(rows[header], rows[data:])
}

// name takes the columns' names from header.
func (f *File) name(header headRow, body []headRow) error {
	names := slices.Clone(header.cells)
	if first := string(names[0]); first == "#" && f.delimiter == ' ' && len(names) > 1 {
		names = names[1:]
	} else if header.text[0] == '#' && strings.HasPrefix(first, "# ") && !strings.HasPrefix(first, "# of ") {
		names[0] = trim(names[0][2:])
	}
	if usualWidth(body) == len(names)+1 && f.hasRowNames(body) {
		names = slices.Insert(names, 0, nil)
	}
	for len(names) > 1 && len(names[len(names)-1]) == 0 && len(names) > usualWidth(body) {
		names = names[:len(names)-1]
	}
	f.Named, f.header = true, header.cells
	for j, name := range names {
		if !utf8.Valid(name) {
			return f.Errorf(header.line, notUTF8, "the name "+Quote(string(name)))
		}
		col := Column{Name: strings.Join(strings.Fields(Level(string(name))), " "), Unnamed: len(name) == 0}
		if col.Unnamed {
			col.Name = fmt.Sprintf("column %d", j+1)
		}
		f.Columns = append(f.Columns, col)
	}
	return nil
}

// hasRowNames reports whether rows that are one cell longer than their header start
// with R's row names. The other causes are a last delimiter and a decimal comma.
func (f *File) hasRowNames(body []headRow) bool {
	seen, lastFilled := map[string]bool{}, false
	for _, row := range body {
		if row.filled == 0 {
			continue
		}
		name := string(row.cells[0])
		if seen[name] || row.text[0] != '"' && row.classes[0] == numeric && (f.delimiter == ',' || name != strconv.Itoa(len(seen)+1)) {
			return false
		}
		seen[name], lastFilled = true, lastFilled || row.classes[len(row.classes)-1] != blank
	}
	return lastFilled
}
