package forecast_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/kern"
)

var ols = forecast.Method{Name: "ols", Fit: estim.Adapt(linear.OLS{Workers: 1})}

// economy returns a seasonal target that trends, a series that leads it, and a random walk.
func economy(rows int, seed uint64) forecast.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	y, lead, walk := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	y[0] = 100
	for t := 1; t < rows; t++ {
		lead[t], walk[t] = rng.NormFloat64(), walk[t-1]+rng.NormFloat64()
		y[t] = y[t-1] + 1 + 2*lead[t-1] + []float64{4, -1, -5, 2}[t%4] + 0.3*rng.NormFloat64()
	}
	return forecast.Table{
		Target: forecast.Series{Name: "sales", Values: y},
		Others: []forecast.Series{{Name: "orders", Values: lead}, {Name: "price", Values: walk}},
		Season: 4,
	}
}

func univariate(rows int, next func(y []float64, t int) float64) forecast.Table {
	y := make([]float64, rows)
	for t := 1; t < rows; t++ {
		y[t] = next(y, t)
	}
	return forecast.Table{Target: forecast.Series{Values: y}}
}

func run(t *testing.T, f forecast.Forecaster, table forecast.Table) *forecast.Result {
	t.Helper()
	result, err := f.Run(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	result.Label = nil // so that results can be compared
	return result
}

func score(t *testing.T, b forecast.Backtest, method string) forecast.Score {
	t.Helper()
	i := slices.IndexFunc(b.Scores, func(s forecast.Score) bool { return s.Method == method })
	if i < 0 {
		t.Fatalf("%s has no score; failed: %v", method, b.Failed)
	}
	return b.Scores[i]
}

func wantNote(t *testing.T, r *forecast.Result, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), text) {
		t.Errorf("no note says %q: %q", text, r.Notes)
	}
}

func TestLaterRowsNeverChangeAnEarlierForecast(t *testing.T) {
	const rows = 44
	f := forecast.Forecaster{
		Methods:  []forecast.Method{ols, forecast.KernelRidge("krr", krr.Regressor{Kernel: kern.Gaussian{}})},
		Horizons: []int{1, 3}, Window: 24, Lags: 2, From: 32, Retune: 5,
	}
	damages := []func(v float64) float64{
		func(v float64) float64 { return 50*v*v + 1e4 },
		func(float64) float64 { return math.NaN() },
		func(float64) float64 { return 1e-3 },
	}
	for _, transform := range []forecast.Transform{forecast.Auto, forecast.LogDiff} {
		table := economy(rows, 1)
		table.Target.Transform = transform
		before := run(t, f, table)
		for changed := 36; changed < rows; changed++ {
			if testing.Short() && changed != 38 {
				continue
			}
			table := economy(rows, 1)
			table.Target.Transform = transform
			for _, s := range append(table.Others, table.Target) {
				s.Values[changed] = damages[changed%len(damages)](s.Values[changed])
			}
			after, compared := run(t, f, table), 0
			for h, b := range after.Backtests {
				for _, s := range b.Scores {
					old := score(t, before.Backtests[h], s.Method)
					for i, origin := range b.Origins {
						was := old.Forecasts[slices.Index(before.Backtests[h].Origins, origin)]
						if origin < changed && s.Forecasts[i] != was {
							t.Errorf("row %d changed %s's forecast from row %d: %v, was %v", changed, s.Method, origin, s.Forecasts[i], was)
						}
						if origin < changed {
							compared++
						}
					}
				}
			}
			if compared < 2*6*3 {
				t.Fatalf("row %d: only %d forecasts were compared", changed, compared)
			}
		}
	}
}

// A backtest must be the record of what a user would have been told at the time.
func TestBacktestEqualsForecastFromTheTableCutShort(t *testing.T) {
	f := forecast.Forecaster{
		Methods:  []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{Kernel: kern.Polynomial{Degree: 2}})},
		Horizons: []int{2}, Window: 30, Lags: 2, From: 38,
	}
	whole := run(t, f, economy(48, 2)).Backtests[0]
	for _, origin := range []int{43, 44} {
		f.From, f.To = origin-3, origin
		cut, bounded := run(t, f, economy(origin+1, 2)).Backtests[0], run(t, f, economy(48, 2)).Backtests[0]
		for _, s := range whole.Scores {
			next := score(t, cut, s.Method).Next
			if want := s.Forecasts[slices.Index(whole.Origins, origin)]; next.Value != want {
				t.Errorf("%s from row %d: %v, and %v in the backtest", s.Method, origin, next.Value, want)
			}
			if got := score(t, bounded, s.Method).Next; got != next {
				t.Errorf("%s from row %d: %v with To, and %v from the table cut short", s.Method, origin, got, next)
			}
		}
	}
}

func TestResultIsTheSameForAnyWorkers(t *testing.T) {
	f := forecast.Forecaster{
		Methods:  []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{Kernel: kern.Gaussian{}})},
		Horizons: []int{1, 2}, Window: 20, Lags: 2, From: 30, Retune: 4, Workers: 1,
	}
	want := run(t, f, economy(42, 3))
	if f.Workers = 5; !reflect.DeepEqual(run(t, f, economy(42, 3)), want) {
		t.Error("five workers gave another result than one")
	}
}

func TestWindowsKeepOverlappingOutcomesTogetherAndReuseTuning(t *testing.T) {
	var tunings, refits atomic.Int32
	check := func(count *atomic.Int32) estim.FitFunc {
		return func(ctx context.Context, data estim.Data) (estim.Model, error) {
			count.Add(1)
			if len(data.Y) != 60 || len(data.Groups) != 60 || !slices.IsSorted(data.Groups) || data.Groups[59] > 60/3-1 {
				t.Errorf("%d pairs in the groups %v", len(data.Y), data.Groups)
			}
			if got := forecast.OwnLags(data); !slices.Equal(got, []string{"sales[season]", "sales[t]", "sales[t-1]"}) {
				t.Errorf("the own lags are %q", got)
			}
			return ols.Fit(ctx, data)
		}
	}
	spy := forecast.Method{Name: "spy", Fit: check(&tunings), Refit: func(estim.Summary) estim.FitFunc { return check(&refits) }}
	run(t, forecast.Forecaster{Methods: []forecast.Method{spy}, Horizons: []int{3}, Window: 60, Lags: 2, From: 80, To: 99, Retune: 10}, economy(110, 4))
	if tunings.Load() != 2 || refits.Load() != 18 {
		t.Errorf("%d tunings and %d refits for 20 origins, want 2 and 18", tunings.Load(), refits.Load())
	}
}

func TestTrendingLevelsAreForecastInTheirOwnUnits(t *testing.T) {
	table := economy(120, 5)
	r := run(t, forecast.Forecaster{Methods: []forecast.Method{ols}, Lags: 1}, table)
	wantNote(t, r, "sales trends or wanders, so it was differenced")
	wantNote(t, r, "repeats every 4 rows")
	b := r.Backtests[0]
	if b.Actual[0] != table.Target.Values[b.Origins[0]+1] {
		t.Errorf("the first outcome is %v, which is not the target's value", b.Actual[0])
	}
	// Orders explain all but noise of 0.3 and the error of the season's mean, 2/√4.
	if s := score(t, b, "ols"); !(s.RMSE < 1.3 && s.RelativeMSE < 0.4 && s.Next.Lower < s.Next.Value && s.Next.Value < s.Next.Upper) {
		t.Errorf("RMSE %v, relative MSE %v, next %v", s.RMSE, s.RelativeMSE, s.Next)
	}
}

func TestExactSeriesAreContinued(t *testing.T) {
	for name, at := range map[string]func(t float64) float64{
		"constant":    func(float64) float64 { return 7 },
		"line":        func(t float64) float64 { return 3 - 0.1*t },
		"parabola":    func(t float64) float64 { return t*t - 900 },
		"exponential": func(t float64) float64 { return 1e200 * math.Exp(0.05*t) },
	} {
		table := univariate(40, func(_ []float64, t int) float64 { return at(float64(t)) })
		table.Target.Values[0] = at(0)
		b := run(t, forecast.Forecaster{Methods: []forecast.Method{ols}, Horizons: []int{3}}, table).Backtests[0]
		for _, method := range []string{forecast.Autoregression, "ols"} {
			if got := score(t, b, method).Next.Value; !(math.Abs(got/at(42)-1) < 1e-10) {
				t.Errorf("%s: %s gives %v, want %v", name, method, got, at(42))
			}
		}
	}
}

func TestTransformMakesTheTargetCumulativeGrowth(t *testing.T) {
	table := economy(60, 6)
	y := table.Target.Values
	for _, transform := range []forecast.Transform{forecast.Log, forecast.LogDiff, forecast.LogDiff2} {
		table.Target.Transform = transform
		b := run(t, forecast.Forecaster{Horizons: []int{3}}, table).Backtests[0]
		if o := b.Origins[0]; !(math.Abs(b.Actual[0]-math.Log(y[o+3]/y[o])) < 1e-14) {
			t.Errorf("code %d: the outcome is %v, want %v", transform, b.Actual[0], math.Log(y[o+3]/y[o]))
		}
		if next := score(t, b, forecast.Autoregression).Next; next.Target != y[59]*math.Exp(next.Value) || math.Abs(next.Value) > 0.2 {
			t.Errorf("code %d: %+v from %v", transform, next, y[59])
		}
	}
}

func TestSeriesWithHolesLeaveTheWindowAndRowsStay(t *testing.T) {
	f := forecast.Forecaster{Methods: []forecast.Method{ols}, Window: 20, Lags: 1, From: 30, Retune: 1}
	full, without, holed := economy(80, 7), economy(80, 7), economy(80, 7)
	full.Others, without.Others, holed.Others = full.Others[:1], nil, holed.Others[:1]
	full.Others[0].Transform, holed.Others[0].Transform = forecast.Level, forecast.Level
	holed.Others[0].Values[40], holed.Others[0].Values[79] = math.NaN(), math.NaN()
	r := run(t, f, holed)
	wantNote(t, r, "at most their older lags")
	got, with, alone := score(t, r.Backtests[0], "ols"), score(t, run(t, f, full).Backtests[0], "ols"), score(t, run(t, f, without).Backtests[0], "ols")
	for i, origin := range r.Backtests[0].Origins {
		want := with.Forecasts[i]
		if origin >= 40 && origin <= 60 {
			want = alone.Forecasts[i]
		}
		if got.Forecasts[i] != want {
			t.Errorf("from row %d: %v, want %v", origin, got.Forecasts[i], want)
		}
	}
	if len(got.Forecasts) != 49 || got.Next.Value != alone.Next.Value {
		t.Errorf("%d forecasts and then %v, want 49 and %v", len(got.Forecasts), got.Next.Value, alone.Next.Value)
	}
}

func TestHolesInTheTarget(t *testing.T) {
	table := economy(60, 8)
	for _, row := range []int{0, 45, 57, 59} {
		table.Target.Values[row] = math.NaN()
	}
	r := run(t, forecast.Forecaster{Methods: []forecast.Method{ols}}, table)
	wantNote(t, r, "sales ends at row 59")
	b := r.Backtests[0]
	if r.Origin != 58 || slices.Contains(b.Origins, 44) || slices.Contains(b.Origins, 45) || !slices.Contains(b.Origins, 46) {
		t.Errorf("the origins are %v and then %d", b.Origins, r.Origin)
	}
	if s := score(t, b, "ols"); !(s.RMSE < 10 && math.Abs(s.Next.Value-table.Target.Values[58]) < 20) {
		t.Errorf("RMSE %v and then %v", s.RMSE, s.Next)
	}
}

func TestGrowingSeriesThatFallsToZero(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 0))
	table := univariate(90, func(y []float64, t int) float64 { return max(y[t-1], 1) * math.Exp(0.05+0.05*rng.NormFloat64()) })
	table.Target.Values[0], table.Target.Values[83] = 1, 0
	if b := run(t, forecast.Forecaster{From: 70, Retune: 20}, table).Backtests[0]; len(b.Origins) != 19 || len(b.Failed) > 0 {
		t.Errorf("origins %v, failures %v", b.Origins, b.Failed)
	}
}

func TestKernelRidgeLearnsANonlinearMap(t *testing.T) {
	table := univariate(70, func(y []float64, t int) float64 { return 0.9 - 1.9*y[t-1]*y[t-1] })
	f := forecast.Forecaster{Methods: []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{})}, Lags: 1, From: 50, Retune: 50}
	s := score(t, run(t, f, table).Backtests[0], "krr")
	if p, _ := s.PValue.Get(); !(s.RelativeMSE < 0.01 && p < 0.05) {
		t.Errorf("relative MSE %v with p = %v", s.RelativeMSE, p)
	}
}

func TestIntervalsCover(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes hundreds of backtests")
	}
	const trials = 300
	for _, rows := range []int{24, 80} { // too few errors for a quantile, and enough
		covered := 0
		for seed := range uint64(trials) {
			rng := rand.New(rand.NewPCG(seed, 10))
			table := univariate(rows+1, func(y []float64, t int) float64 { return y[t-1] + 0.5 + rng.NormFloat64() })
			outcome := table.Target.Values[rows]
			table.Target.Values = table.Target.Values[:rows]
			if next := score(t, run(t, forecast.Forecaster{}, table).Backtests[0], forecast.Autoregression).Next; next.Lower <= outcome && outcome <= next.Upper {
				covered++
			}
		}
		if share := float64(covered) / trials; math.Abs(share-0.9) > 3*math.Sqrt(0.9*0.1/trials) {
			t.Errorf("%d rows: 90%% intervals covered %.0f%%", rows, 100*share)
		}
	}
}

func TestFailingMethodIsListedAndTheRestGoOn(t *testing.T) {
	cause := errors.New("no luck")
	broken := forecast.Method{Name: "broken", Fit: func(context.Context, estim.Data) (estim.Model, error) { return nil, cause }}
	b := run(t, forecast.Forecaster{Methods: []forecast.Method{broken, ols}, From: 30}, economy(40, 11)).Backtests[0]
	if len(b.Scores) != 5 || len(b.Failed) != 1 || !errors.Is(b.Failed[0].Err, cause) || !strings.Contains(b.Failed[0].Err.Error(), "row 31") {
		t.Errorf("%d scores, and failures %v", len(b.Scores), b.Failed)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	good := economy(40, 12)
	for name, f := range map[string]forecast.Forecaster{
		"horizon": {Horizons: []int{0}}, "huge horizon": {Horizons: []int{math.MaxInt}}, "window": {Window: 3}, "lags": {Lags: -1},
		"level": {Level: 90}, "order": {From: 30, To: 20}, "name": {Methods: []forecast.Method{ols, ols}},
	} {
		if _, err := f.Run(t.Context(), good); !errors.As(err, new(*estim.ParamError)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, c := range []struct {
		f     forecast.Forecaster
		table forecast.Table
		want  error
	}{
		{table: forecast.Table{}, want: estim.ErrTooFewRows},
		{table: economy(1, 12), want: estim.ErrTooFewRows},
		{table: economy(7, 12), want: estim.ErrTooFewRows},
		{table: univariate(30, func([]float64, int) float64 { return math.NaN() }), want: estim.ErrTooFewRows},
		{f: forecast.Forecaster{Horizons: []int{30}}, table: good, want: estim.ErrTooFewRows},
		{f: forecast.Forecaster{From: 99}, table: good, want: estim.ErrTooFewRows},
		{table: forecast.Table{Target: good.Target, Others: economy(9, 12).Others}, want: estim.ErrShape},
	} {
		if _, err := c.f.Run(t.Context(), c.table); !errors.Is(err, c.want) {
			t.Errorf("%d rows: got %v, want %v", len(c.table.Target.Values), err, c.want)
		}
	}
	if _, err := (forecast.Forecaster{MaxMemory: 1000}).Run(t.Context(), good); !errors.As(err, new(*estim.MemoryError)) {
		t.Errorf("without memory: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := (forecast.Forecaster{Workers: 1, Progress: func(estim.Progress) { cancel() }}).Run(ctx, good); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// Neighbouring pairs share most of their outcome, and slow predictors tell which
// pairs are neighbours. Tuning that leaves out single pairs takes that for skill.
func TestOverlappingOutcomesDoNotFoolKernelRidge(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long backtests")
	}
	singly := forecast.KernelRidge("", krr.Regressor{Kernel: kern.Gaussian{}, SharedBandwidth: true})
	fooled := forecast.Method{Name: "singly", Refit: singly.Refit, Fit: func(ctx context.Context, data estim.Data) (estim.Model, error) {
		data.Groups = nil
		return singly.Fit(ctx, data)
	}}
	f := forecast.Forecaster{Methods: []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{}), fooled}, Horizons: []int{8}, Window: 80, Lags: 1}
	rng := rand.New(rand.NewPCG(13, 0))
	table := univariate(300, func(y []float64, t int) float64 { return y[t-1] + rng.NormFloat64() })
	table.Target.Transform, table.Season = forecast.Diff, 1
	for range 4 {
		slow := univariate(300, func(x []float64, t int) float64 { return 1.6*x[t-1] - 0.7*x[max(0, t-2)] + rng.NormFloat64() }).Target
		slow.Transform = forecast.Level
		table.Others = append(table.Others, slow)
	}
	b := run(t, f, table).Backtests[0]
	if purged, plain := score(t, b, "krr").RelativeMSE, score(t, b, "singly").RelativeMSE; !(purged < 1.15 && plain > purged+0.15) {
		t.Errorf("with nothing to learn, the relative MSE is %.2f, and %.2f when pairs are left out singly", purged, plain)
	}
}

func TestKernelRidgeLosesLittleWithNothingToLearn(t *testing.T) {
	// With all four lags unpenalised, windows this short lose about 10%.
	const series = 12
	f := forecast.Forecaster{Methods: []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{Kernel: kern.Gaussian{}})}, Lags: 4, Retune: 30}
	var logRatio float64
	for seed := range uint64(series) {
		rng := rand.New(rand.NewPCG(seed, 12))
		table := univariate(60, func(y []float64, t int) float64 { return y[t-1] + rng.NormFloat64() })
		logRatio += math.Log(score(t, run(t, f, table).Backtests[0], "krr").RelativeMSE) / series
	}
	if ratio := math.Exp(logRatio); !(ratio < 1.05) {
		t.Errorf("the relative MSE on random walks is %.3f", ratio)
	}
}

func TestLateSeriesKeepsItsOlderLags(t *testing.T) {
	table := economy(80, 7)
	orders := table.Others[0].Values
	copy(orders, orders[1:]) // they now lead sales by two rows
	f := forecast.Forecaster{Methods: []forecast.Method{ols}, Lags: 2}
	orders[78], orders[79] = 2, 0
	want := score(t, run(t, f, table).Backtests[0], "ols")
	orders[79] = math.NaN()
	if got := score(t, run(t, f, table).Backtests[0], "ols"); !(math.Abs(got.Next.Value-want.Next.Value) < 0.5) {
		t.Errorf("the forecast is %v, and %v with the last orders, which don't matter", got.Next.Value, want.Next.Value)
	}
}

func TestIntervalDoesNotCountOnASeriesThatIsMissing(t *testing.T) {
	for _, hole := range []int{79, 77} {
		table := economy(80, 7)
		table.Others[0].Values[hole] = math.NaN()
		r := run(t, forecast.Forecaster{Methods: []forecast.Method{ols}}, table)
		wantNote(t, r, "no narrower than the autoregression's")
		got, ar := score(t, r.Backtests[0], "ols").Next, score(t, r.Backtests[0], "ar").Next
		if !(got.Upper-got.Lower > 0.99*(ar.Upper-ar.Lower)) {
			t.Errorf("with a hole in row %d: %+v, and %+v from the autoregression", hole, got, ar)
		}
	}
}

func TestEmptyRowCostsNoSeries(t *testing.T) {
	table := economy(80, 7)
	for _, s := range append(table.Others, table.Target) {
		s.Values[20] = math.NaN()
	}
	if s := score(t, run(t, forecast.Forecaster{Methods: []forecast.Method{ols}}, table).Backtests[0], "ols"); !(s.RelativeMSE < 0.5) {
		t.Errorf("the relative MSE is %v, although orders lead sales", s.RelativeMSE)
	}
}

func TestKernelRidgeDoesNotExtrapolateAShock(t *testing.T) {
	table := univariate(70, func(y []float64, t int) float64 { return 0.9 - 1.9*y[t-1]*y[t-1] })
	table.Target.Values[69] = 8
	f := forecast.Forecaster{Methods: []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{})}, Lags: 1, From: 65, Retune: 50}
	if got := score(t, run(t, f, table).Backtests[0], "krr").Next.Value; !(math.Abs(got) < 8) {
		t.Errorf("from values within ±1 and then 8, the forecast is %v", got)
	}
}

func TestSeasonsThatSingleStepsHide(t *testing.T) {
	for name, c := range map[string]struct {
		rows, season int
		at           func(t int) float64
	}{
		"smooth":               {260, 52, func(t int) float64 { return 4 * math.Sin(2*math.Pi*float64(t)/52) }},
		"longer than a window": {1460, 365, func(t int) float64 { return 10 * math.Sin(2*math.Pi*float64(t)/365) }},
		"with an outlier":      {280, 7, func(t int) float64 { return []float64{0, 1, 1, 1, 3, 7, -5}[t%7] + map[int]float64{30: 200}[t] }},
		"one spike a year":     {260, 52, func(t int) float64 { return map[int]float64{50: 20}[t%52] }},
	} {
		rng := rand.New(rand.NewPCG(14, 0))
		table := univariate(c.rows, func(_ []float64, t int) float64 { return c.at(t) + rng.NormFloat64() })
		walk := univariate(c.rows, func(y []float64, t int) float64 { return y[t-1] + rng.NormFloat64() })
		table.Season, walk.Season = c.season, c.season
		f := forecast.Forecaster{Horizons: []int{c.season / 4}, From: c.rows - c.rows/5}
		with := run(t, f, table)
		table.Season = 1
		got, without := score(t, with.Backtests[0], "ar").RMSE, score(t, run(t, f, table).Backtests[0], "ar").RMSE
		if with.Season != c.season || !(got < without) {
			t.Errorf("%s: season %d gives an RMSE of %v, and none %v", name, with.Season, got, without)
		}
		if r := run(t, f, walk); r.Season != 0 {
			t.Errorf("a random walk has the season %d", r.Season)
		}
	}
}

func TestSeriesThatStartsJustLateIsUsed(t *testing.T) {
	f, table := forecast.Forecaster{Methods: []forecast.Method{ols}}, economy(80, 7)
	table.Others[0].Values[0] = math.NaN()
	if s := score(t, run(t, f, table).Backtests[0], "ols"); !(s.RelativeMSE < 0.5) {
		t.Errorf("the relative MSE is %v, although orders lead sales", s.RelativeMSE)
	}
	table.Others[0].Values[20] = math.NaN()
	wantNote(t, run(t, f, table), "Left out of every window, for their holes, which a shorter window might avoid: orders.")
}

func TestAddedRowsChangeNoEarlierForecast(t *testing.T) {
	f := forecast.Forecaster{Methods: []forecast.Method{ols}, From: 35, To: 40}
	want := run(t, f, economy(44, 3)).Backtests
	if got := run(t, f, economy(90, 3)).Backtests; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, and %+v from the shorter table", got, want)
	}
}

func TestQuarterlyTargetAmongMonthsIsToldItsHorizon(t *testing.T) {
	table := univariate(121, func(_ []float64, t int) float64 {
		return []float64{math.Sin(float64(t * t)), math.NaN(), math.NaN()}[t%3]
	})
	if _, err := (forecast.Forecaster{}).Run(t.Context(), table); err == nil || !strings.Contains(err.Error(), "only every 3 rows") {
		t.Errorf("got %v", err)
	}
	run(t, forecast.Forecaster{Horizons: []int{3}}, table)
}
