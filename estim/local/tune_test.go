package local

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// noisy returns p uniform columns, and the target f of the first plus normal noise.
func noisy(n, p int, seed uint64, noise float64, f func(float64) float64) estim.Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, rng.Float64())
		}
		data.Y[i] = f(data.X.At(i, 0)) + noise*rng.NormFloat64()
	}
	return data
}

func wave(x float64) float64 { return math.Sin(8 * x) }

func weighted(data estim.Data) estim.Data {
	for i := range data.Y {
		data.Weights = append(data.Weights, float64(1+i%4))
	}
	return data
}

func TestLossGradientsMatchDifferences(t *testing.T) {
	for degree := range 3 {
		s := *fit(t, Polynomial{Degree: degree, Bandwidth: []float64{0.5}}, weighted(mixed(4))).smoother
		losses := map[string]*tuner{
			"leave-one-out": newTuner(t.Context(), work.Limits{}, s, LeaveOneOut.loss, 0),
			"AICc":          newTuner(t.Context(), work.Limits{}, s, AICc.loss, 0),
		}
		if degree == 0 {
			losses["density"] = newTuner(t.Context(), work.Limits{}, s, densityLoss, 0)
			losses["conditional"] = newTuner(t.Context(), work.Limits{}, s, conditionalLoss(s.table, 0), 0, bracket{})
		}
		for name, tn := range losses {
			theta := []float64{-0.5, 0.1, 0.2, 0.5, -1.5}[:len(tn.theta)]
			grad := make([]float64, len(theta))
			must(tn.score(theta, grad))(t)
			for j, at := range theta {
				const step = 1e-5
				theta[j] = at + step
				above := must(tn.score(theta, nil))(t)
				theta[j] = at - step
				below := must(tn.score(theta, nil))(t)
				theta[j] = at
				near(t, name+": the gradient's error", grad[j]-(above-below)/(2*step), 0, 1e-6)
			}
		}
	}
}

func TestSweepMatchesAFitAtEachRow(t *testing.T) {
	n := 3000
	if testing.Short() {
		n = 600
	}
	plain := noisy(n, 1, 1, 0.3, wave)
	copied := plain.Take(slices.Repeat(rand.New(rand.NewPCG(1, 1)).Perm(n)[:n/2], 2))
	for i, data := range []estim.Data{plain, weighted(plain), copied} {
		for _, e := range []Polynomial{
			{Degree: i, Bandwidth: []float64{0.03}},
			{Degree: 1, Bandwidth: []float64{0.5}},
			{Degree: 1, Bandwidth: []float64{0.15}, Kernel: kern.Epanechnikov{}},
			{Neighbors: n / 4},
		} {
			s := *fit(t, e, data).smoother
			want := must(s.run(t.Context(), work.Limits{}, indices.Sequence[int32](n), &pass{without: true, with: true}))(t)
			for _, s.accuracy = range []accuracy{reporting, searching} {
				tolerance := s.accuracy.tail
				if s.kinked() {
					tolerance = 1e-3 // the promise of the manual
				}
				got := must(s.sweep(t.Context(), work.Limits{}, &pass{without: true, with: true}))(t)
				near(t, "the held-out sum of squares", got.heldOut, want.heldOut, tolerance)
				near(t, "the trace", got.trace, want.trace, 50*tolerance)
				near(t, "the number of rows", float64(got.rows), float64(n), 0)
			}
		}
	}
}

func TestLongTableReportsItsHeldOutFits(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	data := noisy(200_000, 1, 2, 0.3, wave)
	m := fit(t, Polynomial{Degree: 1}, data)
	s := m.Summary()
	for _, i := range []int{0, slices.Index(data.Y, slices.Max(data.Y))} {
		rest := data
		rest.Weights = slices.Repeat([]float64{1}, len(data.Y))
		rest.Weights[i] = 0
		want := predict(t, fit(t, Polynomial{Degree: 1, Bandwidth: s.Bandwidth}, rest), data.X.At(i, 0))
		near(t, "a held-out fit's error", m.HeldOut()[i]-want, 0, 1e-7)
	}
	near(t, "the RMSE", s.Error.RMSE, 0.3, 0.005)
	near(t, "the mean slope's error", s.Effects[0].Value-wave(1), 0, 0.05)
	if stdErr, _ := s.Effects[0].StdErr.Get(); !(stdErr > 0.003 && stdErr < 0.03) { // about that of the curve's two ends
		t.Errorf("its standard error is %v", stdErr)
	}
}

func TestSearchFindsAFineWaveBelowACoarseOne(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	m := fit(t, NadarayaWatson{}, noisy(20000, 1, 3, 0.2, func(x float64) float64 { return 3*wave(x) + wave(700*x)/2 }))
	if rmse := m.Summary().Error.RMSE; rmse > 0.27 { // 0.41 without the fine wave
		t.Errorf("the RMSE is %v", rmse)
	}
}

func TestIrrelevantColumnsAreSmoothedOut(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	data := noisy(120, 3, 4, 0.1, wave)
	data.Columns = []estim.Column{{}, {}, {Levels: []string{"a", "b", "c"}}}
	for i := range data.Y {
		data.X.Set(i, 2, float64(i%3))
	}
	s := fit(t, NadarayaWatson{}, data).Summary()
	if h := s.Bandwidth; h[0] > 0.05 || h[1] < 0.25 || h[2] < 0.4 || s.Relevance[0] < 0.98 || len(s.Warnings) > 0 {
		t.Errorf("the summary is\n%v", s)
	}
}

func TestManyColumnsDoNotFitNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	s := fit(t, NadarayaWatson{}, noisy(120, 40, 1, 0.3, wave)).Summary()
	if df, _ := s.DegreesOfFreedom.Get(); s.Relevance[0] < 0.95 || df > 40 {
		t.Errorf("the summary is\n%v", s)
	}
}

func TestGroupsAreHeldOutTogether(t *testing.T) {
	units := noisy(30, 1, 5, 0.5, wave)
	data := units.Take(slices.Repeat(rand.New(rand.NewPCG(1, 1)).Perm(30), 4))
	for i := range data.Y {
		data.X.Row(i)[0] += 1e-6 * float64(i)
		data.Groups = append(data.Groups, i%30)
	}
	near(t, "the score", heldOutMSE(fit(t, NadarayaWatson{}, data)), heldOutMSE(fit(t, NadarayaWatson{}, units)), 1e-2)
}

func TestTunedParametersRepeatTheFit(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	data := noisy(60, 2, 6, 0.2, wave)
	for _, e := range []Polynomial{{Kernel: kern.Tricube{}}, {Degree: 1, Adaptive: true}} {
		tuned := fit(t, e, data)
		neighbors, _ := tuned.Summary().Detail("neighbors")
		e.Bandwidth, e.Neighbors = tuned.Summary().Bandwidth, int(neighbors)
		again := fit(t, e, data)
		if got, want := predict(t, again, 0.4, 0.6), predict(t, tuned, 0.4, 0.6); got != want || again.Summary().Error != nil {
			t.Errorf("the fit is %v, want %v and no error estimate", got, want)
		}
	}
}

func TestTunedCountOfNeighborsIsTheBest(t *testing.T) {
	data := noisy(40, 1, 7, 0.3, wave)
	best := heldOutMSE(fit(t, NadarayaWatson{Adaptive: true}, data))
	for k := 2; k <= 40; k++ {
		if score := heldOutMSE(fit(t, NadarayaWatson{Neighbors: k, Diagnose: true}, data)); score < best*(1-1e-9) {
			t.Errorf("%d neighbours score %v, and the tuned count %v", k, score, best)
		}
	}
}

func TestGivenBandwidthsAreJudged(t *testing.T) {
	data := noisy(50, 1, 8, 0.3, func(x float64) float64 { return 5 * x })
	for _, c := range []struct {
		e    Polynomial
		want estim.WarningCode
	}{
		{Polynomial{Bandwidth: []float64{1e-4}}, estim.WarnNarrow},
		{Polynomial{Bandwidth: []float64{1e-4}}, estim.WarnInterpolates},
		{Polynomial{Bandwidth: []float64{100}}, estim.WarnNoSkill},
		{Polynomial{Bandwidth: []float64{0.5}}, estim.WarnWorseThanLine},
		{Polynomial{Degree: 2, Kernel: kern.Uniform{}, Bandwidth: []float64{0.03}}, estim.WarnLowerDegree},
	} {
		c.e.Diagnose = true
		if s := fit(t, c.e, data).Summary(); !s.Warned(c.want) {
			t.Errorf("%v is not among %v", c.want, s.Warnings)
		}
	}
	if s := fit(t, Polynomial{Degree: 1}, data).Summary(); len(s.Warnings) > 0 {
		t.Errorf("a sound fit has the warnings %v", s.Warnings)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	grouped := noisy(400, 24, 9, 1, wave)
	grouped.Groups = slices.Repeat([]int{0, 1, 2, 3}, 100)
	for _, c := range []struct {
		e     Polynomial
		param string
	}{
		{Polynomial{Kernel: kern.Matern32{}}, "Kernel"},
		{Polynomial{Degree: 3}, "Degree"},
		{Polynomial{Degree: 2}, "Degree"}, // too many terms
		{Polynomial{Neighbors: 401}, "Neighbors"},
		{Polynomial{Criterion: "bic"}, "Criterion"},
		{Polynomial{Criterion: AICc}, "Criterion"},
		{Polynomial{Bandwidth: []float64{0}}, "Bandwidth"},
		{Polynomial{TargetBandwidth: math.NaN()}, "TargetBandwidth"},
	} {
		_, err := c.e.Fit(t.Context(), grouped)
		if bad, ok := errors.AsType[*estim.ParamError](err); !ok || bad.Param != c.param {
			t.Errorf("%+v gives the error %v", c.e, err)
		}
	}
}

func TestKthOnAwkwardKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, distinct := range []int{1, 5, 1 << 30} {
		x := make([]float64, 5000)
		for i := range x {
			x[i] = float64(rng.IntN(distinct))
		}
		want := slices.Sorted(slices.Values(x))
		near(t, "the value of rank 1234", kth(x, 1234), want[1234], 0)
	}
}
