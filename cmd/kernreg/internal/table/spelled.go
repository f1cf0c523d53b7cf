package table

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A decimal is what is known of a file's decimal mark.
type decimal uint8

const (
	unknownMark decimal = iota // 1.234 and 1,234 could each be two numbers
	likelyPoint                // as commas part the cells; only a quoted 1,234 is in doubt
	point
	comma
)

// A spelled number is a cell taken apart: (1,234.50 €) has the digits 1,234.50,
// the unit € and a minus sign.
type spelled struct {
	digits   []byte
	unit     []byte
	negative bool
	attached bool // the unit is a word that touches the digits, as in 4WD
}

// spell takes a cell apart, and reports whether it can be a number.
func spell(cell []byte) (s spelled, ok bool) {
	var seen byte
	for _, c := range cell {
		seen |= c
	}
	if seen >= utf8.RuneSelf {
		cell = bytes.Map(plainRune, width.Fold.Bytes(cell))
	}
	from, to := 0, len(cell)
	for from < to && cell[from]-'0' >= 10 {
		from++
	}
	for from < to && cell[to-1]-'0' >= 10 {
		to--
	}
	if from == to {
		return s, false
	}
	if from > 0 && (cell[from-1] == '.' || cell[from-1] == ',') {
		from--
	} else if to < len(cell) && cell[to] == '.' {
		to++
	}
	s.digits = cell[from:to]
	before, after := cell[:from], cell[to:]
	if len(after) == 0 && (from == 0 || from == 1 && cell[0] == '-') { // nearly always
		s.negative = from == 1
		return s, true
	}
	sign := func(side *[]byte, mark string) (found bool) {
		// A sign stands outside the unit or inside it: -$5, $-5.
		if *side, found = bytes.CutPrefix(*side, []byte(mark)); !found {
			*side, found = bytes.CutSuffix(*side, []byte(mark))
		}
		return found
	}
	// One sign is taken off. A second stays, and spoils the unit.
	opens := sign(&before, "(")
	if opens != sign(&after, ")") {
		return s, false
	}
	if s.negative = opens || sign(&before, "-") || len(after) == 1 && sign(&after, "-"); !s.negative {
		sign(&before, "+")
	}
	s.attached = len(after) > 0 && after[0]|0x20-'a' < 26
	before, after = bytes.TrimSpace(before), bytes.TrimSpace(after)
	if s.unit = after; len(before) > 0 {
		s.unit = before
		return s, len(after) == 0 && isCurrency(before)
	}
	return s, len(after) <= 12 && !bytes.ContainsFunc(after, notInUnit)
}

func plainRune(r rune) rune {
	switch r {
	case '−', '–':
		return '-'
	case '\u00a0', '\u202f', '\u2009':
		return ' '
	case '’':
		return '\''
	}
	return r
}

// isCurrency reports whether text is a currency's sign, such as € or US$.
func isCurrency(text []byte) bool {
	if len(text) == 1 {
		return text[0] == '$'
	}
	last, _ := utf8.DecodeLastRune(text)
	return utf8.RuneCount(text) <= 3 && unicode.Is(unicode.Sc, last) && !bytes.ContainsFunc(text, notInUnit)
}

func notInUnit(r rune) bool {
	return !unicode.In(r, unicode.L, unicode.Sc) && !strings.ContainsRune("%‰°℃/²³", r)
}

// value returns the number that s is if its decimal mark is mark. The other mark, a
// space or an apostrophe may part the whole digits in threes, or as in 12,34,567.
func (s spelled) value(mark byte) (float64, bool) {
	plain := make([]byte, 0, 40)
	rest, group, separator := s.digits, 0, byte(0)
	for ; len(rest) > 0; rest = rest[1:] {
		c := rest[0]
		if c-'0' < 10 {
			plain, group = append(plain, c), group+1
			continue
		}
		if c == mark || c|0x20 == 'e' {
			break
		}
		if separator == 0 {
			if group == 0 || group > 3 || plain[0] == '0' || strings.IndexByte(".,' ", c) < 0 {
				return 0, false
			}
		} else if c != separator || group != 3 && (group != 2 || c != ',') {
			return 0, false
		}
		separator, group = c, 0
	}
	if separator != 0 && group != 3 {
		return 0, false
	}
	for _, c := range rest {
		switch {
		case c == mark:
			c = '.'
		case c-'0' >= 10 && c|0x20 != 'e' && c != '+' && c != '-':
			return 0, false
		}
		plain = append(plain, c)
	}
	v, end, ok := scanNumber(append(plain, '\n'), 0, '.')
	if !ok || end < len(plain) {
		var err error
		v, err = strconv.ParseFloat(string(plain), 64)
		ok = err == nil
	}
	if s.negative {
		v = -v
	}
	return v, ok
}

// read returns the number that s is under what is known of the decimal mark.
func (s spelled) read(known decimal) (v float64, ok, ambiguous bool) {
	if known == comma {
		v, ok = s.value(',')
		return v, ok, false
	}
	v, ok = s.value('.')
	if known == point || known == likelyPoint && bytes.IndexByte(s.digits, ',') < 0 {
		return v, ok, false
	}
	other, otherOK := s.value(',')
	if !ok {
		return other, otherOK, false
	}
	return v, true, otherOK && other != v
}
