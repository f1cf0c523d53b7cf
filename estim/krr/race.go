package krr

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
)

// Handicaps, in nats, give a near tie to the model that is safer on new rows.
// docs/accuracy.md has the studies that they must keep passing.
const (
	meanHandicap = -3.2
	lineHandicap = -3

	// The Laplacian kernel is a product over columns, and so close to an additive model
	// when it is wide. On few rows of several columns that is safer than it looks.
	laplacianHandicap = -1.5

	degreeHandicap = 0.5
	maxTunedDegree = 6
)

// perColumnHandicap is more than a bandwidth for each column gains by luck.
func perColumnHandicap(rows, columns int) float64 {
	return 3 + min(0.3*float64(columns), 0.5*float64(rows))
}

// score ranks candidates whose values are from a table of that many rows.
func (c *candidate) score(rows int) float64 {
	if c.perColumn() {
		return c.value + c.handicap + perColumnHandicap(rows, c.kept()) + c.choices()
	}
	return c.value + c.handicap
}

func (c *candidate) rough() bool { return c.kernel == kern.Laplacian{} }

// rowsToSpare, for each column, are so many that irrelevant columns do no harm.
const rowsToSpare = 30

// cheapRung is the cost up to which one gradient takes a few milliseconds. Candidates
// then run side by side, each on one goroutine.
const cheapRung = 5e8

// race returns the candidate with the best likelihood, after its handicap.
func (t *tuner) race(ctx context.Context, lim work.Limits) (*candidate, error) {
	var field []*candidate
	for rung, tab := range t.ladder {
		var heats []heat
		for _, k := range t.entrants(rung, field) {
			heats = append(heats, func(s *scorer) ([]*candidate, error) { return t.enter(ctx, s, k) })
		}
		if rung == 0 {
			field = t.plainCandidates()
		}
		for _, c := range field {
			heats = append(heats, func(s *scorer) ([]*candidate, error) { return []*candidate{c}, c.descend(ctx, s, tab.evals()) })
		}
		var err error
		if field, err = runHeats(ctx, t.progress(lim, rung), tab, heats); err != nil {
			return nil, err
		}
		byScore := func(a, b *candidate) int { return cmp.Compare(a.score(len(tab.y)), b.score(len(tab.y))) }
		slices.SortStableFunc(field, byScore)
		finer, err := t.finer(ctx, tab, field[0])
		if err != nil {
			return nil, err
		}
		field = append(field, finer...)
		slices.SortStableFunc(field, byScore)
		for _, c := range field {
			c.trail = append(c.trail, slices.Clone(c.theta))
		}
		t.keepChallenger(field, rung)
		if rung+1 < len(t.ladder) {
			field = survivors(field, tab, t.ladder[rung+1])
		} else if len(tab.y) < rowsToSpare*len(t.space.columns) && tab.cost() < cheapRung {
			sparse, err := t.pruned(ctx, tab, field)
			if err != nil {
				return nil, err
			}
			field = append(field, sparse...)
			slices.SortStableFunc(field, byScore)
		}
	}
	if t.perColumn {
		return field[max(slices.IndexFunc(field, (*candidate).perColumn), 0)], nil
	}
	return field[0], nil
}

// A heat runs on one scorer, and returns the candidates that it leaves.
type heat func(*scorer) ([]*candidate, error)

func runHeats(ctx context.Context, lim work.Limits, tab *table, heats []heat) ([]*candidate, error) {
	outer, inner := lim, lim.Quiet()
	outer.Workers = 1
	if n, width := tab.x.Dims(); tab.cost() < cheapRung {
		affordable := int(min(float64(lim.Memory())/8/scorerValues(n, width), float64(len(heats))))
		outer.Workers = max(min(lim.Sized(30*tab.cost()).Workers, affordable), 1)
		inner.Workers = max(lim.Goroutines()/outer.Workers, 1)
	}
	scorers, results := make([]scorer, outer.Workers), make([][]*candidate, len(heats))
	err := outer.Run(ctx, "tuning", len(heats), func(worker, i int) (err error) {
		scorers[worker].table, scorers[worker].lim, scorers[worker].trust = tab, inner, tab.trust(len(heats))
		results[i], err = heats[i](&scorers[worker])
		return err
	})
	return slices.Concat(results...), err
}

// sameKernel does not use ==, which panics on a caller's kernel that holds a slice.
func sameKernel(a, b kern.Kernel) bool {
	nameA, _ := kern.Name(a)
	nameB, _ := kern.Name(b)
	return nameA == nameB && degreeOf(a) == degreeOf(b)
}

func byValue(a, b *candidate) int { return cmp.Compare(a.value, b.value) }

// stiffening is how a criterion's curvature grows from one rung to the next: by more than
// the rows, as these also lie closer.
const stiffening = 3

// promote readies a candidate for the next rung.
func (c *candidate) promote() {
	c.lift()
	c.curvature.Scale(stiffening)
}

// survivors returns the candidates, which are in order of merit on one rung, that are
// worth the cost of the next. The dearer it is, the nearer to the leader they must be.
func survivors(field []*candidate, from, to *table) []*candidate {
	room, margin := 4, 0.25
	if to.cost() > 8*cheapRung {
		room, margin = 1, 0.02
	} else if to.cost() > cheapRung {
		room, margin = 2, 0.12
	}
	leader := field[0]
	// Handicaps fade as rows are added, so the others go by their values alone.
	kept, rivalled := []*candidate{leader}, false
	for _, c := range slices.SortedStableFunc(slices.Values(field[1:]), byValue) {
		allowed := 2 + margin*float64(len(from.y))
		if leader.perColumn() && !c.perColumn() { // more rows only widen such a lead
			allowed = min(allowed, 2+perColumnHandicap(len(to.y), len(c.columns)))
		}
		twin := slices.ContainsFunc(kept, func(k *candidate) bool {
			return sameKernel(k.kernel, c.kernel) && k.searched() == c.searched()
		})
		remote := leader.kernel == kern.Gaussian{} && c.kernel == kern.Matern32{} // Matérn 5/2 lies between
		if twin || remote || !(c.value-leader.value < allowed) {
			continue
		}
		// The smooth kernels rise and fall together, so the other family has a place of its own.
		if !rivalled && c.rough() != leader.rough() {
			rivalled = true
			room++
		}
		if len(kept) < room {
			kept = append(kept, c)
		}
	}
	for _, c := range kept {
		c.promote()
	}
	return kept
}
