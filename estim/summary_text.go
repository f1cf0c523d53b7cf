package estim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/layout"
)

// listed is the most rows that String gives one table. Wide data have thousands.
const listed = 40

var methodTitles = map[string]string{
	"krr":             "Kernel ridge regression",
	"nw":              "Nadaraya-Watson regression",
	"local-linear":    "Local linear regression",
	"local-quadratic": "Local quadratic regression",
	"ols":             "Least squares regression",
	"ridge":           "Ridge regression",
	"lasso":           "LASSO regression",
	"elastic-net":     "Elastic net regression",
	"forward":         "Forward selection regression",
	"backward":        "Backward elimination regression",
	"stepwise":        "Stepwise regression",
	"best-subset":     "Best subset regression",
	"pcr":             "Principal components regression",
	"pls":             "Partial least squares regression",
	"3prf":            "Three-pass regression filter",
	"csr":             "Complete subset regressions",
}

// interceptError is the detail that belongs in the table of coefficients.
const interceptError = "intercept_se"

var detailLabels = map[string]string{"residual_sd": "residual SD", "r_squared": "R² in sample"}

// Title names the method, the target and the columns in one line.
func (s Summary) Title() string {
	on := fmt.Sprintf("%d columns", len(s.Columns))
	if len(s.Columns) == 1 {
		on = layout.Plain(s.Columns[0])
	}
	return fmt.Sprintf("%s of %s on %s", cmp.Or(methodTitles[s.Method], layout.Plain(s.Method)), layout.Plain(s.Target), on)
}

// String lays the summary out for reading. Numbers are rounded, and a long table
// shows only its weightiest rows: programs should read the fields.
func (s Summary) String() string {
	if s.Method == "" {
		return "No fit"
	}
	parts := []string{
		s.Title(),
		s.parameterText(),
		s.columnText(),
		s.estimateText("Coefficient", s.Coefficients, s.Intercept),
		s.estimateText("Average effect", s.Effects, Param{}),
		s.errorText(),
		s.remarkText(),
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// origin marks a parameter that the fit chose.
func (s Summary) origin(param string) string {
	if slices.Contains(s.Tuned, param) {
		return " (tuned)"
	}
	return ""
}

func (s Summary) parameterText() string {
	var rows [][]string
	add := func(name, value string) {
		rows = append(rows, []string{cmp.Or(detailLabels[name], strings.ReplaceAll(name, "_", " ")), value + s.origin(name)})
	}
	addParam := func(name string, p Param) {
		if v, set := p.Get(); set {
			add(name, layout.Number(v, 6))
		}
	}
	add("rows", layout.Count(s.Rows))
	if s.Groups > 0 {
		add("groups", layout.Count(s.Groups))
	}
	if s.Kernel != "" {
		add("kernel", s.Kernel)
	}
	addParam("lambda", s.Lambda)
	if len(s.Coefficients) == 0 {
		addParam("intercept", s.Intercept)
	}
	for _, d := range s.Details {
		if d.Name != interceptError {
			add(d.Name, layout.Number(d.Value, 6))
		}
	}
	if df, set := s.DegreesOfFreedom.Get(); set {
		add("degrees of freedom", layout.Number(df, 4))
	}
	return layout.Table("ll", rows)
}

func (s Summary) columnText() string {
	hasBandwidth := len(s.Bandwidth) == len(s.Columns)
	hasRelevance := len(s.Relevance) == len(s.Columns) && len(s.Columns) > 1
	if !hasBandwidth && !hasRelevance {
		return ""
	}
	rows := [][]string{{"Column"}}
	if hasBandwidth {
		rows[0] = append(rows[0], "Bandwidth"+s.origin("bandwidth"))
	}
	if hasRelevance {
		rows[0] = append(rows[0], "Relevance")
	}
	shown := weightiest(len(s.Columns), func(j int) float64 {
		if hasRelevance {
			return s.Relevance[j]
		}
		return 0
	})
	for _, j := range shown {
		row := []string{s.Columns[j]}
		if hasBandwidth {
			row = append(row, layout.Number(s.Bandwidth[j], 6))
		}
		if hasRelevance {
			row = append(row, fmt.Sprintf("%.1f%%", 100*s.Relevance[j]))
		}
		rows = append(rows, row)
	}
	return layout.Table("l", rows) + omitted(len(s.Columns)-len(shown), "more")
}

func (s Summary) estimateText(heading string, all []Estimate, intercept Param) string {
	if len(all) == 0 {
		return ""
	}
	// In a sparse fit the zeros would bury the few columns that were chosen.
	estimates := all
	if len(all) > listed/2 {
		estimates = slices.DeleteFunc(slices.Clone(all), func(e Estimate) bool { return e.Value == 0 })
	}
	rows := [][]string{{"Term", heading}}
	if slices.ContainsFunc(estimates, func(e Estimate) bool { return e.StdErr.set }) {
		rows[0] = append(rows[0], "Std. error", "t ratio")
	}
	if b, set := intercept.Get(); set {
		se, known := s.Detail(interceptError)
		rows = append(rows, Estimate{Column: "(intercept)", Value: b, StdErr: Param{se, known}}.cells())
	}
	relevance := map[string]float64{}
	for j := range min(len(s.Relevance), len(s.Columns)) {
		relevance[s.Columns[j]] = s.Relevance[j]
	}
	shown := weightiest(len(estimates), func(i int) float64 { return relevance[estimates[i].Column] })
	for _, i := range shown {
		rows = append(rows, estimates[i].cells())
	}
	return layout.Table("l", rows) + omitted(len(estimates)-len(shown), "more") + omitted(len(all)-len(estimates), "that are zero")
}

// Term returns the column's name, followed for a contrast by its level: "city = Oslo".
func (e Estimate) Term() string {
	if e.Level == "" {
		return e.Column
	}
	return e.Column + " = " + e.Level
}

func (e Estimate) cells() []string {
	cells := []string{e.Term(), layout.Number(e.Value, 6)}
	se, set := e.StdErr.Get()
	switch ratio := e.Value / se; {
	case !set:
		return cells
	case se == 0:
		return append(cells, "0")
	case math.Abs(ratio) < 1e4:
		return append(cells, layout.Number(se, 4), strconv.FormatFloat(ratio, 'f', 2, 64))
	default:
		return append(cells, layout.Number(se, 4), layout.Number(ratio, 3))
	}
}

func (s Summary) errorText() string {
	e := s.Error
	if e == nil {
		return "The error was not estimated."
	}
	rows := [][]string{{"Error, " + e.Scheme, "RMSE", "R²"}}
	add := func(name string, rmse float64) {
		rows = append(rows, []string{name, layout.Number(rmse, 5), strconv.FormatFloat(e.R2(rmse), 'f', 4, 64)})
	}
	add("this fit", e.RMSE)
	if line, set := e.LineRMSE.Get(); set {
		add("a straight line", line)
	}
	add("the mean", e.MeanRMSE)
	text := layout.Table("l", rows)
	if s.Optimistic() {
		text += "\nThe same rows guided the tuning, so this fit's error is a little optimistic."
	}
	return text
}

func (s Summary) remarkText() string {
	var lines []string
	for _, note := range s.Notes {
		lines = append(lines, layout.Paragraph("Note: ", note))
	}
	for _, w := range s.Warnings {
		lines = append(lines, layout.Paragraph("Warning: ", w.Text))
	}
	return strings.Join(lines, "\n")
}

// weightiest returns, in ascending order, the at most listed of n items that weigh most.
func weightiest(n int, weight func(i int) float64) []int {
	order := indices.Sequence[int](n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	order = order[:min(n, listed)]
	slices.Sort(order)
	return order
}

func omitted(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("\n… and %s %s", layout.Count(int64(n)), what)
}
