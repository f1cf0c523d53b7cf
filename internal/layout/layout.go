// Package layout sets numbers, tables and paragraphs as plain text for a terminal.
package layout

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Width is the number of characters at which a paragraph is wrapped.
const Width = 100

// Number returns v rounded to that many significant digits. It uses an exponent
// only below 0.0001 and from a billion up.
func Number(v float64, digits int) string {
	v += 0 // no sign on a zero
	if size := math.Abs(v); size >= math.Pow10(digits)-0.5 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// Count returns n, which is not negative, with commas between its thousands.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Plain replaces control characters with spaces. Names come from users' files, and
// must neither break a line nor send commands to a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}

// Table lines up rows of cells, which may be of different lengths. Column j is
// flush left if align[j] is 'l', and flush right otherwise or past align's end.
// The last line has no line break.
func Table(align string, rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			pad := strings.Repeat(" ", widths[j]-utf8.RuneCountInString(cell))
			if j < len(align) && align[j] == 'l' {
				cells[j] = Plain(cell) + pad
			} else {
				cells[j] = pad + Plain(cell)
			}
		}
		lines[i] = strings.TrimRight(strings.Join(cells, "   "), " ")
	}
	return strings.Join(lines, "\n")
}

// Paragraph returns lead and text, wrapped at Width with later lines indented.
func Paragraph(lead, text string) string {
	var b strings.Builder
	b.WriteString(lead)
	used := utf8.RuneCountInString(lead)
	for i, word := range strings.Fields(Plain(text)) {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case used+1+length > Width:
			b.WriteString("\n  ")
			used = 2
		default:
			b.WriteByte(' ')
			used++
		}
		b.WriteString(word)
		used += length
	}
	return b.String()
}
