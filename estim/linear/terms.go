package linear

import (
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim/internal/sample"
)

// A term is one column of the design: a number, or the indicator of a level.
type term struct {
	column int
	level  int // or −1 for a number
}

func (t term) of(row []float64) float64 {
	switch v := row[t.column]; {
	case t.level < 0:
		return v
	case v == float64(t.level):
		return 1
	}
	return 0
}

// chooseTerms lists the terms that vary, and returns their tallies. A category's first level
// has none if the method can't take terms that sum to the intercept, or if there are only two.
func (d *design) chooseTerms() (tallies []sample.Tally) {
	needsBase := d.noIntercept // the first category then stands in for the intercept
	for j := range d.P {
		if lo, hi := d.Schema.Range(j); d.Schema.Levels(j) == 0 {
			if !d.Constant(j) || d.noIntercept && (lo != 0 || hi != 0) {
				d.terms, tallies = append(d.terms, term{j, -1}), append(tallies, d.Tally(j))
			}
			continue
		}
		levels, indicators := d.Indicators(j)
		if !needsBase && (d.contrasts || len(levels) <= 2) {
			levels, indicators = levels[1:], indicators[1:]
		}
		for _, level := range levels {
			d.terms = append(d.terms, term{j, level})
		}
		tallies, needsBase = append(tallies, indicators...), false
	}
	d.plain = len(d.terms) == d.P && !slices.ContainsFunc(d.terms, func(t term) bool { return t.level >= 0 })
	return tallies
}

// name returns a term's name for a message.
func (d *design) name(k int) string {
	t := d.terms[k]
	if t.level >= 0 {
		return fmt.Sprintf("level %q of column %q", d.Schema.Level(t.column, t.level), d.Schema.Name(t.column))
	}
	return fmt.Sprintf("column %q", d.Schema.Name(t.column))
}
