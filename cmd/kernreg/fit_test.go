package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

// fitFields are the names in fit's JSON that scripts rely on.
type fitFields struct {
	Method, Kernel, ISA     string
	Rows                    int
	Columns, Warnings       []string
	Bandwidth, Coefficients []float64
	Lambda, Intercept       float64
	RMSE                    float64  `json:"cv_rmse"`
	Seconds                 *float64 `json:"fit_seconds"`
	Effects                 []struct{ Column string }
	Details                 map[string]float64
}

func TestFitJSON(t *testing.T) {
	var got fitFields
	kernreg(t, fourRows, "fit - --bandwidth 1 --lambda 1 --json").decode(&got)
	// The error and the intercept were computed in high precision.
	if got.Method != "krr" || got.Kernel != "gaussian" || got.Rows != 4 || got.Lambda != 1 || got.ISA != asm.ISA().String() ||
		!slices.Equal(got.Columns, []string{"x"}) || !slices.Equal(got.Bandwidth, []float64{1}) || len(got.Effects) != 1 ||
		got.Seconds == nil || got.Warnings == nil ||
		math.Abs(got.RMSE*got.RMSE-12.45525037) > 1e-8 || math.Abs(got.Intercept-4.189993359) > 1e-9 {
		t.Errorf("got %+v", got)
	}
}

func TestEveryMethodFitsSavesAndPredicts(t *testing.T) {
	t.Chdir(t.TempDir())
	table := rents(24)
	for _, name := range methodNames() {
		var fitted, inspected fitFields
		kernreg(t, table, "fit - --json --out model --method "+name).decode(&fitted)
		kernreg(t, "", "inspect model --json").decode(&inspected)
		if fitted.Method != name || inspected.Method != name || inspected.RMSE != fitted.RMSE || !(fitted.RMSE > 0) {
			t.Errorf("%s: fit gave %+v, and inspect %+v", name, fitted, inspected)
		}
		rows := kernreg(t, table, "predict model - --keep rent --interval 0.9 --gradient").csv()
		if got := strings.Join(rows[0], " "); len(rows) != 25 || got != "rent prediction lower upper d_area d_age d_city" {
			t.Fatalf("%s: %d rows under %s", name, len(rows), got)
		}
		squares := 0.0
		for _, row := range rows[1:] {
			squares += math.Pow(cellValue(row[0])-cellValue(row[1]), 2)
		}
		if rmse := math.Sqrt(squares / 24); !(rmse <= 1.01*fitted.RMSE) {
			t.Errorf("%s: the error on the training rows, %g, is above that on held-out ones, %g", name, rmse, fitted.RMSE)
		}
	}
}

func TestSettingsReachTheEstimator(t *testing.T) {
	for flags, holds := range map[string]func(fitFields) bool{
		"--degree 3 --bandwidth 9 --lambda 2":             func(f fitFields) bool { return f.Kernel == "polynomial" && f.Details["degree"] == 3 },
		"--bandwidth 20,10 --lambda 1 --linear AREA":      func(f fitFields) bool { return f.Bandwidth[1] == 10 && len(f.Coefficients) == 1 },
		"--method nw --kernel tricube --neighbors 7":      func(f fitFields) bool { return f.Kernel == "tricube" && f.Details["neighbors"] == 7 },
		"--method ols --no-intercept":                     func(f fitFields) bool { return f.Intercept == 0 && len(f.Coefficients) == 2 },
		"--method elastic-net --lambda 0.5 --mix 0.25":    func(f fitFields) bool { return f.Lambda == 0.5 && f.Details["mix"] == 0.25 },
		"--method pls --components 1":                     func(f fitFields) bool { return f.Details["components"] == 1 },
		"--method forward --components 1 --criterion bic": func(f fitFields) bool { return f.Coefficients[1] == 0 },
	} {
		var got fitFields
		if kernreg(t, rents(24), "fit - --json --columns area,age "+flags).decode(&got); !holds(got) {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
}

func TestBadFlagsAreRefusedByName(t *testing.T) {
	for flags, want := range map[string]string{
		"--method nw --lambda 1":         "--lambda does not apply to --method nw; it is for krr, ridge, lasso, elastic-net",
		"--method ols --bandwidth 1":     "--bandwidth does not apply",
		"--neighbors 3":                  "--neighbors does not apply",
		"--method svm":                   `no method is named "svm"`,
		"--kernel epanechnikov":          "--kernel: krr takes gaussian",
		"--method nw --kernel matern32":  "--kernel: nw takes gaussian",
		"--kernel gaussian --degree 2":   "--degree is for the polynomial kernel",
		"--method nw --criterion bic":    "--criterion:",
		"--method nw --bandwidth shared": "krr only",
		"--bandwidth 1,2":                "--bandwidth: 2 values for 1 columns",
		"--bandwidth 0":                  "--bandwidth: 0",
		"--lambda=-1":                    "--lambda: -1",
		"--lambda nan":                   "not a finite number",
		"--method pcr --components 0":    "from 1 up",
		"--memory 8parsecs":              "not a size",
		"--memory 16 --method ols":       "--memory sets the limit",
		"--linear y":                     "not among the predictors",
		"--encoding klingon":             "--encoding",
		"--out /no/such/folder/model":    "can't write /no/such/folder/model",
		"--bandwidths 1":                 `did you mean "--bandwidth"`,
	} {
		kernreg(t, fourRows, "fit - "+flags).fails(want)
	}
}

func TestWarningsGoToStandardErrorAndFailUnderStrict(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "fit - --columns area --bandwidth 0.001 --lambda 0.001 --out model"
	strict := kernreg(t, rents(24), line+" --strict")
	if _, err := os.Stat("model"); strict.status != exitWarned || err == nil {
		t.Errorf("under --strict: status %d, and the model's error is %v", strict.status, err)
	}
	if o := kernreg(t, rents(24), line).ok(); !strings.Contains(o.stderr, "Warning: ") || strings.Contains(o.stdout, "Warning") {
		t.Errorf("printed %q and %q", o.stdout, o.stderr)
	}
}

func TestSummarySaysWhatWasLeftOut(t *testing.T) {
	o := kernreg(t, rents(24)+"25,NA,3,Oslo,700\n", "fit - --method ols").ok()
	for _, want := range []string{`"id" is an identifier`, `1 of 25 rows for missing values: 1 in "area"`, "city = Rome", asm.ISA().String()} {
		if !strings.Contains(o.stdout, want) {
			t.Errorf("the summary lacks %q:\n%s", want, o.stdout)
		}
	}
}

func TestOutNeverOverwritesAnInput(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	if err := os.WriteFile("data.csv", []byte(fourRows), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Link("data.csv", "alias"); err != nil {
		t.Skip(err)
	}
	for _, line := range []string{"fit data.csv --out ./data.csv", "fit data.csv --out alias", "predict model data.csv --out model"} {
		kernreg(t, "", line).fails("would be overwritten")
	}
}

func TestBadModelFilesAreRefused(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	model, err := os.ReadFile("model")
	if err != nil {
		t.Fatal(err)
	}
	kernreg(t, string(model[:len(model)-1]), "inspect -").fails("damaged")
	kernreg(t, fourRows, "inspect -").fails("not a kernreg model file")
	kernreg(t, "", "fit model").fails("this is a model file")
}
