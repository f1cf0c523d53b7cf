package fuzz

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// eigenInput returns a symmetric matrix of one of the kinds that break eigensolvers.
func eigenInput(rng *rand.Rand, n int, kind uint8) *mat.Sym {
	a, _ := mat.NewSym(n)
	u, v := make([]float64, n), make([]float64, n)
	for i := range n {
		u[i], v[i] = rng.NormFloat64(), rng.NormFloat64()
		for j := range i + 1 {
			on, beside := float64(max(1-(i-j), 0)), float64(max(1-max(i-j-1, j+1-i), 0))
			kinds := []float64{
				rng.NormFloat64(),
				u[i]*u[j] + v[i]*v[j], // of rank 2
				on*math.Abs(float64(i%21-10)) + beside*math.Pow(1e-8, float64(1-min(i%21, 1))), // Wilkinson's, glued
				rng.NormFloat64() * math.Pow(0.3, float64(i+j)),                                // graded
				on + 1e-14*rng.NormFloat64(),                                                   // one cluster
				2*on - beside,
				math.Exp(-(u[i] - u[j]) * (u[i] - u[j])),
				1e-290 * rng.NormFloat64(),
				1e290,
				0,
			}
			a.Set(i, j, kinds[int(kind)%len(kinds)])
		}
	}
	return a
}

// An orthonormal V with A·V = V·Λ is the whole answer, so it needs no second solver.
func FuzzEigen(f *testing.F) {
	for kind := range uint8(10) {
		for _, n := range []uint8{0, 1, 2, 3, 9, 17, 53} {
			f.Add(uint64(kind), n, kind)
		}
	}
	f.Add(uint64(1), uint8(105), uint8(2))
	f.Fuzz(func(t *testing.T, seed uint64, size, kind uint8) {
		n := int(size)
		a := eigenInput(rand.New(rand.NewPCG(seed, 0)), n, kind)
		values, vectors, err := solve.Eigen(t.Context(), a.Clone(), n)
		if err != nil {
			t.Fatal(err)
		}
		tol := 4 * float64(n+8) * 0x1p-52 // each of n reflections, and each deflation, errs by a few ε
		for i, value := range values {
			if i > 0 && value > values[i-1] {
				t.Fatalf("eigenvalue %d is out of order", i)
			}
			for j := range n {
				var image, inner float64
				for k, v := range vectors.Row(i) {
					image += a.At(j, k) * v
					inner += vectors.At(j, k) * v
				}
				if i == j {
					inner--
				}
				if miss := image - value*vectors.At(i, j); !(math.Abs(miss) <= tol*max(values[0], -values[n-1]) && math.Abs(inner) <= tol) {
					t.Fatalf("vector %d, element %d: residual %g, loss of orthogonality %g", i, j, miss, inner)
				}
			}
		}
	})
}

func TestEigenIsTheSameForAnyWorkersAndCount(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 400 rows for workers to share the reduction")
	}
	a := eigenInput(rand.New(rand.NewPCG(1, 0)), 400, 0)
	values, all, _ := solve.Eigen(t.Context(), a.Clone(), 400, mat.Workers(1))
	again, few, _ := solve.Eigen(t.Context(), a.Clone(), 3, mat.Workers(3))
	if !slices.Equal(values, again) || !slices.Equal(all.Row(2), few.Row(2)) {
		t.Error("the results differ")
	}
	image := make([]float64, 400)
	a.MulVec(image, few.Row(2))
	for j, v := range few.Row(2) {
		if miss := image[j] - values[2]*v; !(math.Abs(miss) <= 400*0x1p-52*values[0]) {
			t.Fatalf("element %d: residual %g", j, miss)
		}
	}
}

func TestEigenRefusesNaN(t *testing.T) {
	a, _ := mat.NewSym(20)
	a.Set(11, 3, math.NaN())
	if _, _, err := solve.Eigen(t.Context(), a, 1); !errors.Is(err, solve.ErrNotFinite) {
		t.Errorf("got %v", err)
	}
}
