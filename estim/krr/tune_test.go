package krr

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// draw returns normal columns, and f of them plus normal noise.
func draw(seed uint64, n, p int, noise float64, f func(x []float64) float64) (estim.Data, *rand.Rand) {
	rng := rand.New(rand.NewPCG(seed, 3))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, rng.NormFloat64())
		}
		data.Y[i] = f(data.X.Row(i)) + noise*rng.NormFloat64()
	}
	return data, rng
}

// miss returns the root mean square of a model's distance from f, on new normal rows.
func miss(t *testing.T, m *Model, f func(x []float64) float64) float64 {
	data, _ := draw(99, 200, m.Schema().Len(), 0, f)
	sum := 0.0
	for i, y := range data.Y {
		sum += math.Pow(predict(t, m, data.X.Row(i)...)-y, 2)
	}
	return math.Sqrt(sum / 200)
}

func wave(x []float64) float64 { return math.Sin(1.5 * x[0]) }

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes hundreds of factorisations")
	}
}

func investment() estim.Data {
	return curve([]float64{
		5839.0, 5987.2, 5870.9, 6136.2, 6577.1, 6849.3, 7086.5, 7313.3, 7613.9, 7885.9, 8033.9,
		8015.1, 8287.1, 8523.4, 8870.7, 9093.7, 9433.9, 9854.3, 10283.5, 10779.8, 11226.0, 11347.2,
	}, 717.9, 782.4, 672.8, 735.5, 952.1, 943.3, 936.9, 965.7, 988.5, 1028.1, 993.5,
		912.7, 986.7, 1074.8, 1220.9, 1258.9, 1370.3, 1540.8, 1695.1, 1844.3, 1970.3, 1831.9)
}

func TestNearTieGoesToTheStablerFit(t *testing.T) {
	for _, k := range []kern.Kernel{nil, kern.Gaussian{}} {
		m := fit(t, Regressor{Kernel: k}, investment())
		if s, beyond := m.Summary(), predict(t, m, 12000); s.Error.RMSE >= 65 || beyond < 1200 || beyond > 2600 || s.Warnings != nil {
			t.Errorf("f(12000) = %v for\n%v", beyond, s)
		}
	}
}

func TestTuningKeepsWhatIsGiven(t *testing.T) {
	data, _ := draw(1, 40, 2, 0.1, wave)
	for _, c := range []struct {
		r     Regressor
		tuned string
	}{
		{Regressor{}, "kernel bandwidth lambda"},
		{Regressor{NoIntercept: true, SharedBandwidth: true}, "kernel bandwidth lambda"},
		{Regressor{Kernel: kern.Matern32{}}, "bandwidth lambda"},
		{Regressor{Kernel: cauchy{}}, "bandwidth lambda"},
		{Regressor{Bandwidth: []float64{1.3, 9}}, "lambda"},
		{Regressor{Lambda: estim.Fixed(0.013)}, "kernel bandwidth"},
		{Regressor{Lambda: estim.Fixed(0)}, "kernel bandwidth"},
	} {
		m := fit(t, c.r, data)
		s := m.Summary()
		name, _ := kern.Name(c.r.Kernel)
		_, lambdaGiven := c.r.Lambda.Get()
		if strings.Join(s.Tuned, " ") != c.tuned || c.r.Kernel != nil && s.Kernel != name || lambdaGiven && s.Lambda != c.r.Lambda ||
			c.r.Bandwidth != nil && (s.Kernel != "gaussian" || !slices.Equal(s.Bandwidth, c.r.Bandwidth)) || miss(t, m, wave) > 0.4 {
			t.Errorf("%+v misses by %v:\n%v", c.r, miss(t, m, wave), s)
		}
	}
}

func TestSharedBandwidthScalesWithEachColumn(t *testing.T) {
	data, _ := draw(2, 30, 2, 0.1, wave)
	for i := range 30 {
		data.X.Set(i, 1, 100*data.X.At((i+1)%30, 0))
	}
	h := fit(t, Regressor{SharedBandwidth: true}, data).Summary().Bandwidth
	near(t, "ratio", h[1]/h[0], 100, 1e-12)
}

func TestSummaryCanBeGivenBack(t *testing.T) {
	skipIfShort(t)
	data, rng := draw(3, 50, 5, 0.1, wave)
	data.Columns = []estim.Column{{}, {}, {}, {Levels: []string{"a", "b", "c"}}, {Levels: []string{"low", "mid", "high"}, Ordered: true}}
	for i := range data.Y {
		copy(data.X.Row(i)[3:], []float64{float64(i % 3), float64(rng.IntN(3))})
		data.Y[i] += float64(i%3%2) + data.X.At(i, 4)/2 + data.X.At(i, 1)
		data.Weights = append(data.Weights, 10+float64(i%4))
	}
	for _, r := range []Regressor{{}, {Linear: []string{"x2"}, LinearOnly: true}} {
		tuned := fit(t, r, data)
		s := tuned.Summary()
		r.Kernel, _ = kern.Named(s.Kernel, 0)
		r.Bandwidth, r.Lambda = s.Bandwidth, s.Lambda
		near(t, "f", predict(t, fit(t, r, data), 0.1, 0.2, 0.3, 1, 2), predict(t, tuned, 0.1, 0.2, 0.3, 1, 2), 1e-12)
	}
}

func TestPolynomialDegreeIsTuned(t *testing.T) {
	cubic := func(x []float64) float64 { return x[0]*x[0]*x[0] - 2*x[0]*x[1] }
	data, _ := draw(4, 40, 2, 0.1, cubic)
	m := fit(t, Regressor{Kernel: kern.Polynomial{}}, data)
	if degree, _ := m.Summary().Detail("degree"); degree != 3 || miss(t, m, cubic) > 0.2 {
		t.Errorf("it misses by %v:\n%v", miss(t, m, cubic), m.Summary())
	}
}

func TestLambdaIsTunedForAKernelOfAnySize(t *testing.T) {
	m := fit(t, Regressor{Kernel: kern.Polynomial{Degree: 2}, Bandwidth: []float64{1}}, investment()) // its values are near 1e16
	if s := m.Summary(); s.Error.RMSE > value(s.Error.LineRMSE) {
		t.Error(s)
	}
}

func TestIrrelevantColumnsAreLeftOut(t *testing.T) {
	skipIfShort(t)
	data, _ := draw(5, 50, 12, 0.1, wave)
	m := fit(t, Regressor{}, data)
	s := m.Summary()
	if s.Relevance[0] < 0.99 || miss(t, m, wave) > 0.15 || len(s.Notes) != 1 || len(s.Effects) != 12 || s.Effects[5].Value != 0 || s.Warnings != nil {
		t.Errorf("it misses by %v:\n%v", miss(t, m, wave), s)
	}
}

func TestStepsGetTheLaplacianKernel(t *testing.T) {
	skipIfShort(t)
	data, _ := draw(6, 80, 3, 0.05, func(x []float64) float64 { return math.Copysign(1, x[0]) + math.Copysign(1, x[1]) })
	if s := fit(t, Regressor{}, data).Summary(); s.Kernel != "laplacian" {
		t.Error(s)
	}
}

func TestLineStaysALine(t *testing.T) {
	line := func(x []float64) float64 { return 2*x[0] - x[1] }
	data, _ := draw(7, 20, 2, 0, line)
	m := fit(t, Regressor{}, data)
	near(t, "f far out", predict(t, m, 5, -5), 15, 1e-3)
	if s := m.Summary(); s.Warnings != nil {
		t.Error(s)
	}
}

func TestFarOutlierDoesNotFlattenAColumn(t *testing.T) {
	skipIfShort(t)
	data, _ := draw(8, 50, 2, 0.1, wave)
	data.X.Set(0, 0, 1e9)
	if got := miss(t, fit(t, Regressor{}, data), wave); got > 0.2 {
		t.Errorf("it misses by %v", got)
	}
}

func TestSeasonsOnATrendAreFound(t *testing.T) {
	skipIfShort(t)
	data, rng := draw(9, 900, 1, 0.1, func([]float64) float64 { return 0 })
	for i := range data.Y {
		x := rng.Float64()
		data.X.Set(i, 0, x)
		data.Y[i] += 8*x + math.Sin(700*x) // two rows for each season on the first rung
	}
	if s := fit(t, Regressor{}, data).Summary(); s.Error.RMSE > 0.25 { // the trend alone leaves 0.71
		t.Error(s)
	}
}

func TestCopiesDoNotPassForNoiselessData(t *testing.T) {
	data, _ := draw(10, 30, 1, 0.3, wave)
	var twice []int
	for i := range 60 {
		twice = append(twice, i%30)
	}
	once, doubled := fit(t, Regressor{}, data), fit(t, Regressor{}, data.Take(twice))
	near(t, "LOO", looMSE(doubled), looMSE(once), 0.02)
	near(t, "degrees of freedom", value(doubled.Summary().DegreesOfFreedom), value(once.Summary().DegreesOfFreedom), 0.1)
}

// repeated returns that many units, each with its own offset of SD 0.5 and measured four times.
func repeated(seed uint64, units int) estim.Data {
	centres, rng := draw(seed, units, 1, 0.5, wave)
	data := estim.Data{X: mat.NewDense(4*units, 1, nil)}
	for i := range 4 * units {
		data.X.Set(i, 0, centres.X.At(i%units, 0)+0.001*rng.NormFloat64())
		data.Y, data.Groups = append(data.Y, centres.Y[i%units]+0.02*rng.NormFloat64()), append(data.Groups, i%units)
	}
	return data
}

func TestGroupsKeepTuningFromMemorisingUnits(t *testing.T) {
	skipIfShort(t)
	m := fit(t, Regressor{}, repeated(11, 25))
	if s := m.Summary(); s.Error.Scheme != "leave-one-group-out" || s.Error.RMSE < 0.35 || value(s.DegreesOfFreedom) > 10 || miss(t, m, wave) > 0.4 {
		t.Errorf("it misses by %v:\n%v", miss(t, m, wave), s)
	}
}

func TestScaleOfWeightsOnlyScalesLambda(t *testing.T) {
	light, heavy := dataB(), dataB()
	for i := range light.Y {
		light.Weights, heavy.Weights = append(light.Weights, float64(1+i%3)), append(heavy.Weights, 1e9*float64(1+i%3))
	}
	a, b := fit(t, Regressor{}, light), fit(t, Regressor{}, heavy)
	near(t, "f", predict(t, b, 2.5), predict(t, a, 2.5), 1e-6)
	near(t, "lambda", value(b.Summary().Lambda), 1e9*value(a.Summary().Lambda), 1e-5)
}

func TestSubsetsSpreadOverLongUnits(t *testing.T) {
	data, _ := draw(12, 600, 1, 0.1, wave)
	for i := range data.Y {
		data.Groups = append(data.Groups, i/200)
	}
	sub := newTestProblem(t, Regressor{}, data).newPool().subset(90)
	if len(sub.y) != 90 || len(sub.starts) != 4 || sub.starts[1] > 36 {
		t.Errorf("%d rows in units that start at %v", len(sub.y), sub.starts)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for param, r := range map[string]Regressor{
		"Lambda":          {Lambda: estim.Fixed(math.NaN())},
		"Kernel":          {Kernel: kern.Epanechnikov{}},
		"Bandwidth":       {Bandwidth: []float64{0}},
		"SharedBandwidth": {Bandwidth: []float64{1}, SharedBandwidth: true},
		"Linear":          {Linear: []string{"z"}},
		"LinearOnly":      {LinearOnly: true},
	} {
		_, err := r.Fit(t.Context(), dataA())
		if bad, ok := errors.AsType[*estim.ParamError](err); !ok || bad.Param != param {
			t.Errorf("%s: got %v", param, err)
		}
	}
	if _, err := (Regressor{}).Fit(t.Context(), curve([]float64{1, 1}, 2, 2)); !errors.Is(err, estim.ErrTooFewRows) {
		t.Errorf("a row and its copy: got %v", err)
	}
}

func TestRunOffGoesToTheLowerHeldOutError(t *testing.T) {
	kinks, _ := draw(13, 80, 1, 0.01, func(x []float64) float64 { return math.Abs(x[0]) })
	smooth, _ := draw(13, 80, 1, 0, wave)
	for want, data := range map[kern.Kernel]estim.Data{kern.Matern52{}: kinks, kern.Gaussian{}: smooth} {
		tu := &tuner{problem: newTestProblem(t, Regressor{}, data)}
		space, s := newTestScorer(t, Regressor{}, data)
		tu.space = space
		noError(t, tu.buildLadder(t.Context()))
		smoother, err := tu.enter(t.Context(), s, kern.Gaussian{})
		noError(t, err)
		other, err := tu.enter(t.Context(), s, kern.Matern52{})
		noError(t, err)
		got, err := tu.decide(t.Context(), smoother[0], other[0])
		if noError(t, err); got.kernel != want {
			t.Errorf("got %v, want %v", got.kernel, want)
		}
	}
}

func TestNoiselessLookupIsNotTakenForCopies(t *testing.T) {
	data := estim.Data{X: mat.NewDense(24, 2, nil), Y: make([]float64, 24)}
	for i := range data.Y {
		data.X.Set(i, 0, float64(i%2))
		data.X.Set(i, 1, float64(i/2%2))
		data.Y[i] = float64(i%2 ^ i/2%2)
	}
	m := fit(t, Regressor{}, data)
	if near(t, "f(0, 1)", predict(t, m, 0, 1), 1, 1e-6); m.Summary().Warnings != nil {
		t.Error(m.Summary())
	}
}

func TestSubnormalColumnIsRefusedBeforeItsSlopeOverflows(t *testing.T) {
	data := curve([]float64{0, 1e-315, 2e-315, 3e-315}, 1, 2, 4, 9)
	data.Columns = []estim.Column{{Name: "x"}}
	for _, r := range []Regressor{{}, {Kernel: kern.Polynomial{}}, {Linear: []string{"x"}, LinearOnly: true}} {
		if _, err := r.Fit(t.Context(), data); err == nil || !strings.Contains(err.Error(), "rescaled") {
			t.Errorf("%+v: %v", r, err)
		}
	}
}

func TestGivenBandwidthIsBlamedForAFlatFit(t *testing.T) {
	data, _ := draw(1, 30, 1, 0.1, wave)
	s := fit(t, Regressor{Bandwidth: []float64{1e-7}}, data).Summary()
	if !s.Warned(estim.WarnNarrow) || !strings.Contains(s.Warnings[0].Text, "the given bandwidth") {
		t.Error(s)
	}
}

func TestAbsentLevelsDoNotChangeTheScore(t *testing.T) {
	data, _ := draw(1, 24, 2, 0.1, wave)
	data.Columns = []estim.Column{{Name: "c", Levels: strings.Split("abcdefghij", "")}, {Name: "x"}}
	for i := range data.Y {
		data.X.Set(i, 0, float64(2+3*(i%3)))
	}
	rows, _ := sample.New(t.Context(), work.Limits{}, data)
	p, _ := Regressor{}.newProblem(rows)
	subset := p.newPool().subset(24)
	at := setting{kernel: kern.Matern32{}, bandwidth: append(slices.Repeat([]float64{2}, 10), 0.7), lambda: 0.1}
	var found [2][]float64
	for k, tab := range []*table{subset, p.table(nil)} {
		g := gradient{bandwidth: make([]float64, 11)}
		value, _ := (&scorer{table: tab}).score(t.Context(), likelihood, at, &g)
		found[k] = append(g.bandwidth, value)
	}
	if !slices.EqualFunc(found[0], found[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) || len(subset.live) > 5 {
		t.Errorf("features %v give %v, and all give %v", subset.live, found[0], found[1])
	}
}

func TestHeavyRowsAreNotTakenForExact(t *testing.T) {
	skipIfShort(t)
	for name, weight := range map[string]func(i int, rng *rand.Rand) float64{
		"populations":  func(_ int, rng *rand.Rand) float64 { return math.Exp(rng.NormFloat64()) },
		"one anchored": func(i int, _ *rand.Rand) float64 { return 1 + 1e10*float64(1-min(i, 1)) },
	} {
		const noise = 0.3
		mean := 0.0
		for seed := range uint64(4) {
			data, rng := draw(seed, 100, 1, noise, wave)
			for i := range data.Y {
				data.Weights = append(data.Weights, weight(i, rng))
			}
			data.Y[0] = wave(data.X.Row(0)) // as an anchor is
			mean += miss(t, fit(t, Regressor{}, data), wave) / 4
		}
		if mean > 0.7*noise { // a fit through the heavy rows misses by about the noise
			t.Errorf("%s: the fits miss by %.3f", name, mean)
		}
	}
}
