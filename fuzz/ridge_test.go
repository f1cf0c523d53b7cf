package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
)

func addRidgeSeeds(f *testing.F) {
	for seed := range uint8(12) {
		f.Add(uint64(seed), 5*seed, seed*7)
	}
}

// newRidgeCase returns a diagnosed exact fit of 12 to 44 rows, in groups if options has bit 3.
func newRidgeCase(r rig, rows, options uint8) (largeCase, *krr.Model) {
	n := 12 + int(rows)%33
	c := newLargeCase(r, n, options)
	if c.Diagnose = true; c.Kernel != (kern.Gaussian{}) {
		c.Bandwidth[len(c.Bandwidth)-1] = 1
	}
	for i := 0; i < n && options&8 != 0; i++ {
		c.data.Groups = append(c.data.Groups, i*i%11)
	}
	model, err := c.Fit(r.Context(), c.data)
	r.must(err)
	return c, model
}

// ridgeSlack bounds the relative error of a solve: rounding times the condition number,
// which is at most n·300/λ, as the kernel's diagonal stays below 300.
func ridgeSlack(c largeCase) float64 {
	lambda, _ := c.Lambda.Get()
	return 16 * ulp * 300 * float64(len(c.data.Y)) / lambda
}

func FuzzRidgeHeldOutMatchesRefits(f *testing.F) {
	addRidgeSeeds(f)
	f.Fuzz(func(t *testing.T, seed uint64, rows, options uint8) {
		onEachLevel(t, seed, func(r rig) {
			c, model := newRidgeCase(r, rows, options)
			n, heldOut := len(c.data.Y), model.HeldOut()
			whole := naiveRidge(c, ridgeRows(n, func(int) bool { return true }))
			for i := range n {
				row := c.data.X.Row(i)
				got, err := model.Predict(row)
				r.must(err)
				r.near("prediction", i, got, whole(row), ridgeSlack(c)*(1+math.Abs(got)))
				if i%5 == int(seed%5) {
					want := naiveRidge(c, ridgeRows(n, func(k int) bool {
						return k != i && (c.data.Groups == nil || c.data.Groups[k] != c.data.Groups[i])
					}))(row)
					r.near("held out", i, heldOut[i], want, ridgeSlack(c)*(1+math.Abs(want)))
				}
			}
		})
	})
}

func FuzzRidgeGradientsMatchDifferences(f *testing.F) {
	addRidgeSeeds(f)
	f.Fuzz(func(t *testing.T, seed uint64, rows, options uint8) {
		onEachLevel(t, seed, func(r rig) {
			c, model := newRidgeCase(r, rows, options)
			last := len(c.Bandwidth) - 1
			at := func(row []float64, j int, v float64) float64 {
				row = slices.Clone(row)
				row[j] = v
				prediction, err := model.Predict(row)
				r.must(err)
				return prediction
			}
			// Σ|β| is at most about n/λ. A difference then rounds by 300·ε/step of that, and
			// truncates by step/h² of it at the Laplacian's kinks, which are the rows themselves.
			const step = 1e-7
			lambda, _ := c.Lambda.Get()
			tol := (300*ulp/step + 4*step) * float64(len(c.data.Y)) / lambda
			gradient, effects, total := make([]float64, last+1), make([]float64, last+2), 0.0
			for i := range c.data.Y {
				row, weight := c.data.X.Row(i), 1.0
				if c.data.Weights != nil {
					weight = c.data.Weights[i]
				}
				r.must(model.Gradient(gradient, row))
				for j, v := range row[:last] {
					r.near("derivative", j, gradient[j], (at(row, j, v+step)-at(row, j, v-step))/(2*step), tol)
					effects[j] += weight * gradient[j]
				}
				first := at(row, last, 0)
				r.near("contrast", i, gradient[last], at(row, last, row[last])-first, ridgeSlack(c))
				effects[last] += weight * (at(row, last, 1) - first)
				effects[last+1] += weight * (at(row, last, 2) - first)
				total += weight
			}
			reported := model.Summary().Effects
			if len(reported) != len(effects) {
				r.Fatalf("%d effects, want %d", len(reported), len(effects))
			}
			for j, sum := range effects {
				r.near("average effect", j, reported[j].Value, sum/total, ridgeSlack(c)*(1+math.Abs(sum/total)))
			}
		})
	})
}
