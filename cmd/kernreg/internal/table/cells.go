package table

import (
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var errOpenQuote = errors.New(`a cell opens with a quote (") that is not closed; close it or remove it`)

// noDelimiter is the delimiter of a file with one column.
const noDelimiter = '\n'

func padding(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func separates(c, delimiter byte) bool { return c == delimiter || delimiter == ' ' && padding(c) }

// nextCell returns the cell that starts at text[at], without its quotes and
// padding, and the place after the delimiter or line end that follows it. So the
// cell was the last of its row if text[next−1] is LF. Text must end in LF.
func nextCell(text []byte, at int, delimiter byte) (cell []byte, next int, err error) {
	for padding(text[at]) && (text[at] != delimiter || delimiter == ' ') {
		at++
	}
	from, closing := at, -1
	if text[at] == '"' {
		if closing = closingQuote(text, at); closing < 0 {
			return nil, 0, errOpenQuote
		}
		at = closing + 1
	}
	for text[at] != '\n' && !separates(text[at], delimiter) {
		at++
	}
	cell = text[from:at]
	if closing >= 0 {
		inside := text[from+1 : closing]
		switch {
		case len(trim(text[closing+1:at])) == 0:
			if cell = inside; bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
		case bytes.Contains(inside, newline): // it ran on to the opening quote of a later row
			return nil, 0, errOpenQuote
		}
	}
	if delimiter == ' ' {
		for padding(text[at]) {
			at++
		}
		if text[at] != '\n' {
			at--
		}
	}
	return trim(cell), at + 1, nil
}

// splitRow appends to cells those of the row that starts at text[at], and returns
// the place of the next row. It stops early, in the row, past MaxColumns.
func splitRow(cells [][]byte, text []byte, at int, delimiter byte) (_ [][]byte, next int, err error) {
	for len(cells) <= MaxColumns {
		var cell []byte
		if cell, at, err = nextCell(text, at, delimiter); err != nil {
			return nil, 0, err
		}
		if cells = append(cells, cell); text[at-1] == '\n' {
			break
		}
	}
	return cells, at, nil
}

// trim removes white space, and the NULs and zero-width marks that exports leave.
func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0]-'!' < 0x80-'!' && cell[n-1]-'!' < 0x80-'!' {
		return cell
	}
	return bytes.Trim(cell, " \t\r\n\x00\x1a\u00a0\u202f\u3000\u200b\ufeff")
}

// missing reports whether a cell stands for no value.
func missing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NaT", "NULL", "null", `\N`:
		return true
	}
	return false
}

// missingNumber adds the marks that could be a category's level, such as Stata's dot,
// the World Bank's two and Eurostat's colon.
func missingNumber(cell []byte) bool {
	switch string(cell) {
	case ".", "..", "...", ":", "?", "na", "Na", "n.a.", "N/a", "NAN", "Nan", "-nan", "None", "Null", "missing":
		return true
	}
	return missing(cell)
}

// Level returns the one spelling of a category's level that files may write in
// several ways: accents composed, and a whole number without ".0".
func Level(cell string) string {
	if point := strings.IndexAny(cell, ".,"); point > 0 && (cell[point+1:] == "0" || cell[point+1:] == "00") &&
		strings.Trim(cell[:point], "-0123456789") == "" {
		return cell[:point]
	}
	return norm.NFC.String(cell)
}
