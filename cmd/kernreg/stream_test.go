package main

import (
	"math"
	"strings"
	"testing"
)

type rankResult struct {
	Rows    int
	RMSE    float64 `json:"cv_rmse"`
	Details map[string]float64
	Notes   []string
}

func TestRankFlag(t *testing.T) {
	var low, exact rankResult
	kernreg(t, fourRows, "fit - --json --bandwidth 1 --lambda 1 --rank 2").decode(&low)
	kernreg(t, fourRows, "fit - --json --bandwidth 1 --lambda 1 --rank exact").decode(&exact)
	if low.Details["rank"] != 2 || low.Details["exact_rmse"] != exact.RMSE || exact.Details["rank"] != 0 {
		t.Errorf("got %+v at rank 2, and %+v for the exact fit", low, exact)
	}
	kernreg(t, fourRows, "fit - --rank 0").fails("--rank")
	kernreg(t, fourRows, "fit - --rank 2 --method ols").fails("it is for krr")
}

func TestLongTableStreamsWithinTheMemoryLimit(t *testing.T) {
	const flags = " --exclude id --bandwidth 100,100,0.5 --lambda 0.01 --memory 1MB"
	table := rents(5000) // over an eighth of that limit
	t.Chdir(t.TempDir())
	var result rankResult
	kernreg(t, table, "fit - --json --out model"+flags).decode(&result)
	// The noise has an SD of 20, which some hundred held-out rows give to 10%.
	if result.Rows != 5000 || math.Abs(result.RMSE-20) > 2 || !strings.Contains(strings.Join(result.Notes, " "), "low-rank") {
		t.Errorf("got %+v", result)
	}
	if got := cellValue(kernreg(t, "area,age,city\n60,10,Paris\n", "predict model -").csv()[1][0]); !(math.Abs(got-770) < 5) {
		t.Errorf("predicted %v, want about 770", got)
	}
	kernreg(t, table, "fit - --rank exact"+flags).fails("5000 rows needs 100160000 bytes")
}
