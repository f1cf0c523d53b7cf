package forecast

import (
	"context"
	"math"
	"slices"
)

// A smoother is the state of Holt-Winters smoothing with an additive trend and season.
type smoother struct {
	level, trend float64
	season       []float64 // by row, modulo its length; one zero if there is none
}

// smoothing forecasts with the weights that would have done best over the window,
// at this horizon: those that suit one step can overshoot wildly at twelve.
func smoothing(_ context.Context, w *window) (float64, error) {
	z := slices.Clone(w.filled[w.rows[0] : w.origin+1])
	mean, sd, _ := standardise(z, len(z))
	trends, period := w.transform.order() > 0, 1
	betas, gammas := []float64{0}, []float64{0}
	if trends {
		betas = []float64{0, 0.03, 0.1, 0.3, 1}
	}
	if w.season > 0 && len(z) > 2*w.season {
		period, gammas = w.season, []float64{0, 0.3}
	}
	start := newSmoother(z, trends, period)
	best, forecast := math.Inf(1), 0.0
	for _, alpha := range []float64{0.01, 0.1, 0.2, 0.35, 0.55, 0.8, 1} {
		for _, beta := range betas {
			for _, gamma := range gammas {
				if sse, f := start.run(z, w.horizon, alpha, beta, gamma, best); sse < best {
					best, forecast = sse, f
				}
			}
		}
	}
	return mean + sd*forecast, nil
}

// newSmoother returns the state at the first value of the centred z. The trend and
// the season start as their means over whole cycles.
func newSmoother(z []float64, trends bool, period int) smoother {
	s := smoother{season: make([]float64, period)}
	span := (len(z) - 1) / period * period
	drift := (z[span] - z[0]) / float64(span)
	var mean float64
	for i := 1; i < span; i++ {
		if at := i % period; at > 0 {
			s.season[at] += (z[i] - z[i-at] - float64(at)*drift) / float64(span/period)
		}
	}
	for _, v := range s.season {
		mean += v / float64(period)
	}
	for at := range s.season {
		s.season[at] -= mean
	}
	if trends {
		s.level, s.trend = z[0]-s.season[0], drift
	}
	return s
}

// run returns the squared error of its forecasts within z, and the forecast from
// the end. It gives up once the error passes limit.
func (s smoother) run(z []float64, horizon int, alpha, beta, gamma, limit float64) (sse, forecast float64) {
	season := slices.Clone(s.season)
	now, ahead := 0, horizon%len(season)
	for i := 0; sse < limit; i++ {
		forecast = s.level + float64(horizon)*s.trend + season[ahead]
		if i == len(z)-1 {
			break
		}
		if i+horizon < len(z) {
			sse += (z[i+horizon] - forecast) * (z[i+horizon] - forecast)
		}
		if now++; now == len(season) {
			now = 0
		}
		if ahead++; ahead == len(season) {
			ahead = 0
		}
		e := z[i+1] - s.level - s.trend - season[now]
		s.level, s.trend = s.level+s.trend+alpha*e, s.trend+alpha*beta*e
		season[now] += gamma * (1 - alpha) * e
	}
	return sse, forecast
}
