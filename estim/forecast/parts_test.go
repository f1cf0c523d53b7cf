package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
)

func TestTransformsFollowFREDCodes(t *testing.T) {
	x := []float64{2, 3, 6}
	for transform, want := range map[Transform]float64{
		Level: 6, Diff: 3, Diff2: 2, Log: math.Log(6), LogDiff: math.Log(2), LogDiff2: math.Log(2 / 1.5), GrowthDiff: 0.5,
	} {
		if got := difference(transform.scale(x), transform.order())[2]; !(math.Abs(got-want) <= 1e-15) {
			t.Errorf("code %d gives %v, want %v", transform, got, want)
		}
	}
}

func TestChoosesTransform(t *testing.T) {
	for name, c := range map[string]struct {
		next func(x []float64, t int, noise float64) float64
		want Transform
	}{
		"noise":       {func(_ []float64, _ int, e float64) float64 { return 50 + e }, Level},
		"persistent":  {func(x []float64, t int, e float64) float64 { return 0.7*x[t-1] + e }, Level},
		"walk":        {func(x []float64, t int, e float64) float64 { return x[t-1] + e }, Diff},
		"noisy trend": {func(_ []float64, t int, e float64) float64 { return 0.03*float64(t) + e }, Diff},
		"line":        {func(_ []float64, t int, _ float64) float64 { return 1 + 0.1*float64(t) }, Diff},
		"growth":      {func(x []float64, t int, e float64) float64 { return x[t-1] * math.Exp(0.02+0.02*e) }, LogDiff},
		"speeding":    {func(x []float64, t int, e float64) float64 { return 2*x[t-1] - x[max(0, t-2)] - 0.3 + e }, Diff2},
	} {
		right := 0
		for seed := range uint64(20) {
			rng, x := rand.New(rand.NewPCG(seed, 1)), make([]float64, 200)
			x[0] = 1
			for t := 1; t < len(x); t++ {
				x[t] = c.next(x, t, rng.NormFloat64())
			}
			if choose(x[2:]) == c.want {
				right++
			}
		}
		if right < 16 { // the tests err 5% of the time by design
			t.Errorf("%s: code %d was chosen for %d of 20 series", name, c.want, right)
		}
	}
}

// The values are Harvey, Leybourne and Newbold's formula in NumPy, with scipy.stats.t.sf.
func TestDieboldMariano(t *testing.T) {
	a, b := make([]float64, 40), make([]float64, 40)
	for i := range a {
		x := float64(i)
		a[i], b[i] = math.Sin(0.7*x)+0.3*math.Cos(2.1*x), 1.2*math.Sin(0.6*x+1)
	}
	for horizon, want := range map[int][2]float64{1: {-1.75654312275303, 0.08684580358488092}, 3: {-5.692430648406079, 1.3849091621421472e-06}} {
		statistic, pValue := dieboldMariano(a, b, horizon)
		dm, _ := statistic.Get()
		p, _ := pValue.Get()
		if !(math.Abs(dm-want[0]) <= 1e-11 && math.Abs(p-want[1]) <= 1e-12) {
			t.Errorf("horizon %d: got %v and %v, want %v", horizon, dm, p, want)
		}
	}
	if statistic, _ := dieboldMariano(a, a, 1); statistic != (Score{}).DM {
		t.Errorf("equal errors gave the statistic %v", statistic)
	}
	for i, e := range a {
		b[i] = 1.001 * e
	}
	if statistic, _ := dieboldMariano(a, b, 1); statistic != (Score{}).DM {
		t.Errorf("errors a thousandth apart gave the statistic %v", statistic)
	}
}

func TestPurgedErrorMatchesRefits(t *testing.T) {
	const horizon, lambda, bandwidth = 4, 0.3, 2.0
	rng, y, x := rand.New(rand.NewPCG(1, 2)), make([]float64, 40), make([]float64, 40)
	for i := 1; i < len(y); i++ {
		y[i], x[i] = y[i-1]+rng.NormFloat64(), rng.NormFloat64()
	}
	j, _, err := Forecaster{Lags: 2}.newJob(Table{Target: Series{Values: y, Transform: Diff}, Others: []Series{{Values: x}}, Season: 1})
	if err != nil {
		t.Fatal(err)
	}
	w, err := j.newPlan(horizon, 39, 39).newWindow(39)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := w.data()
	a, err := kern.Matrix(t.Context(), kern.Gaussian{}, data.X, []float64{bandwidth})
	if err != nil {
		t.Fatal(err)
	}
	a.AddDiag(lambda)
	errs, err := w.purgedErrors(t.Context(), a, w.unpenalised(w.own))
	if err != nil {
		t.Fatal(err)
	}
	got := w.credibleError(errs, errs)

	fit, want := estim.Adapt(krr.Regressor{Bandwidth: []float64{bandwidth}, Lambda: estim.Fixed(lambda), Linear: OwnLags(data)}), 0.0
	for i, outcome := range data.Y {
		var apart []int // from both rows of i's run of two
		for k := range data.Y {
			if k <= i-i%2-horizon || k >= i-i%2+1+horizon {
				apart = append(apart, k)
			}
		}
		model, err := fit(t.Context(), data.Take(apart))
		if err != nil {
			t.Fatal(err)
		}
		prediction, _ := model.Predict(data.X.Row(i))
		want += (outcome - prediction) * (outcome - prediction) / float64(len(data.Y))
	}
	// The system's condition number is at most n/λ, about 100.
	if !(math.Abs(got/want-1) < 1e-11) {
		t.Errorf("got %v, and %v by refitting", got, want)
	}
}
