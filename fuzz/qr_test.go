package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A solution is the least-squares one if its residual is orthogonal to every column.
func FuzzQR(f *testing.F) {
	for _, shape := range [][2]uint16{{1, 1}, {2, 1}, {5, 9}, {8, 7}, {9, 8}, {24, 23}, {25, 24}, {30, 30}, {26, 60}, {61, 49}, {1500, 26}, {9000, 4}} {
		f.Add(uint64(1), shape[0]-1, uint8(shape[1]-1), false)
		f.Add(uint64(2), shape[0]-1, uint8(shape[1]-1), true)
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, cols uint8, dependent bool) {
		n, p := int(rows)%10000+1, int(cols)%100+1
		rng := rand.New(rand.NewPCG(seed, 0))
		a, y := mat.NewDense(n, p, nil), make([]float64, n)
		for i := range n {
			y[i] = rng.NormFloat64() / math.Sqrt(float64(n))
			for j := range p {
				a.Set(i, j, rng.NormFloat64()/math.Sqrt(float64(n)))
				if dependent && j%3 == 2 {
					a.Set(i, j, (a.At(i, j-1)-a.At(i, j-2))/2)
				}
			}
		}
		ls, err := solve.QR(t.Context(), a, y, 1e-12)
		if err != nil {
			t.Fatal(err)
		}
		rank := p
		if dependent {
			rank -= p / 3
		}
		if len(ls.Kept) != min(rank, n) {
			t.Fatalf("rank %d, want %d", len(ls.Kept), min(rank, n))
		}
		if dependent && n > 4*p+20 && slices.ContainsFunc(ls.Kept, func(j int) bool { return j%3 == 2 }) {
			t.Errorf("kept %v, not the earlier columns", ls.Kept)
		}
		size, squares, gradient := 1.0, 0.0, make([]float64, p)
		for _, x := range ls.Solution {
			size += math.Abs(x)
		}
		for i, r := range y {
			for k, j := range ls.Kept {
				r -= a.At(i, j) * ls.Solution[k]
			}
			squares += r * r
			for j, v := range a.Row(i) {
				gradient[j] += r * v
			}
		}
		tol := 16 * float64(n+p) * 0x1p-52 // the backward error, for columns of norm up to about 4
		if worst := max(slices.Max(gradient), -slices.Min(gradient), math.Abs(math.Sqrt(squares)-ls.Residual)); !(worst <= tol*size) {
			t.Errorf("the solution misses by %g", worst)
		}
		factor := ls.Factor()
		for k, j := range ls.Kept {
			var miss float64
			for i := range n {
				miss += a.At(i, j) * a.At(i, ls.Kept[k/2])
			}
			for l := range k + 1 {
				miss -= factor.At(k, l) * factor.At(k/2, l)
			}
			if !(math.Abs(miss) <= tol) {
				t.Errorf("RᵀR misses AᵀA by %g in row %d", miss, k)
			}
		}
	})
}
