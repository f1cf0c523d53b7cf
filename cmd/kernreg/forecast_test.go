package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernreg/kernreg/internal/shareddata"
)

type forecastOutput struct {
	Backtest []struct {
		Method, From, To string
		Horizon, Origins int
		RMSE             float64
		RelativeMSE      float64 `json:"relative_mse"`
	}
	Forecasts []struct {
		Method, Origin, Date   string
		Forecast, Lower, Upper float64
		Target                 float64 `json:"target_value"`
	}
	Failed []absence
	Notes  []string
}

// salesRows returns 40 months of a trending series and one that leads it, from January 1959.
func salesRows(date func(time.Time) string) (rows []string) {
	rng, sales, orders := rand.New(rand.NewPCG(5, 6)), 100.0, 0.0
	for i := range 40 {
		sales, orders = sales+2+3*orders+0.2*rng.NormFloat64(), rng.NormFloat64()
		rows = append(rows, fmt.Sprintf("%s,%.3f,%.2f", date(time.Date(1959, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC)), orders, sales))
	}
	return rows
}

func dated(layout string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(layout) }
}

func tableOf(header string, rows []string) string {
	return header + "\n" + strings.Join(rows, "\n") + "\n"
}

func TestForecastReadsDatesAsPeopleWriteThem(t *testing.T) {
	const line, header = "forecast - --methods ols --from 1961-09 --out -", "date,orders,sales"
	clean := salesRows(dated(time.DateOnly))
	want := kernreg(t, tableOf(header, clean), line).ok().stdout
	reversed := slices.Clone(clean)
	slices.Reverse(reversed)
	files := map[string]string{
		"newest first":   tableOf(header, reversed),
		"year and month": tableOf("Year,Month,orders,sales", salesRows(dated("2006,1"))),
		"month's name":   tableOf("month,year,orders,sales", salesRows(dated("January,2006"))),
		"R's time":       tableOf("time,orders,sales", salesRows(func(t time.Time) string { return fmt.Sprintf("%.3f", float64(t.Year())+float64(t.Month()-1)/12) })),
		"serial days":    tableOf(header, salesRows(func(t time.Time) string { return fmt.Sprint(t.Unix()/86400 + 25569) })),
		"semicolons":     "\ufeffSales report\r\n\r\n" + strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(tableOf(header, clean)) + ";;\r\n",
	}
	for _, layout := range []string{"1/2/2006", "02/01/2006", "02.01.2006", "1/2/06", "Jan-06", "2006-01", "200601", "20060102", "2006M01"} {
		files[layout] = tableOf(header, salesRows(dated(layout)))
	}
	for name, file := range files {
		if got := kernreg(t, file, line).ok().stdout; got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestForecastContinuesTheCalendar(t *testing.T) {
	start := time.Date(2021, 1, 4, 0, 0, 0, 0, time.UTC)
	for want, date := range map[string]func(i int) string{
		"2010":                func(i int) string { return fmt.Sprint(1990 + i) },
		"2005-01-01":          func(i int) string { return fmt.Sprintf("%dQ%d", 2000+i/4, 1+i%4) },
		"2022-09-30":          func(i int) string { return start.AddDate(0, i+1, -4).Format(time.DateOnly) },
		"2021-05-24":          func(i int) string { return start.AddDate(0, 0, 7*i).Format(time.DateOnly) },
		"2022-07-18":          func(i int) string { return start.AddDate(0, 0, 28*i).Format(time.DateOnly) },
		"2021-02-01":          func(i int) string { return start.AddDate(0, 0, i/5*7+i%5).Format(time.DateOnly) },
		"2021-01-04T05:00:00": func(i int) string { return start.Add(time.Duration(i) * 15 * time.Minute).Format(time.DateTime) },
		"2021-03-01": func(i int) string { // across the 53 weeks of 2020
			year, week := start.AddDate(0, 0, 7*(i-12)).ISOWeek()
			return fmt.Sprintf("%d-W%02d", year, week)
		},
		"105": func(i int) string { return fmt.Sprint(5 + 5*i) },
	} {
		var rows []string
		for i := range 20 {
			rows = append(rows, fmt.Sprintf("%s,%.3f", date(i), math.Sin(float64(i*i))))
		}
		var out forecastOutput
		if kernreg(t, tableOf("when,y", rows), "forecast - --methods ar --json").decode(&out); out.Forecasts[0].Date != want {
			t.Errorf("after %s comes %s, want %s", date(19), out.Forecasts[0].Date, want)
		}
	}
}

func TestForecastNeverTakesBrokenDatesAsConsecutive(t *testing.T) {
	const header = "date,orders,sales"
	rows := salesRows(dated("1/2/2006"))
	gap := tableOf(header, slices.Delete(slices.Clone(rows), 20, 21))
	kernreg(t, gap, "forecast -").fails(`line 22, column "date": the dates have a gap: 1960-10-01 follows 1960-08-01, where 1960-09-01 was due`)
	kernreg(t, gap, "forecast - --exclude date").fails("the dates have a gap")
	if text := kernreg(t, gap, "forecast - --methods ar --ignore-gaps").ok().stdout; !strings.Contains(text, "although the dates have gaps") {
		t.Error(text)
	}
	kernreg(t, tableOf(header, append(rows, rows[3])), "forecast -").fails("line 42, column \"date\": 1959-04-01 is also the date on line 5")
	kernreg(t, tableOf(header, append(rows, "soon,1,2")), "forecast -").fails(`line 42, column "date": "soon" is not a date`)
	kernreg(t, tableOf(header, append(rows, ",1,2")), "forecast -").fails("line 42, column \"date\": the row has no date")
	kernreg(t, "date,y\n1/7/1990,1\n1/7/1991,2\n1/7/1992,4\n", "forecast -").fails("--dates dmy or --dates mdy")
	kernreg(t, "t,y\n1,1\n2,5\n3,2\n4,1\n5,7\n6,3\n8,2\n9,4\n", "forecast -").fails("8 follows 6")
	kernreg(t, "year,week,y\n2021,1,1\n2021,2,5\n2021,3,2\n2021,5,1\n", "forecast -").fails("2021-02-01 follows 2021-01-18")
	kernreg(t, "date,y\n2020-01-15,1\n2020-01-16,5\n2020-01-17,2\n2020-01-21,1\n", "forecast -").fails("the weekday 2020-01-20 is missing; if the gaps (1) are holidays")
}

func TestForecastWritesDatedForecasts(t *testing.T) {
	t.Chdir(t.TempDir())
	file := tableOf("date,orders,sales", salesRows(dated(time.DateOnly)))
	var out forecastOutput
	const flags = " --methods ols --horizon 1,2 --window 20 --lags 1 --from 1961-01-01 --to 1961"
	kernreg(t, file, "forecast - --json --out f.csv"+flags).decode(&out)
	best := out.Backtest[0]
	if len(out.Backtest) != 10 || best.Origins != 12 || best.From != "1961-01-01" || best.To != "1961-12-01" || !(best.RMSE < 0.4 && best.RelativeMSE < 0.05) {
		t.Errorf("%+v", out.Backtest)
	}
	printed := kernreg(t, file, "forecast - --out -"+flags)
	if saved, err := os.ReadFile("f.csv"); err != nil || string(saved) != printed.stdout {
		t.Errorf("the file differs from standard output: %v", err)
	}
	var sse float64
	rows := printed.csv()
	for _, row := range rows {
		if row[0] == best.Method && row[1] == "1" {
			sse += math.Pow(cellValue(row[4])-cellValue(row[5]), 2)
		}
	}
	if rmse := math.Sqrt(sse / 12); len(rows) != 1+10*12 || !(math.Abs(rmse/best.RMSE-1) < 1e-12) {
		t.Errorf("%d rows give the RMSE %v, and the JSON %v", len(rows), rmse, best.RMSE)
	}
}

func TestForecastTakesEveryMethod(t *testing.T) {
	if testing.Short() {
		t.Skip("it tunes every method")
	}
	var out forecastOutput
	line := "forecast - --json --lags 1 --horizon 1,2 --from 1961-09 --retune 10 --methods " + strings.Join(methodNames(), ",")
	if kernreg(t, tableOf("date,orders,sales", salesRows(dated(time.DateOnly))), line).decode(&out); len(out.Failed) > 0 || len(out.Backtest) != 2*(len(methods)+4) {
		t.Errorf("%d results, and failures %v", len(out.Backtest), out.Failed)
	}
}

func TestForecastRefusesBadFlags(t *testing.T) {
	file := tableOf("date,orders,sales", salesRows(dated(time.DateOnly)))
	for flags, want := range map[string]string{
		"--from 1970":           "the table ends at 1962-04-01",
		"--to 1950":             "the table starts at 1959-01-01",
		"--from 1961 --to 1960": "--to comes before --from",
		"--from someday":        "is not a date",
		"--horizon 500":         "--horizon: 500",
		"--horizon 30":          "too few rows",
		"--window 3":            "--window: 3 rows are too few",
		"--target sale":         `did you mean "sales"?`,
		"--target date":         "must hold numbers",
		"--json --out -":        "both want standard output",
	} {
		kernreg(t, file, "forecast - "+flags).fails(want)
	}
}

func TestForecastReadsFREDMD(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes the components of 114 series")
	}
	var out forecastOutput
	line := "forecast " + shareddata.Path(t, "fredmd.csv") + " --json --methods ar --window 120 --lags 1 "
	kernreg(t, "", line+"--target CMRMTSPLx --horizon 3 --from 2018-06").decode(&out)
	next, notes := out.Forecasts[0], strings.Join(out.Notes, "\n")
	if next.Origin != "2019-08-01" || next.Date != "2019-11-01" || !(math.Abs(next.Target/1525005-math.Exp(next.Forecast)) < 1e-12) ||
		!strings.Contains(notes, "CMRMTSPLx ends at 2019-08-01") {
		t.Errorf("%+v\n%s", next, notes)
	}
	kernreg(t, "", line+"--target INDPRO --from 1970-01 --to 1970-12").decode(&out)
	if notes := strings.Join(out.Notes, "\n"); out.Backtest[0].Origins != 12 || !strings.Contains(notes, "ACOGNO") {
		t.Errorf("%+v\n%s", out.Backtest, notes)
	}
}

func TestForecastTakesOnlyDatesForDates(t *testing.T) {
	for _, name := range []string{"rank", "update"} {
		var rows []string
		for i := range 20 {
			rows = append(rows, fmt.Sprintf("%d,%.3f", i*7%20, math.Sin(float64(i*i))))
		}
		if text := kernreg(t, tableOf(name+",y", rows), "forecast - --methods ar").ok().stdout; !strings.Contains(text, "No column was read as dates") {
			t.Error(text)
		}
	}
}

func TestForecastNeverTakesTransformCodesForData(t *testing.T) {
	rows := append([]string{"factors,1,1", "transform,1,5"}, salesRows(dated("1/2/2006"))...)
	for _, flags := range []string{"", " --date-column none"} {
		text := kernreg(t, tableOf("sasdate,orders,sales", append(rows, ",,")), "forecast - --methods ar"+flags).ok().stdout
		if !strings.Contains(text, "log growth of sales") || !strings.Contains(text, "40 rows") {
			t.Error(text)
		}
	}
	rows[1] = "Transform:,1,9"
	kernreg(t, tableOf("sasdate,orders,sales", rows), "forecast -").fails(`line 3, column "sales": the transform code`)
}

// Reserves leapt in 2008. A kernel that bends to those months has eight times the autoregression's error.
func TestForecastIsNotMisledByOneCrisis(t *testing.T) {
	text, err := os.ReadFile(shareddata.Path(t, "fredmd.csv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var out forecastOutput
	kernreg(t, tableOf(lines[0], lines[len(lines)-200:]), "forecast - --target TOTRESNS --columns TOTRESNS --json").decode(&out)
	for _, b := range out.Backtest {
		if b.Method == "krr" && !(b.RelativeMSE < 1.2) || len(out.Failed) > 0 {
			t.Errorf("%+v, and the failures %v", b, out.Failed)
		}
	}
}

func TestForecastSaysWhenAGivenSeasonIsNotFound(t *testing.T) {
	text := kernreg(t, tableOf("date,orders,sales", salesRows(dated(time.DateOnly))), "forecast - --methods ar --season 5").ok().stdout
	if !strings.Contains(text, "sales does not clearly repeat every 5 rows") {
		t.Error(text)
	}
}
