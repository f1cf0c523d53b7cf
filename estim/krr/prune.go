package krr

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ignored is the coordinate of a column that has been pruned: so wide a bandwidth that
// the column has no say, yet a finite one, which a caller can give back.
const ignored = 20

// pruned returns copies of the best candidates with a bandwidth for each column, one
// smooth and one rough, that ignore all but a few columns. On few rows the prior alone
// leaves every irrelevant column a little of the noise to fit.
func (t *tuner) pruned(ctx context.Context, tab *table, field []*candidate) ([]*candidate, error) {
	var heats []heat
	var families []bool
	for _, c := range field {
		if c.perColumn() && len(c.columns) > 2 && !slices.Contains(families, c.rough()) {
			families = append(families, c.rough())
			heats = append(heats, func(s *scorer) ([]*candidate, error) { return c.prune(ctx, s) })
		}
	}
	return runHeats(ctx, t.lim.Quiet(), tab, heats)
}

// prune keeps ever more of the columns with the narrowest bandwidths, until that has
// stopped paying, and returns the best such candidate.
func (c *candidate) prune(ctx context.Context, s *scorer) ([]*candidate, error) {
	order := make([]int, len(c.columns))
	for k := range order {
		order[k] = atBandwidths + k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.theta[a], c.theta[b]) })
	var best *candidate
	for kept, misses := 1, 0; 3*kept <= 2*len(order) && misses < 3; kept += 1 + kept/6 {
		d := c.clone()
		for _, i := range order[kept:] {
			d.fix(i, ignored)
		}
		d.put(d.theta, atLambda, d.theta[atLambda]+1) // the others had fitted some of the noise
		if err := d.descend(ctx, s, 12); err != nil {
			return nil, err
		}
		if misses++; best == nil || d.score(len(s.y)) < best.score(len(s.y)) {
			best, misses = d, 0
		}
	}
	return []*candidate{best}, best.descend(ctx, s, s.evals())
}

// kept returns the number of columns that have not been pruned.
func (c *candidate) kept() (count int) {
	for k := range c.columns {
		if c.theta[c.coordinate(k)] != ignored {
			count++
		}
	}
	return count
}

// leftOut reports whether tuning has pruned column j from a model, which has no term for it either.
func (p *problem) leftOut(m *Model, j int) bool {
	c := p.encoding.columns[j]
	return p.spreads != nil && m.bandwidth[c.first] > math.Exp(ignored-4)*p.spreads[c.first] &&
		!slices.ContainsFunc(p.encoding.terms, func(t term) bool { return t.column == j })
}

// noteLeftOut says which columns were pruned.
func (p *problem) noteLeftOut(m *Model) {
	var names []string
	for j := range p.encoding.columns {
		if p.leftOut(m, j) {
			names = append(names, strconv.Quote(p.sample.Schema.Name(j)))
		}
	}
	if count := len(names); count > 8 {
		names = append(names[:6], fmt.Sprintf("and %d more", count-6))
	}
	if names != nil {
		note(&m.base.Summary, "Tuning found no use for these columns, and gave them bandwidths so wide that they are ignored: %s.", strings.Join(names, ", "))
	}
}

// choices returns the logarithm of the number of ways to keep as many columns.
func (c *candidate) choices() float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	return logFactorial(len(c.columns)) - logFactorial(c.kept()) - logFactorial(len(c.columns)-c.kept())
}
