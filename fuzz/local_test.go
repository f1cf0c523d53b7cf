package fuzz

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// localTolerance is the package's stated bound on what far rows and proxies change,
// for targets of size 1, times the few sums that go into a fit.
const localTolerance = 1e-10

// localSeeds adds seeds of up to that many rows, which cover every kernel and degree.
func localSeeds(f *testing.F, rows int) {
	seeds := uint64(42)
	if testing.Short() {
		seeds = 7
	}
	for seed := range seeds {
		f.Add(seed, uint16(seed*seed*37%uint64(rows)), uint8(seed+seed/7))
	}
}

// localProblem draws a table and parameters. Its columns may be skewed, tied or timestamps.
func localProblem(r rig, seed uint64, rows, form int) localTwin {
	numeric, categories := [...]int{1, 2, 1, 3, 1}[form%5], [...]int{0, 0, 2, 1, 0}[form%5]
	n, p := 12+rows, numeric+categories
	tw := localTwin{Data: estim.Data{X: mat.NewDense(n, p, nil), Columns: make([]estim.Column, p)}}
	tw.Kernel = []kern.Kernel{kern.Gaussian{}, kern.Epanechnikov{}, kern.Gaussian{}, kern.Tricube{}, kern.Gaussian{}, kern.Uniform{}, kern.Gaussian{}}[seed%7]
	tw.Degree, tw.Y = int(seed%3), make([]float64, n)
	for j := range p {
		draw := []func() float64{
			r.NormFloat64,
			func() float64 { return math.Exp(2 * r.NormFloat64()) },
			func() float64 { return math.Round(4*r.NormFloat64()) / 4 },
			func() float64 { return 1.7e9 + 4*r.Float64() },
		}[r.IntN(4)]
		h := math.Exp(5*r.Float64() - 4 + float64(numeric)/2)
		if j >= numeric {
			tw.Columns[j] = estim.Column{Levels: []string{"a", "b", "c", "d"}, Ordered: r.IntN(2) == 0}
			draw, h = func() float64 { return float64(r.IntN(4)) }, float64(r.IntN(5))/4
		}
		tw.Bandwidth = append(tw.Bandwidth, h)
		for i := range n {
			tw.X.Set(i, j, draw())
			tw.Y[i] += math.Sin(tw.X.At(i, j))/float64(p) + r.Float64()/4
		}
		if j >= numeric { // never constant
			tw.X.Set(0, j, 0)
			tw.X.Set(1, j, 3)
		}
	}
	spread, group := 2*float64(r.IntN(2)), 1+4*r.IntN(2)
	for i := range n {
		tw.Weights, tw.Groups = append(tw.Weights, math.Exp(spread*r.NormFloat64())), append(tw.Groups, i%(n/group))
	}
	if r.IntN(4) == 0 {
		tw.Neighbors = 1 + r.IntN(n)
	}
	return tw
}

// localQuery returns a row of the table, moved a little or a long way.
func localQuery(r rig, tw localTwin) []float64 {
	q := slices.Clone(tw.X.Row(r.IntN(len(tw.Y))))
	by := []float64{0, 0.3, 0.3, 1, 8}[r.IntN(5)]
	for j := range q {
		if tw.numeric(j) {
			q[j] += by * tw.Bandwidth[j] * r.NormFloat64()
		}
	}
	return q
}

// localModel fits the twin's parameters, and returns the model as read from its file.
func localModel(r rig, tw localTwin) (fitted, loaded *local.Model) {
	fitted, err := tw.Fit(r.Context(), tw.Data)
	if err != nil {
		r.Fatal(err)
	}
	file, err := fitted.MarshalBinary()
	if loaded = new(local.Model); err != nil || loaded.UnmarshalBinary(file) != nil {
		r.Fatal("the model does not survive its file")
	}
	return fitted, loaded
}

// localSound is the largest condition at which a fit is compared. Beyond it the degree may be lowered.
const localSound = 1e8

func FuzzLocalPredict(f *testing.F) {
	localSeeds(f, 900)
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, form uint8) {
		onEachLevel(t, seed, func(r rig) {
			tw := localProblem(r, seed, int(rows%4000), int(form))
			_, model := localModel(r, tw)
			for i := range 6 {
				q := localQuery(r, tw)
				got, err := model.Predict(q)
				want, condition := tw.predict(q)
				if math.IsNaN(want) != errors.Is(err, local.ErrEmptyWindow) || err != nil && !math.IsNaN(want) {
					r.Fatalf("at %v the error is %v, and the fit should be %v", q, err, want)
				}
				if err == nil && condition < localSound {
					r.near("the fit", i, got, want, localSlack(tw, condition))
				}
			}
		})
	})
}

func localSlack(tw localTwin, condition float64) float64 {
	if tw.Neighbors > 0 && kern.Compact(tw.Kernel) {
		return 1e-3 * condition // the last neighbour's weight is 2⁻⁴⁰ ± 2⁻⁵², and may be all there is
	}
	return localTolerance * condition
}

func FuzzLocalHeldOut(f *testing.F) {
	localSeeds(f, 300)
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, form uint8) {
		onEachLevel(t, seed, func(r rig) {
			tw := localProblem(r, seed, int(rows%700), int(form))
			tw.Diagnose = true
			model, _ := localModel(r, tw)
			heldOut := model.HeldOut()
			for range 4 {
				i := r.IntN(len(heldOut))
				if want, condition := tw.without(i).predict(tw.X.Row(i)); condition < localSound && !math.IsNaN(want) {
					r.near("the held-out fit", i, heldOut[i], want, localSlack(tw, condition))
				}
			}
		})
	})
}

func FuzzLocalGradient(f *testing.F) {
	localSeeds(f, 500)
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, form uint8) {
		onEachLevel(t, seed, func(r rig) {
			tw := localProblem(r, seed, int(rows%2000), int(form))
			_, model := localModel(r, tw)
			q := localQuery(r, tw)
			for j := 0; j < len(q) && tw.Neighbors > 0 && tw.numeric(j); j++ {
				q[j] += r.Float64() / 16 // off the lattice, where tied neighbours make several kinks meet
			}
			got, h := make([]float64, len(q)), tw.bandwidthAt(q)
			value, condition := tw.predict(q)
			if math.IsNaN(value) || condition > 1e4 {
				return
			}
			if err := model.Gradient(got, q); err != nil {
				for j := range q {
					if !tw.numeric(j) && errors.Is(err, local.ErrEmptyWindow) {
						return // at a category's first level
					}
				}
				r.Fatal(err)
			}
			for j, v := range q {
				if !tw.numeric(j) {
					continue
				}
				side := func(step float64) float64 {
					moved := slices.Clone(q)
					moved[j] += step * h[j]
					there, _ := tw.predict(moved)
					return (there - value) / (moved[j] - v)
				}
				// The derivative lies between the two sides' differences, even at a kink.
				left, right := side(-1e-5), side(1e-5)
				if tolerance := math.Abs(left-right) + 1e-6*condition/h[j]; !math.IsNaN(tolerance) {
					r.near("the gradient", j, got[j], (left+right)/2, tolerance)
				}
			}
		})
	})
}

func FuzzLocalDistribution(f *testing.F) {
	localSeeds(f, 500)
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, form uint8) {
		onEachLevel(t, seed, func(r rig) {
			tw := localProblem(r, seed, int(rows%2000), int(form))
			tw.Degree, tw.TargetBandwidth = 0, math.Exp(1-6*r.Float64())
			_, model := localModel(r, tw)
			d, err := model.Distribution(r.Context())
			if err != nil {
				r.Fatal(err)
			}
			q, levels := localQuery(r, tw), []float64{1e-6, 0.1, 0.5, 0.5 + 1e-15, 0.77, 0.999}
			quantiles := make([]float64, len(levels))
			if err := d.Quantiles(quantiles, q, levels); errors.Is(err, local.ErrEmptyWindow) {
				return
			} else if err != nil || !slices.IsSorted(quantiles) {
				r.Fatalf("the quantiles are %v, with the error %v", quantiles, err)
			}
			for i, y := range quantiles {
				density, cdf := tw.conditional(q, y)
				r.near("the CDF at a quantile", i, cdf, levels[i], localSlack(tw, 1))
				got, _ := d.CDF(q, y)
				r.near("the CDF", i, got, cdf, localSlack(tw, 1))
				got, _ = d.Density(q, y)
				r.near("the density", i, got, density, localSlack(tw, 100)*density+1e-300)
			}
		})
	})
}
