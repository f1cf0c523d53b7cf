package fuzz

import (
	"testing"

	"github.com/kernreg/kernreg/mat"
)

// dense returns a guarded matrix of random values with a random gap between its rows.
func (r rig) dense(rows, cols int) *mat.Dense {
	gap := r.IntN(4)
	return mat.NewDense(rows, cols+gap, r.guarded(rows*(cols+gap))).Slice(0, rows, gap, cols+gap)
}

// symmetric returns a matrix of random values, and the same with both triangles.
func (r rig) symmetric(n int) (*mat.Sym, *mat.Dense) {
	s, err := mat.NewSym(n)
	r.must(err)
	full := r.dense(n, n)
	s.SetLower(full)
	for i := range n {
		for j := range i {
			full.Set(j, i, full.At(i, j))
		}
	}
	return s, full
}

func (r rig) must(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

// eachElement visits a small matrix whole. Of a large one, where a naive reference
// would be slow, it visits the last row and column and some random elements.
func (r rig) eachElement(rows, cols int, visit func(i, j int)) {
	if rows*cols <= 1200 {
		for at := range rows * cols {
			visit(at/cols, at%cols)
		}
		return
	}
	for at := range 200 {
		visit(r.IntN(rows), r.IntN(cols))
		visit(rows-1, max(cols-1-at, 0))
		visit(max(rows-1-at, 0), cols-1)
	}
}

func naiveDot(x, y []float64) (dot tally) {
	for k, v := range x {
		dot.add(v * y[k])
	}
	return dot
}

func FuzzProducts(f *testing.F) {
	for i, size := range [][3]uint16{{0, 3, 2}, {2, 2, 0}, {1, 1, 1}, {7, 9, 5}, {8, 8, 8}, {25, 33, 17}, {101, 67, 70}, {2051, 3, 9}, {3, 2060, 2}, {9, 10, 2300}} {
		f.Add(uint64(i), size[0], size[1], size[2])
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, cols, depth uint16) {
		onEachLevel(t, seed, func(r rig) {
			m, n, k := int(rows%2400), int(cols%2400), int(depth%2400)
			a, b := r.dense(m, k), r.dense(n, k)
			at, bt := a.Transpose(), b.Transpose()
			for name, multiply := range map[string]func(dst *mat.Dense) error{
				"Mul":  func(dst *mat.Dense) error { return mat.Mul(t.Context(), dst, a, bt) },
				"MulT": func(dst *mat.Dense) error { return mat.MulT(t.Context(), dst, a, b) },
				"TMul": func(dst *mat.Dense) error { return mat.TMul(t.Context(), dst, at, bt) },
			} {
				c := r.dense(m, n)
				r.must(multiply(c))
				r.eachElement(m, n, func(i, j int) { r.nearSum(name, i*n+j, c.At(i, j), naiveDot(a.Row(i), b.Row(j))) })
			}
			x, direct, transposed := r.input(k, 0), r.guarded(m), r.guarded(m)
			a.MulVec(direct, x)
			at.TMulVec(transposed, x)
			for i := range m {
				r.nearSum("MulVec", i, direct[i], naiveDot(a.Row(i), x))
				r.nearSum("TMulVec", i, transposed[i], naiveDot(a.Row(i), x))
			}
		})
	})
}

func FuzzSymmetricProducts(f *testing.F) {
	for i, size := range [][2]uint16{{0, 3}, {3, 0}, {1, 1}, {8, 4}, {9, 7}, {31, 33}, {131, 45}, {10, 1100}} {
		f.Add(uint64(i), size[0], size[1])
	}
	f.Fuzz(func(t *testing.T, seed uint64, size, depth uint16) {
		onEachLevel(t, seed, func(r rig) {
			n, k := int(size%700), int(depth%2400)
			s, full := r.symmetric(n)
			a, u, v, product := r.dense(n, k), r.input(n, 0), r.input(n, 0), r.guarded(n)
			s.MulVec(product, u)
			for i, got := range product {
				r.nearSum("MulVec", i, got, naiveDot(full.Row(i), u))
			}
			s.Add(2, s.Clone())
			s.Scale(0.5)
			s.AddOuter(2, u, v)
			r.must(s.AddRowGram(t.Context(), 2, a))
			r.must(s.AddGram(t.Context(), -1, a.Transpose()))
			both := r.dense(n, n)
			s.CopyTo(both)
			r.eachElement(n, n, func(i, j int) {
				want := naiveDot(a.Row(i), a.Row(j))
				want.size *= 3
				want.add(1.5 * full.At(i, j))
				want.add(u[i] * v[j])
				want.add(v[i] * u[j])
				r.nearSum("element", i*n+j, s.At(i, j), want)
				r.nearSum("copy", i*n+j, both.At(i, j), want)
			})
		})
	})
}
