package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// The names of the benchmarks, which every backtest has.
const (
	Autoregression      = "ar"            // the target's own lags, as many as BIC chooses
	Smoothing           = "exp-smoothing" // Holt's, with a trend if the target is differenced
	NoChange            = "no-change"     // the target stays as it is at the origin
	PrincipalComponents = "pc"            // own lags and components of the other series, if there are any, by BIC
)

// A predictor forecasts the target's scale from a window.
type predictor func(ctx context.Context, w *window) (float64, error)

func noChange(_ context.Context, w *window) (float64, error) { return w.scale[w.origin], nil }

func autoregression(_ context.Context, w *window) (float64, error) { return w.byBIC(nil), nil }

// byBIC returns the least-squares forecast from the first p own lags and the
// first k factors, for the p and k with the lowest BIC.
func (w *window) byBIC(factors [][]float64) float64 {
	lags := newNested(w.y)
	best, prediction := lags.bic(), 0.0
	consider := func(fit *nested) {
		if bic := fit.bic(); bic < best {
			best, prediction = bic, fit.prediction()
		}
	}
	for p := 0; p <= w.own; p++ {
		if p > 0 {
			lags.add(w.columns[p-1])
			consider(lags)
		}
		fit := lags.fork()
		for _, factor := range factors {
			fit.add(factor)
			consider(fit)
		}
	}
	return w.restore(prediction)
}

// smoothing is Holt's method, with the weights that give the least one-step error
// over the window. The trend starts as the window's mean step.
func smoothing(_ context.Context, w *window) (float64, error) {
	z := slices.Clone(w.filled[w.rows[0] : w.origin+1])
	mean, sd, _ := standardise(z, len(z))
	start, drift, betas := 0.0, 0.0, []float64{0}
	if w.transform.order() > 0 {
		start, drift = z[0], (z[len(z)-1]-z[0])/float64(len(z)-1)
		betas = []float64{0, 0.03, 0.1, 0.3, 0.6, 1}
	}
	best, forecast := math.Inf(1), 0.0
	errs := make([]float64, len(z)-1)
	for _, alpha := range []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1} {
		for _, beta := range betas {
			level, trend := start, drift
			for i, v := range z[1:] {
				errs[i] = v - level - trend
				level, trend = level+trend+alpha*errs[i], trend+alpha*beta*errs[i]
			}
			if sse := asm.Dot(errs, errs); sse < best {
				best, forecast = sse, level+float64(w.horizon)*trend
			}
		}
	}
	return mean + sd*forecast, nil
}
