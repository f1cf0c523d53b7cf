package table

import (
	"bytes"
	"math"
	"strconv"
)

// AppendText appends a CSV cell. Text that a spreadsheet would run as a formula gets
// an apostrophe in front, which keeps it text; a number with a sign is left alone.
func AppendText(row, text []byte) []byte {
	formula := len(text) > 0 && bytes.IndexByte([]byte("=+-@\t\r"), text[0]) >= 0 && !signedNumber(text)
	// Spreadsheets in much of Europe part cells at semicolons.
	quoted := bytes.ContainsAny(text, ",;\"\r\n\t")
	if quoted {
		row = append(row, '"')
		text = bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))
	}
	if formula {
		row = append(row, '\'')
	}
	if row = append(row, text...); quoted {
		row = append(row, '"')
	}
	return row
}

func signedNumber(text []byte) bool {
	s, ok := spell(text)
	if ok {
		_, ok, _ = s.read(unknownMark)
	}
	return ok && !s.attached
}

// AppendNumber appends the shortest cell that reads back as v, or nothing for NaN.
func AppendNumber(row []byte, v float64) []byte {
	if math.IsNaN(v) {
		return row
	}
	if size := math.Abs(v); size >= 1e-5 && size < 1e17 {
		return strconv.AppendFloat(row, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(row, v, 'g', -1, 64)
}

// AppendCell appends a cell of one of f's columns. A number that is written with a
// decimal comma or with thousands separators is rewritten as the output's others are.
func (f *File) AppendCell(row []byte, column int, cell []byte) []byte {
	if col := &f.Columns[column]; col.Kind == Number && col.Unit == "" &&
		(bytes.ContainsAny(cell, ",\u00a0\u202f") || f.decimal == comma && bytes.IndexByte(cell, '.') >= 0) {
		if v, ok := f.Number(column, cell); ok && math.Abs(v) < 1<<53 {
			return AppendNumber(row, v)
		}
	}
	return AppendText(row, cell)
}

// EndRow turns the comma that text ends in into a line end. A row of one empty cell
// becomes "", as most readers skip a blank line.
func EndRow(text []byte) []byte {
	text = text[:len(text)-1]
	if len(text) == 0 || text[len(text)-1] == '\n' {
		text = append(text, `""`...)
	}
	return append(text, '\n')
}
