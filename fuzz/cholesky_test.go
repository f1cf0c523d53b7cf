package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// definite returns a matrix whose eigenvalues lie between 1 and 5 times scale, with
// both triangles too. A random symmetric matrix of uniform values has a norm near 1.2√n.
func (r rig) definite(n int, scale float64) (*mat.Sym, *mat.Dense) {
	s, full := r.symmetric(n)
	s.Scale(scale / math.Sqrt(float64(n)+4))
	s.AddDiag(3 * scale)
	s.CopyTo(full)
	return s, full
}

func factorRow(f *solve.Factor, i int) []float64 {
	row := make([]float64, f.Size())
	for j := range row {
		row[j] = f.At(i, j)
	}
	return row
}

// Cholesky's method is backward stable: |A − L·Lᵀ| is within the bound of the sums
// |L|·|Lᵀ|, and solutions have residuals of that size. With a condition number
// under 5, the solutions and the inverse are themselves good to a few times n·ulp.
func FuzzCholesky(f *testing.F) {
	for i, n := range []uint16{0, 1, 2, 7, 8, 9, 23, 24, 25, 33, 50, 97, 281} {
		f.Add(uint64(i), n, int8(20*i))
	}
	f.Fuzz(func(t *testing.T, seed uint64, size uint16, magnitude int8) {
		onEachLevel(t, seed, func(r rig) {
			n, scale := int(size%900), math.Ldexp(1, 6*int(magnitude))
			s, a := r.definite(n, scale)
			chol, err := solve.Cholesky(t.Context(), s)
			r.must(err)
			l := mat.NewDense(n, n, nil)
			var logDet tally
			for i := range n {
				copy(l.Row(i), factorRow(chol, i))
				logDet.add(2 * math.Log(l.At(i, i)))
			}
			r.eachElement(n, n, func(i, j int) { r.nearSum("L·Lᵀ", i*n+j, a.At(i, j), naiveDot(l.Row(i), l.Row(j))) })
			r.nearSum("LogDet", 0, chol.LogDet(), logDet)

			tol := 8 * float64(n+4) * ulp
			y, x, rows := r.input(n, 0), r.guarded(n), r.dense(1+r.IntN(60), n)
			before := rows.Clone()
			chol.SolveVec(x, y)
			r.must(chol.ForwardRows(t.Context(), rows))
			for i := range n {
				r.near("A·x", i, naiveDot(a.Row(i), x).sum, y[i], tol)
			}
			count, _ := rows.Dims()
			r.eachElement(count, n, func(i, j int) { r.near("L·row", j, naiveDot(l.Row(j), rows.Row(i)).sum, before.At(i, j), tol) })

			r.checkInverses(chol, a, tol, scale)
		})
	})
}

func (r rig) checkInverses(chol *solve.Factor, a *mat.Dense, tol, scale float64) {
	n := chol.Size()
	diagonal, starts := r.guarded(n), []int{0, n}
	for range r.IntN(n/2 + 1) {
		starts = append(starts, r.IntN(n+1))
	}
	slices.Sort(starts)
	r.must(chol.InverseDiag(r.Context(), diagonal))
	blocks, err := chol.InverseBlocks(r.Context(), starts)
	r.must(err)
	inverse, err := chol.Inverse(r.Context())
	r.must(err)
	full := r.dense(n, n)
	inverse.CopyTo(full)
	r.eachElement(n, n, func(i, j int) {
		r.near("A·A⁻¹", i*n+j, naiveDot(a.Row(i), full.Row(j)).sum, map[bool]float64{true: 1}[i == j], tol)
	})
	for i, got := range diagonal {
		r.near("InverseDiag", i, got, inverse.At(i, i), tol/scale)
	}
	for g, block := range blocks {
		r.eachElement(block.Size(), starts[g+1]-starts[g], func(i, j int) {
			r.near("InverseBlocks", g, block.At(i, j), inverse.At(starts[g]+i, starts[g]+j), tol/scale)
		})
	}
}
