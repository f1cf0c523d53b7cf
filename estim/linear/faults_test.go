package linear_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

func TestRowOfWeightZeroDoesNotCount(t *testing.T) {
	without := table([]float64{1, 2, 4, 9}, []float64{0, 1, 2, 3})
	with := table([]float64{1, 2, 1000, 4, 9}, []float64{0, 1, 1.5, 2, 3})
	with.Weights = []float64{1, 1, 0, 1, 1}
	for _, e := range everyMethod {
		got, want := mustFit(t, e, with), mustFit(t, e, without)
		near(t, got.Summary().Method, predict(t, got, 2.5), predict(t, want, 2.5), 1e-12)
		near(t, got.Summary().Method+" error", got.Summary().Error.RMSE, want.Summary().Error.RMSE, 1e-12)
	}
}

func TestMoreComponentsThanTheRank(t *testing.T) {
	data := table([]float64{1, 3, 2, 5, 4}, []float64{1, 2, 3, 4, 5}, []float64{2, 1, 4, 3, 6}, []float64{3, 3, 7, 7, 11})
	for _, diagnose := range []bool{false, true} {
		pcr := linear.PCR{Components: 3, NoScale: true, Diagnose: diagnose}
		for _, e := range []estimator{pcr, linear.PLS(pcr)} {
			model := mustFit(t, e, data)
			checkCoefficients(t, model, 1e-9, 0.7666666667, 1.366666667, -1.1, 0.2666666667)
			near(t, "f(6, 5, 11)", predict(t, model, 6, 5, 11), 6.4, 1e-9)
			if count, _ := model.Summary().Detail("components"); count != 2 || !model.Summary().Warned(estim.WarnRankReached) {
				t.Errorf("%T: no flagged stop at 2:\n%v", e, model.Summary())
			}
		}
	}
}

func TestMoreComponentsThanTheRankOfAWideTable(t *testing.T) {
	data := random(1, 15, 40, 1)
	for i := range data.Y {
		row := data.X.Row(i)
		for j := 3; j < len(row); j++ {
			row[j] = row[0]*math.Sin(float64(j)) + row[1]*math.Cos(float64(j*j)) + row[2]
		}
	}
	want := rss(t, mustFit(t, linear.OLS{}, data), data)
	for _, e := range []estimator{linear.PCR{Components: 9}, linear.PLS{Components: 9}, linear.Forward{Size: 9}, linear.Ridge{Lambda: estim.Fixed(0)}} {
		model := mustFit(t, e, data)
		near(t, model.Summary().Method, rss(t, model, data), want, 1e-9)
		if s := model.Summary(); !s.Warned(estim.WarnRankReached) && !s.Warned(estim.WarnIllConditioned) || math.Abs(s.Coefficients[0].Value) > 10 {
			t.Errorf("no flagged stop:\n%v", s)
		}
	}
}

func TestUnconvergedLassoIsNotTheAnswer(t *testing.T) {
	data := table([]float64{2, 1, 3, 5, 4}, []float64{1, 2, 3, 4, 5}, []float64{1.01, 1.99, 3, 4.01, 4.99})
	model := mustFit(t, linear.Lasso{Lambda: estim.Fixed(1e-4), NoScale: true}, data)
	checkCoefficients(t, model, 1e-8, 0.0165, -96.2305, 97.225)
	if warnings := model.Summary().Warnings; warnings != nil {
		t.Error(warnings)
	}
}

func TestLassoWithNoPenaltyIsLeastSquares(t *testing.T) {
	for _, p := range []int{5, 60} {
		data := random(2, 30, p, 1)
		model := mustFit(t, linear.Lasso{Lambda: estim.Fixed(0)}, data)
		near(t, "RSS", rss(t, model, data), rss(t, mustFit(t, linear.OLS{}, data), data), 1e-9)
		if model.Summary().Warned(estim.WarnNotConverged) {
			t.Errorf("%d columns: not converged", p)
		}
	}
}

func TestRidgeLeaveOneOutAtTinyLambdaWithMoreColumnsThanRows(t *testing.T) {
	data := estim.Data{X: mat.NewDense(3, 4, []float64{1, 0, 2, 1, 0, 1, 1, 3, 2, 1, 0, 1}), Y: []float64{1, 2, 4}}
	for _, lambda := range []float64{1e-14, 0} {
		rmse := mustFit(t, linear.Ridge{Lambda: estim.Fixed(lambda), NoScale: true, Diagnose: true}, data).Summary().Error.RMSE
		near(t, "LOO", rmse*rmse, 3.941379021, 1e-9)
	}
}

func TestGreedySearchIsNotTheBestSubset(t *testing.T) {
	data := table([]float64{0, -1, 1, -1, 1, -1}, []float64{1, 2, 3, 4, 5, 6}, []float64{1, 3, 2, 5, 4, 7}, []float64{0, -1, 1, -1, 1, 0})
	near(t, "best single", rss(t, mustFit(t, linear.BestSubset{Size: 1}, data), data), 0.8333333333, 1e-9)
	near(t, "forward pair", rss(t, mustFit(t, linear.Forward{Size: 2}, data), data), 0.3358208955, 1e-9)
	for _, e := range []estimator{linear.BestSubset{Size: 2}, linear.BestSubset{Criterion: linear.BIC}, linear.BestSubset{Criterion: linear.AIC}, linear.Stepwise{Size: 2}} {
		checkCoefficients(t, mustFit(t, e, data), 1e-12, 0, 1, -1, 0)
	}
}

func TestHopelessSearchIsRefusedByItsProbes(t *testing.T) {
	if testing.Short() {
		t.Skip("the probes take seconds under emulation")
	}
	// A search that ran to its limit would look at its context 15,000 times.
	data := random(3, 200, 62, 1e6)
	for _, e := range []linear.BestSubset{{Workers: 1}, {Workers: 1, Size: 25}} {
		ctx := &countingContext{Context: t.Context()}
		_, err := e.Fit(ctx, data)
		if !errors.Is(err, linear.ErrSearchTooLarge) || strings.Contains(err.Error(), "bic") != (e.Size == 0) || ctx.looks > 3000 {
			t.Errorf("size %d: got %v after %d looks at the context", e.Size, err, ctx.looks)
		}
	}
}

type countingContext struct {
	context.Context
	looks int
}

func (c *countingContext) Err() error {
	c.looks++
	return c.Context.Err()
}

func TestColumnDwarfedWithoutScalingIsNamed(t *testing.T) {
	data := random(1, 40, 3, 0.1)
	for i := range data.Y {
		data.X.Row(i)[1] *= 1e-10
	}
	for _, e := range []estimator{
		linear.Ridge{NoScale: true}, linear.Lasso{NoScale: true}, linear.ElasticNet{NoScale: true},
		linear.PCR{NoScale: true}, linear.PLS{NoScale: true, Components: 3}, linear.ThreePass{NoScale: true},
	} {
		if s := mustFit(t, e, data).Summary(); !s.Warned(estim.WarnIllConditioned) {
			t.Errorf("%T: the warnings are %v", e, s.Warnings)
		}
	}
	for _, e := range []estimator{linear.Lasso{}, linear.Lasso{NoScale: true, Lambda: estim.Fixed(1e-14)}} {
		s := mustFit(t, e, data).Summary()
		if near(t, "slope", s.Coefficients[1].Value, -2e10, 0.05); len(s.Warnings) > 0 {
			t.Errorf("%+v: the warnings are %v", e, s.Warnings)
		}
	}
}

func TestSearchTooLargeIsRefusedWithAlternatives(t *testing.T) {
	for _, data := range []estim.Data{random(1, 80, 70, 1), random(1, 20, 50, 1)} {
		if _, err := (linear.BestSubset{}).Fit(t.Context(), data); !errors.Is(err, linear.ErrSearchTooLarge) || !strings.Contains(err.Error(), "stepwise") {
			t.Errorf("got %v", err)
		}
	}
	for _, e := range []linear.CSR{{Subsets: math.MaxInt32}, {Subsets: math.MaxInt, Size: 25}, {Subsets: math.MaxInt32, Size: 25}} {
		if _, err := e.Fit(t.Context(), random(1, 80, 70, 1)); !errors.Is(err, linear.ErrSearchTooLarge) || !strings.Contains(err.Error(), "ridge") {
			t.Errorf("%+v: got %v", e, err)
		}
	}
	if _, err := (linear.Backward{}).Fit(t.Context(), random(1, 20, 50, 1)); !errors.Is(err, estim.ErrTooFewRows) || !strings.Contains(err.Error(), "needs 52 rows") {
		t.Errorf("backward: got %v", err)
	}
}

// Above 40 terms the search keeps only what could win, and must find the same winner.
func TestCuttingByTheCriterionKeepsTheBestSubset(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches 41 terms")
	}
	data := random(3, 120, 41, 3)
	cut := mustFit(t, linear.BestSubset{Criterion: linear.AIC}, data)
	size, _ := cut.Summary().Detail("size")
	score := func(m *linear.Model, size int) float64 { return 120*math.Log(rss(t, m, data)) + 2*float64(size) }
	for k := int(size) - 1; k <= int(size)+1; k++ {
		if other := score(mustFit(t, linear.BestSubset{Size: k}, data), k); other < score(cut, int(size))-1e-9 {
			t.Errorf("size %d beats the chosen %v", k, size)
		}
	}
}

func TestAliasedColumnsAreNamed(t *testing.T) {
	for name, fill := range map[string]func(row []float64){
		"a sum":                      func(row []float64) { row[3] = row[0] + row[1] },
		"a copy in other units":      func(row []float64) { row[3] = 1.8*row[2] + 32 },
		"a rounded shift":            func(row []float64) { row[3] = row[2] + 1.7e9 },
		"a difference of near twins": func(row []float64) { row[3] = row[0] + 1e-5*row[2] },
	} {
		data := random(4, 25, 4, 1)
		for i := range data.Y {
			fill(data.X.Row(i))
		}
		s := mustFit(t, linear.OLS{}, data).Summary()
		if len(s.Warnings) != 1 || s.Warnings[0].Code != estim.WarnAliased || s.Warnings[0].Column != "x4" || s.Coefficients[3].Value != 0 {
			t.Errorf("%s:\n%v", name, s)
		}
	}
}

func TestWideLeastSquaresHasNoMoreCoefficientsThanRows(t *testing.T) {
	data := random(5, 20, 90, 1)
	for i := range data.Y {
		for j, row := 1, data.X.Row(i); j < len(row); j++ {
			row[j] = row[j-1] + row[j]/1000
		}
	}
	s := mustFit(t, linear.OLS{Diagnose: true}, data).Summary()
	if value(s.DegreesOfFreedom) != 20 || s.Error != nil || !s.Warned(estim.WarnInterpolates) {
		t.Errorf("got\n%v", s)
	}
}

func TestTimestampsKeepTheirDigits(t *testing.T) {
	data := random(6, 30, 2, 0.1)
	shifted := estim.Data{X: data.X.Clone(), Y: data.Y}
	for i := range data.Y {
		data.X.Set(i, 0, math.Round(64*data.X.At(i, 0))/64)
		shifted.X.Set(i, 0, data.X.At(i, 0)+1.7e9)
	}
	for _, e := range everyMethod {
		got := mustFit(t, e, shifted)
		near(t, got.Summary().Method, predict(t, got, 1.7e9+0.5, 1), predict(t, mustFit(t, e, data), 0.5, 1), 1e-9)
	}
}

func TestLevelThatOccursOnceOrNever(t *testing.T) {
	data := random(7, 24, 3, 0.1)
	data.Columns = []estim.Column{{}, {}, {Levels: []string{"never", "a", "b", "once"}}}
	for i := range data.Y {
		data.X.Set(i, 2, float64(1+i%2))
	}
	data.X.Set(5, 2, 3)
	for _, e := range everyMethod {
		model := mustFit(t, e, data)
		if s := model.Summary(); !(s.Error.RMSE < 0.5) || s.Warned(estim.WarnAliased) || s.Warned(estim.WarnNotConverged) {
			t.Errorf("got\n%v", s)
		}
	}
	if heldOut := mustFit(t, linear.OLS{Diagnose: true}, data).HeldOut(); slices.IndexFunc(heldOut, math.IsNaN) != 5 {
		t.Errorf("only row 5 can't be held out: %v", heldOut)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, e := range []estimator{
		linear.Ridge{Lambda: estim.Fixed(-1)}, linear.Lasso{Lambda: estim.Fixed(math.NaN())}, linear.ElasticNet{Mix: estim.Fixed(0)},
		linear.PLS{Components: -1}, linear.Forward{Criterion: "cp"}, linear.CSR{Subsets: -1},
	} {
		_, err := e.Fit(t.Context(), random(1, 10, 2, 1))
		if _, ok := errors.AsType[*estim.ParamError](err); !ok {
			t.Errorf("%+v: got %v", e, err)
		}
	}
}

func TestHeldOutErrorThatOverflows(t *testing.T) {
	data := table([]float64{1e305, 3e305, 2e305, 5e305, 4e305, 1e305}, []float64{1, 2, 3, 4, 5, 1e5})
	want := value(mustFit(t, linear.OLS{}, data).Summary().Intercept)
	for _, e := range []estimator{linear.Forward{Size: 1, Diagnose: true}, linear.PLS{Components: 1, Diagnose: true}, linear.Ridge{Lambda: estim.Fixed(0), Diagnose: true}} {
		near(t, "intercept", value(mustFit(t, e, data).Summary().Intercept), want, 1e-12)
	}
}

func TestSearchesSeeADurationBetweenTimestamps(t *testing.T) {
	var start, end, cost []float64
	for i := range 100 {
		s, d := 1.7e9+315360*float64(i), float64(60+i*37%200)
		start, end, cost = append(start, s), append(end, s+d), append(cost, 0.1*d+math.Sin(float64(i)))
	}
	data := table(cost, start, end)
	want := rss(t, mustFit(t, linear.OLS{}, data), data)
	for _, e := range []estimator{linear.Forward{}, linear.Backward{}, linear.Stepwise{}, linear.BestSubset{}, linear.CSR{}} {
		near(t, "RSS", rss(t, mustFit(t, e, data), data), want, 1e-3) // inner products leave ε over the share of 4e-11
	}
}

func TestSearchSaysWhenOnlyQRPartsTheColumns(t *testing.T) {
	data, twins := random(1, 50, 3, 1), random(1, 50, 3, 1)
	for i := range 50 {
		data.X.Set(i, 1, data.X.At(i, 0)+1e-8*data.X.At(i, 1))
		twins.X.Set(i, 1, float64(float32(3*data.X.At(i, 0)))) // what parts these is of no use
	}
	for _, e := range []estimator{linear.Forward{}, linear.Backward{}, linear.BestSubset{Size: 3}} {
		if s := mustFit(t, e, data).Summary(); !s.Warned(estim.WarnIllConditioned) || s.Warned(estim.WarnRankReached) {
			t.Errorf("near twins:\n%v", s)
		}
		if s := mustFit(t, e, twins).Summary(); s.Warned(estim.WarnIllConditioned) {
			t.Errorf("twins:\n%v", s)
		}
	}
}

func TestStepwiseStepsBackToAGivenSize(t *testing.T) {
	data := table([]float64{-2.1, -3.5, -9.5, 1.5, -1.8, -6, -0.6, -2.1, -5.5, 0.8, -3.6, -2},
		[]float64{-2, -6, -4, 3, -2, -5, -2, -1, -4, -1, -3, 0}, []float64{1, -3, 6, 1, 0, 0, -1, 1, 1, -1, 1, 2},
		[]float64{-2, -11, 16, 3, 0, 6, -5, 2, 0, -2, 5, 4}, []float64{-2, -2, -8, 4, -3, -5, -1, -3, -4, -3, -5, 2},
		[]float64{-1, 0, -8, 2, -1, -4, 0, -2, -2, -1, -6, -1}, []float64{1, 1, -6, 1, -3, -5, 3, -2, -4, -1, -4, -2})
	near(t, "RSS", rss(t, mustFit(t, linear.Stepwise{Size: 4}, data), data), rss(t, mustFit(t, linear.BestSubset{Size: 4}, data), data), 1e-12)
}

func TestValueThatSwampsAFoldIsNamed(t *testing.T) {
	coded, rare := random(1, 30, 3, 1), random(1, 30, 3, 1)
	for i := range 30 {
		rare.X.Set(i, 2, 0)
	}
	coded.X.Set(4, 2, 999999999)
	rare.X.Set(4, 2, 999999999)
	for _, e := range []estimator{linear.Forward{}, linear.PLS{}, linear.Lasso{}, linear.CSR{}} {
		named := func(w estim.Warning) bool { return w.Code == estim.WarnIllConditioned && w.Column == "x3" }
		if s := mustFit(t, e, coded).Summary(); !slices.ContainsFunc(s.Warnings, named) {
			t.Errorf("beside other values:\n%v", s)
		}
		if s := mustFit(t, e, rare).Summary(); s.Warned(estim.WarnIllConditioned) {
			t.Errorf("beside zeros:\n%v", s)
		}
	}
}

func TestNearlyWeightlessRowsDoNotSpoilTheError(t *testing.T) {
	errorWith := func(light float64) float64 {
		data := random(1, 20, 30, 1)
		data.Weights = slices.Repeat([]float64{1, 1, 1, light}, 5)
		return mustFit(t, linear.Ridge{Lambda: estim.Fixed(3), Diagnose: true}, data).Summary().Error.RMSE
	}
	near(t, "RMSE", errorWith(1e-250), errorWith(0), 1e-9)
}
