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

func autoregression(_ context.Context, w *window) (float64, error) { return w.regress(nil), nil }

// regress returns the least-squares forecast from own lags and factors.
func (w *window) regress(factors [][]float64) float64 {
	prediction, _ := byBIC(w.y, w.columns[:w.own], factors)
	return w.restore(prediction)
}

// byBIC returns the least-squares prediction of y from the first p lags and the first
// k factors, for the p and k with the lowest BIC, and that p. Columns are as in [nested].
func byBIC(y []float64, lags, factors [][]float64) (prediction float64, order int) {
	own := newNested(y)
	best := own.bic()
	consider := func(fit *nested, p int) {
		if bic := fit.bic(); bic < best {
			best, prediction, order = bic, fit.prediction(), p
		}
	}
	for p := 0; p <= len(lags); p++ {
		if p > 0 {
			own.add(lags[p-1])
			consider(own, p)
		}
		fit := own.fork()
		for _, factor := range factors {
			fit.add(factor)
			consider(fit, p)
		}
	}
	return prediction, order
}
