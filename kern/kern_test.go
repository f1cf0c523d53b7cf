package kern_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// Kernel ridge regression without an intercept, from its parts.
func Example() {
	ctx := context.Background()
	x, y := mat.NewDense(4, 1, []float64{0, 1, 2, 3}), []float64{1, 2, 4, 9}
	bandwidth := []float64{1}

	gram, _ := kern.Matrix(ctx, kern.Gaussian{}, x, bandwidth)
	gram.AddDiag(0.001)
	chol, _ := solve.Cholesky(ctx, gram)
	beta := make([]float64, len(y))
	chol.SolveVec(beta, y)

	f, _ := kern.NewExpansion(kern.Gaussian{}, x, bandwidth, beta)
	fmt.Printf("%.1f\n", f.At([]float64{2}))
	// Output: 4.0
}

// C1, with one column and with enough of them for the matrix product.
func TestDistancesDoNotCancel(t *testing.T) {
	for _, p := range []int{1, 40} {
		for _, c := range []struct {
			x             [3]float64
			k01, k02, k12 float64
		}{
			{[3]float64{1.7e9, 1.7e9 + 1, 1.7e9 + 2}, 0.6065306597, 0.1353352832, 0.6065306597},
			{[3]float64{0, 1.7e9, 1.7e9 + 1}, 0, 0, 0.6065306597},
		} {
			x := mat.NewDense(3, p, nil)
			for i, v := range c.x {
				x.Set(i, 0, v)
			}
			k, err := kern.Matrix(t.Context(), kern.Gaussian{}, x, []float64{1})
			if err != nil {
				t.Fatal(err)
			}
			for at, want := range []float64{1, c.k01, c.k02, c.k01, 1, c.k12, c.k02, c.k12, 1} {
				if got := k.At(at/3, at%3); !(math.Abs(got-want) <= 1e-9*want) || want == 1 && got != 1 {
					t.Errorf("%d columns from %v: element %d is %v, want %v", p, c.x, at, got, want)
				}
			}
		}
	}
}

// Queries cross from the factored Gaussian to the plain one, and on to underflow.
func TestAGaussianSumIsAccurateNearAndFar(t *testing.T) {
	for _, c := range []float64{1, 1e300, 1e-280} {
		f, err := kern.NewExpansion(kern.Gaussian{}, mat.NewDense(2, 1, []float64{-7.9, 7.9}), []float64{1}, []float64{c, 3 * c})
		if err != nil {
			t.Fatal(err)
		}
		for q := 0.0; q < 60; q += 0.37 {
			want := c*math.Exp(-(q+7.9)*(q+7.9)/2) + 3*c*math.Exp(-(q-7.9)*(q-7.9)/2)
			if got := f.At([]float64{q}); !(math.Abs(got-want) <= 1e-12*want+(c+1)*0x1p-1020) {
				t.Errorf("with coefficients of %g, f(%v) = %v, want %v", c, q, got, want)
			}
		}
	}
}

// Matrix fills memory that was not cleared, so no path may read or leave any of it.
func TestFillOverwritesEveryStoredValue(t *testing.T) {
	for _, c := range []struct {
		k kern.Kernel
		p int
		h float64
	}{{kern.Gaussian{}, 2, 1}, {kern.Gaussian{}, 30, 1}, {kern.Gaussian{}, 2, 1e-6}, {kern.Tricube{}, 2, 1}} {
		const n = 75
		gram := panel.NewLower(n)
		stored := gram.Panels().Data
		copy(stored, slices.Repeat([]float64{math.NaN()}, len(stored)))
		err := kern.Fill(t.Context(), (*mat.Sym)(gram), c.k, randomPoints(n, c.p), []float64{c.h})
		if err != nil || slices.ContainsFunc(stored, math.IsNaN) {
			t.Errorf("%+v leaves old values (%v)", c, err)
		}
	}
}

func TestBadParametersAreErrors(t *testing.T) {
	x := mat.NewDense(2, 2, nil)
	for _, c := range []struct {
		k kern.Kernel
		h []float64
	}{
		{nil, []float64{1}}, {kern.Polynomial{}, []float64{1}}, {kern.Polynomial{Degree: kern.MaxDegree + 1}, []float64{1}},
		{kern.Gaussian{}, nil}, {kern.Gaussian{}, []float64{1, 1, 1}}, {kern.Gaussian{}, []float64{1, 0}},
		{kern.Gaussian{}, []float64{-1}}, {kern.Gaussian{}, []float64{math.NaN()}}, {kern.Gaussian{}, []float64{1e-320}},
	} {
		if _, err := kern.Matrix(t.Context(), c.k, x, c.h); !errors.Is(err, kern.ErrParameter) {
			t.Errorf("%#v with bandwidths %v: %v", c.k, c.h, err)
		}
	}
}

func randomPoints(n, p int) *mat.Dense {
	rng, values := rand.New(rand.NewPCG(3, 4)), make([]float64, n*p)
	for i := range values {
		values[i] = rng.Float64()
	}
	return mat.NewDense(n, p, values)
}

func TestKernelsAreTheSameForAnyWorkers(t *testing.T) {
	for _, p := range []int{12, 30} {
		const n = 440
		x, h := randomPoints(n, p), []float64{2}
		var want []float64
		for _, workers := range []mat.Option{mat.Workers(1), mat.Workers(5)} {
			got := make([]float64, n+p)
			gram, err := kern.Matrix(t.Context(), kern.Matern32{}, x, h, workers)
			if err != nil {
				t.Fatal(err)
			}
			gram.MulVec(got[:n], slices.Repeat([]float64{1}, n))
			f, _ := kern.NewExpansion(kern.Matern32{}, x, h, got[:n])
			err = errors.Join(f.Batch(t.Context(), got[:n], x, workers),
				kern.BandwidthGradient(t.Context(), got[n:], kern.Matern32{}, x, h, gram, workers))
			if err != nil || want != nil && !slices.Equal(got, want) {
				t.Errorf("with %d columns, workers change the result (%v)", p, err)
			}
			want = got
		}
	}
}

func TestAnExpansionDoesNotAllocate(t *testing.T) {
	for _, k := range []kern.Kernel{kern.Gaussian{}, kern.Polynomial{Degree: 2}, kern.Epanechnikov{}} {
		x := randomPoints(70, 5)
		f, err := kern.NewExpansion(k, x, []float64{1}, make([]float64, 70))
		if err != nil {
			t.Fatal(err)
		}
		if n := testing.AllocsPerRun(5, func() { f.At([]float64{1, 2, 3, 4, 5}) }); n > 0 {
			t.Errorf("%v: %v allocations", k, n)
		}
	}
}
