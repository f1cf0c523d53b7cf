package local

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func curve(x, y []float64) estim.Data { return estim.Data{X: mat.NewDense(len(x), 1, x), Y: y} }

func count(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i)
	}
	return x
}

func affine(x []float64, slope, offset float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = slope*v + offset
	}
	return y
}

// must returns a function that passes on a result, and stops the test at an error.
func must[T any](result T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func fit(t testing.TB, e estim.Estimator[*Model], data estim.Data) *Model {
	t.Helper()
	return must(e.Fit(t.Context(), data))(t)
}

func predict(t *testing.T, m *Model, row ...float64) float64 {
	t.Helper()
	return must(m.Predict(row))(t)
}

// near requires got to be want to a relative tolerance, or an absolute one for 0.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if want != 0 {
		tolerance *= math.Abs(want)
	}
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g ± %.2g", what, got, want, tolerance)
	}
}

func heldOutMSE(m *Model) float64 { return math.Pow(m.Summary().Error.RMSE, 2) }

// zigzag is eight rows whose best Gaussian bandwidth and its score are known.
var zigzag = []float64{1, 3, 2, 5, 4, 7, 5, 8}

const zigzagBandwidth, zigzagScore = 1.699346410, 2.834873359

func TestRowOfWeightZeroDoesNotCount(t *testing.T) {
	data := curve(append(count(8), 1.5), append(slices.Clone(zigzag), 1000))
	data.Weights = append(slices.Repeat([]float64{1}, 8), 0)
	m := fit(t, NadarayaWatson{}, data)
	near(t, "h", m.Summary().Bandwidth[0], zigzagBandwidth, 1e-3)
	near(t, "LOO", heldOutMSE(m), zigzagScore, 1e-6)
}

func TestFitDoesNotDependOnUnits(t *testing.T) {
	plain := fit(t, NadarayaWatson{}, curve(count(8), zigzag))
	moved := fit(t, NadarayaWatson{}, curve(affine(count(8), 1000, 5), affine(zigzag, 1e-3, 7)))
	near(t, "h", moved.Summary().Bandwidth[0], 1000*zigzagBandwidth, 1e-3)
	near(t, "f(1.5)", (predict(t, moved, 1505)-7)*1000, predict(t, plain, 1.5), 1e-6)

	table := func(slope, offset float64, y []float64) estim.Data {
		x := mat.NewDense(8, 2, nil)
		for i, other := range []float64{0.3, 1.1, -0.4, 0.9, 0.2, 1.6, -0.1, 1.2} {
			copy(x.Row(i), []float64{slope*float64(i) + offset, other})
		}
		return estim.Data{X: x, Y: y}
	}
	plain, moved = fit(t, NadarayaWatson{}, table(1, 0, zigzag)), fit(t, NadarayaWatson{}, table(1000, 5, affine(zigzag, 1e-3, 7)))
	near(t, "f(1.5, 0.5)", (predict(t, moved, 1505, 0.5)-7)*1000, predict(t, plain, 1.5, 0.5), 1e-6)
}

func TestWeightsDoNotAllUnderflowFarAway(t *testing.T) {
	data := curve(count(3), []float64{10, 20, 30})
	m := fit(t, NadarayaWatson{Bandwidth: []float64{0.1}}, data)
	plane := fit(t, NadarayaWatson{Bandwidth: []float64{0.1}}, estim.Data{X: mat.NewDense(3, 2, []float64{0, 1, 1, 0, 2, 2}), Y: data.Y})
	for _, q := range []float64{10, 1e9, 1e18, 1e200, math.MaxFloat64} {
		near(t, "f far above", predict(t, m, q), 30, 1e-12)
		near(t, "f far below", predict(t, m, -q), 10, 1e-12)
		near(t, "f far above in two columns", predict(t, plane, q, 0), 30, 1e-12)
		near(t, "f far below in two columns", predict(t, plane, 0, -q), 20, 1e-12)
	}
}

func TestEmptyWindowIsAnError(t *testing.T) {
	m := fit(t, NadarayaWatson{Kernel: kern.Epanechnikov{}, Bandwidth: []float64{0.1}, Diagnose: true}, curve(count(3), []float64{10, 20, 30}))
	if _, err := m.Predict([]float64{10}); !errors.Is(err, ErrEmptyWindow) {
		t.Errorf("the error is %v", err)
	}
	if !m.Summary().Warned(estim.WarnEmptyWindow) {
		t.Errorf("the warnings are %v", m.Summary().Warnings)
	}
	got := make([]float64, 3)
	err := m.PredictBatch(t.Context(), got, mat.NewDense(3, 1, []float64{1, 10, 2}))
	if !errors.Is(err, ErrEmptyWindow) || got[0] != 20 || !math.IsNaN(got[1]) || got[2] != 30 {
		t.Errorf("a batch gives %v and %v", got, err)
	}
}

func TestLocalLineWhenOneRowHoldsNearlyAllWeight(t *testing.T) {
	m := fit(t, Polynomial{Degree: 1, Bandwidth: []float64{0.1}}, curve(count(3), []float64{10, 20, 30}))
	near(t, "f(2.7)", predict(t, m, 2.7), 37, 1e-9)
	near(t, "f(100), where only one row has weight", predict(t, m, 100), 30, 1e-9)
}

func TestSingularFitLowersItsDegree(t *testing.T) {
	data := curve([]float64{0, 0, 1, 1, 9, 9}, []float64{1, 3, 5, 7, 0, 2})
	m := fit(t, Polynomial{Degree: 2, Kernel: kern.Uniform{}, Bandwidth: []float64{2}, Diagnose: true}, data)
	near(t, "the line through two values", predict(t, m, 1.5), 8, 1e-12)
	near(t, "the mean at one value", predict(t, m, 8), 1, 1e-12)
}

func TestAliasedTermDoesNotLowerTheDegree(t *testing.T) {
	x, y := mat.NewDense(12, 2, nil), make([]float64, 12)
	for i := range y {
		copy(x.Row(i), []float64{float64(i), float64(i % 2)}) // the second column is its own square
		y[i] = float64(i*i + 3*(i%2))
	}
	m := fit(t, Polynomial{Degree: 2, Bandwidth: []float64{3, 1}}, estim.Data{X: x, Y: y})
	near(t, "f(4.5, 1)", predict(t, m, 4.5, 1), 23.25, 1e-9)
}

func TestTiesAtTheNearestNeighbourAllCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	data := curve([]float64{1, 1, 1, 1, 2, 3}, []float64{1, 2, 3, 4, 5, 6})
	for _, k := range shapes {
		for degree := range 3 {
			m := fit(t, Polynomial{Degree: degree, Kernel: k.Kernel, Neighbors: 3}, data.Take(rng.Perm(6)))
			near(t, "f(1)", predict(t, m, 1), 2.5, 1e-12)
		}
	}
}

func TestTuningSurvivesZeroResiduals(t *testing.T) {
	for _, criterion := range []Criterion{LeaveOneOut, AICc} {
		m := fit(t, Polynomial{Degree: 1, Criterion: criterion}, curve(count(10), affine(count(10), 2, 1)))
		near(t, "f(4.5)", predict(t, m, 4.5), 10, 1e-9)
		near(t, "f(12)", predict(t, m, 12), 25, 1e-9)
	}
}

func TestSearchFlagsItsUpperEdge(t *testing.T) {
	s := fit(t, NadarayaWatson{}, curve(count(6), []float64{1, -1, 1, -1, 1, -1})).Summary()
	if h := s.Bandwidth[0]; !(h > 0) || math.IsInf(h, 0) || !s.Warned(estim.WarnUpperEdge) {
		t.Errorf("h is %v, with the warnings %v", h, s.Warnings)
	}
	m := fit(t, NadarayaWatson{}, curve(count(8), zigzag))
	near(t, "h", m.Summary().Bandwidth[0], zigzagBandwidth, 1e-3)
	near(t, "LOO", heldOutMSE(m), zigzagScore, 1e-6)
	if s := m.Summary(); s.Warned(estim.WarnUpperEdge) || s.Warned(estim.WarnLowerEdge) {
		t.Errorf("an inner optimum has the warnings %v", s.Warnings)
	}
}

func TestSearchLeavesTheWrongBasin(t *testing.T) {
	m := fit(t, NadarayaWatson{}, curve(count(18), slices.Repeat([]float64{2, 1, -1, -2, -1, 1}, 3)))
	near(t, "LOO", heldOutMSE(m), 0.7083333333, 1e-3)
}

func TestCopiesAreHeldOutTogether(t *testing.T) {
	m := fit(t, NadarayaWatson{}, curve(slices.Repeat(count(8), 2), slices.Repeat(zigzag, 2)))
	near(t, "h", m.Summary().Bandwidth[0], zigzagBandwidth, 1e-3)
	near(t, "LOO", heldOutMSE(m), zigzagScore, 1e-6)
}

func TestRuleOfThumbSurvivesZeroInterquartileRange(t *testing.T) {
	near(t, "h", ruleOfThumb([]float64{3, 3, 3, 3, 3, 3, 10}, 7, 1), 1.613510966, 1e-9)
}

func TestTimestampsKeepTheirDigits(t *testing.T) {
	m := fit(t, Polynomial{Degree: 2, Bandwidth: []float64{1}}, curve(affine(count(5), 1, 1.7e9), []float64{0, 1, 4, 9, 16}))
	near(t, "f", predict(t, m, 1.7e9+2.5), 6.25, 1e-9)
}

func TestCategoryCodesAreNotMagnitudes(t *testing.T) {
	var tuned []float64
	for _, codes := range [][]float64{{0, 1, 2}, {7, 11, 3}} {
		columns := []estim.Column{{Levels: []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}}}
		data := curve(codes, []float64{10, 20, 60})
		data.Columns = columns
		near(t, "f", predict(t, fit(t, NadarayaWatson{Bandwidth: []float64{0.25}}, data), codes[0]), 20, 1e-9)

		data = curve(slices.Repeat(codes, 3), []float64{10, 20, 60, 31, 12, 45, 2, 36, 38})
		data.Columns = columns
		tuned = append(tuned, predict(t, fit(t, NadarayaWatson{}, data), codes[0]))
	}
	near(t, "the tuned fit after recoding", tuned[1], tuned[0], 1e-6)
}

func twoNormals(t *testing.T, upper, h float64) *Distribution {
	m := fit(t, NadarayaWatson{Bandwidth: []float64{1}, TargetBandwidth: h}, curve([]float64{-1, 1}, []float64{0, upper}))
	return must(m.Distribution(t.Context()))(t)
}

func quantiles(t *testing.T, d *Distribution, row []float64, levels ...float64) []float64 {
	t.Helper()
	q := make([]float64, len(levels))
	return must(q, d.Quantiles(q, row, levels))(t)
}

// integral is the trapezoid rule, which converges fast for a smooth f that vanishes at the ends.
func integral(lo, hi, step float64, f func(float64) float64) (sum float64) {
	for i := 0.0; lo+i*step <= hi; i++ {
		sum += f(lo+i*step) * step
	}
	return sum
}

func TestConditionalDensityIsNormalised(t *testing.T) {
	d, at := twoNormals(t, 4, 2), []float64{0}
	near(t, "the density", must(d.Density(at, 0))(t), 0.1132333117, 1e-9)
	near(t, "the CDF", must(d.CDF(at, 0))(t), 0.2613750660, 1e-9)
	near(t, "the integral", integral(-20, 24, 0.5, func(y float64) float64 { return must(d.Density(at, y))(t) }), 1, 1e-12)
}

func TestConditionalDensityDoesNotUnderflow(t *testing.T) {
	d := twoNormals(t, 4, 2)
	near(t, "the density", must(d.Density([]float64{100}, 4))(t), 0.1994711402, 1e-9)
	near(t, "the median", quantiles(t, d, []float64{100}, 0.5)[0], 4, 1e-9)
	near(t, "the log density", must(d.LogDensity([]float64{0}, 100))(t), -1154.305233, 1e-9)
}

func TestQuantilesWhereTheCDFIsFlat(t *testing.T) {
	d, at := twoNormals(t, 100, 1), []float64{0}
	q := quantiles(t, d, at, 0.05, 0.25, 0.5, 0.75, 0.95)
	for i, want := range map[int]float64{0: -1.281551566, 1: 0, 3: 100, 4: 101.2815516} {
		near(t, "a quantile", q[i], want, 1e-9)
	}
	near(t, "the CDF at the median", must(d.CDF(at, q[2]))(t), 0.5, 2e-12)
	if !slices.IsSorted(q) {
		t.Errorf("the quantiles cross: %v", q)
	}
}
