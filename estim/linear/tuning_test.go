package linear_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
)

func TestTunedRidgeBeatsEveryLambdaOfAGrid(t *testing.T) {
	for _, p := range []int{8, 40} {
		data := random(1, 24, p, 1)
		tuned := mustFit(t, linear.Ridge{}, data).Summary().Error.RMSE
		for lambda := 1e-3; lambda < 1e4; lambda *= 2 {
			// The parabola misses the minimum by a few per cent of λ, whose square shows in the error.
			if other := mustFit(t, linear.Ridge{Lambda: estim.Fixed(lambda), Diagnose: true}, data).Summary().Error.RMSE; other < tuned*(1-1e-4) {
				t.Errorf("%d columns: λ = %g gives %g, and tuning %g", p, lambda, other, tuned)
			}
		}
	}
}

func TestTunedSettingsGivenBackGiveTheSameFit(t *testing.T) {
	for _, p := range []int{6, 50} {
		data := weighted(random(2, 25, p, 1))
		ridge, lasso := mustFit(t, linear.Ridge{NoScale: true}, data), mustFit(t, linear.Lasso{NoScale: true}, data)
		for tuned, again := range map[*linear.Model]estimator{
			ridge: linear.Ridge{Lambda: ridge.Summary().Lambda, NoScale: true, Diagnose: true},
			lasso: linear.Lasso{Lambda: lasso.Summary().Lambda, NoScale: true, Diagnose: true},
		} {
			s, model := tuned.Summary(), mustFit(t, again, data)
			near(t, s.Method, rss(t, model, data), rss(t, tuned, data), 1e-7)
			near(t, s.Method+" error", model.Summary().Error.RMSE, s.Error.RMSE, 1e-7)
			near(t, s.Method+" path", s.Path.Scores[s.Path.Chosen], s.Error.RMSE, 2e-3) // solved to a gap of 1e-3
		}
	}
}

func TestExactRelationIsRecovered(t *testing.T) {
	data := random(3, 30, 5, 0)
	for _, e := range everyMethod {
		if _, filter := e.(linear.ThreePass); !filter { // its standardised coefficients sum to 0
			checkCoefficients(t, mustFit(t, e, data), 2e-4, 0, 1, -2, 0, 0, 0)
		}
	}
	for _, e := range []estimator{linear.Forward{}, linear.Backward{}, linear.BestSubset{Criterion: linear.AIC}} {
		if size, _ := mustFit(t, e, data).Summary().Detail("size"); size != 2 {
			t.Errorf("%T chose %v terms", e, size)
		}
	}
}

func TestSearchGoesOnWhileTheErrorFalls(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a large table")
	}
	data := random(4, 200, 70, 0.01)
	for i := range data.Y {
		for _, v := range data.X.Row(i)[:40] {
			data.Y[i] += 2.5 * v
		}
	}
	if size, _ := mustFit(t, linear.Forward{}, data).Summary().Detail("size"); size < 40 {
		t.Errorf("forward selection stopped at %v of 40 terms", size)
	}
	if s := mustFit(t, linear.Forward{MaxSize: 10}, data).Summary(); !s.Warned(estim.WarnUpperEdge) {
		t.Errorf("no warning at the limit:\n%v", s)
	}
}

// Neighbouring columns of a spectrum differ so little that the error levels off, and
// falls again only below glmnet's last λ.
func TestLassoPathCrossesAPlateau(t *testing.T) {
	data := random(5, 30, 40, 0)
	for i := range data.Y {
		row := data.X.Row(i)
		data.Y[i] = row[0] + row[20]/20
		for j := 1; j < len(row); j++ {
			row[j] = row[j-1] + row[j]/100
		}
	}
	if rmse := mustFit(t, linear.Lasso{}, data).Summary().Error.RMSE; rmse > 0.005 {
		t.Errorf("the error stopped at %g", rmse)
	}
}

// Each slope must be ±λ where the coefficient is not zero, and no larger elsewhere.
func TestLassoIsOptimalOverAllColumnsOfAWideTable(t *testing.T) {
	const n, p = 24, 110
	data := random(6, n, p, 1)
	for i := range n {
		data.X.Set(i, 7, data.X.At(i, 0)) // a repeated column
	}
	model := mustFit(t, linear.Lasso{NoScale: true}, data)
	s, slopes := model.Summary(), make([]float64, p)
	for i, y := range data.Y {
		residual := y - predict(t, model, data.X.Row(i)...)
		for j, v := range data.X.Row(i) {
			slopes[j] += v * residual / n / value(s.Lambda)
		}
	}
	for j, slope := range slopes {
		if b := s.Coefficients[j].Value; math.Abs(slope) > 1+1e-8 || b != 0 && math.Abs(slope-math.Copysign(1, b)) > 1e-8 {
			t.Errorf("column %d has coefficient %g and slope %g·λ", j, b, slope)
		}
	}
}

// Too little memory for all inner products changes how they are found, not the fit.
func TestFoldsWithoutAllInnerProductsAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a large table")
	}
	data := weighted(random(7, 40, 300, 1))
	for _, memory := range []int64{1.2e6, 3e6} {
		for _, pair := range [][2]estimator{
			{linear.Stepwise{Size: 4, Diagnose: true}, linear.Stepwise{Size: 4, Diagnose: true, MaxMemory: memory / 3 * 2}},
			{linear.CSR{Size: 4, Diagnose: true}, linear.CSR{Size: 4, Diagnose: true, MaxMemory: memory}},
		} {
			want, got := mustFit(t, pair[0], data).Summary(), mustFit(t, pair[1], data).Summary()
			near(t, want.Method, got.Error.RMSE, want.Error.RMSE, 1e-10)
			near(t, want.Method, got.Coefficients[1].Value, want.Coefficients[1].Value, 1e-10)
		}
	}
}

func TestDrawnSubsetsApproachAllSubsets(t *testing.T) {
	data := random(8, 30, 12, 1)
	all, drawn := mustFit(t, linear.CSR{Size: 5}, data).Summary(), mustFit(t, linear.CSR{Size: 5, Subsets: 600}, data).Summary()
	for j, c := range all.Coefficients {
		// A coefficient varies by about 0.3 from subset to subset, and is in 250 of them.
		near(t, c.Column, drawn.Coefficients[j].Value, c.Value, 4*0.3*5/12/math.Sqrt(50))
	}
	if all.Notes != nil || len(drawn.Notes) != 1 {
		t.Errorf("only drawing is worth a note: %q, %q", all.Notes, drawn.Notes)
	}
}

// A column that marks each group looks useful unless groups are held out whole.
func TestGroupsAreHeldOutWhole(t *testing.T) {
	units := random(9, 12, 9, 30)
	var rows []int
	for i := range 48 {
		rows = append(rows, i/4)
	}
	data := units.Take(rows)
	data.Groups = rows
	for i := range data.Y {
		data.Y[i] += 0.01 * float64(i%4)
	}
	for _, e := range everyMethod {
		model := mustFit(t, e, data)
		heldOut := model.HeldOut()
		if s := model.Summary(); s.Error.RMSE < 0.7*s.Error.MeanRMSE || slices.Max(heldOut[:4])-slices.Min(heldOut[:4]) > 1e-8 {
			t.Errorf("a group's rows predict each other:\n%v", s)
		}
	}
}

// Two nearly equal columns enter the path last, long after the error has begun to rise.
func TestLassoPathWaitsForColumnsThatCancel(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a large table")
	}
	data := random(10, 400, 80, 1)
	for i := range data.Y {
		row := data.X.Row(i)
		data.Y[i] += row[9]
		row[9] = row[8] + row[9]/300
	}
	if rmse := mustFit(t, linear.Lasso{}, data).Summary().Error.RMSE; rmse > 1.25 { // √2 without them
		t.Errorf("the error stopped at %g", rmse)
	}
}

// The table is 8 MB. A fold's rows take several blocks here, and with the category they are made term by term.
func TestFoldsOfALongTableNeedNoCopyOfIt(t *testing.T) {
	const n, p, memory = 20000, 50, 6 << 20
	for _, category := range []bool{false, true} {
		data := random(1, n, p, 1)
		data.Columns = make([]estim.Column, p)
		for i := range n {
			data.Weights = append(data.Weights, float64(1+i%3))
			if category {
				data.X.Set(i, p-1, float64(i%2))
				data.Columns[p-1].Levels = []string{"no", "yes"}
			}
		}
		want := mustFit(t, linear.OLS{}, data).Summary()
		slopes := make([]float64, p)
		for j, c := range want.Coefficients {
			slopes[j] = c.Value
		}
		for _, e := range []estimator{
			linear.Lasso{Lambda: estim.Fixed(0), Diagnose: true, MaxMemory: memory},
			linear.PCR{Components: p, Diagnose: true, MaxMemory: memory},
		} {
			// Both are least squares here, on inner products of n terms with a condition near 1.
			checkCoefficients(t, mustFit(t, e, data), n*0x1p-52, value(want.Intercept), slopes...)
		}
	}
}
