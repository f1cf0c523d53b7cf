package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
)

// BestSubset is like [Forward], but finds for each size the subset with the least RSS
// of all, by branch and bound. It takes up to 64 terms, given more rows than that.
// Beyond that it tries every subset up to Size or MaxSize, if they are few enough.
type BestSubset Forward

// ErrSearchTooLarge is returned by [BestSubset] and [CSR] for work that would not finish.
var ErrSearchTooLarge = errors.New("the search over subsets is too large")

// Fit fits the model to data.
func (b BestSubset) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return Forward(b).fit(ctx, "best-subset", data, b.plan)
}

func (b BestSubset) plan(d *design) (ladder, error) {
	q, rows := len(d.terms), d.freedom()
	for k := 1; k < len(d.cuts); k++ {
		rows = min(rows, d.freedom()-(d.cuts[k]-d.cuts[k-1]))
	}
	// A criterion's score at every size is worth having only while it is cheap.
	pathless := q > 40 && b.Size == 0 && b.Criterion.informational()
	advice := "choose by bic, give a small size"
	if b.Size > 0 || b.Criterion == BIC {
		advice = "give a smaller size"
	}
	shared := &budget{refusal: fmt.Errorf("%w: too many subsets of these %d terms fit about equally well; %s, or use stepwise or lasso", ErrSearchTooLarge, q, advice)}
	search := func(ctx context.Context, f *fold, r *records) error {
		if pathless || b.Size == 0 && f.hi > f.lo {
			return branchAndBound(ctx, f, r, b.Criterion, shared)
		}
		return branchAndBound(ctx, f, r, CV, shared)
	}
	top := min(cmp.Or(b.Size, b.MaxSize, q), q, d.freedom())
	if most := d.enumerable(); q > branchTerms || q > rows {
		if search = enumerate; top > most {
			return ladder{}, fmt.Errorf("%w: %d terms on %d rows allow subsets of up to %d; give a size of at most that, or use stepwise, forward or lasso",
				ErrSearchTooLarge, q, d.N, most)
		}
	}
	l := Forward(b).ladder(d, search)
	if l.first, l.pathless = math.MaxInt, pathless; top > 1 {
		l.form = primal
	}
	return l, nil
}

// enumerable returns the largest size up to which every subset can be tried in
// seconds. A subset of k terms takes about k+10 steps per term to try with one more.
func (d *design) enumerable() int {
	q, folds := float64(len(d.terms)), float64(max(len(d.cuts), 1))
	subsets, steps := 1.0, 0.0
	for k := range len(d.terms) {
		if steps += subsets * (q + 100) * float64(k+10) * folds; steps > 2e10 {
			return max(k, 1)
		}
		subsets *= (q - float64(k)) / float64(k+1)
	}
	return len(d.terms)
}

// enumerate tries every subset that the records have room for.
func enumerate(ctx context.Context, f *fold, r *records) error {
	var extend func(s *sweep, from int)
	extend = func(s *sweep, from int) {
		size := len(s.subset) + 1
		for j := from; j < len(f.terms) && size < len(r.rss); j++ {
			if s.fits(j) && (size+1 < len(r.rss) || r.beaten(size, s.rss-s.change(j))) && ctx.Err() == nil {
				next := s.clone()
				next.add(j)
				r.offer(next)
				extend(next, j+1)
			}
		}
	}
	extend(f.newSweep(), 0)
	return ctx.Err()
}

func (s *sweep) clone() *sweep {
	c := *s
	c.subset, c.rows, c.left, c.toward = slices.Clone(s.subset), slices.Clone(s.rows), slices.Clone(s.left), slices.Clone(s.toward)
	for i, row := range c.rows {
		c.rows[i] = slices.Clone(row)
	}
	return &c
}
