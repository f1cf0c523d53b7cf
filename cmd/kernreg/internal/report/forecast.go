package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/internal/layout"
)

// Forecast writes the page for backtests and the forecasts that follow them.
func Forecast(w io.Writer, about About, r *forecast.Result) error {
	p := page{
		Title:    "Forecasts of " + r.Quantity,
		Subtitle: fmt.Sprintf("%s, looking ahead from %s", about.Source, r.Label(r.Origin)),
		Warnings: slices.Clone(about.Warnings),
		Notes:    slices.Concat(about.Notes, r.Notes),
	}
	for _, b := range r.Backtests {
		p.Warnings = append(p.Warnings, failures(b.Failed, fmt.Sprintf(" at horizon %d", b.Horizon))...)
		if len(b.Scores) == 0 {
			continue
		}
		best := b.Scores[0]
		p.Headlines = append(p.Headlines, headline{
			r.Label(r.Origin+b.Horizon) + ", by " + best.Method,
			number(best.Next.Value),
			fmt.Sprintf("%s interval %s to %s", percent(r.Level), number(best.Next.Lower), number(best.Next.Upper)),
		})
		p.Sections = append(p.Sections, backtest(r, b))
	}
	return p.write(w)
}

func backtest(r *forecast.Result, b forecast.Backtest) section {
	t := table{Header: []string{"Method", "RMSE", "Relative MSE", "p-value", "Forecast", "Lower", "Upper"}}
	if slices.ContainsFunc(b.Scores, func(s forecast.Score) bool { return s.Next.Target != s.Next.Value }) {
		t.Header = append(t.Header, "Implied level")
	}
	for _, s := range b.Scores {
		name, p := s.Method, ""
		if s.Benchmark {
			name += " (benchmark)"
		}
		if v, set := s.PValue.Get(); set {
			p = fmt.Sprintf("%.3f", v)
		}
		t.add([]string{
			name, number(s.RMSE), number(s.RelativeMSE), p,
			number(s.Next.Value), number(s.Next.Lower), number(s.Next.Upper), layout.Number(s.Next.Target, 6),
		}[:len(t.Header)]...)
	}
	rows := make([]float64, len(b.Origins))
	for i, origin := range b.Origins {
		rows[i] = float64(origin + b.Horizon)
	}
	return section{
		Heading: fmt.Sprintf("Horizon %d", b.Horizon),
		Text: fmt.Sprintf("%s forecasts, each made from what was known at the time. Relative MSE and the p-value (Diebold-Mariano) "+
			"are against the autoregression, %s. A method's gain rises while it does better than that.",
			layout.Count(int64(len(rows))), forecast.Autoregression),
		Charts: append([]chart.Chart{track(r, b, rows)}, gains(r, b, rows)...),
		Tables: []table{t},
	}
}

var methodColors = []chart.Color{chart.Blue, chart.Orange, chart.Green, chart.Purple, chart.Grey}

// timeAxis names rows as the table does. The axis's margin reaches past those that have names.
func timeAxis(r *forecast.Result, b forecast.Backtest, rows []float64) chart.Axis {
	last := r.Origin + b.Horizon
	return chart.Axis{Range: append(chart.Extent(rows), float64(last)), Name: func(row int) string {
		if row < 0 || row > last {
			return ""
		}
		return r.Label(row)
	}}
}

// track draws the best method's forecasts over what came to pass, and then its next.
func track(r *forecast.Result, b forecast.Backtest, rows []float64) chart.Chart {
	best := b.Scores[0]
	next := chart.Layer{
		Mark: chart.Spots, Name: "next, with its " + percent(r.Level) + " interval", Color: methodColors[0],
		X: []float64{float64(r.Origin + b.Horizon)}, Y: []float64{best.Next.Value},
		Lower: []float64{best.Next.Lower}, Upper: []float64{best.Next.Upper},
	}
	return chart.Chart{
		Title: "forecasts and actual values over time", Width: wide, Height: halfHeight,
		X: timeAxis(r, b, rows),
		Y: chart.Axis{Label: r.Quantity},
		Layers: []chart.Layer{
			{Mark: chart.Thin, Name: "actual", Color: chart.Grey, X: rows, Y: b.Actual},
			{Mark: chart.Line, Name: "forecast by " + best.Method, Color: methodColors[0], X: rows, Y: best.Forecasts},
			next,
		},
	}
}

// gains draws the running sum of the autoregression's squared error less each
// method's (Goyal and Welch), which shows whether a lead was steady or came in one spell.
// There is no such chart if the autoregression is exact.
func gains(r *forecast.Result, b forecast.Backtest, rows []float64) []chart.Chart {
	c := chart.Chart{
		Title: "gain over the autoregression through time", Width: wide, Height: thirdHeight,
		X:      timeAxis(r, b, rows),
		Y:      chart.Axis{Label: "gain: squared error saved so far, in % of the autoregression's total"},
		Layers: []chart.Layer{zeroLine(rows)},
	}
	ar := b.Scores[slices.IndexFunc(b.Scores, func(s forecast.Score) bool { return s.Method == forecast.Autoregression })]
	if ar.RMSE == 0 {
		return nil
	}
	c.Y.Range = []float64{0}
	for rank, s := range b.Scores[:min(len(b.Scores), len(methodColors))] {
		if s.Method == ar.Method {
			continue
		}
		gain, sum := make([]float64, len(rows)), 0.0
		for i, actual := range b.Actual {
			theirs, ours := (actual-ar.Forecasts[i])/ar.RMSE, (actual-s.Forecasts[i])/ar.RMSE
			sum += 100 * (theirs*theirs - ours*ours) / float64(len(rows))
			gain[i] = sum
			// A method that is far behind runs off the chart, rather than flatten the rest.
			c.Y.Range = chart.Extent(c.Y.Range, []float64{max(sum, -50)})
		}
		c.Layers = append(c.Layers, chart.Layer{Mark: chart.Line, Name: s.Method, Color: methodColors[rank], X: rows, Y: gain})
	}
	return []chart.Chart{c}
}
