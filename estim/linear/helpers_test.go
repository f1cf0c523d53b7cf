package linear_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

type estimator = estim.Estimator[*linear.Model]

var everyMethod = []estimator{
	linear.OLS{Diagnose: true}, linear.Ridge{}, linear.Lasso{}, linear.ElasticNet{},
	linear.Forward{}, linear.Backward{}, linear.Stepwise{}, linear.BestSubset{},
	linear.PCR{}, linear.PLS{}, linear.ThreePass{}, linear.CSR{},
}

// table returns the data with that target and those columns.
func table(y []float64, columns ...[]float64) estim.Data {
	x := mat.NewDense(len(columns), len(y), nil)
	for j, column := range columns {
		copy(x.Row(j), column)
	}
	return estim.Data{X: x.Transpose(), Y: y}
}

// random returns normal columns, and the target x₁ − 2x₂ plus normal noise of that size.
func random(seed uint64, n, p int, noise float64) estim.Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, rng.NormFloat64())
		}
		data.Y[i] = data.X.At(i, 0) - 2*data.X.At(i, 1) + noise*rng.NormFloat64()
	}
	return data
}

func mustFit(t *testing.T, e estimator, data estim.Data) *linear.Model {
	t.Helper()
	model, err := e.Fit(t.Context(), data)
	if err != nil {
		t.Fatalf("%T: %v", e, err)
	}
	return model
}

func predict(t *testing.T, model *linear.Model, row ...float64) float64 {
	t.Helper()
	prediction, err := model.Predict(row)
	if err != nil {
		t.Fatal(err)
	}
	return prediction
}

func value(p estim.Param) float64 {
	if v, set := p.Get(); set {
		return v
	}
	return math.NaN()
}

// near checks got to a relative tolerance, or an absolute one if want is under 1.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s: got %.12g, want %.12g", what, got, want)
	}
}

func checkCoefficients(t *testing.T, model *linear.Model, tolerance, intercept float64, slopes ...float64) {
	t.Helper()
	s := model.Summary()
	near(t, s.Method+" intercept", value(s.Intercept), intercept, tolerance)
	for j, want := range slopes {
		near(t, s.Method+" "+s.Coefficients[j].Column, s.Coefficients[j].Value, want, tolerance)
	}
}

func rss(t *testing.T, model *linear.Model, data estim.Data) (sum float64) {
	t.Helper()
	for i, y := range data.Y {
		miss := y - predict(t, model, data.X.Row(i)...)
		sum += miss * miss
	}
	return sum
}
