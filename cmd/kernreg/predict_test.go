package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim/krr"
)

func TestPredictionsRoundTrip(t *testing.T) {
	fitModel(t, fourRows, "--bandwidth 1 --lambda 1")
	file, err := os.ReadFile("model")
	var model krr.Model
	if err != nil || model.UnmarshalBinary(file) != nil {
		t.Fatal("the model can't be read")
	}
	want, _ := model.Predict([]float64{1.5})
	rows := kernreg(t, "x\n1.5\n", "predict model -").csv()
	if got := cellValue(rows[1][0]); got != want || math.Abs(got-3.477982060) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPredictMatchesColumns(t *testing.T) {
	fitModel(t, rents(24), "--method ols")
	want := kernreg(t, "area,age,city\n50.5,10,Oslo\n", "predict model -").ok().stdout
	for _, table := range []string{
		"City ;other;AGE;Area\nOslo;?!;10;50,5\n",
		"50.5,10,Oslo\n",
		"50.5,10,Oslo,700\n",
	} {
		if got := kernreg(t, table, "predict model -").ok().stdout; got != want {
			t.Errorf("%q gives %q, want %q", table, got, want)
		}
	}
	for table, want := range map[string]string{
		"aera,age,city\n50,10,Oslo\n":  `no column is named "area"; did you mean "aera"?`,
		"area,age,city\n50,10,Olso\n":  `line 2, column "city": the model was not fitted with the level "Olso"; did you mean "Oslo"?`,
		"area,age,city\nwide,1,Oslo\n": `line 2, column "area": "wide" is not a number`,
		"1,50.5,10,Oslo\n":             "no header and 4 columns, and the model has 3",
		"50.5,10\n":                    "no header and 2 columns",
		"area,age,city\n1e308,1,Oslo":  "line 2: the result is too large",
	} {
		kernreg(t, table, "predict model -").fails(want)
	}
}

func TestCommaUnderNoHeaderIsNotGuessed(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	kernreg(t, "1,5\n2,5\n", "predict model -").fails("--decimal comma")
	for flag, clean := range map[string]string{"--decimal comma": "x\n1.5\n2.5\n", "--delimiter comma": "x\n1\n2\n"} {
		if got, want := kernreg(t, "1,5\n2,5\n", "predict model - "+flag).ok(), kernreg(t, clean, "predict model -"); got.stdout != want.stdout {
			t.Errorf("%s: got %q, want %q", flag, got.stdout, want.stdout)
		}
	}
}

func TestPredictReadsDatesOnlyForAModelOfDates(t *testing.T) {
	fitModel(t, "day,y\n2024-01-01,1\n2024-01-02,2\n2024-01-04,4\n", "--method ols --columns day")
	if got := cellValue(kernreg(t, "day\n31/01/2024\n", "predict model -").csv()[1][0]); !(math.Abs(got-31) < 1e-9) {
		t.Errorf("got %v, want 31", got)
	}
	kernreg(t, "day\n2024\n", "predict model -").fails("not a date")
	fitModel(t, fourRows, "--method ols")
	kernreg(t, "x\n2024-01-31\n", "predict model -").fails("not a number")
}

func TestRowsKeepTheirPlaceAcrossParallelBlocks(t *testing.T) {
	fitModel(t, "x,y\n0,0\n1,2\n2,4\n", "--method ols")
	const rows = 3000
	var table strings.Builder
	table.WriteString("id,x,filler\n")
	for i := range rows {
		switch {
		case i%7 == 0:
			fmt.Fprintf(&table, "%d,NA,\n", i)
		case i%2 == 0: // so that some block ends in an empty row
			table.WriteString("," + strings.Repeat(" ", 300) + ",\n")
		default:
			fmt.Fprintf(&table, "%d,%d,%s\n", i, i, strings.Repeat("a", 300))
		}
	}
	o := kernreg(t, table.String()+",,\n\n", "predict model - --keep id")
	got := o.csv()[1:]
	if len(got) != rows || !strings.Contains(o.stderr, "missing in 1,714 of 3,000 rows") || !strings.Contains(o.stderr, "extrapolation for 1,285 of") {
		t.Fatalf("%d rows, and %q", len(got), o.stderr)
	}
	for i, row := range got {
		if empty := i%7 == 0 || i%2 == 0; empty != (row[1] == "") || !empty && (row[0] != fmt.Sprint(i) || math.Abs(cellValue(row[1])-2*float64(i)) > 1e-9) {
			t.Fatalf("row %d is %q", i, row)
		}
	}
}

func TestLoneEmptyPredictionIsNotABlankLine(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	if rows := kernreg(t, "x\n1\n\nNA\n2\n\n", "predict model -").csv(); len(rows) != 5 || rows[2][0]+rows[3][0] != "" {
		t.Errorf("got %q", rows)
	}
}

func TestKeptTextStaysText(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	rows := kernreg(t, "=name;zip;x\n=1+1;00501;-1,5\n", "predict model - --keep =name,zip,x").csv()
	if got := slices.Concat(rows[0][:1], rows[1][:3]); !slices.Equal(got, []string{"'=name", "'=1+1", "00501", "-1.5"}) {
		t.Errorf("got %q", got)
	}
}

func TestKeptColumnDoesNotTakeAResultsName(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	rows := kernreg(t, "x,prediction,kept_prediction\n1,70,80\n", "predict model - --keep prediction,kept_prediction").csv()
	if !slices.Equal(rows[0], []string{"kept_kept_prediction", "kept_prediction", "prediction"}) || rows[1][0] != "70" {
		t.Errorf("got %q", rows)
	}
}

func TestLocalResults(t *testing.T) {
	fitModel(t, rents(24), "--method local-linear --columns area --kernel epanechnikov --bandwidth 40")
	o := kernreg(t, "area\n60\n1000\n", "predict model - --band 0.9 --slopes --gradient --quantiles 0.1,0.50 --interval 0.8")
	rows := o.csv()
	if got := strings.Join(rows[0], " "); got != "prediction lower upper q0.1 q0.5 d_area slope_area band_lower band_upper" {
		t.Errorf("the header is %s", got)
	}
	if near := rows[1]; slices.Contains(near, "") || !(cellValue(near[3]) < cellValue(near[4])) {
		t.Errorf("near the data: %q", near)
	}
	if strings.Join(rows[2], "") != "" || !strings.Contains(o.stderr, "reaches no training row from 1 of 2 rows") {
		t.Errorf("far from the data: %q, and %q", rows[2], o.stderr)
	}
	fitModel(t, fourRows, "--method ols")
	kernreg(t, "x\n1\n", "predict model - --quantiles 0.5").fails("--quantiles needs a model of nw")
	kernreg(t, "x\n1\n", "predict model - --interval 90").fails("90% is 0.9")
}

func TestFailedPredictLeavesTheEarlierFile(t *testing.T) {
	fitModel(t, fourRows, "--method ols")
	kernreg(t, "x\n1\n", "predict model - --out out.csv").ok()
	before, _ := os.ReadFile("out.csv")
	kernreg(t, "x\n2\n2\noops\n", "predict model - --out out.csv").fails("line 4")
	kernreg(t, "x\n100\n", "predict model - --out out.csv --strict").fails("extrapolation")
	after, _ := os.ReadFile("out.csv")
	if files, _ := os.ReadDir("."); len(files) != 2 || len(before) == 0 || !slices.Equal(before, after) {
		t.Errorf("the folder holds %v, and the file went from %q to %q", files, before, after)
	}
}

// FuzzFitAndPredict checks that any table is refused, or fitted and then predicted in full.
func FuzzFitAndPredict(f *testing.F) {
	for _, seed := range []string{fourRows, rents(6), ",day,c,y\n0,1/2/2024,a,$1\n1,1/3/2024,a,NA\n2,1/13/2024,b,$3\nTotal,,,4\n", "1;2,5\n2;3\n"} {
		f.Add(seed)
	}
	model := filepath.Join(f.TempDir(), "model")
	f.Fuzz(func(t *testing.T, table string) {
		var fitted fitFields
		if o := kernreg(t, table, "fit - --method ols --json --out "+model); o.status == 0 {
			o.decode(&fitted)
			// A row that the fit left out may still be refused, for a level of its own.
			if o := kernreg(t, table, "predict "+model+" -"); o.status == 0 && len(o.csv()) <= fitted.Rows {
				t.Errorf("%d rows were fitted, and the predictions are %q", fitted.Rows, o.stdout)
			}
		}
	})
}
