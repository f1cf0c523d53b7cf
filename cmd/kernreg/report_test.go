package main

import (
	"os"
	"strings"
	"testing"
)

// page runs a command line on a table with --report, and checks that the page has these texts.
func page(t *testing.T, table, line string, want ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	kernreg(t, table, line+" --report page.html").ok()
	html, err := os.ReadFile("page.html")
	for _, text := range append(want, "standard input", "</html>") {
		if !strings.Contains(string(html), text) {
			t.Errorf("kernreg %s: the page lacks %q (%v)", line, text, err)
		}
	}
}

func TestReportOfEveryMethod(t *testing.T) {
	for _, m := range methods {
		want := []string{"of rent on 3 columns", "rent against city", ">Oslo<", "should hold 90%", "Errors on held-out rows"}
		if m.takes("bandwidth") {
			want = append(want, "RMSE against bandwidths")
		} else if m.name != "ols" {
			want = append(want, "The error against the parameters")
		}
		if !testing.Short() || m.name == "krr" || m.name == "ridge" {
			page(t, rents(30), "fit - --method "+m.name, want...)
		}
	}
}

func TestReportVariesWhatTheFitHas(t *testing.T) {
	page(t, rents(30), "fit - --columns area --method nw --neighbors 5", "The fitted curve", "RMSE against neighbors")
	page(t, rents(30), "fit - --columns area --degree 2 --bandwidth 20 --lambda 1", "RMSE against bandwidth of area", "RMSE against lambda")
}

func TestReportOfAStreamedTable(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits a long table")
	}
	page(t, rents(20_000), "fit - --columns area,age --rank 20 --bandwidth 30 --lambda 1 --memory 2MB",
		"Errors on the fitted rows", "RMSE against rank")
	if html, _ := os.ReadFile("page.html"); strings.Contains(string(html), "The charts show 20,000 rows") {
		t.Error("all rows are said to be drawn at random")
	}
}

func TestReportsOfCompareAndForecast(t *testing.T) {
	page(t, rents(30), "compare - --methods ols,ridge --folds 3", "Methods compared for rent", "<td>ridge", "<td>mean")
	page(t, rents(40), "forecast - --columns area --methods ridge --horizon 1,2", "Forecasts of rent", "Horizon 2", "<td>ridge")
}

func TestReportReplacesNeitherInputNorOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("data.csv", []byte(fourRows), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"fit", "compare", "forecast"} {
		kernreg(t, "", command+" data.csv --report ./data.csv").fails("is an input")
	}
	kernreg(t, "", "fit data.csv --out new --report ./new").fails("name the same file")
	kernreg(t, "", "forecast data.csv --out new --report ./new").fails("name the same file")
}
