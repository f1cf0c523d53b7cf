package fuzz

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
)

// Whatever the table, a tuned fit must report only finite numbers, survive its model
// file, and give intervals around its predictions.
func FuzzRidgeOnAwkwardTables(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed)
	}
	f.Fuzz(checkAwkwardRidge)
}

func checkAwkwardRidge(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 3))
	data := awkwardTable(rng)
	r := krr.Regressor{
		Kernel:      []kern.Kernel{nil, nil, nil, kern.Laplacian{}, kern.Linear{}, kern.Polynomial{}}[rng.IntN(6)],
		Lambda:      []estim.Param{{}, {}, {}, estim.Fixed(0), estim.Fixed(0.1)}[rng.IntN(5)],
		NoIntercept: rng.IntN(4) == 0,
	}
	if rng.IntN(3) == 0 {
		r.Linear, r.LinearOnly = []string{"x1"}, rng.IntN(2) == 0
	}
	model, err := r.Fit(t.Context(), data)
	_, singular := errors.AsType[*krr.SingularError](err)
	if _, given := r.Lambda.Get(); singular && given || errors.Is(err, estim.ErrTooFewRows) {
		return
	}
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatalf("seed %d, %+v: %v", seed, r, err)
		}
	}
	check(err)
	file, err := model.MarshalBinary()
	check(err)
	check(model.UnmarshalBinary(file))
	s := model.Summary()
	numbers := slices.Concat(s.Bandwidth, s.Relevance)
	params := []estim.Param{s.Lambda, s.Intercept, s.DegreesOfFreedom}
	for _, e := range slices.Concat(s.Effects, s.Coefficients) {
		numbers, params = append(numbers, e.Value), append(params, e.StdErr)
	}
	if s.Error != nil {
		numbers, params = append(numbers, s.Error.RMSE, s.Error.MeanRMSE), append(params, s.Error.LineRMSE)
		intervals, err := model.Intervals(t.Context())
		check(err)
		prediction, err := model.Predict(data.X.Row(0))
		check(err)
		lower, upper, err := intervals.Interval(data.X.Row(0), 0.9)
		if check(err); !(lower <= prediction && prediction <= upper) {
			t.Errorf("seed %d: %v is not within [%v, %v]", seed, prediction, lower, upper)
		}
	}
	for _, p := range params {
		v, _ := p.Get()
		numbers = append(numbers, v)
	}
	if slices.ContainsFunc(numbers, func(v float64) bool { return math.IsNaN(v - v) }) {
		t.Errorf("seed %d, %+v:\n%v", seed, r, s)
	}
}
