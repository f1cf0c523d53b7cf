package krr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

func curve(x []float64, y ...float64) estim.Data {
	return estim.Data{X: mat.NewDense(len(y), len(x)/len(y), x), Y: y}
}

func dataA() estim.Data { return curve([]float64{0, 1, 2, 3}, 1, 2, 4, 9) }
func dataB() estim.Data { return curve([]float64{0, 1, 2, 3, 4, 5, 6, 7}, 1, 3, 2, 5, 4, 7, 5, 8) }

func given(lambda float64, bandwidth ...float64) Regressor {
	return Regressor{Bandwidth: bandwidth, Lambda: estim.Fixed(lambda), Diagnose: true}
}

func fit(t testing.TB, r Regressor, data estim.Data) *Model {
	t.Helper()
	m, err := r.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func predict(t testing.TB, m *Model, row ...float64) float64 {
	t.Helper()
	v, err := m.Predict(row)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func near(t testing.TB, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s = %.10g, want %.10g to %.0e", what, got, want, relative)
	}
}

func looMSE(m *Model) float64 { return math.Pow(m.Summary().Error.RMSE, 2) }

func value(p estim.Param) float64 {
	v, _ := p.Get()
	return v
}

func TestConstantColumnGetsNoRoundingNoiseScale(t *testing.T) {
	data := curve([]float64{0, 0.1, 1, 0.1, 2, 0.1}, 1, 2, 4)
	for _, sd := range []float64{0, 1.7e-17} {
		near(t, "f", predict(t, fit(t, given(1, 1, sd), data), 0.5, 0.2), 1.851731663, 1e-9)
	}
	tuned := fit(t, Regressor{}, data)
	near(t, "tuned f", predict(t, tuned, 0.5, 0.2), predict(t, tuned, 0.5, 0.1), 0)
}

func TestTinyColumnIsNotConstant(t *testing.T) {
	near(t, "f", predict(t, fit(t, given(1, 1e-20), curve([]float64{0, 1e-20, 2e-20}, 1, 2, 4)), 0.5e-20), 1.851731663, 1e-9)
}

func TestSingularSystemIsNotRepairedInSilence(t *testing.T) {
	r := given(0, 1)
	r.NoIntercept = true
	_, err := r.Fit(t.Context(), curve([]float64{0, 0, 1}, 1, 3, 5))
	singular, ok := errors.AsType[*SingularError](err)
	if _, wraps := errors.AsType[*solve.PivotError](err); !ok || !wraps || singular.Row != 1 || !strings.Contains(err.Error(), "raise lambda") {
		t.Errorf("got %v", err)
	}
}

func TestInterceptIsRefittedInsideLOO(t *testing.T) {
	r := given(1, 1)
	m := fit(t, r, dataA())
	near(t, "LOO", looMSE(m), 12.45525037, 1e-9)
	near(t, "intercept", value(m.Summary().Intercept), 4.189993359, 1e-9)
	near(t, "f(1000)", predict(t, m, 1000), 4.189993359, 1e-9)
	near(t, "f(1.5)", predict(t, m, 1.5), 3.477982060, 1e-9)
	r.NoIntercept = true
	near(t, "LOO without an intercept", looMSE(fit(t, r, dataA())), 15.66984007, 1e-9)
}

func TestLOOSurvivesTinyLambda(t *testing.T) {
	for _, lambda := range []float64{1e-14, 1e-16, 0} {
		r := given(lambda, 1)
		near(t, "LOO", looMSE(fit(t, r, dataA())), 10.28625806, 1e-9)
		r.NoIntercept = true
		near(t, "LOO without an intercept", looMSE(fit(t, r, dataA())), 11.05630815, 1e-9)
	}
}

func TestVarianceStaysPositive(t *testing.T) {
	x := make([]float64, 10)
	for i := range x {
		x[i] = float64(i) / 10
	}
	r := given(1e-10, 1)
	r.NoIntercept = true
	found, err := fit(t, r, curve(x, x...)).Intervals(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	iv := found.(*intervals)
	near(t, "v(0.45)", iv.varianceAt([]float64{0.45}), 5.091719166e-11, 1e-3)
	near(t, "v(2)", iv.varianceAt([]float64{2}), 0.01255176634, 1e-5)
	for q := range 91 {
		if v := iv.varianceAt([]float64{float64(q) / 100}); !(v > 0) {
			t.Errorf("v(%v) = %v", float64(q)/100, v)
		}
	}
}

func TestRowOfWeightZeroIsAbsent(t *testing.T) {
	data := curve([]float64{0, 1, 2, 3, 1.5}, 1, 2, 4, 9, 1000)
	data.Weights = []float64{1, 1, 1, 1, 0}
	m := fit(t, given(1, 1), data)
	near(t, "f(1.5)", predict(t, m, 1.5), 3.477982060, 1e-9)
	near(t, "LOO", looMSE(m), 12.45525037, 1e-9)
	near(t, "tuned f(1.5)", predict(t, fit(t, Regressor{}, data), 1.5), predict(t, fit(t, Regressor{}, dataA()), 1.5), 0)
}

func TestFitDoesNotDependOnUnits(t *testing.T) {
	converted := func(data estim.Data) estim.Data {
		data.X, data.Y = data.X.Clone(), slices.Clone(data.Y)
		for i, y := range data.Y {
			data.X.Row(i)[0], data.Y[i] = 1000*data.X.At(i, 0)+5, y/1000+7
		}
		return data
	}
	near(t, "f(1505)", predict(t, fit(t, given(1, 1000), converted(dataA())), 1505), 7.003477982, 1e-9)

	wider := curve([]float64{0, 3, 1, 1, 2, 4, 3, 1, 4, 5, 5, 9, 6, 2, 7, 6}, dataB().Y...)
	for _, data := range []estim.Data{dataB(), wider} {
		other := converted(data)
		a, b := fit(t, Regressor{}, data), fit(t, Regressor{}, other)
		near(t, "bandwidth", b.Summary().Bandwidth[0], 1000*a.Summary().Bandwidth[0], 1e-5)
		near(t, "lambda", value(b.Summary().Lambda), value(a.Summary().Lambda), 1e-5)
		for i := range data.Y {
			near(t, "f", (predict(t, b, other.X.Row(i)...)-7)*1000, predict(t, a, data.X.Row(i)...), 1e-6)
		}
	}
}

func TestSquareOfTheRowsIsNotAllocatedUnchecked(t *testing.T) {
	for _, n := range []int{46_341, 65_536, 1_000_000} {
		if n > 1e5 && testing.Short() {
			continue
		}
		data := estim.Data{X: mat.NewDense(n, 1, nil), Y: make([]float64, n)}
		for _, r := range []Regressor{{}, given(1, 1)} {
			r.Rank = Exact
			_, err := r.Fit(t.Context(), data)
			if refused, ok := errors.AsType[*estim.MemoryError](err); !ok || refused.Need < 4*int64(n)*int64(n) {
				t.Errorf("%d rows: got %v", n, err)
			}
		}
	}
}

// The values are from scikit-learn, as KernelRidge(alpha=0.3, kernel=…).fit(X, y, w).predict(q).
func TestAgreesWithScikitLearn(t *testing.T) {
	data := curve([]float64{0, 3, 1, 1, 2, 4, 3, 1, 4, 5, 5, 9, 6, 2, 7, 6}, dataB().Y...)
	data.Weights = []float64{1, 2, 3, 1, 2, 3, 1, 2}
	for k, want := range map[kern.Kernel]float64{
		kern.Gaussian{}:            3.1345043754015, // "rbf", gamma=1/8
		kern.Laplacian{}:           2.1798448458647, // "laplacian", gamma=1/2
		kern.Matern32{}:            2.8433954676064, // Matern(2, nu=1.5)
		kern.Matern52{}:            2.9379005747371, // Matern(2, nu=2.5)
		kern.Polynomial{Degree: 3}: 3.4484817401066, // "poly", gamma=1/4, degree=3
	} {
		r := Regressor{Kernel: k, Bandwidth: []float64{2}, Lambda: estim.Fixed(0.3), NoIntercept: true}
		near(t, fmt.Sprint(k), predict(t, fit(t, r, data), 2.5, 3), want, 1e-11)
	}
}
