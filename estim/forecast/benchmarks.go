package forecast

import (
	"context"
)

// The names of the benchmarks, which every backtest has.
const (
	Autoregression      = "ar"            // the target's own lags, as many as BIC chooses
	Smoothing           = "exp-smoothing" // Holt-Winters, with a trend and a season if the target has them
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
