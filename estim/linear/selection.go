package linear

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Forward is least squares on a subset of the columns that is grown greedily: each
// step adds the one that lowers the RSS most. The levels of a category are chosen one by
// one. There are no standard errors, as the usual ones don't hold after a search.
type Forward struct {
	Size        int       // the number of terms beside the intercept; by default chosen by Criterion
	MaxSize     int       // the most to try; by default there is no limit
	Criterion   Criterion // by default CV
	NoIntercept bool

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Backward is like [Forward], but starts from all columns, and each step drops the
// one that raises the RSS least. It needs more rows than columns.
type Backward Forward

// Stepwise is like [Forward], but after each step it drops columns for as long as
// that gives a better subset than any of that size so far.
type Stepwise Forward

// Fit fits the model to data.
func (f Forward) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return f.fit(ctx, "forward", data, func(d *design) (ladder, error) {
		return f.ladder(d, func(ctx context.Context, f *fold, r *records) error { return grow(ctx, f, r, false) }), nil
	})
}

// Fit fits the model to data.
func (s Stepwise) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return Forward(s).fit(ctx, "stepwise", data, func(d *design) (ladder, error) {
		return Forward(s).ladder(d, func(ctx context.Context, f *fold, r *records) error { return grow(ctx, f, r, true) }), nil
	})
}

// Fit fits the model to data.
func (b Backward) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return Forward(b).fit(ctx, "backward", data, func(d *design) (ladder, error) {
		if len(d.terms) >= d.freedom() {
			return ladder{}, fmt.Errorf("%w: backward selection starts from all terms, and for %d it needs %d rows, not %d; use forward, stepwise or lasso",
				estim.ErrTooFewRows, len(d.terms), len(d.terms)+d.intercepts()+1, d.N)
		}
		l := Forward(b).ladder(d, shrink)
		l.form, l.first, l.space = primal, math.MaxInt, func(int) float64 { return float64(len(d.terms)) * float64(len(d.terms)) }
		return l, nil
	})
}

func (f Forward) fit(ctx context.Context, method string, data estim.Data, plan func(*design) (ladder, error)) (*Model, error) {
	if err := errors.Join(checkCount("Size", f.Size), checkCount("MaxSize", f.MaxSize), f.Criterion.check()); err != nil {
		return nil, err
	}
	return settings{
		method: method, noIntercept: f.NoIntercept, contrasts: true,
		holdOut: f.Diagnose || f.Size == 0 && !f.Criterion.informational(), folds: foldCount, seed: f.Seed,
		lim: work.Limits{Workers: f.Workers, MaxMemory: f.MaxMemory, Progress: f.Progress},
	}.fit(ctx, data, func(ctx context.Context, d *design) (*solution, error) {
		l, err := plan(d)
		if err != nil {
			return nil, err
		}
		sol, _, err := l.solve(ctx, d)
		if err != nil {
			return nil, err
		}
		// The search works on inner products, which lose twice the digits that QR does.
		return sol, d.leastSquares(ctx, sol, nonzero(sol.coef))
	})
}

// ladder returns the ladder of a search that leaves its best subsets in the records.
func (f Forward) ladder(d *design, search func(context.Context, *fold, *records) error) ladder {
	q := len(d.terms)
	l := ladder{
		param: "size", form: d.selectionForm(), fixed: f.Size, criterion: f.Criterion, first: 16, most: math.MaxInt, sweeps: true,
		space: func(top int) float64 { return float64(top+4) * float64(q) },
		climb: func(ctx context.Context, _ work.Limits, f *fold, top int) (*mat.Dense, error) {
			r := f.newRecords(top)
			err := search(ctx, f, r)
			return r.fits(), err
		},
	}
	if l.form == primal && q <= 64 {
		l.first = q
	}
	if f.Criterion.informational() && q >= d.freedom()-1 {
		l.most = max(d.freedom()/2, 1) // near an exact fit, log RSS outruns any penalty
	}
	if f.MaxSize > 0 {
		l.most = min(l.most, f.MaxSize)
	}
	return l
}

// selectionForm returns the form for methods that need the inner products of some
// terms only. Those of all take about as long as a few dozen rows of them found singly.
func (d *design) selectionForm() form {
	if len(d.terms) <= 1500 && d.reserve("", 2*d.foldSpace(primal)) == nil {
		return primal
	}
	return byColumns
}

// grow adds the strongest term until the records are full. If floating, it also steps
// back whenever that sets a record (Pudil's floating search).
func grow(ctx context.Context, f *fold, r *records, floating bool) error {
	top := len(r.rss) - 1
	if floating { // looking two past the largest size lets steps back improve on it
		asked := r
		r, top = f.newRecords(top+1), min(top+2, f.rank())
		defer asked.copyFrom(r)
	}
	for s := f.newSweep(); len(s.subset) < top && ctx.Err() == nil; {
		j := s.strongest()
		if j < 0 {
			break
		}
		s.add(j)
		r.offer(s)
		for floating && len(s.subset) > 2 {
			if j = s.weakest(); !r.beaten(len(s.subset)-1, s.rss+s.change(j)) {
				break
			}
			s.drop(j)
			r.offer(s)
		}
	}
	return ctx.Err()
}

// shrink drops the weakest term, from all that are independent down to one.
func shrink(ctx context.Context, f *fold, r *records) error {
	s := f.newSweep()
	for j := range f.terms {
		if ctx.Err() == nil && s.fits(j) && len(s.subset) < f.rank() {
			s.add(j)
		}
	}
	for len(s.subset) > 0 && ctx.Err() == nil {
		r.offer(s)
		s.drop(s.weakest())
	}
	return ctx.Err()
}
