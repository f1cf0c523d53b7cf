package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/series"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/internal/layout"
)

type forecastJSON struct {
	Target    string         `json:"target"`
	Quantity  string         `json:"quantity"`
	Interval  float64        `json:"interval"`
	Backtest  []backtestJSON `json:"backtest"`
	Forecasts []nextJSON     `json:"forecasts"`
	Failed    []absence      `json:"failed"`
	Notes     []string       `json:"notes"`
}

type backtestJSON struct {
	Method      string  `json:"method"`
	Horizon     int     `json:"horizon"`
	RMSE        number  `json:"rmse"`
	RelativeMSE number  `json:"relative_mse"`
	DM          *number `json:"dm_statistic,omitempty"`
	PValue      *number `json:"dm_p_value,omitempty"`
	Origins     int     `json:"origins"`
	From        string  `json:"from"`
	To          string  `json:"to"`
}

type nextJSON struct {
	Method   string `json:"method"`
	Horizon  int    `json:"horizon"`
	Origin   string `json:"origin"`
	Date     string `json:"date"`
	Forecast number `json:"forecast"`
	Lower    number `json:"lower"`
	Upper    number `json:"upper"`
	Target   number `json:"target_value"`
}

func newForecastJSON(r *forecast.Result) forecastJSON {
	out := forecastJSON{Target: r.Target, Quantity: r.Quantity, Interval: r.Level, Failed: []absence{}, Notes: append([]string{}, r.Notes...)}
	for _, b := range r.Backtests {
		for _, s := range b.Scores {
			out.Backtest = append(out.Backtest, backtestJSON{
				Method: s.Method, Horizon: b.Horizon, RMSE: number(s.RMSE), RelativeMSE: number(s.RelativeMSE), DM: optional(s.DM), PValue: optional(s.PValue),
				Origins: len(b.Origins), From: r.Label(b.Origins[0]), To: r.Label(b.Origins[len(b.Origins)-1]),
			})
			out.Forecasts = append(out.Forecasts, nextJSON{
				Method: s.Method, Horizon: b.Horizon, Origin: r.Label(r.Origin), Date: r.Label(r.Origin + b.Horizon),
				Forecast: number(s.Next.Value), Lower: number(s.Next.Lower), Upper: number(s.Next.Upper), Target: number(s.Next.Target),
			})
		}
		out.Failed = append(out.Failed, absences(b.Failed, b.Horizon)...)
	}
	return out
}

// forecastCSV has a row for each forecast: the backtest's with their outcomes, and
// the last with its interval.
func forecastCSV(r *forecast.Result) []byte {
	csv, none := []byte("method,horizon,origin,date,forecast,actual,lower,upper\n"), math.NaN()
	for _, b := range r.Backtests {
		// In order of name, so that the rows keep their places when the ranking changes.
		for _, s := range slices.SortedFunc(slices.Values(b.Scores), func(a, b forecast.Score) int { return strings.Compare(a.Method, b.Method) }) {
			row := func(origin int, values ...float64) {
				csv = fmt.Appendf(csv, "%s,%d,%s,%s", s.Method, b.Horizon, r.Label(origin), r.Label(origin+b.Horizon))
				for _, v := range values {
					csv = table.AppendNumber(append(csv, ','), v)
				}
				csv = append(csv, '\n')
			}
			last := none // the last origin has an outcome if --to ends the backtest early
			for i, origin := range b.Origins {
				if origin == r.Origin {
					last = b.Actual[i]
				} else {
					row(origin, s.Forecasts[i], b.Actual[i], none, none)
				}
			}
			row(r.Origin, s.Next.Value, last, s.Next.Lower, s.Next.Upper)
		}
	}
	return csv
}

func forecastText(r *forecast.Result, set *series.Set) string {
	rows := len(set.Target.Values)
	title := fmt.Sprintf("Forecasting %s from its own lags", r.Quantity)
	if n := len(set.Others); n > 0 {
		title += fmt.Sprintf(" and %s other series", layout.Count(int64(n)))
	}
	span := fmt.Sprintf("%s rows from %s to %s", layout.Count(int64(rows)), r.Label(0), r.Label(rows-1))
	if set.Calendar.Spacing != "" {
		span += ", " + set.Calendar.Spacing
	}
	blocks := [][]string{{layout.Plain(title), span}}
	for _, b := range r.Backtests {
		heading := layout.Paragraph("", fmt.Sprintf("Horizon %d: backtest at %s origins from %s to %s, and the forecast for %s", b.Horizon,
			layout.Count(int64(len(b.Origins))), r.Label(b.Origins[0]), r.Label(b.Origins[len(b.Origins)-1]), r.Label(r.Origin+b.Horizon)))
		blocks = append(blocks, append([]string{heading, backtestTable(r, b)}, absenceLines("failed", absences(b.Failed, 0))...))
	}
	legend := "Relative MSE and the Diebold-Mariano test's p-value compare each method with the autoregression, ar."
	return paragraphs(append(blocks, append([]string{legend}, noteLines(r.Notes)...))...)
}

func backtestTable(r *forecast.Result, b forecast.Backtest) string {
	rows := [][]string{{"method", "RMSE", "relative MSE", "p-value", "forecast", layout.Number(100*r.Level, 6) + "% interval"}}
	if r.Quantity != r.Target {
		rows[0] = append(rows[0], r.Target)
	}
	// Forecasts show the decimals that the least error leaves meaningful.
	shown := func(v float64) string { return layout.Number(v, 8) }
	if least := b.Scores[0].RMSE; least > 1e-7 && least < 1e9 {
		decimals := max(0, 2-int(math.Floor(math.Log10(least))))
		shown = func(v float64) string { return strconv.FormatFloat(v, 'f', decimals, 64) }
	}
	for _, s := range b.Scores {
		p, interval := "", ""
		if v, set := s.PValue.Get(); set && v < 0.001 {
			p = "<0.001"
		} else if set {
			p = strconv.FormatFloat(v, 'f', 3, 64)
		}
		if !math.IsNaN(s.Next.Lower) {
			interval = shown(s.Next.Lower) + " to " + shown(s.Next.Upper)
		}
		relative := ">1000"
		if s.RelativeMSE <= 1000 {
			relative = fmt.Sprintf("%.3f", s.RelativeMSE)
		}
		row := []string{s.Method, layout.Number(s.RMSE, 4), relative, p, shown(s.Next.Value), interval}
		if r.Quantity != r.Target {
			row = append(row, layout.Number(s.Next.Target, 6))
		}
		rows = append(rows, row)
	}
	return layout.Table("l", rows)
}
