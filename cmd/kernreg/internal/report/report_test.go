package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

// markup is a name that must reach the reader as it is.
const markup = `<b id="x">&amp;</b>`

var about = About{Source: markup + ".csv", Warnings: []string{"Mind " + markup}, Notes: []string{"Left out " + markup}}

// sampleData returns p columns, of which the second is a category and the third has a very long name.
func sampleData(n, p int) estim.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n), Target: markup}
	data.Columns = append([]estim.Column{
		{Name: "time " + markup},
		{Name: "city", Levels: []string{markup, "東京都千代田区丸の内", "WASHINGTON"}},
		{Name: strings.Repeat("WIDE_name_", 20)},
	}, make([]estim.Column, p)...)[:p]
	for i := range n {
		x := data.X.Row(i)
		for j := range x {
			x[j] = rng.Float64()
		}
		data.Y[i] = math.Sin(5*x[0]) + 0.2*rng.NormFloat64()
		if x[0] = 1.7e9 + 60*x[0]; p > 1 {
			x[1] = float64(i % 3)
			data.Y[i] += x[1] / 2
		}
	}
	return data
}

func newFit(t *testing.T, fit estim.FitFunc, data estim.Data) Fit {
	t.Helper()
	model, err := fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return Fit{About: about, Model: model, Data: data}
}

func ridgeWith(bandwidth []float64, lambda estim.Param) estim.FitFunc {
	return estim.Adapt(krr.Regressor{Bandwidth: bandwidth, Lambda: lambda, Diagnose: true})
}

func kernelFit(t *testing.T, p int) Fit {
	f := newFit(t, ridgeWith([]float64{15, 0.5, 2}[:p], estim.Fixed(0.1)), sampleData(40, p))
	f.Refit = Refit{With: func(s estim.Summary) estim.FitFunc { return ridgeWith(s.Bandwidth, s.Lambda) }, Rows: 100}
	return f
}

func render(t *testing.T, write func(w *strings.Builder) error) string {
	t.Helper()
	var html strings.Builder
	if err := write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func fitPage(t *testing.T, f Fit) string {
	return render(t, func(w *strings.Builder) error { return f.Write(t.Context(), w) })
}

func comparePage(t *testing.T) string {
	data := sampleData(40, 3)
	broken := func(context.Context, estim.Data) (estim.Model, error) { return nil, errors.New(markup) }
	c, err := estim.CrossValidation{}.Compare(t.Context(), data,
		estim.Candidate{Name: "krr", Fit: ridgeWith([]float64{15, 0.5, 2}, estim.Fixed(0.1))},
		estim.Candidate{Name: "ols", Fit: estim.Adapt(linear.OLS{})},
		estim.Candidate{Name: "broken", Fit: broken})
	if err != nil {
		t.Fatal(err)
	}
	return render(t, func(w *strings.Builder) error { return Compare(w, about, data, c) })
}

// twoOrigins is a backtest in which krr saves 3 of the autoregression's 8 in squared error, and then 4.
func twoOrigins() *forecast.Result {
	next := forecast.Forecast{Value: 5, Lower: 3, Upper: 7}
	return &forecast.Result{
		Target: markup, Quantity: "growth of " + markup, Origin: 12, Level: 0.9,
		Label: func(row int) string { return fmt.Sprintf("%d-01-01", 2000+row) },
		Backtests: []forecast.Backtest{{Horizon: 1, Origins: []int{10, 11}, Actual: []float64{2, 4}, Scores: []forecast.Score{
			{Method: "krr", Forecasts: []float64{1, 4}, RMSE: math.Sqrt(0.5), RelativeMSE: 0.125, Next: next},
			{Method: forecast.Autoregression, Benchmark: true, Forecasts: []float64{0, 2}, RMSE: 2, RelativeMSE: 1, Next: next},
		}}},
	}
}

func forecastPage(t *testing.T) string {
	return render(t, func(w *strings.Builder) error { return Forecast(w, about, twoOrigins()) })
}

func requireInOrder(t *testing.T, html string, parts ...string) {
	t.Helper()
	if strings.Contains(html, "NaN") || strings.Contains(html, "ZgotmplZ") || strings.Contains(html, "<b ") {
		t.Error("the page has a NaN, a value that the template refused, or a name as markup")
	}
	for _, part := range parts {
		var found bool
		if _, html, found = strings.Cut(html, part); !found {
			t.Fatalf("%q is missing, or out of order", part)
		}
	}
}

func TestPagesPutWarningsFirst(t *testing.T) {
	requireInOrder(t, fitPage(t, kernelFit(t, 1)), "<h1>Kernel ridge", "Warnings", "RMSE of this fit", "The fitted curve", "90% prediction band",
		"Errors on held-out rows", "bandwidth of time", "against lambda", "The model", "Left out")
	requireInOrder(t, fitPage(t, newFit(t, estim.Adapt(linear.PLS{}), sampleData(40, 20))), "Warnings", "12 most relevant of 20", "against components", "Coefficient")
	requireInOrder(t, comparePage(t), "Warnings", "broken gave no result", "Best method</dt><dd>krr", "Ranking", "<td>krr", "<td>ols", "<td>mean", "Held-out predictions")
	requireInOrder(t, forecastPage(t), "Warnings", "2013-01-01, by krr", "90% interval 3 to 7", "Horizon 1", "ar (benchmark)")
}

func TestUndiagnosedFitHasItsCurveAndSaysWhyNoBand(t *testing.T) {
	f := newFit(t, estim.Adapt(krr.Regressor{Bandwidth: []float64{15}, Lambda: estim.Fixed(0.1)}), sampleData(20, 1))
	requireInOrder(t, fitPage(t, f), "The fitted curve", "There is no band", "<svg", "Errors on the fitted rows", "The model")
}

func TestCurveIsTheModelsAndLeavesOutWeightlessRows(t *testing.T) {
	data := estim.Data{X: mat.NewDense(5, 1, []float64{0, 1, 2, 3, 50}), Y: []float64{1, 2, 4, 9, 1000}, Weights: []float64{1, 1, 1, 1, 0}}
	f := newFit(t, ridgeWith([]float64{1}, estim.Fixed(1)), data)
	c, err := f.Curve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rows, band, curve := c.Layers[0], c.Layers[1], c.Layers[2]
	if span := chart.Extent(curve.X); len(rows.X) != 4 || span[0] != 0 || span[1] != 3 || c.Y.Range[1] > 100 {
		t.Errorf("%d rows, x spans %v and y %v", len(rows.X), span, c.Y.Range)
	}
	for i, x := range curve.X {
		if want, _ := f.Model.Predict([]float64{x}); curve.Y[i] != want || !(band.Lower[i] < want && want < band.Upper[i]) {
			t.Fatalf("at %v: %v, from %v to %v; the model gives %v", x, curve.Y[i], band.Lower[i], band.Upper[i], want)
		}
	}
}

func TestWideLinearFitShowsTheColumnsThatMatter(t *testing.T) {
	data := sampleData(60, 20)
	for i := range data.Y {
		data.X.Set(i, 19, 1000*float64(i%2))
		data.Y[i] += 10 * float64(i%2)
	}
	s, err := newFit(t, estim.Adapt(linear.OLS{}), data).effects(t.Context(), make([]float64, 60))
	if err != nil || len(s.Charts) != mostPanels || s.Charts[0].X.Label != "x20" {
		t.Errorf("got %v, and %d charts of which the first is of %s", err, len(s.Charts), s.Charts[0].X.Label)
	}
}

func TestMarkedChoiceHasTheFitsOwnError(t *testing.T) {
	f := kernelFit(t, 3)
	s, err := f.tuning(t.Context())
	if err != nil || len(s.Charts) != 2 {
		t.Fatalf("%d charts, and %v", len(s.Charts), err)
	}
	for _, c := range s.Charts {
		if got, want := c.Layers[1].Y[0], f.Model.Summary().Error.RMSE; got != want {
			t.Errorf("%s: the mark is at %v, want %v", c.Title, got, want)
		}
	}
}

func TestGainEndsAtTheShareOfErrorSaved(t *testing.T) {
	r := twoOrigins()
	if got := gains(r, r.Backtests[0], []float64{11, 12})[0].Layers[1].Y; got[0] != 37.5 || got[1] != 87.5 {
		t.Errorf("got %v, want 3/8 and 7/8 in per cent", got)
	}
}

func TestPageDoesNotGrowWithTheRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits a long table")
	}
	if html := fitPage(t, newFit(t, estim.Adapt(linear.OLS{Diagnose: true}), sampleData(200_000, 3))); len(html) > 200_000 {
		t.Errorf("the page has %d bytes", len(html))
	}
}

func TestCancelledPageIsNotWritten(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var html strings.Builder
	if err := kernelFit(t, 1).Write(ctx, &html); !errors.Is(err, context.Canceled) || html.Len() > 0 {
		t.Errorf("got %v and %d bytes", err, html.Len())
	}
}
