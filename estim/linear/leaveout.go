package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A smoother is a family of fits whose residuals are M·y, where for some gains g
//
//	M = I − root·rootᵀ/n − U·diag(g)·Uᵀ   or, in the dual form,   M = U·diag(g)·Uᵀ.
//
// Leaving out a set S of rows then gives the residuals (M_SS)⁻¹·(M·y)_S with no refit.
// The dual form subtracts nothing, so it stays accurate as the fit nears every row.
type smoother struct {
	*design
	u     *mat.Dense
	along []float64 // Uᵀy
	dual  bool
	mean  float64 // 1/n, or 0 with no intercept
}

// leastShare is the least 1 − leverage that is more than rounding. A row under it
// alone decides a coefficient, and can't be predicted from the others.
const leastShare = 1e-11

func (d *design) newSmoother(u *mat.Dense, dual bool) *smoother {
	_, rank := u.Dims()
	s := &smoother{d, u, make([]float64, rank), dual, float64(d.intercepts()) / float64(d.N)}
	u.TMulVec(s.along, d.y)
	return s
}

// residuals returns the held-out residuals for one set of gains.
func (s *smoother) residuals(ctx context.Context, gains []float64) ([]float64, error) {
	residuals := make([]float64, s.N)
	_, err := s.leaveOut(ctx, mat.NewDense(1, len(gains), gains), residuals)
	return residuals, err
}

// leaveOut returns the sum of squared held-out residuals for each row of gains. It
// puts those of the first row in first, unless that is nil.
func (s *smoother) leaveOut(ctx context.Context, gains *mat.Dense, first []float64) ([]float64, error) {
	fits, rank := gains.Dims()
	pulls := mat.NewDense(fits, rank, nil)
	for l := range fits {
		asm.Mul(pulls.Row(l), gains.Row(l), s.along)
	}
	// A task takes whole sets, and enough rows to repay packing the gains.
	starts, largest := []int{0}, 0
	for set := 1; set < len(s.cuts); set++ {
		if rows := s.cuts[set] - s.cuts[starts[len(starts)-1]]; rows >= 192 || set == len(s.cuts)-1 {
			starts, largest = append(starts, set), max(largest, rows)
		}
	}
	lim := s.lim.Sized(float64(s.N) * float64(fits+8) * float64(4*rank+100))
	each := float64(largest) * float64(2*fits+2*rank+1)
	if err := s.reserve("leaving out the groups", float64(min(lim.Workers, len(starts)-1))*each); err != nil {
		return nil, err
	}
	spaces, sums := make([][]float64, lim.Workers), mat.NewDense(len(starts)-1, fits, nil)
	err := lim.Run(ctx, "leaving rows out", len(starts)-1, func(worker, task int) error {
		if spaces[worker] == nil {
			spaces[worker] = make([]float64, largest*(2*fits+rank+1))
		}
		cuts := s.cuts[starts[task] : starts[task+1]+1]
		residuals, err := s.leaveSets(ctx, cuts, gains, pulls, spaces[worker])
		if err != nil {
			return err
		}
		for l := range fits {
			sums.Set(task, l, asm.Dot(residuals.Row(l), residuals.Row(l)))
		}
		if first != nil {
			copy(first[cuts[0]:], residuals.Row(0))
		}
		return nil
	})
	squares := make([]float64, fits)
	sums.TMulVec(squares, slices.Repeat([]float64{1}, len(starts)-1))
	return squares, err
}

// leaveSets returns a row of held-out residuals for each row of gains, for the
// neighbouring sets between cuts.
func (s *smoother) leaveSets(ctx context.Context, cuts []int, gains, pulls *mat.Dense, space []float64) (*mat.Dense, error) {
	lo, hi := cuts[0], cuts[len(cuts)-1]
	fits, rank := gains.Dims()
	m, u := hi-lo, s.u.Slice(lo, hi, 0, rank)
	residuals, shares := mat.NewDense(fits, m, space[:fits*m]), mat.NewDense(fits, m, space[fits*m:2*fits*m])
	space = space[2*fits*m:]
	squares := mat.NewDense(m, rank, space[:m*rank])
	for i := range m {
		asm.Mul(squares.Row(i), u.Row(i), u.Row(i))
	}
	if err := errors.Join(mulT(ctx, residuals, pulls, u), mulT(ctx, shares, gains, squares)); err != nil {
		return nil, err
	}
	for l := range fits {
		residual, share := residuals.Row(l), shares.Row(l)
		if !s.dual {
			for i, root := range s.root[lo:hi] {
				residual[i], share[i] = s.y[lo+i]-residual[i], 1-root*root*s.mean-share[i]
			}
		}
		for set, from := range cuts[:len(cuts)-1] {
			if i := from - lo; cuts[set+1] == from+1 {
				if residual[i] /= share[i]; !s.dual && share[i] < leastShare {
					residual[i] = math.NaN()
				}
			}
		}
	}
	for set, from := range cuts[:len(cuts)-1] {
		if to := cuts[set+1]; to > from+1 {
			if err := s.leaveGroup(ctx, from, to, gains, residuals.Slice(0, fits, from-lo, to-lo), space); err != nil {
				return nil, err
			}
		}
	}
	return residuals, nil
}

// leaveGroup turns the residuals of rows [lo, hi) into those with the rows left out.
// Their block of M is A·Aᵀ in the dual form and I − A·Aᵀ in the primal, where for more
// rows than columns (I − A·Aᵀ)⁻¹ = I + A·(I − Aᵀ·A)⁻¹·Aᵀ is the smaller system.
func (s *smoother) leaveGroup(ctx context.Context, lo, hi int, gains, residuals *mat.Dense, space []float64) error {
	fits, rank := gains.Dims()
	m, sign, floor := hi-lo, -1.0, leastShare
	if s.dual {
		sign, floor = 1, 0
	}
	a, roots := mat.NewDense(m, rank+1, space[:m*(rank+1)]), make([]float64, rank+1)
	block, err := mat.NewSym(min(m, rank+1), s.lim.Option())
	if err != nil {
		return err
	}
	for l := range fits {
		for c, g := range gains.Row(l) {
			roots[c] = math.Sqrt(g)
		}
		for i := range m {
			asm.Mul(a.Row(i)[:rank], s.u.Row(lo+i), roots[:rank])
			a.Set(i, rank, s.root[lo+i]*math.Sqrt(s.mean)*(1-sign)/2)
		}
		block.Zero()
		block.AddDiag((1 - sign) / 2)
		if m <= rank+1 {
			err = block.AddRowGram(ctx, sign, a, mat.Workers(1))
		} else {
			err = block.AddGram(ctx, sign, a, mat.Workers(1))
		}
		if err != nil {
			return err
		}
		factor, _ := solve.Cholesky(ctx, block, mat.Workers(1))
		switch e := residuals.Row(l); {
		case factor == nil || leastPivot(factor, func(int) float64 { return 1 }) < floor:
			asm.Scale(math.NaN(), e)
		case m <= rank+1:
			factor.SolveVec(e, e)
		default:
			a.TMulVec(roots, e)
			factor.SolveVec(roots, roots)
			for i := range e {
				e[i] += asm.Dot(a.Row(i), roots)
			}
		}
	}
	return ctx.Err()
}

// leastPivot returns the least of a factor's pivots, each relative to its scale.
func leastPivot(f *solve.Factor, scale func(i int) float64) float64 {
	least := math.Inf(1)
	for i := range f.Size() {
		least = min(least, f.At(i, i)*f.At(i, i)/scale(i))
	}
	return least
}

// mulT sets dst to a·bᵀ on one goroutine. A few rows of a don't repay packing b.
func mulT(ctx context.Context, dst, a, b *mat.Dense) error {
	rows, _ := a.Dims()
	if rows > 2 {
		return mat.MulT(ctx, dst, a, b, mat.Workers(1))
	}
	for i := range rows {
		b.MulVec(dst.Row(i), a.Row(i))
	}
	return nil
}

// noteUnheld says so if some rows have no held-out residual.
func (s *solution) noteUnheld() {
	var count int
	for _, r := range s.heldOut {
		if math.IsNaN(r) {
			count++
		}
	}
	if count > 0 {
		s.note("The error estimate leaves out %d of the %d rows: without them a coefficient can't be found, as for a level that occurs once.", count, len(s.heldOut))
	}
}
