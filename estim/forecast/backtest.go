package forecast

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
)

// A record collects the forecasts at one horizon. Each origin is written by one task.
type record struct {
	*job
	horizon int
	first   int     // the row of origins[0]
	origins []entry // up to To

	entrants []entrant      // the autoregression first
	dropped  []atomic.Int64 // for each other series, the windows in which it lost lags
	final    *window        // the one at To
}

// An entry is what is known of one origin.
type entry struct {
	transform Transform // the target's; Auto if no forecast was made
	steps     []float64 // for each entrant, the forecast change in the target's scale
}

// An entrant is a benchmark, or a method if benchmark is nil.
type entrant struct {
	Method
	benchmark predictor
	failure   *work.FirstError // by origin
}

func (j *job) newRecord(horizon int) *record {
	r := &record{job: j, horizon: horizon, first: min(j.From, j.To), dropped: make([]atomic.Int64, len(j.table.Others))}
	r.origins = make([]entry, j.To+1-r.first)
	enter := func(m Method, benchmark predictor) {
		r.entrants = append(r.entrants, entrant{m, benchmark, new(work.FirstError)})
	}
	enter(Method{Name: Autoregression}, autoregression)
	enter(Method{Name: NoChange}, noChange)
	enter(Method{Name: Smoothing}, smoothing)
	if len(j.table.Others) > 0 {
		enter(Method{Name: PrincipalComponents}, diffusionIndex)
	}
	for _, m := range j.Methods {
		enter(m, nil)
	}
	return r
}

// scored reports whether a forecast from an origin counts in the backtest.
func (r *record) scored(origin int) bool {
	y := r.table.Target.Values
	return origin >= r.From && origin+r.horizon < len(y) && known(y[origin+r.horizon])
}

// A stretch is a run of origins that share transforms and tuning.
type stretch struct {
	*record
	lo, hi int // rows, both included
}

// stretches cuts up the origins. The cuts are counted from the start of the table,
// so a forecast depends neither on From and To nor on the number of workers.
func (r *record) stretches() (all []stretch) {
	for lo := r.start; lo <= r.To; {
		length := cmp.Or(r.Retune, max(1, min(lo-r.start, r.Window)/10))
		hi := lo + min(length-1, r.To-lo)
		if hi >= r.first {
			all = append(all, stretch{r, lo, hi})
		}
		lo = hi + 1
	}
	return all
}

// walk makes the stretch's forecasts, in order.
func (s stretch) walk(ctx context.Context) error {
	var p *plan
	var followers []follower
	for origin := s.lo; origin <= s.hi; origin++ {
		if !known(s.table.Target.Values[origin]) {
			continue
		}
		if p == nil || !p.holds(origin) {
			p, followers = s.newPlan(s.horizon, origin, s.hi), make([]follower, len(s.entrants))
			for e := range followers {
				followers[e].Method = s.entrants[e].Method
			}
		}
		w, err := p.newWindow(origin)
		if origin == s.To {
			if s.final = w; err != nil {
				return err
			}
		}
		if err == nil {
			s.visit(ctx, w, followers)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// visit has each entrant forecast from a window. At an origin that is not wanted,
// methods only do the tuning that later origins would inherit.
func (r *record) visit(ctx context.Context, w *window, followers []follower) {
	origin := w.origin + w.offset
	wanted := origin == r.To || r.scored(origin)
	steps := make([]float64, len(r.entrants))
	for e, entrant := range r.entrants {
		f, predict := &followers[e], entrant.benchmark
		if predict == nil {
			predict = f.predict
		}
		if entrant.failure.Before(origin) || (!wanted && (f.Refit == nil || f.ready(w))) {
			continue
		}
		scale, err := predict(ctx, w)
		if steps[e] = scale - w.scale[w.origin]; err == nil && !known(w.transform.advance(r.table.Target.Values[origin], steps[e])) {
			err = estim.ErrOverflow
		}
		if wanted && err != nil {
			entrant.failure.Record(origin, fmt.Errorf("at %s: %w", r.table.Label(origin), err))
		}
	}
	if wanted {
		r.origins[origin-r.first] = entry{w.transform, steps}
		for _, j := range w.dropped {
			r.dropped[j].Add(1)
		}
	}
}
