package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/estim/linear"
)

// forecastByHand regresses the change in y over the horizon on its last steps, and
// on as many lags of x unless that is nil. It returns the forecast change and the BIC.
func forecastByHand(y, x []float64, origin, horizon, window, lags, order int) (change, bic float64) {
	var columns [][]float64
	var query []float64
	first, last := max(lags, origin-horizon-window+1), origin-horizon
	centred := func(at func(t int) float64) (column []float64, mean float64) {
		for t := first; t <= last; t++ {
			mean += at(t) / float64(last+1-first)
		}
		for t := first; t <= last; t++ {
			column = append(column, at(t)-mean)
		}
		return column, mean
	}
	add := func(at func(t int) float64) {
		column, mean := centred(at)
		columns, query = append(columns, column), append(query, at(origin)-mean)
	}
	for lag := range order {
		if add(func(t int) float64 { return y[t-lag] - y[t-lag-1] }); x != nil {
			add(func(t int) float64 { return x[t-lag] })
		}
	}
	residuals, change := centred(func(t int) float64 { return y[t+horizon] - y[t] })
	if order > 0 {
		coef := linearRidge(columns, residuals, 0)
		residuals, change = linearSum(residuals, -1, linearMix(columns, coef)), change+linearDot(coef, query)
	}
	n := float64(len(residuals))
	return change, n*math.Log(linearDot(residuals, residuals)/n) + float64(order)*math.Log(n)
}

func FuzzBacktestMatchesALoopByHand(f *testing.F) {
	for seed := range uint8(4) {
		f.Add(uint64(seed), seed, seed, 9*seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64, h, k, w uint8) {
		horizon, lags, window := 1+int(h%6), 1+int(k%3), 20+int(w%40)
		rng, y, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, 52), make([]float64, 52)
		for i := 2; i < len(y); i++ {
			x[i], y[i] = 3*rng.Float64(), y[i-1]+0.6*(y[i-1]-y[i-2])+x[i-1]+rng.NormFloat64()
		}
		result, err := forecast.Forecaster{
			Methods:  []forecast.Method{{Name: "ols", Fit: estim.Adapt(linear.OLS{})}},
			Horizons: []int{horizon}, Window: window, Lags: lags, From: 40,
		}.Run(t.Context(), forecast.Table{
			Target: forecast.Series{Values: y, Transform: forecast.Diff},
			Others: []forecast.Series{{Values: x, Transform: forecast.Level}},
			Season: 1,
		})
		if err != nil {
			t.Fatal(err)
		}
		b := result.Backtests[0]
		for i, origin := range b.Origins {
			want := map[string]float64{forecast.NoChange: 0}
			want["ols"], _ = forecastByHand(y, x, origin, horizon, window, lags, lags)
			least := math.Inf(1)
			for order := range lags + 1 {
				if change, bic := forecastByHand(y, nil, origin, horizon, window, lags, order); bic < least {
					want[forecast.Autoregression], least = change, bic
				}
			}
			for method, change := range want {
				got := b.Scores[slices.IndexFunc(b.Scores, func(s forecast.Score) bool { return s.Method == method })].Forecasts[i]
				// The normal equations square a condition number of up to a few hundred.
				if !(math.Abs(got-change) <= 1e-9) || b.Actual[i] != y[origin+horizon]-y[origin] {
					t.Errorf("%s from row %d: %v, want %v", method, origin, got, change)
				}
			}
		}
	})
}
