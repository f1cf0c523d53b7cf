package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// Warn adds a warning to the summary. column may be empty.
func Warn(summary *estim.Summary, code estim.WarningCode, column, format string, args ...any) {
	summary.Warnings = append(summary.Warnings, estim.Warning{Code: code, Column: column, Text: fmt.Sprintf(format, args...)})
}

// Edge warns that the search for param, of column if that is not empty, ended at
// value, its lower or upper edge as code says. meaning is a sentence on what follows.
func Edge(summary *estim.Summary, code estim.WarningCode, param, column string, value float64, meaning string) {
	side := "bottom"
	if code == estim.WarnUpperEdge {
		side = "top"
	}
	if column != "" {
		param = fmt.Sprintf("%s of %q", param, column)
	}
	Warn(summary, code, column, "The search for the %s stopped at the %s of its range, %.4g. %s", param, side, value, meaning)
}

// PassesThrough reports whether a fit with that RMSE on its own rows is far closer
// to them than to held-out ones. That is sound if the data hold little noise.
func PassesThrough(summary *estim.Summary, trainingRMSE float64) bool {
	e := summary.Error
	return e != nil && trainingRMSE < 0.25*e.RMSE && e.RMSE > 0.01*e.MeanRMSE
}

// Interpolates warns that the fit passes through noise. advice is a sentence.
func Interpolates(summary *estim.Summary, trainingRMSE float64, advice string) {
	Warn(summary, estim.WarnInterpolates, "", "The fit passes through the noise: its RMSE is %.3g on its own rows, but %.4g on held-out ones. %s",
		trainingRMSE, summary.Error.RMSE, advice)
}

// Narrow warns if most rows are more than reach bandwidths from every row of another
// unit, by summary.Bandwidth over the numeric columns. A reach of 3 suits the Gaussian.
func Narrow(ctx context.Context, summary *estim.Summary, s *sample.Sample, u *units.Units, reach float64) error {
	bandwidth := slices.Repeat([]float64{math.Inf(1)}, s.P)
	narrowest, spans := -1, 0.0
	for j, h := range summary.Bandwidth {
		if lo, hi := s.Schema.Range(j); h > 0 && s.Schema.Levels(j) == 0 {
			if bandwidth[j] = h; hi/h-lo/h > spans {
				narrowest, spans = j, hi/h-lo/h
			}
		}
	}
	if narrowest < 0 || u.Len() < 2 {
		return nil
	}
	probes := Spaced(s.N, 63)
	points, err := kern.NewPoints(kern.Gaussian{}, s.X.Take(probes), bandwidth)
	if err != nil {
		return err
	}
	// The scan ends as soon as half of the probes have a neighbour, which is early in a sound fit.
	values, reached, alone := make([]float64, len(probes)), make([]bool, len(probes)), len(probes)
	least := math.Exp(-reach * reach / 2)
	for i := 0; i < s.N && 2*alone > len(probes); i++ {
		if i%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		points.Row(values, s.X.Row(i))
		for k, v := range values {
			if v >= least && !reached[k] && u.Of[probes[k]] != u.Of[i] {
				reached[k] = true
				alone--
			}
		}
	}
	if name := s.Schema.Name(narrowest); 2*alone > len(probes) {
		Warn(summary, estim.WarnNarrow, name, "The bandwidth of %q, %.4g, is far below the data's spacing: most rows have no other within %.3g bandwidths, "+
			"so the fit says little between them. %s", name, bandwidth[narrowest], reach, remedy(summary, "Give a wider bandwidth, or more rows."))
	}
	return nil
}

// Spaced returns at most limit of the numbers from 0 to n−1, spread evenly but with no
// period that sorted or seasonal rows could share.
func Spaced(n, limit int) []int {
	picks := make([]int, min(n, limit))
	for k := range picks {
		lo, hi := int64(k)*int64(n)/int64(len(picks)), int64(k+1)*int64(n)/int64(len(picks))
		_, jitter := math.Modf(float64(k+1) * math.Phi)
		picks[k] = int(lo + int64(jitter*float64(hi-lo)))
	}
	return picks
}

// withColumn returns a copy of x whose column j holds value(i) in row i.
func withColumn(x *mat.Dense, j int, value func(i int) float64) *mat.Dense {
	x = x.Clone()
	n, _ := x.Dims()
	for i := range n {
		x.Set(i, j, value(i))
	}
	return x
}
