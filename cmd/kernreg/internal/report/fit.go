package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/layout"
	"github.com/kernreg/kernreg/internal/work"
)

// A Fit is a model with the data that it was fitted to, or a sample of them.
type Fit struct {
	About
	Model  estim.Model
	Data   estim.Data
	Refit  Refit // may be zero
	Limits work.Limits
}

// Write writes the fit's page.
func (f Fit) Write(ctx context.Context, w io.Writer) error {
	s := f.Model.Summary()
	p := page{
		Title:     s.Title(),
		Subtitle:  fmt.Sprintf("%s, %s rows", f.Source, layout.Count(s.Rows)),
		Headlines: errorHeadlines(s),
		Notes:     slices.Concat(f.Notes, s.Notes),
	}
	for _, warning := range s.Warnings {
		p.Warnings = append(p.Warnings, warning.Text)
	}
	p.Warnings = append(p.Warnings, f.Warnings...)

	scored, err := f.score(ctx)
	if err != nil {
		return err
	}
	effects, err := f.effects(ctx, scored.residuals)
	if err != nil {
		return err
	}
	tuning, err := f.tuning(ctx)
	if err != nil {
		return err
	}
	p.Sections = slices.DeleteFunc([]section{effects, f.errors(s, scored), tuning, parameters(s, f.Model.Schema())}, func(s section) bool {
		return len(s.Charts)+len(s.Tables) == 0
	})
	return p.write(w)
}

func errorHeadlines(s estim.Summary) []headline {
	e := s.Error
	if e == nil {
		return nil
	}
	headlines := []headline{
		{"RMSE of this fit", number(e.RMSE), e.Scheme},
		{"R²", r2(e.RMSE, e.MeanRMSE), "on held-out rows"},
	}
	if line, set := e.LineRMSE.Get(); set {
		headlines = append(headlines, headline{"RMSE of a straight line", number(line), "R² " + r2(line, e.MeanRMSE)})
	}
	return append(headlines, headline{"RMSE of the mean", number(e.MeanRMSE), "with no columns"})
}

// A scoring is a prediction and a residual for each row, NaN where there is none.
type scoring struct {
	predictions, residuals []float64
	heldOut                bool // or else the model has seen these rows
}

func (f Fit) score(ctx context.Context) (scoring, error) {
	s := scoring{predictions: f.Model.HeldOut()}
	if s.heldOut = len(s.predictions) == len(f.Data.Y) && chart.Extent(s.predictions) != nil; !s.heldOut {
		s.predictions = make([]float64, len(f.Data.Y))
		if err := f.Model.PredictBatch(ctx, s.predictions, f.Data.X, f.Limits.Option()); err != nil {
			return s, err
		}
		s.predictions = counted(f.Data, s.predictions)
	}
	for i, y := range f.Data.Y {
		s.residuals = append(s.residuals, y-s.predictions[i])
	}
	return s, nil
}

func (f Fit) errors(summary estim.Summary, scored scoring) section {
	s, label := section{Heading: "Errors on the fitted rows", Text: "The fit has seen these rows. "}, "prediction"
	if scored.heldOut {
		s, label = section{Heading: "Errors on held-out rows", Text: "Each row is predicted by a fit that did not see it. "}, "held-out prediction"
	}
	s.Text += "Predictions should follow the diagonal, and residuals should show neither a trend nor a funnel."
	if scored.heldOut && summary.Optimistic() {
		s.Text += " The same rows guided the tuning, so the errors are a little optimistic."
	}
	dots := chart.Layer{Mark: chart.Dots, Color: chart.Blue, X: scored.predictions, Y: scored.residuals}
	s.Charts = sizeAll([]chart.Chart{agreement(label, summary.Target, counted(f.Data, f.Data.Y), scored.predictions), {
		Title:  "residual against " + label,
		X:      chart.Axis{Label: label},
		Y:      chart.Axis{Label: "residual"},
		Layers: []chart.Layer{dots, zeroLine(dots.X)},
	}})
	return s
}

// counted returns a copy of values with NaN for each row of weight zero, which charts leave out.
func counted(data estim.Data, values []float64) []float64 {
	values = slices.Clone(values)
	for i, w := range data.Weights {
		if w == 0 {
			values[i] = math.NaN()
		}
	}
	return values
}

func parameters(s estim.Summary, schema *estim.Schema) section {
	tuned := func(param string) string {
		if slices.Contains(s.Tuned, param) {
			return " (tuned)"
		}
		return ""
	}
	settings := table{Header: []string{"Parameter", "Value"}}
	add := func(name, value string) {
		if value != "" {
			settings.add(name+tuned(name), value)
		}
	}
	add("method", s.Method)
	add("kernel", s.Kernel)
	add("lambda", optional(s.Lambda))
	add("intercept", optional(s.Intercept))
	for _, d := range s.Details {
		add(d.Name, number(d.Value))
	}
	add("degrees of freedom", optional(s.DegreesOfFreedom))

	columns := table{Header: []string{"Column", "Bandwidth" + tuned("bandwidth")}}
	if len(s.Relevance) > 1 {
		columns.Header = append(columns.Header, "Relevance")
	}
	for _, j := range byRelevance(s, schema)[:len(s.Bandwidth)] {
		cells := []string{s.Columns[j], number(s.Bandwidth[j])}
		if len(s.Relevance) > 1 {
			cells = append(cells, fmt.Sprintf("%.1f%%", 100*s.Relevance[j]))
		}
		columns.add(cells...)
	}
	tables := []table{settings, columns, estimates("Coefficient", s.Coefficients), estimates("Average effect", s.Effects)}
	return section{Heading: "The model", Tables: slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })}
}

func estimates(heading string, all []estim.Estimate) table {
	t := table{Header: []string{"Term", heading, "Std. error"}}
	if !slices.ContainsFunc(all, func(e estim.Estimate) bool { return optional(e.StdErr) != "" }) {
		t.Header = t.Header[:2]
	}
	// In a sparse fit the zeros would bury the few columns that were chosen.
	for _, zero := range []bool{false, true} {
		for _, e := range all {
			if (e.Value == 0) == zero {
				t.add([]string{e.Term(), number(e.Value), optional(e.StdErr)}[:len(t.Header)]...)
			}
		}
	}
	return t
}

// byRelevance returns the columns' indices, the most relevant first. In a linear fit
// that is the one whose range moves the prediction furthest.
func byRelevance(s estim.Summary, schema *estim.Schema) []int {
	order, relevance := indices.Sequence[int](len(s.Columns)), make([]float64, len(s.Columns))
	for _, e := range s.Coefficients {
		j, _ := schema.Index(e.Column)
		reach := 1.0
		if lo, hi := schema.Range(j); e.Level == "" {
			reach = hi - lo
		}
		relevance[j] = max(relevance[j], math.Abs(e.Value)*reach)
	}
	copy(relevance, s.Relevance)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(relevance[b], relevance[a]) })
	return order
}
