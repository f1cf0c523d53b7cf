package estim_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

var (
	olsCandidate   = estim.Candidate{Name: "ols", Fit: estim.Adapt(linear.OLS{})}
	ridgeCandidate = estim.Candidate{Name: "ridge", Fit: estim.Adapt(linear.Ridge{})}
	krrCandidate   = estim.Candidate{Name: "krr", Fit: estim.Adapt(krr.Regressor{})}
)

// noisy returns y = f(x) + standard normal noise, for standard normal x.
func noisy(n, p int, seed uint64, f func(x []float64) float64) estim.Data {
	rng, data := rand.New(rand.NewPCG(seed, 0)), estim.Data{X: mat.NewDense(n, p, nil)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, rng.NormFloat64())
		}
		data.Y = append(data.Y, f(data.X.Row(i))+rng.NormFloat64())
	}
	return data
}

func nothing([]float64) float64 { return 0 }
func slope(x []float64) float64 { return 3 * x[0] }

func compare(t *testing.T, cv estim.CrossValidation, data estim.Data, candidates ...estim.Candidate) (*estim.Comparison, map[string]estim.Score) {
	t.Helper()
	c, err := cv.Compare(t.Context(), data, candidates...)
	if err != nil {
		t.Fatal(err)
	}
	scores := map[string]estim.Score{}
	for _, s := range c.Scores {
		scores[s.Method] = s
	}
	return c, scores
}

func TestCompareFindsNothingInPureNoise(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		data := noisy(20+10*int(seed%4), 1+int(seed%3)*2, seed, nothing)
		c, scores := compare(t, estim.CrossValidation{Folds: 5}, data, olsCandidate, ridgeCandidate, krrCandidate)
		if len(c.Scores) != 4 || !scores[estim.Baseline].Tied || slices.ContainsFunc(c.Scores, func(s estim.Score) bool { return s.BeatsMean }) {
			t.Errorf("seed %d: %+v", seed, c)
		}
	}
}

func TestCompareTellsACurveFromALine(t *testing.T) {
	data := noisy(50, 1, 1, func(x []float64) float64 { return 20*x[0] + 4*x[0]*x[0] })
	c, scores := compare(t, estim.CrossValidation{Folds: 5}, data, olsCandidate, krrCandidate)
	if line := scores["ols"]; c.Scores[0].Method != "krr" || !c.Scores[0].Tied || line.Tied || !line.BeatsMean {
		t.Errorf("%+v", c)
	}
}

// wild spoils a model's prediction for one row.
type wild struct {
	estim.Model
	at float64
}

func (w wild) PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	err := w.Model.PredictBatch(ctx, dst, x, opts...)
	for i := range dst {
		if x.At(i, 0) == w.at {
			dst[i] = 1e4
		}
	}
	return err
}

func TestOneWildPredictionIsNoTie(t *testing.T) {
	data := noisy(60, 1, 2, slope)
	spoilt := estim.Candidate{Name: "wild", Fit: func(ctx context.Context, train estim.Data) (estim.Model, error) {
		model, err := olsCandidate.Fit(ctx, train)
		return wild{model, data.X.At(7, 0)}, err
	}}
	if _, scores := compare(t, estim.CrossValidation{}, data, olsCandidate, ridgeCandidate, spoilt); scores["wild"].Tied || !scores["ridge"].Tied || !scores["ols"].Tied {
		t.Errorf("%+v", scores)
	}
}

func TestFoldsKeepGroupsAndCopiesWhole(t *testing.T) {
	// Each unit has its own x and y. Seeing one of its rows gives the others away.
	var rows, groups []int
	for i := range 60 {
		rows, groups = append(rows, i%20), append(groups, i%20)
	}
	copies := noisy(20, 1, 3, nothing).Take(rows)
	grouped := copies.Take(rows)
	for i := range grouped.Y {
		grouped.Y[i] += 1e-3 * float64(i)
	}
	grouped.Groups = groups
	for _, data := range []estim.Data{copies, grouped} {
		spy := func(ctx context.Context, train estim.Data) (estim.Model, error) {
			seen := map[float64]int{}
			for i := range train.Y {
				seen[train.X.At(i, 0)]++
			}
			if len(seen) != 18 || len(train.Y) != 54 || len(train.Groups) != len(data.Groups)*9/10 {
				t.Errorf("a fold trains on %d rows of %d units", len(train.Y), len(seen))
			}
			return olsCandidate.Fit(ctx, train)
		}
		if _, err := (estim.CrossValidation{}).Predict(t.Context(), data, spy); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLeaveOneOutScoresOfTheMean(t *testing.T) {
	// The other rows' means are 5, 14/3, 4 and 7/3; the last row has no weight.
	data := estim.Data{X: mat.NewDense(5, 1, []float64{0, 1, 2, 3, math.NaN()}), Y: []float64{1, 2, 4, 9, 1000}, Weights: []float64{2, 2, 2, 2, 0}}
	c, _ := compare(t, estim.CrossValidation{}, data)
	squares := []float64{16, 64.0 / 9, 0, 400.0 / 9}
	mse, spread := (squares[0]+squares[1]+squares[3])/4, 0.0
	for _, s := range squares {
		spread += (s - mse) * (s - mse) / 3
	}
	s := c.Scores[0]
	if c.Rows != 4 || c.Folds != 4 || !math.IsNaN(s.HeldOut[4]) ||
		!(math.Abs(s.RMSE-math.Sqrt(mse)) < 1e-14 && math.Abs(s.StdErr-math.Sqrt(spread/4/mse)/2) < 1e-14) {
		t.Errorf("%+v", c)
	}
}

func TestCompareIsTheSameForAnyWorkersAndFollowsTheSeed(t *testing.T) {
	data := noisy(40, 3, 4, slope)
	heldOut := func(cv estim.CrossValidation) []float64 {
		_, scores := compare(t, cv, data, olsCandidate, ridgeCandidate)
		return scores["ridge"].HeldOut
	}
	one := heldOut(estim.CrossValidation{Workers: 1})
	if !slices.Equal(one, heldOut(estim.CrossValidation{Workers: 7})) || slices.Equal(one, heldOut(estim.CrossValidation{Seed: 1})) {
		t.Error("the predictions must depend on the seed alone")
	}
}

func TestCompareListsAFailureAndGoesOn(t *testing.T) {
	cause := errors.New("no luck")
	broken := estim.Candidate{Name: "broken", Fit: func(context.Context, estim.Data) (estim.Model, error) { return nil, cause }}
	c, _ := compare(t, estim.CrossValidation{}, noisy(30, 2, 5, slope), broken, olsCandidate)
	if len(c.Scores) != 2 || len(c.Failed) != 1 || !errors.Is(c.Failed[0].Err, cause) || c.Failed[0].Err.Error() != "fold 1: no luck" {
		t.Errorf("%+v", c)
	}
}

func TestCompareRefusesBadInput(t *testing.T) {
	data, cv := noisy(30, 2, 6, slope), estim.CrossValidation{}
	if _, err := (estim.CrossValidation{Folds: 1}).Compare(t.Context(), data); !errors.As(err, new(*estim.ParamError)) {
		t.Errorf("one fold: %v", err)
	}
	if _, err := cv.Compare(t.Context(), data, olsCandidate, olsCandidate); !errors.As(err, new(*estim.ParamError)) {
		t.Errorf("one name twice: %v", err)
	}
	if _, err := cv.Compare(t.Context(), data.Take([]int{0, 1, 1})); !errors.Is(err, estim.ErrTooFewRows) {
		t.Errorf("two distinct rows: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := (estim.CrossValidation{Workers: 1, Progress: func(estim.Progress) { cancel() }}).Compare(ctx, data, olsCandidate); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	data.X.Set(17, 1, math.Inf(1))
	_, err := cv.Compare(t.Context(), data, olsCandidate)
	if bad, ok := errors.AsType[*estim.ValueError](err); !ok || bad.Row != 17 || bad.Column != "x2" {
		t.Errorf("an infinite value: %v", err)
	}
}
