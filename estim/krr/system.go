package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A table is rows as the solver takes them, unit after unit.
type table struct {
	x      *mat.Dense // features
	y      []float64  // scaled
	noise  []float64  // 1/w, for weights whose mean over the sample is 1
	trend  *mat.Dense // a row for each term; zeros for one that earlier terms span
	starts []int      // unit u is the rows [starts[u], starts[u+1]); nil if none is held out
	pinned []bool     // by unit: without it, the trend can't be fitted

	// live, if not nil, lists the features that x holds. The others are 0 in every row.
	live []int

	// slight says that a gradient on this subset costs little beside the final fit.
	slight bool
}

// maxNoise keeps a row of negligible weight from overflowing the system.
const maxNoise = 1e100

// aliasTol is the share of a term that must be left by the terms before it.
const aliasTol = 1e-7

// table returns the given rows of the sample, or all of them if rows is nil.
func (p *problem) table(rows []int) *table {
	data := p.sample.Data
	if rows != nil {
		data = data.Take(rows)
	}
	t := &table{x: p.encoding.features(data.X), trend: p.encoding.trend(data.X)}
	t.y, t.noise = make([]float64, len(data.Y)), slices.Repeat([]float64{1}, len(data.Y))
	for i, y := range data.Y {
		t.y[i] = p.encoding.scaled(y)
	}
	for i, w := range data.Weights {
		t.noise[i] = min(p.meanWeight/w, maxNoise)
	}
	r := orthonormalize(t.trend.Clone(), aliasTol)
	for k := range p.encoding.terms {
		if r.At(k, k) == 0 {
			clear(t.trend.Row(k))
		}
	}
	return t
}

// setUnits divides the rows into units.
func (t *table) setUnits(starts []int) {
	t.starts, t.pinned = starts, make([]bool, len(starts)-1)
	basis := t.trend.Clone()
	whole := rank(orthonormalize(basis, aliasTol))
	terms, _ := basis.Dims()
	for u := range t.pinned {
		leverage := 0.0
		for k := range terms {
			part := basis.Row(k)[starts[u]:starts[u+1]]
			leverage += asm.Dot(part, part)
		}
		if leverage > 0.999 { // true of at most one unit for each term
			rest := t.trend.Clone()
			for k := range terms {
				clear(rest.Row(k)[starts[u]:starts[u+1]])
			}
			t.pinned[u] = rank(orthonormalize(rest, aliasTol)) < whole
		}
	}
}

// orthonormalize replaces a's rows by orthonormal ones, and returns the upper triangular
// R for which the old aᵀ is the new aᵀ·R. A row of which no more than the share tol is
// left becomes zeros, as does its element of R's diagonal.
func orthonormalize(a *mat.Dense, tol float64) *mat.Dense {
	m, _ := a.Dims()
	r := mat.NewDense(m, m, nil)
	for k := range m {
		row := a.Row(k)
		before := math.Sqrt(asm.Dot(row, row))
		for range 2 { // the second pass removes what rounding left of the first
			for j := range k {
				overlap := asm.Dot(a.Row(j), row)
				asm.Axpy(-overlap, a.Row(j), row)
				r.Row(j)[k] += overlap
			}
		}
		if norm := math.Sqrt(asm.Dot(row, row)); norm > tol*before {
			r.Set(k, k, norm)
			asm.Scale(1/norm, row)
		} else {
			clear(row)
		}
	}
	return r
}

func rank(r *mat.Dense) (count int) {
	m, _ := r.Dims()
	for k := range m {
		if r.At(k, k) != 0 {
			count++
		}
	}
	return count
}

// A bordered is the factored system [A T; Tᵀ 0], where A = K + λ·diag(noise) = L·Lᵀ and
// T holds the trend. With L⁻¹T = Q·R, the leading block of its inverse is
//
//	P = L⁻ᵀ(I − Q·Qᵀ)L⁻¹ = A⁻¹ − V·Vᵀ,   V = L⁻ᵀQ.
type bordered struct {
	factor *solve.Factor
	q      *mat.Dense // Qᵀ
	r      *mat.Dense
}

// factorize adds the penalty to gram, which holds K, and overwrites it with L.
func factorize(ctx context.Context, lim work.Limits, gram *mat.Sym, lambda float64, noise []float64, trend *mat.Dense) (*bordered, error) {
	for i, v := range noise {
		gram.Set(i, i, gram.At(i, i)+min(lambda*v, 1e200))
	}
	factor, err := solve.Cholesky(ctx, gram, lim.Option())
	if err != nil {
		return nil, err
	}
	b := &bordered{factor: factor, q: trend.Clone()}
	for k := range b.terms() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		factor.ForwardVec(b.q.Row(k), b.q.Row(k))
	}
	b.r = orthonormalize(b.q, 0)
	return b, nil
}

func (b *bordered) terms() int {
	m, _ := b.q.Dims()
	return m
}

// project takes from v its part along Q, and returns Qᵀv.
func (b *bordered) project(v []float64) []float64 {
	along := make([]float64, b.terms())
	for k := range along {
		along[k] = asm.Dot(b.q.Row(k), v)
		asm.Axpy(-along[k], b.q.Row(k), v)
	}
	return along
}

// solve returns β = P·y, the trend's coefficients, and yᵀP·y.
func (b *bordered) solve(y []float64) (beta, coef []float64, quadratic float64) {
	beta = make([]float64, len(y))
	b.factor.ForwardVec(beta, y)
	coef = b.project(beta)
	quadratic = asm.Dot(beta, beta)
	b.factor.BackwardVec(beta, beta)
	for k := len(coef) - 1; k >= 0; k-- {
		if pivot := b.r.At(k, k); pivot != 0 {
			coef[k] = (coef[k] - asm.Dot(b.r.Row(k)[k+1:], coef[k+1:])) / pivot
		}
	}
	return beta, coef, quadratic
}

// whitenTerms overwrites values of the trend's terms with R⁻ᵀ times them.
func (b *bordered) whitenTerms(t []float64) {
	for k := range t {
		pivot := b.r.At(k, k)
		if pivot == 0 {
			t[k] = 0
			continue
		}
		t[k] /= pivot
		asm.Axpy(-t[k], b.r.Row(k)[k+1:], t[k+1:])
	}
}

// loadings returns, for the estimate aᵀβ + tᵀcoef, the ℓ that makes it ℓᵀy.
// It overwrites a, with ℓ, and t.
func (b *bordered) loadings(a, t []float64) []float64 {
	b.factor.ForwardVec(a, a)
	b.project(a)
	b.whitenTerms(t)
	for k, v := range t {
		asm.Axpy(v, b.q.Row(k), a)
	}
	b.factor.BackwardVec(a, a)
	return a
}

// trendLogDet returns log det TᵀA⁻¹T.
func (b *bordered) trendLogDet() (sum float64) {
	for k := range b.terms() {
		if pivot := b.r.At(k, k); pivot != 0 {
			sum += 2 * math.Log(pivot)
		}
	}
	return sum
}

// correction returns Vᵀ.
func (b *bordered) correction() *mat.Dense {
	v := b.q.Clone()
	for k := range b.terms() {
		b.factor.BackwardVec(v.Row(k), v.Row(k))
	}
	return v
}
