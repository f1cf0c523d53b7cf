package forecast

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/student"
)

// reportsGrowth says that results are changes in the target's scale, and not its values.
func (j *job) reportsGrowth() bool { return j.table.Target.Transform != Auto }

// reported returns a step in the target's scale from an origin, as results state it.
func (r *record) reported(origin int, step float64) float64 {
	if r.reportsGrowth() {
		return step
	}
	return r.origins[origin-r.first].transform.advance(r.table.Target.Values[origin], step)
}

// actual returns the outcome of an origin, as results state it.
func (r *record) actual(origin int) float64 {
	y := r.table.Target.Values[origin : origin+r.horizon+1]
	if r.reportsGrowth() {
		z := r.table.Target.Transform.scale(y)
		return z[r.horizon] - z[0]
	}
	return y[r.horizon]
}

func (r *record) score() (Backtest, error) {
	b := Backtest{Horizon: r.horizon}
	for origin := r.first; origin <= r.To; origin++ {
		if r.origins[origin-r.first].steps != nil && r.scored(origin) {
			b.Origins, b.Actual = append(b.Origins, origin), append(b.Actual, r.actual(origin))
		}
	}
	// The interval may use only the errors that were known at its own origin.
	settled, _ := slices.BinarySearch(b.Origins, r.To-r.horizon+1)
	if len(b.Origins) == 0 {
		return b, fmt.Errorf("%w: no origin from %s to %s has both %d earlier pairs and an outcome %d ahead to score; start earlier, or give more rows",
			estim.ErrTooFewRows, r.table.Label(r.From), r.table.Label(r.To), leastPairs(r.lagsAt(r.To)), r.horizon)
	}

	var reference []float64 // the autoregression's errors
	var leastWidth float64  // of the intervals of entrants that use other series
	for e, entrant := range r.entrants {
		if _, err := entrant.failure.First(); err != nil {
			if entrant.Name == Autoregression {
				return b, fmt.Errorf("the autoregression: %w", err)
			}
			b.Failed = append(b.Failed, estim.Failure{Method: entrant.Name, Err: err})
			continue
		}
		s := Score{Method: entrant.Name, Benchmark: entrant.benchmark != nil, RelativeMSE: 1}
		errs := make([]float64, len(b.Origins))
		for i, origin := range b.Origins {
			s.Forecasts = append(s.Forecasts, r.reported(origin, r.origins[origin-r.first].steps[e]))
			// An error that is only rounding must not rank the methods that are exact.
			if miss := b.Actual[i] - s.Forecasts[i]; math.Abs(miss) > 1e-13*math.Abs(b.Actual[i]) {
				errs[i] = miss
			}
		}
		if s.RMSE = rms(errs); reference == nil {
			reference = errs
		} else if base := rms(reference); s.RMSE > 0 || base > 0 {
			s.RelativeMSE = (s.RMSE / base) * (s.RMSE / base)
			s.DM, s.PValue = dieboldMariano(errs, reference, r.horizon)
		}
		scale, width := r.width(b.Actual[:settled], s.Forecasts[:settled])
		switch {
		case entrant.Name == Autoregression && r.deprived():
			leastWidth = width
		case entrant.Name == PrincipalComponents || !s.Benchmark:
			width = max(width, leastWidth)
		}
		s.Next = r.next(e, scale, width)
		b.Scores = append(b.Scores, s)
	}
	slices.SortStableFunc(b.Scores, func(a, b Score) int { return cmp.Compare(a.RMSE, b.RMSE) })
	return b, nil
}

func rms(errs []float64) (norm float64) {
	for _, e := range errs {
		norm = math.Hypot(norm, e)
	}
	return norm / math.Sqrt(float64(len(errs)))
}

// deprived reports whether the last window lacks values of a series that most of the
// backtest had. Its errors then flatter a method that leans on that series.
func (r *record) deprived() bool {
	return slices.ContainsFunc(r.final.dropped, func(j int) bool { return 2*r.dropped[j].Load() < int64(len(r.origins)) })
}

// width returns half the width of an interval, given a record of forecasts, and the
// scale that it is on: a series that grows by factors also errs by factors.
func (r *record) width(actual, forecasts []float64) (scale Transform, half float64) {
	scale = Level
	if r.final.transform.logged() && !r.reportsGrowth() && !slices.ContainsFunc(actual, func(v float64) bool { return v <= 0 }) {
		scale = Log
	}
	errs := scale.scale(actual)
	asm.Axpy(-1, scale.scale(forecasts), errs)
	for i, e := range errs {
		if !known(e) { // a forecast below zero has no logarithm
			errs[i] = 1 - forecasts[i]/actual[i]
		}
	}
	return scale, halfWidth(errs, r.horizon, r.Level)
}

// next returns an entrant's forecast from the last origin.
func (r *record) next(entrant int, scale Transform, width float64) Forecast {
	last := r.origins[r.To-r.first]
	step := last.steps[entrant]
	f := Forecast{Value: r.reported(r.To, step), Target: last.transform.advance(r.table.Target.Values[r.To], step)}
	f.Lower, f.Upper = scale.advance(f.Value, -width), scale.advance(f.Value, width)
	return f
}

// halfWidth returns the size that a new error stays within with probability level,
// or NaN if there are no errors to go by. It overwrites errs.
func halfWidth(errs []float64, horizon int, level float64) float64 {
	n := len(errs)
	if n == 0 {
		return math.NaN()
	}
	// Overlapping errors hold about one independent value for each horizon. Where too
	// few lie in the tail to place it, the normal distribution supplies its shape.
	if independent := (n + horizon - 1) / horizon; float64(independent)*(1-level) < 3 {
		return student.HalfWidth(level, independent) * rms(errs)
	}
	for i, e := range errs {
		errs[i] = math.Abs(e)
	}
	slices.Sort(errs)
	return errs[int(math.Ceil(level*float64(n+1)))-1]
}

// dieboldMariano tests whether two series of errors have the same mean square, with
// Harvey, Leybourne and Newbold's correction for short samples.
func dieboldMariano(errs, reference []float64, horizon int) (statistic, pValue estim.Param) {
	n := len(errs)
	if n < 3*horizon+2 {
		return statistic, pValue
	}
	scale, d := max(rms(errs), rms(reference)), make([]float64, n)
	for i := range d {
		a, b := errs[i]/scale, reference[i]/scale
		d[i] = a*a - b*b
	}
	mean, sd, varies := standardise(d, n)
	// The test ignores scale, and would find a method that has shrunk to the reference significant.
	if !varies || math.Hypot(mean, sd) < 0.02 {
		return statistic, pValue
	}
	// Errors are correlated up to horizon−1 rows apart. The plain sum of
	// autocovariances can be negative; under Bartlett's weights it can't.
	plain, tapered := 1.0, 1.0
	for lag := 1; lag < horizon; lag++ {
		rho := asm.Dot(d[lag:], d[:n-lag]) / float64(n)
		plain += 2 * rho
		tapered += 2 * rho * (1 - float64(lag)/float64(horizon))
	}
	if plain <= 0 {
		plain = tapered
	}
	size, h := float64(n), float64(horizon)
	t := mean / sd * math.Sqrt((size+1-2*h+h*(h-1)/size)/plain)
	return estim.Fixed(t), estim.Fixed(2 * student.Tail(math.Abs(t), n-1))
}
