package table

import "strings"

// A summary is what a row holds, going by its first cell, if that is not an observation.
type summary uint8

const (
	noSummary summary = iota
	total             // a word that is seldom anything else
	statistic         // a word that is often a category's level, such as "average"
	codes             // the rows under the header of FRED-MD and FRED-QD
)

func summaryOf(label []byte) summary {
	var lower [len("grand total:")]byte
	if len(label) > len(lower) {
		return noSummary
	}
	for i, c := range label {
		lower[i] = c | 0x20 // which leaves a space and a colon as they are
	}
	switch strings.TrimSuffix(string(lower[:len(label)]), ":") {
	case "total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "totaal":
		return total
	case "average", "avg", "mean", "median", "minimum", "maximum", "stdev", "std", "count":
		return statistic
	case "transform", "tcode", "factors":
		return codes
	}
	return noSummary
}

// KeepLevel says that a row which starts with this text is an observation, even if
// the text is "Total".
func (f *File) KeepLevel(level string) {
	if summaryOf([]byte(level)) == noSummary {
		return
	}
	if f.levels == nil {
		f.levels = map[string]bool{}
	}
	f.levels[level] = true
}

// summarizes reports whether a row whose first text is label, in column j, sums up or
// describes the others. Its numbers would otherwise be fitted, unseen, whenever the
// label's column is left out.
func (p *parser) summarizes(label []byte, j int) bool {
	kind := summaryOf(label)
	if kind == noSummary || j >= len(p.slots) || p.levels[string(label)] {
		return false
	}
	return kind == total || p.Columns[j].labels && p.slots[j].number < 0 && (kind == statistic || p.SkipCodes)
}
