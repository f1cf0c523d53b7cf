package forecast

import (
	"math"
	"slices"
)

// seasonsAveraged is how many earlier seasons make up the seasonal predictor. More
// would average out more noise, and follow a changing pattern more slowly.
const seasonsAveraged = 8

// A plan is the table as transformed for a stretch of neighbouring origins. What
// it chooses, it chooses from the rows up to the first of them. Its slices begin
// at the table's row offset.
type plan struct {
	*job
	horizon, offset int
	lagCount        int

	transform Transform // the target's
	season    int       // 0 unless the target repeats
	scale     []float64 // the target, as its transform scales it
	filled    []float64 // scale with its holes filled from the past, for use as a predictor
	steps     []float64 // filled, differenced and seasonally adjusted

	others      [][]float64 // transformed
	differenced []bool      // for each of the others, whether Auto chose so
	depth       int         // the first row at which their lags and differences can all be known
}

// seasons returns the lengths of cycle to look for.
func (j *job) seasons() []int {
	if j.table.Season > 0 {
		return []int{j.table.Season}
	}
	return []int{4, 7, 12, 24}
}

// newPlan prepares for the origins from first to last.
func (j *job) newPlan(horizon, first, last int) *plan {
	lags := j.lagsAt(first)
	history := max(0, first+1-j.Window-horizon-lags)
	reach := 2 + slices.Max(j.seasons())*(seasonsAveraged+1) + horizon
	p := &plan{job: j, horizon: horizon, lagCount: lags, offset: max(0, history-reach)}
	resolve := func(s Series) Transform {
		if s.Transform == Auto {
			return choose(s.Values[history : first+1])
		}
		return s.Transform
	}

	p.transform = resolve(j.table.Target)
	p.scale = p.transform.scale(j.table.Target.Values[p.offset : last+1])
	p.filled = carried(p.scale)
	p.steps = difference(slices.Clone(p.filled), p.transform.order())
	// The season's predictor costs a season of pairs, which must leave enough.
	longest := first - j.start - 2*horizon - leastPairs(lags) - lags - 2
	p.season = findSeason(p.scale[max(j.start-p.offset, 0):first+1-p.offset], first+1-history, j.seasons(), longest)
	if p.season > 0 {
		p.adjustSteps()
	}

	for _, s := range j.table.Others {
		t := resolve(s)
		p.others = append(p.others, difference(p.bridge(t.scale(s.Values[p.offset:last+1])), t.order()))
		p.differenced = append(p.differenced, s.Transform == Auto && t != Level)
		p.depth = max(p.depth, max(j.awaited(s, first)-p.offset, 0)+lags-1+t.order())
	}
	return p
}

// awaited returns the first row of a series that starts just after the target, as a column
// of monthly or yearly changes does, and 0 for others. A few early pairs are worth less
// than the series, which a window that starts with the table would never get.
func (j *job) awaited(s Series, origin int) int {
	most := min(12, (origin-j.start)/5)
	if late := slices.IndexFunc(s.Values[j.start:j.start+most+1], known); late > 0 {
		return j.start + late
	}
	return 0
}

// bridge fills the holes that z shares with the target from the past, and returns z. They
// are periods without a record, such as holidays, which would otherwise cost every series.
func (p *plan) bridge(z []float64) []float64 {
	for t := 1; t < len(z); t++ {
		if !known(z[t]) && !known(p.table.Target.Values[p.offset+t]) {
			z[t] = z[t-1]
		}
	}
	return z
}

// holds reports whether the plan can serve an origin: a logarithm that was
// chosen earlier fails once the target falls to zero.
func (p *plan) holds(origin int) bool { return known(p.scale[origin-p.offset]) }

// base returns the part of the scale at t+horizon that differencing takes for
// granted at t. Estimators see what remains.
func (p *plan) base(t int) float64 {
	switch order := p.transform.order(); {
	case t < order-1:
		return math.NaN()
	case order == 1:
		return p.filled[t]
	case order == 2:
		return p.filled[t] + float64(p.horizon)*(p.filled[t]-p.filled[t-1])
	}
	return 0
}

// seasonal returns the mean outcome, from the same point of earlier seasons, that
// is known at t.
func (p *plan) seasonal(t int) float64 {
	latest := t - (p.horizon+p.season-1)/p.season*p.season
	return p.acrossSeasons(latest, func(s int) float64 { return p.filled[s+p.horizon] - p.base(s) })
}

// adjustSteps leaves of each step what is unusual for its season. The lags then add
// to the seasonal predictor, instead of repeating the pattern out of phase.
func (p *plan) adjustSteps() {
	for t := range slices.Backward(p.steps) {
		p.steps[t] -= p.acrossSeasons(t-p.season, func(s int) float64 { return p.steps[s] })
	}
}

// acrossSeasons returns the mean of value at latest and whole seasons before it, or
// NaN if none is known.
func (p *plan) acrossSeasons(latest int, value func(t int) float64) float64 {
	var sum, count float64
	for t := latest; t >= 0 && t > latest-seasonsAveraged*p.season; t -= p.season {
		if v := value(t); known(v) {
			sum, count = sum+v, count+1
		}
	}
	return sum / count
}

// hasLags reports whether the target and its own predictors are known at t.
func (p *plan) hasLags(t int) bool {
	return t >= p.depth && t >= p.lagCount-1 && known(p.scale[t]) &&
		known(p.steps[t]) && known(p.steps[t-p.lagCount+1]) && (p.season == 0 || known(p.seasonal(t)))
}
