package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// A criterion scores parameters on a table, in nats; lower is better.
type criterion uint8

const (
	// likelihood is the negative restricted log likelihood of the Gaussian process
	// whose mean the fit is, with its scale profiled out (Harville, 1977):
	//
	//	(n−m)/2·log yᵀPy + ½·log det A + ½·log det TᵀA⁻¹T.
	//
	// It is steady on few rows, but trusts the kernel to describe the truth.
	likelihood criterion = iota

	// heldOutError is units/2·log of the leave-one-out mean squared error. It trusts
	// nothing, and is noisier.
	heldOutError
)

// A setting is a point at which to score.
type setting struct {
	kernel    kern.Kernel
	bandwidth []float64 // by feature
	lambda    float64

	// unitVariance is that of an effect which the rows of a unit share. It keeps the
	// likelihood from crediting the kernel with their likeness.
	unitVariance float64
}

// A gradient holds a criterion's derivatives by the logarithms of a setting's fields.
type gradient struct {
	bandwidth            []float64
	lambda, unitVariance float64

	// precision, for the likelihood, is the mean of P's diagonal times the noise. The
	// residuals keep λ times that of the degrees of freedom.
	precision float64

	// ceiling, if set, is the likelihood from which a search will reject a setting. The
	// derivatives, which take twice as long as the value, are then left alone.
	ceiling estim.Param
}

func (g *gradient) wanted(value float64) bool {
	if g == nil {
		return false
	}
	ceiling, set := g.ceiling.Get()
	return !set || value < ceiling
}

// A scorer evaluates criteria on one table, in memory that it reuses.
type scorer struct {
	*table
	lim   work.Limits
	gram  *mat.Sym
	trust float64 // for each row, the gain for which a search takes its last step unseen

	full *mat.Dense // both triangles of P, for the gradient of heldOutError
}

// scorerValues returns how many float64 values a scorer of n rows may hold.
func scorerValues(n, width int) float64 {
	return mat.SymValues(n) + float64(n)*(float64(n)+4*float64(width))
}

// exactFit is the mean square below which scaled residuals are rounding error.
const exactFit = 1e-26

// score returns the criterion at a setting, or +Inf if its system is singular, and
// fills grad unless that is nil. For a kernel of the caller's it leaves out the bandwidths.
func (s *scorer) score(ctx context.Context, c criterion, at setting, grad *gradient) (value float64, err error) {
	b, err := s.factorize(ctx, at)
	if singular(err) {
		return math.Inf(1), nil
	} else if err != nil {
		return 0, err
	}
	// Given a gradient to fill, each criterion leaves in s.gram its derivative by A.
	if c == likelihood {
		value, err = s.likelihood(ctx, b, grad)
	} else {
		value, err = s.heldOutError(ctx, b, grad != nil)
	}
	if c == likelihood && !grad.wanted(value) {
		grad = nil
	}
	if math.IsNaN(value) {
		value = math.Inf(1)
	}
	if err != nil || grad == nil || math.IsInf(value, 1) {
		return value, err
	}
	grad.lambda, grad.unitVariance = 0, 0
	for i, noise := range s.noise {
		grad.lambda += s.gram.At(i, i) * noise * at.lambda
	}
	if at.unitVariance > 0 {
		s.eachPairInUnit(func(i, j int, copies float64) { grad.unitVariance += copies * s.gram.At(i, j) * at.unitVariance })
	}
	if grad.bandwidth == nil {
		return value, nil
	}
	slopes := s.held(grad.bandwidth)
	err = kern.BandwidthGradient(ctx, slopes, at.kernel, s.x, s.held(at.bandwidth), s.gram, s.lim.Option())
	for k, f := range s.live {
		grad.bandwidth[f] = slopes[k]
	}
	return value, err
}

func (s *scorer) factorize(ctx context.Context, at setting) (b *bordered, err error) {
	if s.gram == nil {
		if s.gram, err = mat.NewSym(len(s.y), s.lim.Option()); err != nil {
			return nil, err
		}
	}
	if err := kern.Fill(ctx, s.gram, at.kernel, s.x, s.held(at.bandwidth), s.lim.Option()); err != nil {
		return nil, err
	}
	if at.unitVariance > 0 {
		s.eachPairInUnit(func(i, j int, _ float64) { s.gram.Set(i, j, s.gram.At(i, j)+at.unitVariance) })
	}
	return factorize(ctx, s.lim, s.gram, at.lambda, s.noise, s.trend)
}

// eachPairInUnit visits the lower triangle of each unit's block, and says how many
// copies of each element the whole block has.
func (t *table) eachPairInUnit(visit func(i, j int, copies float64)) {
	for unit, hi := range t.starts[1:] {
		for i := t.starts[unit]; i < hi; i++ {
			for j := t.starts[unit]; j < i; j++ {
				visit(i, j, 2)
			}
			visit(i, i, 1)
		}
	}
}

// invert overwrites the factor, which is s.gram, with P.
func (s *scorer) invert(ctx context.Context, b *bordered) error {
	v := b.correction()
	if _, err := b.factor.Inverse(ctx, s.lim.Option()); err != nil {
		return err
	}
	for k := range b.terms() {
		s.gram.AddOuter(-1, v.Row(k), v.Row(k))
	}
	return nil
}

func (s *scorer) likelihood(ctx context.Context, b *bordered, grad *gradient) (float64, error) {
	beta, _, quadratic := b.solve(s.y)
	free := float64(len(s.y) - rank(b.r))
	quadratic += exactFit
	value := (free*math.Log(quadratic) + b.factor.LogDet() + b.trendLogDet()) / 2
	if !grad.wanted(value) {
		return value, nil
	}
	// The derivative by A is (P − (n−m)/yᵀPy·β·βᵀ)/2.
	if err := s.invert(ctx, b); err != nil {
		return 0, err
	}
	grad.precision = 0
	for i, noise := range s.noise {
		grad.precision += s.gram.At(i, i) * noise / float64(len(s.y))
	}
	s.gram.AddOuter(-free/quadratic, beta, beta)
	s.gram.Scale(0.5)
	return value, nil
}

// trendLikelihood returns the likelihood of the trend alone: its limit as λ grows.
func (t *table) trendLikelihood() float64 {
	b, y := &bordered{q: t.trend.Clone()}, slices.Clone(t.y)
	logDet := 0.0
	for i, noise := range t.noise {
		y[i], logDet = y[i]/math.Sqrt(noise), logDet+math.Log(noise)
		for k := range b.terms() {
			b.q.Row(k)[i] /= math.Sqrt(noise)
		}
	}
	b.r = orthonormalize(b.q, 0)
	b.project(y)
	return (float64(len(y)-rank(b.r))*math.Log(asm.Dot(y, y)+exactFit) + logDet + b.trendLogDet()) / 2
}

func (s *scorer) heldOutError(ctx context.Context, b *bordered, differentiate bool) (value float64, err error) {
	beta, _, _ := b.solve(s.y)
	var h *holdOut
	if !differentiate {
		h, err = b.holdOut(ctx, s.lim, s.table)
	} else if err = s.invert(ctx, b); err == nil {
		h, err = newHoldOut(ctx, s.lim, s.table, func(_, i, j int) float64 { return s.gram.At(i, j) })
	}
	if err != nil {
		return 0, err
	}
	for unit, lost := range h.lost {
		if lost && !s.pinned[unit] { // to rounding, which must not pass for a smaller error
			return math.Inf(1), nil
		}
	}
	residuals := h.divide(beta, 0)
	mean, weight := h.meanSquare(residuals)
	mean += exactFit
	units := float64(len(s.pinned))
	if value = units / 2 * math.Log(mean); !differentiate {
		return value, nil
	}
	pull := make([]float64, len(beta))
	for i, r := range residuals {
		pull[i] = units / (mean * weight) * r / s.noise[i]
	}
	return value, s.chainResiduals(ctx, beta, residuals, h.divide(pull, 0))
}

// chainResiduals replaces P in s.gram by the derivative by A of a function of the
// held-out residuals r, given u = P_gg⁻¹ times its derivative by r. As dP = −P·dA·P,
// and with P_g the columns of P for unit g, that is the symmetric part of
//
//	Σ_g (P_g·u_g)(P_g·r_g)ᵀ − (P·u)·βᵀ.
func (s *scorer) chainResiduals(ctx context.Context, beta, r, u []float64) error {
	n := len(beta)
	if s.full == nil {
		s.full = mat.NewDense(n, n, nil)
	}
	pu := make([]float64, n)
	s.gram.MulVec(pu, u)
	s.gram.CopyTo(s.full)
	s.gram.Zero()

	// The symmetric part of a·bᵀ is ((a+b)(a+b)ᵀ − (a−b)(a−b)ᵀ)/4, and for a unit of one
	// row a and b are parallel. The sums overwrite the rows of P that have been used.
	var differences []float64
	a, b := make([]float64, n), make([]float64, n)
	for unit, hi := range s.starts[1:] {
		lo := s.starts[unit]
		uu, rr := asm.Dot(u[lo:hi], u[lo:hi]), asm.Dot(r[lo:hi], r[lo:hi])
		if hi == lo+1 || uu*rr == 0 {
			copy(s.full.Row(unit), s.full.Row(lo))
			asm.Scale(math.Sqrt(math.Sqrt(uu*rr)), s.full.Row(unit))
			continue
		}
		block := s.full.Slice(lo, hi, 0, n)
		block.TMulVec(a, u[lo:hi])
		block.TMulVec(b, r[lo:hi])
		balance := math.Sqrt(math.Sqrt(rr / uu)) // so that neither drowns the other
		asm.Scale(balance/2, a)
		copy(s.full.Row(unit), a)
		asm.Axpy(0.5/balance, b, s.full.Row(unit))
		asm.Axpy(-0.5/balance, b, a)
		differences = append(differences, a...)
	}
	if err := s.gram.AddGram(ctx, 1, s.full.Slice(0, len(s.pinned), 0, n), s.lim.Option()); err != nil {
		return err
	}
	s.gram.AddOuter(-1, pu, beta)
	return s.gram.AddGram(ctx, -1, mat.NewDense(len(differences)/n, n, differences), s.lim.Option())
}
