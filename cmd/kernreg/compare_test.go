package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

type comparisonOutput struct {
	Methods []struct {
		Method    string
		RMSE      float64 `json:"cv_rmse"`
		StdErr    float64 `json:"cv_se"`
		BeatsMean bool    `json:"beats_mean"`
	}
	Failed, Skipped []absence
}

func noiseTable(rows, columns int, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 3))
	var text strings.Builder
	for range rows {
		for range columns {
			fmt.Fprintf(&text, "%.4f,", rng.NormFloat64())
		}
		fmt.Fprintf(&text, "%.4f\n", rng.NormFloat64())
	}
	return text.String()
}

func TestCompareRanksBestFirst(t *testing.T) {
	var out comparisonOutput
	kernreg(t, rents(40), "compare - --methods ols,krr,ols --kernel linear,gaussian --folds 3 --json").decode(&out)
	if len(out.Methods) != 4 || out.Methods[3].Method != "mean" {
		t.Fatalf("%+v", out)
	}
	for i, m := range out.Methods[:3] {
		if !(m.RMSE > 10 && m.RMSE < 60 && m.RMSE <= out.Methods[i+1].RMSE && m.StdErr > 0 && m.BeatsMean) {
			t.Errorf("with noise of 20: %+v", m)
		}
	}
}

func TestCompareFindsNothingInPureNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("it tunes every method in every fold")
	}
	for seed := range uint64(3) {
		text := kernreg(t, noiseTable(30, 1+int(seed), seed), "compare - --folds 4").ok().stdout
		if !strings.Contains(text, "No method is clearly better than the mean.") || strings.Count(text, "not clearly better") != len(methods) {
			t.Errorf("seed %d:\n%s", seed, text)
		}
	}
}

func TestCompareListsWhatFailsOrDoesNotSuit(t *testing.T) {
	wide := noiseTable(12, 33, 1)
	var out comparisonOutput
	kernreg(t, wide, "compare - --methods backward,ridge --json").decode(&out)
	if len(out.Methods) != 2 || len(out.Failed) != 1 || out.Failed[0].Method != "backward" || !strings.Contains(out.Failed[0].Reason, "rows") {
		t.Errorf("%+v", out)
	}
	if o := kernreg(t, wide, "compare - --methods backward"); o.status == 0 || !strings.Contains(o.stdout, "backward failed: fold 1") {
		t.Errorf("status %d after\n%s", o.status, o.stdout)
	}
	if testing.Short() {
		return
	}
	kernreg(t, wide, "compare - --folds 2 --json").decode(&out)
	if len(out.Failed) > 0 || len(out.Methods)+len(out.Skipped) != len(methods)+1 ||
		!slices.ContainsFunc(out.Skipped, func(a absence) bool { return a.Method == "ols" }) {
		t.Errorf("%+v", out)
	}
}

func TestCompareRefusesBadFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--folds 1":                    "--folds: 1 is too few",
		"--methods krr,forest":         `no method is named "forest"`,
		"--methods ols --degree 2":     "are for krr",
		"--kernel tricube":             "--kernel: krr takes",
		"--kernel gaussian --degree 2": "--degree is for the polynomial kernel",
	} {
		kernreg(t, fourRows, "compare - "+flags).fails(want)
	}
}

func TestCompareTakesFewerFoldsOnALargerTable(t *testing.T) {
	for flags, want := range map[string]string{"": "5-fold", "--folds 7": "7-fold"} {
		if text := kernreg(t, noiseTable(1000, 1, 1), "compare - --methods ols "+flags).ok().stdout; !strings.Contains(text, want) {
			t.Errorf("want %s:\n%s", want, text)
		}
	}
}

// compareSays reports whether the text and the page have these words. They must agree.
func compareSays(t *testing.T, table, flags, words string) bool {
	t.Helper()
	t.Chdir(t.TempDir())
	text := kernreg(t, table, "compare - --report page.html "+flags).ok().stdout
	page, err := os.ReadFile("page.html")
	said := strings.Contains(strings.Join(strings.Fields(text), " "), words)
	if err != nil || said != strings.Contains(string(page), words) {
		t.Errorf("the page differs on %q from\n%s\n%v", words, text, err)
	}
	return said
}

func TestCompareWarnsOfATimeSeries(t *testing.T) {
	const header = "date,orders,sales"
	rows := salesRows(dated(time.DateOnly))
	scattered := salesRows(func(t time.Time) string { return t.AddDate(0, 0, t.YearDay()*t.YearDay()%977).Format(time.DateOnly) })
	for name, c := range map[string]struct {
		table string
		want  bool
	}{
		"months":         {tableOf(header, rows), true},
		"out of order":   {tableOf(header, slices.Concat(rows[20:], rows[:20])), true},
		"year and month": {tableOf("year,month,orders,sales", salesRows(dated("2006,1"))), true},
		"a panel":        {tableOf(header, slices.Concat(rows, rows)), false},
		"uneven dates":   {tableOf(header, scattered), false},
		"no dates":       {rents(40), false},
	} {
		if got := compareSays(t, c.table, "--methods ols", "use kernreg forecast"); got != c.want {
			t.Errorf("%s: warned %v, want %v", name, got, c.want)
		}
	}
	if text := kernreg(t, tableOf(header, rows), "compare - --methods ols --columns date").ok().stdout; !strings.Contains(text, "ols has the lowest error on random folds.") {
		t.Error(text)
	}
	var out struct{ Warnings []string }
	if kernreg(t, tableOf(header, rows), "compare - --methods ols --json").decode(&out); len(out.Warnings) != 1 {
		t.Errorf("%+v", out)
	}
}

func TestCompareSaysWhenGroupsAreTooFew(t *testing.T) {
	grouped := func(groups int, slope float64) string {
		rng := rand.New(rand.NewPCG(1, 2))
		var rows []string
		for i := range 60 {
			x := rng.NormFloat64()
			rows = append(rows, fmt.Sprintf("g%d,%.3f,%.3f", i%groups, x, slope*float64(1+i%3)*x+rng.NormFloat64()))
		}
		return tableOf("g,x,y", rows)
	}
	for want, table := range map[string]string{
		"ols has the lowest error, but 3 groups are too few to tell": grouped(3, 1),
		"No method is clearly better than the mean.":                 grouped(20, 0),
	} {
		if !compareSays(t, table, "--group g --methods ols", want) {
			t.Errorf("want %q", want)
		}
	}
}

func TestCompareAdvisesOnlyItsOwnFlags(t *testing.T) {
	wide := noiseTable(30, 80, 1)
	if !compareSays(t, wide, "--methods best-subset,ridge --folds 2", "; name fewer columns with --columns") {
		t.Error("no remedy")
	}
	kernreg(t, wide, "compare - --methods best-subset --folds 2 --columns x1,x2").ok()
	if !compareSays(t, noiseTable(660, 24, 1), "--methods local-quadratic,ols --folds 2", "the limit is 300; name fewer columns") {
		t.Error("no remedy")
	}
}
