package krr

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/internal/work"
)

func twoOfMany(x []float64) float64 { return wave(x) + x[1] }

func TestErrorIsHonestWhenFewRowsChooseAmongManyColumns(t *testing.T) {
	skipIfShort(t)
	const noise = 0.3
	var nested, leftOut, fits float64
	for seed := range uint64(8) {
		data, _ := draw(seed, 30, 12, noise, twoOfMany)
		m := fit(t, Regressor{}, data)
		if m.Summary().Optimistic() {
			continue
		}
		trial, err := Regressor{}.Fit(work.Trial(t.Context()), data)
		if err != nil || trial.Summary().Error.Scheme != "leave-one-out" || predict(t, trial, data.X.Row(0)...) != predict(t, m, data.X.Row(0)...) {
			t.Fatalf("a trial must be the same fit, without the folds: %v", err)
		}
		truth := math.Hypot(miss(t, m, twoOfMany), noise)
		nested, leftOut, fits = nested+math.Log(m.Summary().Error.RMSE/truth), leftOut+math.Log(trial.Summary().Error.RMSE/truth), fits+1
	}
	// An RMSE of 30 rows errs by about 20%, and the mean of several by half that.
	if fits < 4 || math.Abs(nested/fits) > 0.2 || leftOut >= nested {
		t.Errorf("over %v fits the nested error is %.2f of the true one, and leave-one-out %.2f", fits, math.Exp(nested/fits), math.Exp(leftOut/fits))
	}
}

func TestNestedErrorIsTheSameForAnyWorkers(t *testing.T) {
	skipIfShort(t)
	data, _ := draw(1, 30, 12, 0.1, twoOfMany)
	data.Weights, data.Groups = make([]float64, 30), make([]int, 30)
	for i := range 30 {
		data.Weights[i], data.Groups[i] = float64(min(i, 2)), i%25
	}
	one, three := fit(t, Regressor{Workers: 1}, data).Summary().Error, fit(t, Regressor{Workers: 3}, data).Summary().Error
	if *one != *three || one.Scheme != "nested 10-fold by group" {
		t.Errorf("got %+v and %+v", one, three)
	}
}
