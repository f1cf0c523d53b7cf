package kern_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

var (
	compactKernels = []kern.Kernel{kern.Epanechnikov{}, kern.Tricube{}, kern.Uniform{}}
	smoothKernels  = []kern.Kernel{kern.Gaussian{}, kern.Matern32{}, kern.Matern52{}, kern.Laplacian{}}
)

// 49 times the float nearest to 1/49 is below 1.
func TestAPointOneBandwidthAwayIsOutside(t *testing.T) {
	for _, k := range compactKernels {
		for h := 1.0; h < 200; h++ {
			gram, err := kern.Matrix(t.Context(), k, mat.NewDense(3, 1, []float64{0, h, h - 1e-9}), []float64{h})
			if err != nil {
				t.Fatal(err)
			}
			if edge, inside := gram.At(0, 1), gram.At(0, 2); edge != 0 || !(inside > 0) {
				t.Errorf("%v, bandwidth %v: %v on the edge, and %v just inside", k, h, edge, inside)
			}
		}
	}
}

func TestNaNInAPointStaysNaN(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{0, 0, math.NaN(), 0, 0.5, 5})
	for _, level := range asm.Levels() {
		t.Cleanup(asm.Use(level))
		for _, k := range slices.Concat(smoothKernels, compactKernels, []kern.Kernel{kern.Linear{}, kern.Polynomial{Degree: 2}}) {
			gram, err := kern.Matrix(t.Context(), k, x, []float64{1})
			if err != nil {
				t.Fatal(err)
			}
			for at := range 9 {
				if i, j := at/3, at%3; math.IsNaN(gram.At(i, j)) != (i == 1 || j == 1) {
					t.Errorf("%v on %v: element (%d, %d) is %v", k, level, i, j, gram.At(i, j))
				}
			}
		}
	}
}

func TestAnExpansionOfNoPointsIsZero(t *testing.T) {
	for _, p := range []int{2, 30} {
		f, err := kern.NewExpansion(kern.Gaussian{}, mat.NewDense(0, p, nil), []float64{1}, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Repeat([]float64{7}, 50)
		if err := f.Batch(t.Context(), got, randomPoints(len(got), p)); err != nil || !slices.Equal(got, make([]float64, len(got))) {
			t.Errorf("%d columns: %v (%v)", p, got, err)
		}
	}
}

// A point of weight zero adds nothing, wherever it lies.
func TestAFarPointLeavesTheBandwidthGradientAccurate(t *testing.T) {
	w, _ := mat.NewSym(3)
	w.Set(0, 1, 1)
	for _, k := range smoothKernels {
		var want float64
		for i, far := range []float64{1, 1e9, 1e20, 1e300} {
			x, got := mat.NewDense(3, 2, []float64{0.1, 0, 0.7, 1, far, far}), make([]float64, 2)
			err := kern.BandwidthGradient(t.Context(), got, k, x, []float64{0.9, math.Inf(1)}, w)
			if i == 0 {
				want = got[0]
			}
			if err != nil || !(math.Abs(got[0]-want) < 1e-12*want) || got[1] != 0 {
				t.Errorf("%v with a point at %v: got %v, want %v and 0 (%v)", k, far, got, want, err)
			}
		}
	}
}
