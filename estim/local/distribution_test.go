package local

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

func TestMeanOfTheConditionalDensityIsTheNadarayaWatsonEstimate(t *testing.T) {
	for seed := range uint64(16) {
		rng := rand.New(rand.NewPCG(seed, 1))
		e := NadarayaWatson{Kernel: shapes[seed%4].Kernel, Bandwidth: []float64{0.4 + rng.Float64()}}
		if seed%3 == 0 {
			e.Neighbors = 1 + rng.IntN(20)
		}
		if seed%2 == 0 {
			e.TargetBandwidth = 0.05 + rng.Float64()
		}
		p := 1 + rng.IntN(2)
		m := fit(t, e, weighted(noisy(40+rng.IntN(40), p, seed, 0.3, wave)))
		d, row := must(m.Distribution(t.Context()))(t), []float64{rng.Float64(), rng.Float64()}[:p]
		_, h := d.Bandwidth()
		mean := integral(-3-9*h, 3+9*h, h/2, func(y float64) float64 { return y * must(d.Density(row, y))(t) })
		near(t, "the mean less the estimate", mean-predict(t, m, row...), 0, 1e-10)
	}
}

func TestQuantilesNeverCross(t *testing.T) {
	data := noisy(80, 1, 1, 0.01, func(x float64) float64 { return 100 * math.Floor(math.Mod(97*x, 3)) })
	levels := []float64{0.999, 1e-300, 0.5, 1 - 1e-16}
	for i := range 60 {
		levels = append(levels, float64(i+1)/61, 1.0/3+1e-16*float64(i))
	}
	for degree := range 2 {
		d := must(fit(t, Polynomial{Degree: degree}, data).Distribution(t.Context()))(t)
		for _, x := range []float64{-50, 0.3, 0.71} {
			q := quantiles(t, d, []float64{x}, levels...)
			for i := range q {
				for k := range q {
					if levels[i] <= levels[k] && !(q[i] <= q[k]) {
						t.Fatalf("level %v has the quantile %v, and level %v has %v", levels[i], q[i], levels[k], q[k])
					}
				}
			}
		}
	}
}

// widening returns a straight line whose noise grows from 0.1 to 1.
func widening(n int, seed uint64) estim.Data {
	data := noisy(n, 1, seed, 1, func(float64) float64 { return 0 })
	for i, noise := range data.Y {
		x := data.X.At(i, 0)
		data.Y[i] = 5*x + (0.1+0.9*x)*noise
	}
	return data
}

func TestIntervalsFollowTheNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("a statistical check")
	}
	test := widening(2000, 2)
	for degree := range 2 {
		intervals := must(fit(t, Polynomial{Degree: degree}, widening(800, 1)).Intervals(t.Context()))(t)
		lower, upper := make([]float64, 2000), make([]float64, 2000)
		must(0, intervals.IntervalBatch(t.Context(), lower, upper, test.X, 0.9))(t)
		var covered, rows [2]float64
		for i, y := range test.Y {
			half := int(2 * test.X.At(i, 0))
			if rows[half]++; lower[i] <= y && y <= upper[i] {
				covered[half]++
			}
		}
		// Three standard errors of a share from 400 rows, tested on 1,000, are 0.053.
		near(t, "the coverage of the quiet half", covered[0]/rows[0], 0.9, 0.06)
		near(t, "the coverage of the noisy half", covered[1]/rows[1], 0.9, 0.06)
	}
}

func TestDensityHasATotalOfOne(t *testing.T) {
	all := weighted(mixed(4))
	data := estim.Data{X: all.X.Slice(0, 30, 1, 4), Columns: all.Columns[1:], Weights: all.Weights}
	for _, k := range shapes[:3] {
		d := must(KernelDensity{Kernel: k.Kernel, Bandwidth: []float64{0.3 * k.width, 0.3, 0.6}}.Fit(t.Context(), data))(t)
		total := 0.0
		for cell := range 12 {
			total += integral(-3, 3, 0.02, func(x float64) float64 { return must(d.At([]float64{x, float64(cell % 3), float64(cell / 3)}))(t) })
		}
		near(t, k.name()+": the total", total, 1, 1e-4) // the rule's error at Epanechnikov's kinks
	}
}

func TestOutlierDoesNotWidenADensity(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	y := noisy(200, 1, 1, 1, func(float64) float64 { return 0 }).Y
	bandwidth := func(y []float64) float64 {
		return must(KernelDensity{}.Fit(t.Context(), estim.Data{X: mat.NewDense(len(y), 1, y)}))(t).Bandwidth()[0]
	}
	near(t, "the bandwidth", bandwidth(append(y, 1e4)), bandwidth(y), 0.25)
}

func band(t *testing.T, m *Model, x *mat.Dense, b Bootstrap, opts ...mat.Option) (widths []float64) {
	lower, upper, err := m.Band(t.Context(), x, b, opts...)
	must(0, err)(t)
	for i := range lower {
		near(t, "the band's middle", (lower[i]+upper[i])/2, predict(t, m, x.Row(i)...), 1e-9)
		widths = append(widths, upper[i]-lower[i])
	}
	return widths
}

func TestBandOfAFlatMeanIsItsConfidenceInterval(t *testing.T) {
	const n = 200
	data, at := noisy(n, 1, 1, 1, func(float64) float64 { return 5 }), mat.NewDense(1, 1, []float64{0.5})
	e := NadarayaWatson{Bandwidth: []float64{1e6}, Diagnose: true}
	m := fit(t, e, data)
	want := 2 * 1.96 * m.Summary().Error.RMSE / math.Sqrt(n)
	near(t, "the width", band(t, m, at, Bootstrap{})[0], want, 0.1) // three standard errors of that quantile

	// Measuring each unit twice more, to the same effect, tells nothing new.
	thrice := data.Take(slices.Repeat(rand.New(rand.NewPCG(1, 1)).Perm(n), 3))
	for i := range thrice.Y {
		thrice.Y[i] += 1e-9 * float64(i)
		thrice.Groups = append(thrice.Groups, i%n)
	}
	near(t, "the width with groups", band(t, fit(t, e, thrice), at, Bootstrap{})[0], want, 0.1)
}

func TestBandIsSeededAndTheSameForAnyWorkers(t *testing.T) {
	m := fit(t, Polynomial{Degree: 1, Bandwidth: []float64{0.05}}, noisy(100, 1, 1, 0.3, wave))
	x := mat.NewDense(300, 1, affine(count(300), 1.0/300, 0))
	b := Bootstrap{Replicates: 199, Seed: 7}
	widths := band(t, m, x, b)
	if !slices.Equal(widths, band(t, m, x, b, mat.Workers(3))) || slices.Equal(widths, band(t, m, x, Bootstrap{Replicates: 199})) {
		t.Error("the band does not depend on its seed alone")
	}
	b.Simultaneous = true
	for i, width := range band(t, m, x, b) {
		if width <= widths[i] {
			t.Fatalf("at row %d the simultaneous band is %v wide, and the pointwise one %v", i, width, widths[i])
		}
	}
}
