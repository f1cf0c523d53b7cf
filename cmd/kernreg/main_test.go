package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the command, when it is run by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "kernreg" {
		main()
	}
	os.Exit(m.Run())
}

// An outcome is what one command line did.
type outcome struct {
	t              *testing.T
	line           string
	status         int
	stdout, stderr string
}

// kernreg runs a command line, whose arguments are parted by spaces, in this process.
func kernreg(t *testing.T, stdin, line string) outcome {
	var stdout, stderr strings.Builder
	status := run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{t, line, status, stdout.String(), stderr.String()}
}

func (o outcome) ok() outcome {
	o.t.Helper()
	if o.status != 0 {
		o.t.Fatalf("kernreg %s: status %d: %s", o.line, o.status, o.stderr)
	}
	return o
}

// fails checks for an error that has these words, and no result.
func (o outcome) fails(want string) {
	o.t.Helper()
	if o.status == 0 || o.stdout != "" || !strings.Contains(o.stderr, want) {
		o.t.Errorf("kernreg %s: status %d, output %.40q, error %q; want an error with %q", o.line, o.status, o.stdout, o.stderr, want)
	}
}

func (o outcome) decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.ok().stdout), into); err != nil {
		o.t.Fatal(err)
	}
}

func (o outcome) csv() [][]string {
	o.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(o.ok().stdout)).ReadAll()
	if err != nil {
		o.t.Fatal(err)
	}
	return rows
}

// cellValue returns NaN for a cell that is not a number.
func cellValue(cell string) float64 {
	v, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// fitModel fits a table in a folder of the test's own, where it saves the file "model".
func fitModel(t *testing.T, table, flags string) {
	t.Helper()
	t.Chdir(t.TempDir())
	kernreg(t, table, "fit - --out model "+flags).ok()
}

const fourRows = "x,y\n0,1\n1,2\n2,4\n3,9\n"

// rents returns a table with an identifier, two numbers, a category and a target.
func rents(rows int) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("id,area,age,city,rent\n")
	for i := range rows {
		area, age := 30+70*rng.Float64(), rng.IntN(50)
		rent := 10*area - 3*float64(age) + 100*float64(i%3) + 20*rng.NormFloat64()
		fmt.Fprintf(&text, "%d,%.1f,%d,%s,%.2f\n", i+1, area, age, []string{"Rome", "Oslo", "Paris"}[i%3], rent)
	}
	return text.String()
}

func TestHelpHasExamples(t *testing.T) {
	for _, line := range []string{"", "--help", "fit --help", "help predict", "inspect -h", "compare -h", "forecast -h"} {
		if o := kernreg(t, "", line).ok(); !strings.Contains(o.stdout, "Examples:") || o.stderr != "" {
			t.Errorf("kernreg %s printed %q and %q", line, o.stdout, o.stderr)
		}
	}
}
