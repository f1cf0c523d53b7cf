package solve

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// tridiagonalEigen overwrites d, the diagonal of a matrix of norm about 1, with its
// eigenvalues in no order, and returns their eigenvectors as rows. e[k] joins rows
// k−1 and k.
func tridiagonalEigen(ctx context.Context, lim work.Limits, d, e []float64) (*mat.Dense, error) {
	n := len(d)
	buf := scratch.Get(3 * n * n)
	defer scratch.Put(buf)
	vectors := mat.NewDense(n, n, nil)
	return vectors, divide(ctx, lim, d, e, vectors, *buf)
}

// divide tears the matrix into two halves plus |e|·u·uᵀ, where u is ±1 on both
// sides of the tear, and solves the halves. It takes 3n² values of space.
func divide(ctx context.Context, lim work.Limits, d, e []float64, vectors *mat.Dense, space []float64) error {
	n, m := len(d), len(d)/2
	if n < 2 {
		if n == 1 {
			vectors.Set(0, 0, 1)
		}
		return nil
	}
	d[m-1] -= math.Abs(e[m])
	d[m] -= math.Abs(e[m])
	inner := lim
	inner.Workers = max(lim.Goroutines()/2, 1)
	err := lim.Sized(2000*float64(n)*float64(n)).Run(ctx, "", 2, func(_, half int) error {
		lo, hi := half*m, m+half*(n-m)
		return divide(ctx, inner, d[lo:hi], e[lo:hi], vectors.Slice(lo, hi, lo, hi), space[3*lo*lo:])
	})
	if err != nil {
		return err
	}
	// In the halves' eigenvectors, the matrix is diag(d) + ρ·z·zᵀ with ‖z‖ = 1.
	j := junction{d: d, vectors: vectors, split: m, rho: 2 * math.Abs(e[m])}
	for i := range n {
		if i < m {
			j.poles = append(j.poles, pole{i, vectors.At(i, m-1) / math.Sqrt2, upper})
		} else {
			j.poles = append(j.poles, pole{i, vectors.At(i, m) / math.Copysign(math.Sqrt2, e[m]), lower})
		}
	}
	j.deflate()
	return j.merge(ctx, lim, space)
}

// A junction joins the eigenvectors of two halves.
type junction struct {
	d       []float64
	vectors *mat.Dense
	split   int
	rho     float64
	poles   []pole
}

// A pole is an eigenvector of a half that the other half disturbs.
type pole struct {
	row   int
	z     float64
	reach reach
}

// reach says in which halves a vector is not zero.
type reach int

const (
	upper reach = iota
	both
	lower
)

// deflate sorts the poles and drops those that are already eigenvectors of the
// whole: where z is negligible, or a rotation with a close neighbour makes it so.
func (j *junction) deflate() {
	tolerance := 0x1p-51 * max(slices.Max(j.d), -slices.Min(j.d), j.rho, 0x1p-4)
	kept := make([]pole, 0, len(j.poles))
	for _, i := range ascending(j.d) {
		p := j.poles[i]
		if j.rho*math.Abs(p.z) <= tolerance {
			continue
		}
		if len(kept) > 0 {
			q := kept[len(kept)-1]
			norm := math.Sqrt(p.z*p.z + q.z*q.z)
			c, s, dp, dq := p.z/norm, q.z/norm, j.d[p.row], j.d[q.row]
			if math.Abs((dp-dq)*c*s) <= tolerance {
				x, y := j.vectors.Row(p.row), j.vectors.Row(q.row)
				for k := range x {
					x[k], y[k] = c*x[k]+s*y[k], c*y[k]-s*x[k]
				}
				j.d[p.row], j.d[q.row] = dp-s*s*(dp-dq), dq+s*s*(dp-dq)
				if p.z = norm; p.reach != q.reach {
					p.reach = both
				}
				kept = kept[:len(kept)-1]
			}
		}
		kept = append(kept, p)
	}
	j.poles = kept
}

// merge replaces the poles' values and vectors by those of the whole.
func (j *junction) merge(ctx context.Context, lim work.Limits, space []float64) error {
	k, n := len(j.poles), len(j.d)
	if k == 0 {
		return nil
	}
	small := make([]float64, 4*k)
	d, squares, z, roots := small[:k], small[k:2*k], small[2*k:3*k], small[3*k:]
	for i, p := range j.poles {
		d[i], squares[i], z[i] = j.d[p.row], j.rho*p.z*p.z, 1
	}
	gaps := mat.NewDense(k, k, space[:k*k]) // row i is d − λᵢ
	rows := lim.Sized(400 * float64(k) * float64(k))
	err := rows.Split(ctx, "", k, 32, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			roots[i] = secularRoot(gaps.Row(i), d, squares, i)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Vectors are orthogonal only if built from the z for which the computed roots
	// are exact (Gu and Eisenstat): zₗ² ∝ Πᵢ (dₗ−λᵢ) / Πᵢ≠ₗ (dₗ−dᵢ).
	for i := range k {
		for l, gap := range gaps.Row(i) {
			if l != i {
				gap /= d[l] - d[i]
			}
			z[l] *= gap
		}
	}
	// Sorting the old vectors by reach lets the products skip their zeros.
	old, place := mat.NewDense(k, n, space[k*k:][:k*n]), make([]int, k)
	var end [lower + 1]int
	next := 0
	for r := range end {
		for l, p := range j.poles {
			if p.reach == reach(r) {
				z[l] = math.Copysign(math.Sqrt(math.Abs(z[l])), p.z)
				copy(old.Row(next), j.vectors.Row(p.row))
				place[l] = next
				next++
			}
		}
		end[r] = next
	}
	j.vacate()
	mix := mat.NewDense(k, k, space[k*k+k*n:][:k*k])
	err = rows.Split(ctx, "", k, 32, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			row := mix.Row(i)
			for l, gap := range gaps.Row(i) {
				row[place[l]] = z[l] / gap
			}
			asm.Scale(1/math.Sqrt(asm.Dot(row, row)), row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, part := range [][4]int{{0, end[both], 0, j.split}, {end[upper], k, j.split, n}} {
		lo, hi, left, right := part[0], part[1], part[2], part[3]
		if err := product(ctx, lim, j.vectors.Slice(0, k, left, right), mix.Slice(0, k, lo, hi), old.Slice(lo, hi, left, right)); err != nil {
			return err
		}
	}
	copy(j.d, roots)
	return nil
}

// vacate frees the first rows for the new vectors, by moving deflated ones from there
// to rows that the poles have left.
func (j *junction) vacate() {
	taken := make([]bool, len(j.d))
	for _, p := range j.poles {
		taken[p.row] = true
	}
	from := 0
	for _, p := range j.poles {
		if p.row >= len(j.poles) {
			from += slices.Index(taken[from:], false)
			copy(j.vectors.Row(p.row), j.vectors.Row(from))
			j.d[p.row] = j.d[from]
			from++
		}
	}
}

// product is mat.Mul, but spares the many tiny products its packing.
func product(ctx context.Context, lim work.Limits, dst, a, b *mat.Dense) error {
	rows, depth := a.Dims()
	if rows > 16 {
		return mat.Mul(ctx, dst, a, b, lim.Option())
	}
	for i := range rows {
		if clear(dst.Row(i)); depth > 0 {
			b.TMulVec(dst.Row(i), a.Row(i))
		}
	}
	return nil
}

// secularRoot returns the root λ of f(λ) = 1 + Σ squares[l]/(d[l]−λ) that follows
// d[i], and puts d − λ in gaps. It measures λ from the nearer pole, which keeps
// every gap accurate, and steps to the root of a model with the two neighbouring
// poles (Li's middle way), or bisects if that leaves the bracket.
func secularRoot(gaps, d, squares []float64, i int) float64 {
	last := i == len(d)-1
	origin, lo, hi := d[i], 0.0, 0.0
	if last {
		for _, s := range squares {
			hi += 2 * s // twice the bound, so that the first trial is the bound
		}
	} else {
		hi = d[i+1] - d[i]
	}
	shift := hi / 2
	for step := 0; ; step++ {
		below, belowSlope := poleSums(gaps[:i+1], d, squares, origin, shift)
		above, aboveSlope := poleSums(gaps[i+1:], d[i+1:], squares[i+1:], origin, shift)
		f, slope := 1+below+above, belowSlope+aboveSlope
		if math.Abs(f) <= 0x1p-52*(1+4*(above-below)+math.Abs(shift)*slope) {
			return origin + shift
		}
		switch {
		case f > 0:
			hi = shift
		case step == 0 && !last:
			origin, shift, lo, hi = d[i+1], -shift, -shift, 0
		default:
			lo = shift
		}
		next := shift + gaps[i]*f/(f-gaps[i]*slope)
		if !last {
			left, right := gaps[i], gaps[i+1]
			a, b, c := (left+right)*f-left*right*slope, left*right*f, f-left*belowSlope-right*aboveSlope
			if root := math.Sqrt(math.Abs(a*a - 4*b*c)); a <= 0 {
				next = shift + (a-root)/(2*c)
			} else {
				next = shift + 2*b/(a+root)
			}
		}
		if !(next > lo && next < hi) || step > 40 {
			next = (lo + hi) / 2
		}
		if !(next > lo && next < hi) { // no number is left between them
			return origin + shift
		}
		shift = next
	}
}

// poleSums returns the terms of the secular function for len(gaps) poles, and their derivative.
func poleSums(gaps, d, squares []float64, origin, shift float64) (sum, slope float64) {
	d, squares = d[:len(gaps)], squares[:len(gaps)]
	for l := range gaps {
		gaps[l] = d[l] - origin - shift
		inverse := 1 / gaps[l]
		term := squares[l] * inverse
		sum += term
		slope += term * inverse
	}
	return sum, slope
}
