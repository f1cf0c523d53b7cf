package estim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
)

func TestSummaryText(t *testing.T) {
	s := estim.Summary{
		Method: "krr", Kernel: "gaussian", Target: "rent", Rows: 1200, Columns: []string{"area", "city"},
		Bandwidth: []float64{31.25, 0.4}, Relevance: []float64{0.75, 0.25}, Tuned: []string{"bandwidth"},
		Lambda: estim.Fixed(0.01), Intercept: estim.Fixed(812.5), DegreesOfFreedom: estim.Fixed(7.25),
		Effects: []estim.Estimate{
			{Column: "area", Value: 9.5, StdErr: estim.Fixed(0.5)},
			{Column: "city", Level: "Oslo", Value: -120, StdErr: estim.Fixed(80)},
		},
		Error:    &estim.ErrorEstimate{Scheme: "leave-one-out", RMSE: 50, MeanRMSE: 200, LineRMSE: estim.Fixed(100)},
		Notes:    []string{"A note."},
		Warnings: []estim.Warning{{Text: "A warning."}},
	}
	const want = `Kernel ridge regression of rent on 2 columns

rows                 1,200
kernel               gaussian
lambda               0.01
intercept            812.5
degrees of freedom   7.25

Column   Bandwidth (tuned)   Relevance
area                 31.25       75.0%
city                   0.4       25.0%

Term          Average effect   Std. error   t ratio
area                     9.5          0.5     19.00
city = Oslo             -120           80     -1.50

Error, leave-one-out   RMSE       R²
this fit                 50   0.9375
a straight line         100   0.7500
the mean                200   0.0000
The same rows guided the tuning, so this fit's error is a little optimistic.

Note: A note.
Warning: A warning.`
	if got := s.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSummaryTextOfWideSparseFitListsChosenColumns(t *testing.T) {
	s := estim.Summary{Method: "lasso", Target: "y"}
	for j := range 5000 {
		s.Columns = append(s.Columns, fmt.Sprint("x", j))
		s.Coefficients = append(s.Coefficients, estim.Estimate{Column: s.Columns[j]})
	}
	s.Coefficients[4321].Value = 2
	text := s.String()
	for _, want := range []string{"x4321", "4,999 that are zero", "The error was not estimated."} {
		if !strings.Contains(text, want) || strings.Count(text, "\n") > 12 {
			t.Errorf("want a short text with %q, got\n%s", want, text)
		}
	}
}
