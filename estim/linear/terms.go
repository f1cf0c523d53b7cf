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
	d.runs = make([]int, len(d.terms))
	for k, t := range slices.Backward(d.terms) {
		if t.level < 0 {
			if d.runs[k] = 1; k+1 < len(d.terms) && d.terms[k+1].column == t.column+1 {
				d.runs[k] += d.runs[k+1]
			}
		}
	}
	return tallies
}

// plain reports whether the terms are just the columns.
func (d *design) plain() bool { return len(d.terms) == d.P && d.runs[0] == d.P }

// read sets dst to the terms of a row of the sample.
func (d *design) read(dst, row []float64) {
	for k := 0; k < len(dst); {
		if t, run := d.terms[k], d.runs[k]; run > 1 {
			k += copy(dst[k:], row[t.column:][:run])
		} else {
			dst[k], k = t.of(row), k+1
		}
	}
}

// name returns a term's name for a message.
func (d *design) name(k int) string {
	t := d.terms[k]
	if t.level >= 0 {
		return fmt.Sprintf("level %q of column %q", d.Schema.Level(t.column, t.level), d.Schema.Name(t.column))
	}
	return fmt.Sprintf("column %q", d.Schema.Name(t.column))
}
