package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// Ridge minimises Σ wᵢ(yᵢ − b − xᵢ·β)² + λ‖β‖². It solves the primal form, with a row
// for each column, or the dual, with one for each row, whichever is smaller.
type Ridge struct {
	Lambda      estim.Param // by default, the one with the least leave-one-out error
	NoScale     bool
	NoIntercept bool

	Diagnose  bool
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Fit fits the model to data.
func (r Ridge) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	if err := checkLambda(r.Lambda); err != nil {
		return nil, err
	}
	_, fixed := r.Lambda.Get()
	return settings{
		method: "ridge", noIntercept: r.NoIntercept, noScale: r.NoScale, holdOut: r.Diagnose || !fixed,
		lim: work.Limits{Workers: r.Workers, MaxMemory: r.MaxMemory, Progress: r.Progress},
	}.fit(ctx, data, r.solve)
}

func (r Ridge) solve(ctx context.Context, d *design) (*solution, error) {
	if err := d.store(ctx); err != nil {
		return nil, err
	}
	size := min(d.N, len(d.terms))
	if err := d.reserve("ridge", 2*mat.SymValues(size)+float64(size)*float64(size)); err != nil {
		return nil, err
	}
	gram, err := d.gram(ctx, d.wide())
	if err != nil {
		return nil, err
	}
	sol := &solution{report: estim.Summary{Lambda: r.Lambda}}
	lambda, fixed := r.Lambda.Get()
	if fixed {
		// Past this bound every coefficient is zero to rounding, and sums could overflow.
		lambda = min(lambda/d.MeanWeight/d.unit/d.unit, 1e100)
		if done, err := d.ridgeByCholesky(ctx, sol, gram, lambda); done || err != nil {
			return sol, err
		}
	}
	s, err := d.newSpectrum(ctx, gram)
	if err != nil {
		return nil, err
	}
	if !fixed {
		lambda, err = s.tune(ctx, sol)
	} else if d.holdOut {
		sol.heldOut, err = s.smoother.residuals(ctx, s.gains(nil, lambda))
	}
	if err != nil {
		return nil, err
	}
	s.solve(sol, lambda)
	if smallest := s.values[len(s.values)-1]; (fixed || d.noScale) && smallest+lambda < 1e3*s.noise {
		sol.warn(estim.WarnIllConditioned, "The columns are collinear, or of very different sizes, and lambda is too small to make up for it: directions lost to rounding got no weight. Raise lambda, scale the columns or use ols.")
	}
	sol.noteUnheld()
	return sol, nil
}

// ridgeByCholesky solves for one λ, unless the system is too close to singular.
func (d *design) ridgeByCholesky(ctx context.Context, sol *solution, gram *mat.Sym, lambda float64) (done bool, err error) {
	system := gram.Clone()
	system.AddDiag(lambda)
	if d.wide() && !d.noIntercept {
		// Centred rows are singular along root, where the solution has no part.
		system.AddOuter(trace(gram)/float64(d.N)/float64(d.N), d.root, d.root)
	}
	factor, _ := solve.Cholesky(ctx, system, d.lim.Option())
	if factor == nil || leastPivot(factor, func(i int) float64 { return gram.At(i, i) + lambda }) < 1e-8 {
		return false, ctx.Err()
	}
	sol.coef = make([]float64, len(d.terms))
	basis := d.z
	if d.wide() {
		dual := make([]float64, d.N)
		factor.SolveVec(dual, d.y)
		d.z.TMulVec(sol.coef, dual)
	} else {
		d.z.TMulVec(sol.coef, d.y)
		factor.SolveVec(sol.coef, sol.coef)
	}
	if !d.holdOut {
		return true, nil
	}
	if d.wide() {
		basis = mat.NewDense(d.N, d.N, nil) // the matrix that centres
		for i, root := range d.root {
			basis.Set(i, i, 1)
			asm.Axpy(-root*float64(d.intercepts())/float64(d.N), d.root, basis.Row(i))
		}
	}
	if err := factor.ForwardRows(ctx, basis, d.lim.Option()); err != nil {
		return false, err
	}
	values, _ := basis.Raw()
	freedom := asm.Dot(values, values)
	if d.wide() {
		freedom = max(float64(d.freedom())-lambda*freedom, 0)
	}
	sol.report.DegreesOfFreedom = estim.Fixed(freedom + float64(d.intercepts()))
	sol.heldOut, err = d.newSmoother(basis, d.wide()).residuals(ctx, slices.Repeat([]float64{1}, factor.Size()))
	sol.noteUnheld()
	return true, err
}

// A spectrum gives the ridge fit for any λ from one eigendecomposition.
type spectrum struct {
	*design
	values   []float64 // largest first; those under noise are 0
	vectors  *mat.Dense
	rank     int
	noise    float64
	smoother *smoother
}

// newSpectrum destroys gram and, in the primal form, the design's columns.
func (d *design) newSpectrum(ctx context.Context, gram *mat.Sym) (*spectrum, error) {
	count := gram.Size()
	if err := d.reserve("the eigenvectors", mat.SymValues(count)+solve.EigenSpace(count)); err != nil {
		return nil, err
	}
	if d.wide() && !d.noIntercept {
		// Make the eigenvalue along root negative, so that it mixes with no other and comes last.
		gram.AddOuter(-trace(gram)/float64(d.N)/float64(d.N), d.root, d.root)
		count--
	}
	values, vectors, err := solve.Eigen(ctx, gram, count, d.lim.Option())
	if err != nil {
		return nil, err
	}
	s := &spectrum{design: d, values: values[:count], vectors: vectors, noise: eigenNoise(values[0], count)}
	for s.rank < count && values[s.rank] > s.noise {
		s.rank++
	}
	clear(s.values[s.rank:])
	if d.wide() {
		s.smoother = d.newSmoother(vectors.Transpose(), true)
		return s, nil
	}
	// U = Z·V takes Z's place.
	const rows = 384
	lim, basis := d.lim.Sized(2*float64(d.N)*float64(count)*float64(count+20)), vectors.Slice(0, s.rank, 0, count)
	spaces := make([]*mat.Dense, lim.Workers)
	err = lim.Split(ctx, "rotating", d.N, rows, func(worker, lo, hi int) error {
		if spaces[worker] == nil {
			spaces[worker] = mat.NewDense(min(rows, d.N), s.rank, nil)
		}
		u := spaces[worker].Slice(0, hi-lo, 0, s.rank)
		err := mulT(ctx, u, d.z.Slice(lo, hi, 0, count), basis)
		for i := lo; i < hi; i++ {
			copy(d.z.Row(i), u.Row(i-lo))
		}
		return err
	})
	s.smoother = d.newSmoother(d.z.Slice(0, d.N, 0, s.rank), false)
	return s, err
}

// eigenNoise returns the size under which an eigenvalue of a Gram matrix is rounding error.
func eigenNoise(largest float64, size int) float64 { return largest * float64(size+32) * 0x1p-52 }

// gains appends the smoother's gains for λ to dst.
func (s *spectrum) gains(dst []float64, lambda float64) []float64 {
	if s.rank < len(s.values) {
		lambda = max(lambda, 1e3*s.noise) // or the rounding in null vectors would swamp the rest
	}
	for _, v := range s.values[:len(s.smoother.along)] {
		dst = append(dst, 1/(v+lambda))
	}
	return dst
}

// tune returns the λ with the least held-out error: the best of a grid that spans
// the spectrum, moved to the lowest point of a parabola through it and its neighbours.
func (s *spectrum) tune(ctx context.Context, sol *solution) (float64, error) {
	const step = math.Ln10 / 3
	var grid, gains []float64
	smallest := s.values[s.rank-1]
	for lambda := 1e4 * s.values[0]; lambda > max(1e-3*smallest, s.noise); lambda *= math.Exp(-step) {
		grid = append(grid, lambda)
	}
	even := len(grid)
	grid = append(grid, 1e-6*smallest, 1e-9*smallest) // for a target with next to no noise
	for _, lambda := range grid {
		gains = s.gains(gains, lambda)
	}
	squares, err := s.smoother.leaveOut(ctx, mat.NewDense(len(grid), len(s.smoother.along), gains), nil)
	if err != nil {
		return 0, err
	}
	best := s.least(squares)
	if best > 0 && best < even-1 {
		before, after := squares[best-1]-squares[best], squares[best+1]-squares[best]
		if move := (before - after) / (before + after) / 2; math.Abs(move) <= 0.5 {
			grid[best] *= math.Exp(-step * move)
		}
	}
	if sol.heldOut, err = s.smoother.residuals(ctx, s.gains(nil, grid[best])); err != nil {
		return 0, err
	}
	lambda := grid[best]
	squares[best] = asm.Dot(sol.heldOut, sol.heldOut)
	asm.Scale(s.MeanWeight*s.unit*s.unit, grid)
	sol.report.Lambda, sol.report.Tuned = estim.Fixed(grid[best]), []string{"lambda"}
	if !math.IsNaN(squares[best]) {
		sol.report.Path = s.errorPath("lambda", grid, squares, best)
	}
	if best >= even-1 {
		sol.note("The held-out error fell all the way to the smallest lambda, where the penalty has no effect.")
	}
	return lambda, nil
}

func (s *spectrum) solve(sol *solution, lambda float64) {
	weights, freedom := make([]float64, len(s.values)), float64(s.intercepts())
	for c, v := range s.values[:s.rank] {
		weights[c] = s.smoother.along[c] / (v + lambda)
		freedom += v / (v + lambda)
	}
	_, size := s.vectors.Dims()
	sol.coef, sol.report.DegreesOfFreedom = make([]float64, size), estim.Fixed(freedom)
	if s.vectors.TMulVec(sol.coef, weights); s.wide() {
		sol.coef = s.primal(sol.coef)
	}
}

// primal returns the coefficients Zᵀ·a of the dual solution a.
func (d *design) primal(a []float64) []float64 {
	coef := make([]float64, len(d.terms))
	d.z.TMulVec(coef, a)
	return coef
}
