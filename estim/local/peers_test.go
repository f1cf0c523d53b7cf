package local

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/shareddata"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// The values here are from R's np 0.60-20 and statsmodels 0.15.0. np was always given
// the Li-Racine kernels, by ukertype = "liracine" and its kin.

// mixed returns the first p columns of a table with two numbers, a category and an ordered one.
func mixed(p int) estim.Data {
	x, y := mat.NewDense(30, 4, nil), make([]float64, 30)
	for i := range y {
		v := float64(i)
		a, b := 4*math.Pow(math.Sin(v), 2), math.Cos(3*v)
		copy(x.Row(i), []float64{a, b, float64(i % 3), float64(i % 4)})
		y[i] = math.Sin(a) + b*b + float64(i%3%2) + float64(i%4)/5 + math.Cos(7*v)/4
	}
	columns := []estim.Column{{}, {}, {Levels: []string{"0", "1", "2"}}, {Levels: []string{"0", "1", "2", "3"}, Ordered: true}}
	return estim.Data{X: x.Slice(0, 30, 0, p), Y: y, Columns: columns[:p]}
}

var mixedQueries = [2][]float64{{1.3, 0.2, 1, 2}, {3.1, -0.5, 0, 0}}

// npreg(bws = c(0.8, 0.6, 0.3, 0.6), regtype, ckertype, gradients = TRUE). Its
// Epanechnikov kernel is √5 bandwidths wide, and the uniform one had twice those.
func TestRegressionAgreesWithNP(t *testing.T) {
	for _, c := range []struct {
		kernel kern.Kernel
		width  float64
		degree int
		values [2]float64
		slopes [3]float64 // at the first query
	}{
		{kern.Gaussian{}, 1, 0, [2]float64{2.0905703627613, 0.9898560266584}, [3]float64{0.1175017972723, -0.1417139374293, 0.5040133344537}},
		{kern.Gaussian{}, 1, 1, [2]float64{2.1128849299814, 0.9115843215273}, [3]float64{0.1760063077385, -0.2069859849550, 0.4892248959625}},
		{kern.Epanechnikov{}, math.Sqrt(5), 0, [2]float64{2.0872090877054, 0.9803177424942}, [3]float64{0.05308406187499, -0.08576206168116, 0.48862697025840}},
		{kern.Epanechnikov{}, math.Sqrt(5), 1, [2]float64{2.1177244749080, 0.9554587265277}, [3]float64{0.16183410281856, -0.11594922451704, 0.48007079021437}},
		{kern.Uniform{}, 2, 0, [2]float64{2.111236925486, 1.027988865728}, [3]float64{0, 0, 0.44408392933703}},
		{kern.Uniform{}, 2, 1, [2]float64{2.1036436177918, 0.8731951416958}, [3]float64{0.09619624115639, -0.11067532618422, 0.46755312243953}},
	} {
		m := fit(t, Polynomial{Degree: c.degree, Kernel: c.kernel, Bandwidth: []float64{0.8 * c.width, 0.6 * c.width, 0.3, 0.6}}, mixed(4))
		for i, want := range c.values {
			near(t, "the fit", predict(t, m, mixedQueries[i]...), want, 1e-11)
		}
		slopes := make([]float64, 4)
		must(0, m.Slopes(slopes, mixedQueries[0]))(t)
		for j, want := range c.slopes {
			near(t, "a slope", slopes[j], want, 1e-10)
		}
	}
}

// npreg(bws = 7, bwtype = "generalized_nn") on the first column. np reaches one
// neighbour further than its count.
func TestNeighborsAgreeWithNP(t *testing.T) {
	m := fit(t, NadarayaWatson{Neighbors: 8}, mixed(1))
	near(t, "f(1.3)", predict(t, m, 1.3), 1.779967796647, 1e-11)
	near(t, "f(3.1)", predict(t, m, 3.1), 1.132404607945, 1e-11)
}

// npcdens and npcdist with bws = c(0.4, 0.8, 0.6, 0.3, 0.6), and npudens with c(0.8, 0.6, 0.4).
func TestDistributionAgreesWithNP(t *testing.T) {
	m := fit(t, NadarayaWatson{Bandwidth: []float64{0.8, 0.6, 0.3, 0.6}, TargetBandwidth: 0.4}, mixed(4))
	d := must(m.Distribution(t.Context()))(t)
	joint := must(KernelDensity{Bandwidth: []float64{0.8, 0.6, 0.4}}.Fit(t.Context(), mixed(2)))(t)
	for i, c := range []struct{ y, density, cdf, joint float64 }{
		{2, 0.4857330502592, 0.4237005699618, 0.03360126640344},
		{0.5, 0.5273579399273, 0.3005713784288, 0.02162480589997},
	} {
		q := mixedQueries[i]
		near(t, "the density", must(d.Density(q, c.y))(t), c.density, 1e-11)
		near(t, "the CDF", must(d.CDF(q, c.y))(t), c.cdf, 1e-8/c.cdf) // np approximates the normal CDF
		near(t, "the joint density", must(joint.At([]float64{q[0], q[1], c.y}))(t), c.joint, 1e-11)
	}
}

// KernelReg(y, x, "cc", reg_type, bw=[0.8, 0.6]).fit
func TestRegressionAgreesWithStatsmodels(t *testing.T) {
	for degree, values := range [][2]float64{{1.7338071057412, 1.0575691538044}, {1.7441908014494, 1.0468757455183}} {
		m := fit(t, Polynomial{Degree: degree, Bandwidth: []float64{0.8, 0.6}}, mixed(2))
		for i, want := range values {
			near(t, "the fit", predict(t, m, mixedQueries[i][:2]...), want, 1e-11)
		}
	}
}

func shared(t *testing.T, name string, first int) estim.Data {
	table := shareddata.Load(t, name)
	return estim.Data{X: mat.NewDense(table.N, table.P, table.X).Slice(0, table.N, first, table.P), Y: table.Y}
}

// npregbw(regtype)$fval
func TestTuningReachesTheScoreOfNP(t *testing.T) {
	for _, c := range []struct {
		name   string
		first  int
		scores [2]float64
	}{
		{"mcycle", 0, [2]float64{595.936344157, 561.339453643}},
		{"us_investment", 1, [2]float64{3098.32960419, 4002.12027721}},
		{"us_investment", 0, [2]float64{3098.32960402, 1324.24692378}},
	} {
		for degree, want := range c.scores {
			if got := heldOutMSE(fit(t, Polynomial{Degree: degree}, shared(t, c.name, c.first))); got > want*(1+1e-6) {
				t.Errorf("%s, degree %d: the score is %v, and np's is %v", c.name, degree, got, want)
			}
		}
	}
}

// npregbw(regtype, bwmethod = "cv.aic"), npcdensbw and npudensbw. The densities' are
// only close, as np's likelihood has no floor.
func TestOtherCriteriaFindTheBandwidthsOfNP(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	alone := must(KernelDensity{}.Fit(t.Context(), estim.Data{X: mat.NewDense(30, 1, mixed(1).Y)}))(t)
	near(t, "a density's bandwidth", alone.Bandwidth()[0], 0.4362958465196, 0.02)

	data := shared(t, "mcycle", 0)
	for degree, want := range []float64{1.217547049155, 1.644504349446} {
		near(t, "the bandwidth by AICc", fit(t, Polynomial{Degree: degree, Criterion: AICc}, data).Summary().Bandwidth[0], want, 1e-3)
	}
	x, y := must(fit(t, NadarayaWatson{}, data).Distribution(t.Context()))(t).Bandwidth()
	near(t, "the conditional density's bandwidth of x", x[0], 1.022139531964, 0.05)
	near(t, "the conditional density's bandwidth of y", y, 10.278284830235, 0.05)
}
