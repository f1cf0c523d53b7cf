package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
)

// Compare writes the page for a comparison that was made on data.
func Compare(w io.Writer, about About, data estim.Data, c *estim.Comparison) error {
	best := c.Scores[0]
	baseline := c.Scores[slices.IndexFunc(c.Scores, func(s estim.Score) bool { return s.Method == estim.Baseline })]
	p := page{
		Title:    "Methods compared for " + data.Target,
		Subtitle: fmt.Sprintf("%s, %s rows in %d folds", about.Source, layout.Count(int64(c.Rows)), c.Folds),
		Warnings: slices.Concat(about.Warnings, failures(c.Failed, "")),
		Notes:    about.Notes,
		Sections: []section{ranking(c.Scores, baseline), agreements(data, c.Scores)},
	}
	if doubt := Doubt(data, c); doubt != "" {
		p.Warnings = append(p.Warnings, doubt)
	}
	lead := "clearly ahead of the rest"
	if tied := len(slices.DeleteFunc(slices.Clone(c.Scores[1:]), func(s estim.Score) bool { return !s.Tied })); tied > 0 {
		lead = fmt.Sprintf("tied with %d more", tied)
	} else if len(about.Warnings) > 0 {
		lead = "on these folds; see the warning"
	}
	p.Headlines = []headline{
		{"Best method", best.Method, lead},
		{"Its RMSE", number(best.RMSE), "standard error " + layout.Number(best.StdErr, 2)},
		{"Its R²", r2(best.RMSE, baseline.RMSE), "on held-out rows"},
		{"RMSE of the mean", number(baseline.RMSE), "with no columns"},
	}
	return p.write(w)
}

// Doubt returns the verdict on a comparison in which no method clearly beats the mean, or else "".
func Doubt(data estim.Data, c *estim.Comparison) string {
	if slices.ContainsFunc(c.Scores, func(s estim.Score) bool { return s.BeatsMean }) {
		return ""
	}
	n, units := c.Rows, "rows"
	if len(data.Groups) > 0 {
		n, units = len(slices.Compact(slices.Sorted(slices.Values(data.Groups)))), "groups"
	}
	// The test has n − 1 degrees of freedom, and asks for t > 7 with three units, against 2.8 with ten.
	if best := c.Scores[0].Method; n < 10 && best != estim.Baseline {
		return fmt.Sprintf("%s has the lowest error, but %d %s are too few to tell whether any method is better than the mean.", best, n, units)
	}
	return "No method is clearly better than the mean."
}

func ranking(scores []estim.Score, baseline estim.Score) section {
	tied := chart.Layer{Mark: chart.Rows, Name: "best, or can't be told from it", Color: chart.Blue}
	behind := chart.Layer{Mark: chart.Rows, Name: "clearly behind", Color: chart.Grey}
	t := table{Header: []string{"Method", "RMSE", "Std. error", "R²", "Against the best", "Seconds"}}
	names, ends := make([]string, len(scores)), []float64{0}
	text := "Every method meets the same folds, and is tuned inside each. Bars reach one standard error each way. " +
		"Most of that is shared by all methods, so ties are judged row by row and not by overlap."
	for rank, s := range scores {
		layer, verdict, row := &behind, "behind", len(scores)-1-rank
		if rank == 0 {
			layer, verdict = &tied, "best"
		} else if s.Tied {
			layer, verdict = &tied, "tied"
		}
		if names[row] = s.Method; s.RMSE <= 2*baseline.RMSE {
			ends = append(ends, s.RMSE+s.StdErr)
		} else {
			names[row] += " (off the scale)"
		}
		layer.X, layer.Y = append(layer.X, s.RMSE), append(layer.Y, float64(row))
		layer.Lower, layer.Upper = append(layer.Lower, s.RMSE-s.StdErr), append(layer.Upper, s.RMSE+s.StdErr)
		t.add(s.Method, number(s.RMSE), layout.Number(s.StdErr, 2), r2(s.RMSE, baseline.RMSE), verdict, fmt.Sprintf("%.2f", s.Elapsed.Seconds()))
	}
	return section{Heading: "Ranking", Text: text, Tables: []table{t}, Charts: []chart.Chart{{
		Title: "methods ranked by RMSE", Width: wide, Height: float64(72 + 28*len(scores)),
		X:      chart.Axis{Label: "RMSE on held-out rows", Range: ends},
		Y:      chart.Axis{Levels: names},
		Layers: []chart.Layer{tied, behind},
	}}}
}

func agreements(data estim.Data, scores []estim.Score) section {
	const most = 6
	s := section{Heading: "Held-out predictions", Text: "The leading methods, best first. Predictions should follow the diagonal."}
	actual := counted(data, data.Y)
	for _, score := range scores {
		if len(s.Charts) < most && (score.Method != estim.Baseline || len(scores) == 1) {
			s.Charts = append(s.Charts, agreement(score.Method, data.Target, actual, score.HeldOut))
		}
	}
	sizeAll(s.Charts)
	return s
}
