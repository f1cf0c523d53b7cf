package krr

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
)

func TestWarnings(t *testing.T) {
	noisy, _ := draw(1, 40, 2, 0.2, func(x []float64) float64 { return wave(x) + x[1]*x[1] })
	noise, _ := draw(2, 40, 2, 1, func([]float64) float64 { return 0 })
	clean, _ := draw(3, 30, 1, 0, wave)
	rough := given(0, 3)
	rough.Kernel = kern.Matern52{}
	for _, c := range []struct {
		name string
		r    Regressor
		data estim.Data
		want []estim.WarningCode
	}{
		{"spikes", given(0, math.Sqrt(1000)), investment(), []estim.WarningCode{estim.WarnWorseThanLine, estim.WarnNarrow, estim.WarnInterpolates}},
		{"blunt spikes", given(0.1, math.Sqrt(1000)), investment(), []estim.WarningCode{estim.WarnWorseThanLine, estim.WarnNarrow, estim.WarnInterpolates}},
		{"absurd but sound", given(0.0001, math.Sqrt(1e7)), investment(), nil},
		{"a good curve through noise", rough, noisy, []estim.WarningCode{estim.WarnInterpolates}},
		{"nothing to find", Regressor{}, noise, []estim.WarningCode{estim.WarnNoSkill, estim.WarnUpperEdge}},
		{"tiny lambda", given(2e-14, 2), clean, []estim.WarningCode{estim.WarnIllConditioned}},
		{"no noise", Regressor{}, clean, nil},
		{"sound", Regressor{}, noisy, nil},
	} {
		s := fit(t, c.r, c.data).Summary()
		if c.want == nil && s.Warnings != nil || slices.ContainsFunc(c.want, func(code estim.WarningCode) bool { return !s.Warned(code) }) {
			t.Errorf("%s: want %v, got\n%v", c.name, c.want, s)
		}
	}
}

func TestUndiagnosedFitOnlySolves(t *testing.T) {
	m := fit(t, Regressor{Bandwidth: []float64{1}, Lambda: estim.Fixed(1)}, dataA())
	if s := m.Summary(); s.Error != nil || s.Effects != nil || m.HeldOut() != nil {
		t.Error(s)
	}
}

func TestDegreesOfFreedomAreTheTraceOfTheSmoother(t *testing.T) {
	data, trace := dataA(), 0.0
	data.Weights = []float64{1, 2, 0.5, 3}
	for i := range data.Y {
		unit := data
		unit.Y = make([]float64, 4)
		unit.Y[i] = 1
		trace += predict(t, fit(t, given(0.3, 1), unit), data.X.Row(i)...)
	}
	near(t, "degrees of freedom", value(fit(t, given(0.3, 1), data).Summary().DegreesOfFreedom), trace, 1e-12)
}

func TestLinearTermExtrapolates(t *testing.T) {
	data, _ := draw(4, 60, 2, 0.05, func(x []float64) float64 { return wave(x) + 3*x[1] + 10 })
	for _, only := range []bool{false, true} {
		m := fit(t, Regressor{Linear: []string{"x2"}, LinearOnly: only}, data)
		slope := m.Summary().Coefficients[0]
		near(t, "f far out", predict(t, m, 0, 100), 310, 0.02)
		near(t, "slope", slope.Value, 3, 0.02)
		if se := value(slope.StdErr); only && (se < 0.004 || se > 0.015) { // least squares would have 0.05/√60
			t.Errorf("standard error %v", se)
		}
	}
}

func TestAliasedLinearTermIsDroppedWithAWarning(t *testing.T) {
	data := curve([]float64{0, 1, 1, 3, 2, 5, 3, 7, 4, 9}, 1, 2, 4, 9, 7)
	both, one := given(1, 1), given(1, 1)
	both.Linear, one.Linear = []string{"x1", "x2"}, []string{"x1"}
	m := fit(t, both, data)
	near(t, "f", predict(t, m, 1.5, 4), predict(t, fit(t, one, data), 1.5, 4), 1e-12)
	if !m.Summary().Warned(estim.WarnAliased) {
		t.Error(m.Summary())
	}
}

func TestRowThatAloneFixesATermIsNotHeldOut(t *testing.T) {
	data := curve([]float64{0, 0, 1, 0, 2, 1, 3, 0, 4, 0, 5, 0}, 1, 2, 40, 4, 6, 5)
	m := fit(t, Regressor{Linear: []string{"x2"}}, data)
	for i, v := range m.HeldOut() {
		if math.IsNaN(v) != (i == 2) {
			t.Errorf("row %d is held out as %v", i, v)
		}
	}
}

func TestLevelsAreNotMagnitudes(t *testing.T) {
	data, _ := draw(5, 48, 2, 0.1, wave)
	recoded := data
	recoded.X = data.X.Clone()
	data.Columns = []estim.Column{{}, {Levels: []string{"a", "b", "c"}}}
	recoded.Columns = []estim.Column{{}, {Levels: []string{"b", "unused", "c", "a"}}}
	for i := range data.Y {
		data.X.Set(i, 1, float64(i%3))
		recoded.X.Set(i, 1, []float64{3, 0, 2}[i%3])
		data.Y[i] += []float64{0, 2, 0.5}[i%3]
	}
	m := fit(t, Regressor{}, data)
	near(t, "f", predict(t, fit(t, Regressor{}, recoded), 0.3, 0), predict(t, m, 0.3, 1), 1e-6)
	for k, want := range []float64{2, 0.5} {
		if e := m.Summary().Effects[1+k]; e.Level != "bc"[k:k+1] || math.Abs(e.Value-want) > 4*value(e.StdErr) || value(e.StdErr) > 0.1 {
			t.Errorf("%+v, want %v", e, want)
		}
	}
}

func TestCategoryBandwidthIsTheKernelBetweenLevels(t *testing.T) {
	data := curve([]float64{0, 1, 2}, 1, 0, 0)
	for _, ordered := range []bool{false, true} {
		data.Columns = []estim.Column{{Levels: []string{"a", "b", "c"}, Ordered: ordered}}
		for _, k := range []kern.Kernel{kern.Gaussian{}, kern.Matern52{}, kern.Laplacian{}} {
			for _, likeness := range []float64{0, 0.25, 1} {
				// Under so large a λ, β is y/λ, and the prediction is the kernel itself over λ.
				r := Regressor{Kernel: k, Bandwidth: []float64{likeness}, Lambda: estim.Fixed(1e14), NoIntercept: true}
				near(t, "kernel", 1e14*predict(t, fit(t, r, data), 1), likeness, 1e-12)
			}
		}
	}
}

func TestEffectsHaveHonestStandardErrors(t *testing.T) {
	skipIfShort(t)
	const fits = 200
	data, rng := draw(6, 60, 2, 0, wave)
	for i := range data.Y {
		data.X.Set(i, 1, float64(i%2))
	}
	var sum, squares, stdErr [2]float64
	for range fits {
		for i := range data.Y {
			data.Y[i] = wave(data.X.Row(i)) + data.X.At(i, 1) + 0.3*rng.NormFloat64()
		}
		for j, e := range fit(t, given(0.03, 1.2, 3), data).Summary().Effects {
			sum[j], squares[j], stdErr[j] = sum[j]+e.Value/fits, squares[j]+e.Value*e.Value/fits, stdErr[j]+value(e.StdErr)/fits
		}
	}
	for j := range sum { // the spread over 200 fits is itself good to 5%, and a jackknife errs on the high side
		if ratio := stdErr[j] / math.Sqrt(squares[j]-sum[j]*sum[j]); ratio < 0.85 || ratio > 1.5 {
			t.Errorf("column %d: the standard error is %v times the spread", j, ratio)
		}
	}
}

func TestOwnKernelGetsEffectsByDifferences(t *testing.T) {
	type wrapped struct{ kern.Gaussian }
	data, _ := draw(7, 20, 2, 0.1, wave)
	own := given(0.1, 1.5)
	own.Kernel = wrapped{}
	want := fit(t, given(0.1, 1.5), data).Summary().Effects
	for j, e := range fit(t, own, data).Summary().Effects {
		near(t, "effect", e.Value, want[j].Value, 1e-7)
		near(t, "standard error", value(e.StdErr), value(want[j].StdErr), 1e-7)
	}
}
