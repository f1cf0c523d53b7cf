// Package report writes the result of a fit, a comparison or a forecast as one
// HTML page that needs no other file, no script and no network.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
)

// About says where a result came from.
type About struct {
	Source   string   // the name of the data file
	Warnings []string // besides the result's own
	Notes    []string // such as the rows that were left out
}

// A page's parts come in this order, so that no one misses the warnings.
type page struct {
	Title, Subtitle string
	Warnings        []string
	Headlines       []headline
	Sections        []section
	Notes           []string
}

type headline struct{ Label, Value, Detail string }

type section struct {
	Heading, Text string
	Charts        []chart.Chart
	Tables        []table
}

// A table's first cell in each row is a name, and the others are flush right.
type table struct {
	Header []string
	Rows   [][]string
	More   int // rows that were left out
}

// mostRows bounds a table, as wide data have thousands of columns.
const mostRows = 60

func (t *table) add(cells ...string) {
	if len(t.Rows) < mostRows {
		t.Rows = append(t.Rows, cells)
	} else {
		t.More++
	}
}

// The widths of charts that stand one, two and three to a row, and their heights.
const (
	wide, wideHeight   = 960, 400
	half, halfHeight   = 470, 320
	third, thirdHeight = 306, 240
)

// sizeAll sizes charts so that they fill their rows.
func sizeAll(charts []chart.Chart) []chart.Chart {
	for i := range charts {
		switch c := &charts[i]; len(charts) {
		case 1:
			c.Width, c.Height = wide, wideHeight
		case 2, 4:
			c.Width, c.Height = half, halfHeight
		default:
			c.Width, c.Height = third, thirdHeight
		}
	}
	return charts
}

//go:embed page.tmpl
var source string

func (p page) write(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{"svg": inline}).Parse(source)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// inline may vouch for the chart's markup because html/template wrote that too.
func inline(c chart.Chart) (template.HTML, error) {
	var svg strings.Builder
	err := c.Write(&svg)
	return template.HTML(svg.String()), err
}

func number(v float64) string { return layout.Number(v, 4) }

func optional(p estim.Param) string {
	if v, set := p.Get(); set {
		return number(v)
	}
	return ""
}

func r2(rmse, meanRMSE float64) string {
	share := (&estim.ErrorEstimate{MeanRMSE: meanRMSE}).R2(rmse)
	if share < -1000 {
		return number(share)
	}
	return fmt.Sprintf("%.3f", share)
}

func percent(share float64) string { return layout.Number(100*share, 3) + "%" }

func failures(failed []estim.Failure, where string) (warnings []string) {
	for _, f := range failed {
		warnings = append(warnings, fmt.Sprintf("%s gave no result%s: %v", f.Method, where, f.Err))
	}
	return warnings
}

// agreement plots predictions against what they predict, on axes of one range.
func agreement(label, target string, actual, predicted []float64) chart.Chart {
	span := chart.Extent(actual, predicted)
	return chart.Chart{
		Title: label + " against actual " + target,
		X:     chart.Axis{Label: "actual " + target, Range: span},
		Y:     chart.Axis{Label: label, Range: span},
		Layers: []chart.Layer{
			{Mark: chart.Dots, Color: chart.Blue, X: actual, Y: predicted},
			{Mark: chart.Guide, Color: chart.Ink, X: span, Y: span},
		},
	}
}

// zeroLine marks zero across the range of x.
func zeroLine(x []float64) chart.Layer {
	return chart.Layer{Mark: chart.Guide, Color: chart.Ink, X: chart.Extent(x), Y: []float64{0, 0}}
}

// around returns the range of the values, widened to take in others that lie
// within a third of its length. One wild number then does not flatten a chart.
func around(values []float64, others ...[]float64) []float64 {
	core := chart.Extent(values)
	if core == nil {
		return nil
	}
	all, length := chart.Extent(append(others, core)...), core[1]/3-core[0]/3
	return []float64{max(all[0], core[0]-length), min(all[1], core[1]+length)}
}
