package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/report"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/internal/layout"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// checkReport returns an error if the page can't be written, or would replace the input or out.
func (s *session) checkReport(page, out, input string) error {
	if page != "" && out != "" && samePlace(page, out) {
		return errors.New("--report and --out name the same file")
	}
	return s.checkOutput("--report", page, input)
}

// samePlace also knows files that are yet to be made, by their folder and name.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// about names the input without its folder, as a page is passed on to others.
func about(input string, notes []string) report.About {
	if input == "-" {
		input = "standard input"
	}
	return report.About{Source: filepath.Base(input), Notes: slices.Clone(notes)}
}

// refitRows keeps the fits behind a page's error curves to a few seconds in all.
const refitRows = 2000

func (c *fitCommand) report(s *session, m method, settings settings, set *dataset.Set, model estim.Model, data estim.Data) (err error) {
	if c.Report == "" {
		return nil
	}
	page := report.Fit{
		About: about(c.Path, set.Notes), Model: model, Data: data,
		Limits: work.Limits{MaxMemory: settings.MaxMemory, Progress: s.progress},
	}
	if data.X == nil {
		if page.Data, err = drawForCharts(s, set); err != nil {
			return err
		}
		if drawn := int64(len(page.Data.Y)); drawn < set.Rows {
			page.Notes = append(page.Notes, fmt.Sprintf("The charts show %s rows drawn at random.", layout.Count(drawn)))
		}
	}
	if m.takes("bandwidth") {
		settings.Rank, settings.Progress = 0, nil // a few rows are best fitted exactly
		page.Refit.With = func(fit estim.Summary) estim.FitFunc { return m.build(settings.fixedAt(fit)) }
		if page.Refit.Rows = refitRows; m.name != "krr" && len(set.Columns) == 1 {
			page.Refit.Rows = len(data.Y) // a local fit to one column takes only n·log n
		}
	}
	return s.writeFile(c.Report, func(w io.Writer) error { return page.Write(s.ctx, w) })
}

// drawForCharts returns rows at random from a table that is too long to hold.
func drawForCharts(s *session, set *dataset.Set) (data estim.Data, err error) {
	const values = 1 << 20
	rng, p := rand.New(rand.NewPCG(0, 0)), len(set.Columns)
	wanted, left := max(values/(p+1), 100), set.Rows
	var x []float64
	for batch, err := range set.Batches(s.ctx) {
		if err != nil {
			return data, err
		}
		for i, y := range batch.Y {
			if left--; rng.Float64()*float64(left+1) >= float64(wanted-len(data.Y)) { // Knuth's selection sampling
				continue
			}
			x, data.Y = append(x, batch.X.Row(i)...), append(data.Y, y)
			if len(batch.Weights) > 0 {
				data.Weights = append(data.Weights, batch.Weights[i])
			}
			if len(batch.Groups) > 0 {
				data.Groups = append(data.Groups, batch.Groups[i])
			}
		}
		s.progress(estim.Progress{Stage: "sampling for the charts", Fraction: 1 - float64(left)/float64(set.Rows)})
	}
	data.X, data.Columns, data.Target = mat.NewDense(len(data.Y), p, x), set.Columns, set.Target
	return data, nil
}

func (c *compareCommand) report(s *session, result *estim.Comparison, data estim.Data, skipped []absence, warnings, notes []string) error {
	if c.Report == "" {
		return nil
	}
	about := about(c.Path, notes)
	about.Warnings = warnings
	for _, method := range skipped {
		about.Notes = append(about.Notes, fmt.Sprintf("%s was not run: %s.", method.Method, method.Reason))
	}
	return s.writeFile(c.Report, func(w io.Writer) error { return report.Compare(w, about, data, result) })
}

func (c *forecastCommand) report(s *session, result *forecast.Result) error {
	if c.Report == "" {
		return nil
	}
	return s.writeFile(c.Report, func(w io.Writer) error { return report.Forecast(w, about(c.Path, nil), result) })
}
