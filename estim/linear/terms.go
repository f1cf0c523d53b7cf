package linear

import (
	"fmt"
	"slices"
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

// chooseTerms lists the terms that vary. A category's first level has none if the
// method can't take terms that sum to the intercept, or if there are only two.
func (d *design) chooseTerms() {
	needsBase := d.noIntercept // the first category then stands in for the intercept
	for j := range d.P {
		if lo, hi := d.Schema.Range(j); d.Schema.Levels(j) == 0 {
			if !d.Constant(j) || d.noIntercept && (lo != 0 || hi != 0) {
				d.terms = append(d.terms, term{j, -1})
			}
			continue
		}
		seen := make([]bool, d.Schema.Levels(j))
		for i := range d.N {
			seen[int(d.X.At(i, j))] = true
		}
		var levels []term
		for level, ok := range seen {
			if ok {
				levels = append(levels, term{j, level})
			}
		}
		if !needsBase && (d.contrasts || len(levels) <= 2) {
			levels = levels[1:]
		}
		d.terms, needsBase = append(d.terms, levels...), false
	}
}

// read returns the terms of a row of the sample: the row itself if plain, or else in space.
func (d *design) read(space []float64, i int, plain bool) []float64 {
	row := d.X.Row(i)
	if plain {
		return row
	}
	for k, t := range d.terms {
		space[k] = t.of(row)
	}
	return space
}

// plain reports whether the terms are just the columns.
func (d *design) plain() bool {
	return len(d.terms) == d.P && !slices.ContainsFunc(d.terms, func(t term) bool { return t.level >= 0 })
}

// name returns a term's name for a message.
func (d *design) name(k int) string {
	t := d.terms[k]
	if t.level >= 0 {
		return fmt.Sprintf("level %q of column %q", d.Schema.Level(t.column, t.level), d.Schema.Name(t.column))
	}
	return fmt.Sprintf("column %q", d.Schema.Name(t.column))
}
