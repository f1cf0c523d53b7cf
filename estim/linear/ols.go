package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// OLS is least squares, by pivoted QR and a step of refinement in extended precision.
// Its coefficients have standard errors. A column that is a combination of the others
// gets a coefficient of zero and a warning that names it.
type OLS struct {
	NoIntercept bool

	Diagnose  bool
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Fit fits the model to data.
func (o OLS) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return settings{
		method: "ols", noIntercept: o.NoIntercept, contrasts: true, holdOut: o.Diagnose,
		lim: work.Limits{Workers: o.Workers, MaxMemory: o.MaxMemory, Progress: o.Progress},
	}.fit(ctx, data, fitOLS)
}

func fitOLS(ctx context.Context, d *design) (*solution, error) {
	sol := new(solution)
	if err := d.leastSquares(ctx, sol, indices.Sequence[int](len(d.terms))); err != nil {
		return nil, err
	}
	e := sol.exact
	if len(e.kept) == d.freedom() {
		sol.warn(estim.WarnInterpolates, "With %d coefficients for %d rows the fit passes through every row, and its error can't be estimated. Use ridge, lasso or pls.",
			len(d.terms)+d.intercepts(), d.N)
		return sol, nil
	}
	if err := e.infer(ctx, d, sol); err != nil || !d.holdOut {
		return sol, err
	}
	basis, err := e.gather(ctx, d)
	if err == nil {
		err = e.factor.ForwardRows(ctx, basis, d.lim.Option())
	}
	if err != nil {
		return nil, err
	}
	sol.heldOut, err = d.newSmoother(basis, false).residuals(ctx, slices.Repeat([]float64{1}, len(e.kept)))
	sol.noteUnheld()
	return sol, err
}

// An exactFit is a least-squares fit to some of the design's terms.
type exactFit struct {
	kept     []int         // the terms that have a coefficient, in the order of factor
	shrink   []float64     // for each term, what takes it from the design to the factored matrix
	factor   *solve.Factor // of that matrix's inner products
	space    *mat.Dense    // for that matrix
	residual float64       // the norm of the design's residuals

	// These are set by infer.
	spread *spread
	place  []int // each term's index in kept, or −1
}

// leastSquares sets the solution's coefficients to the fit of the given terms.
func (d *design) leastSquares(ctx context.Context, sol *solution, terms []int) error {
	if err := d.reserve("least squares", float64(d.N)*float64(len(terms))*(1+1.0/7)); err != nil {
		return err
	}
	// A value's rounding error is relative to its size before centring, so the rank is
	// judged on columns that had norm 1 then, at n·ε. A few rows still take some dozen roundings.
	e := &exactFit{shrink: make([]float64, len(d.terms))}
	for _, k := range terms {
		e.shrink[k] = 1 / (math.Sqrt(float64(d.N)) * math.Hypot(1, (d.anchor[k]+d.offset[k])/d.scale[k]))
	}
	var ls *solve.LeastSquares
	// Rounding can give a wide design one dimension more than centring left it.
	for e.kept = terms; ls == nil || len(ls.Kept) > d.freedom(); {
		a, err := e.gather(ctx, d)
		if err == nil {
			ls, err = solve.QR(ctx, a, d.y, float64(max(d.N, 32))*0x1p-52, d.lim.Option())
		}
		if err != nil {
			return err
		}
		e.kept = indices.Pick(e.kept, ls.Kept[:min(len(ls.Kept), d.freedom())])
	}
	e.factor, e.residual = ls.Factor(), ls.Residual
	sol.coef, sol.exact = make([]float64, len(d.terms)), e
	aliased := slices.Repeat([]bool{true}, len(d.terms))
	for i, k := range e.kept {
		sol.coef[k], aliased[k] = ls.Solution[i]*e.shrink[k], false
	}
	const named = 20 // a wide table has thousands, which would bury the other warnings
	left := len(terms) - len(e.kept)
	for _, k := range terms {
		if aliased[k] && len(sol.report.Warnings) < named {
			sol.warn(estim.WarnAliased, "The %s is aliased: it is a combination of the other columns, so its coefficient is set to 0.", d.name(k))
			sol.report.Warnings[len(sol.report.Warnings)-1].Column = d.Schema.Name(d.terms[k].column)
			left--
		}
	}
	if left > 0 {
		sol.warn(estim.WarnAliased, "%d more columns are aliased, and have a coefficient of 0.", left)
	}
	sol.report.DegreesOfFreedom = estim.Fixed(float64(len(e.kept) + d.intercepts()))
	return nil
}

// gather returns the kept terms as they are factored.
func (e *exactFit) gather(ctx context.Context, d *design) (*mat.Dense, error) {
	shrink := indices.Pick(e.shrink, e.kept)
	if e.space == nil {
		e.space = mat.NewDense(d.N, len(e.kept), nil)
	}
	a := e.space.Slice(0, d.N, 0, len(e.kept))
	return a, d.inBands(ctx, len(d.terms), func(_, lo, hi int) {
		buf := blocks.Get((hi - lo) * len(d.terms))
		defer blocks.Put(buf)
		z := d.makeRows(*buf, lo, hi)
		for i := range hi - lo {
			from, to := z.Row(i), a.Row(lo+i)
			for c, k := range e.kept {
				to[c] = from[k] * shrink[c]
			}
		}
	})
}

// infer finds what standard errors and intervals need.
func (e *exactFit) infer(ctx context.Context, d *design, sol *solution) error {
	rank := len(e.kept)
	if err := d.reserve("the standard errors", 3*float64(rank)*float64(rank)); err != nil {
		return err
	}
	s := &spread{freedom: d.freedom() - rank}
	s.sigma = e.residual / math.Sqrt(float64(s.freedom)) * d.targetScale()
	s.base = float64(d.intercepts()) / float64(d.N)
	e.place = slices.Repeat([]int{-1}, len(d.terms))
	inverse := mat.NewDense(rank, rank, nil)
	for i, k := range e.kept {
		s.axes = append(s.axes, axis{d.terms[k], d.anchor[k], d.offset[k], d.scale[k] / e.shrink[k]})
		inverse.Set(i, i, 1)
		e.place[k] = i
	}
	if err := e.factor.ForwardRows(ctx, inverse, d.lim.Quiet().Option()); err != nil {
		return err
	}
	for i := range rank {
		s.inverse = append(s.inverse, inverse.Row(i)[i:]...)
	}
	e.spread = s
	sol.detail("residual_sd", s.sigma*math.Sqrt(d.MeanWeight))
	sol.detail("r_squared", 1-e.residual*e.residual/asm.Dot(d.y, d.y))
	if !d.noIntercept {
		sol.detail("intercept_se", s.sigma*math.Sqrt(s.leverage(make([]float64, d.P))))
	}
	return nil
}

// stdErr returns the standard error of term k's slope, less that of term first if contrast.
func (e *exactFit) stdErr(k, first int, contrast bool) estim.Param {
	s, i := e.spread, e.place[k]
	if i < 0 {
		return estim.Param{}
	}
	sum := make([]float64, len(e.kept))
	copy(sum[i:], s.row(i))
	if j := e.place[first]; contrast && j >= 0 {
		asm.Axpy(-s.axes[i].scale/s.axes[j].scale, s.row(j), sum[j:])
	}
	return estim.Fixed(s.sigma / s.axes[i].scale * math.Sqrt(asm.Dot(sum, sum)))
}
