package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Criterion is the way in which the size of a subset is chosen.
type Criterion string

// The criteria. With k terms, AIC is n·log(RSS/n) + 2k and BIC is n·log(RSS/n) + k·log n.
const (
	CV  Criterion = "cv" // the error of 10-fold cross-validation, searching afresh in each fold; the default
	AIC Criterion = "aic"
	BIC Criterion = "bic"
)

// A ladder is a method that gives a fit for each count of components or terms.
type ladder struct {
	param     string // what is counted
	form      form
	fixed     int                   // the count, or 0 to choose it
	criterion Criterion             // "" means CV
	first     int                   // the highest count to try at first; it doubles while the best is near it
	most      int                   // the highest count of all
	space     func(top int) float64 // the values that climb allocates
	sweeps    bool                  // climb uses a sweep
	pathless  bool                  // only the chosen count's fit is sure to be the best of its size

	// climb returns a row of coefficients for each count from 0 to top, or as far as
	// the data allow.
	climb func(ctx context.Context, lim work.Limits, f *fold, top int) (*mat.Dense, error)
}

// A rung is one fold's part of a search.
type rung struct {
	*fold
	coefs   *mat.Dense
	squares []float64 // held out, for each row of coefs
}

func (r rung) top() int {
	rows, _ := r.coefs.Dims()
	return rows - 1
}

// solve returns the solution, and the count that it has.
func (l ladder) solve(ctx context.Context, d *design) (*solution, int, error) {
	folds, err := d.newFolds(ctx, l.form, 0)
	if err != nil {
		return nil, 0, err
	}
	sol, most := new(solution), min(l.most, folds[0].rank())
	top := min(l.first, most)
	if l.fixed > 0 {
		top = min(l.fixed, folds[0].rank())
	}
	var rungs []rung
	count := 0
	for ; ; top = min(2*top, most) {
		if rungs, err = l.climbAll(ctx, folds, top); err != nil {
			return nil, 0, err
		}
		if count = rungs[0].top(); l.fixed > 0 {
			break
		}
		sol.report.Tuned, sol.report.Path = []string{l.param}, l.path(rungs)
		count = sol.report.Path.Chosen
		if top == most || rungs[0].top() < top || count < top-max(top/4, 3) {
			break
		}
	}
	warnSwamped(sol, folds)
	unresolved := l.sweeps && rungs[0].top() < top && d.warnUnresolved(ctx, sol, rungs[0].coefs.Row(rungs[0].top()))
	if l.fixed > count && !unresolved { // a stop for rounding is not one for want of data
		sol.warn(estim.WarnRankReached, "%d was asked for as the %s, but the data give only %d, and the fit stops there.", l.fixed, l.param, count)
	}
	if l.fixed == 0 && count == most && most < folds[0].rank() {
		meaning := "More might be better."
		if l.criterion.informational() && most >= d.freedom()/2 {
			meaning = "With so many columns for the rows, AIC and BIC reward fitting the noise: choose by cv."
		}
		diagnose.Edge(&sol.report, estim.WarnUpperEdge, l.param, "", float64(most), meaning)
	}
	if l.pathless {
		sol.report.Path = nil
	}
	sol.detail(l.param, float64(count))
	if sol.coef = slices.Clone(rungs[0].coefs.Row(count)); l.form == dual {
		sol.coef = d.primal(sol.coef)
	}
	sol.heldOut, err = heldOut(ctx, folds, func(k int) []float64 {
		if l.fixed == 0 && l.criterion.informational() {
			return rungs[k].coefs.Row(l.information(rungs[k]).Chosen)
		}
		return rungs[k].coefs.Row(min(count, rungs[k].top()))
	})
	return sol, count, err
}

// warnUnresolved warns, and reports true, if QR clearly improves on the largest fit that
// a search reached, with terms that inner products can't tell from the others.
func (d *design) warnUnresolved(ctx context.Context, sol *solution, largest []float64) bool {
	var some, all solution
	if d.leastSquares(ctx, &some, nonzero(largest)) != nil || d.leastSquares(ctx, &all, indices.Sequence[int](len(d.terms))) != nil {
		return false
	}
	few, many := len(some.exact.kept), len(all.exact.kept)
	before, after := some.exact.residual*some.exact.residual, all.exact.residual*all.exact.residual
	if many <= few || before < exactShare*float64(d.N) || (before-after)*float64(d.freedom()-many) <= 12*float64(many-few)*after { // F of 12
		return false
	}
	sol.warn(estim.WarnIllConditioned, "Some columns are so nearly combinations of others that the search could take only %d together, and all %d fit clearly better. "+
		"Use ols, or give differences and centred powers as columns.", few, many)
	return true
}

// climbAll runs the method on every fold.
func (l ladder) climbAll(ctx context.Context, folds []*fold, top int) ([]rung, error) {
	d, size := folds[0].design, len(folds[0].mean)
	shared, each := d.foldSpace(l.form)+float64(len(folds))*float64(top+1)*float64(size), l.space(top)
	if err := d.reserve(fmt.Sprintf("the fits up to %s %d", l.param, top), shared+each); err != nil {
		return nil, err
	}
	if l.sweeps {
		if err := shareProducts(ctx, folds, top, shared+each); err != nil {
			return nil, err
		}
	}
	lim := d.lim.Sized(2000 * float64(size) * float64(top) * float64(len(folds)))
	for lim.Workers > 1 && d.reserve("", shared+each*float64(min(lim.Workers, len(folds)))) != nil {
		lim.Workers--
	}
	rungs := make([]rung, len(folds))
	return rungs, lim.Run(ctx, "fitting", len(folds), func(_, k int) (err error) {
		r := &rungs[k]
		r.fold = folds[k]
		if r.coefs, err = l.climb(ctx, share(lim, len(folds)), r.fold, min(top, r.rank())); err != nil {
			return err
		}
		if l.fixed == 0 && !l.criterion.informational() {
			r.squares, err = r.score(ctx, r.coefs)
		}
		return err
	})
}

// path scores each count. A fold that ends early goes on with its last fit.
func (l ladder) path(rungs []rung) *estim.Path {
	whole := rungs[0]
	if l.criterion.informational() {
		return l.information(whole)
	}
	counts, squares := make([]float64, whole.top()+1), make([]float64, whole.top()+1)
	for k := range counts {
		counts[k] = float64(k)
		for _, r := range rungs[1:] {
			squares[k] += r.squares[min(k, r.top())]
		}
	}
	return whole.errorPath(l.param, counts, squares, whole.least(squares))
}

// information scores a fold's least-squares fits by AIC or BIC.
func (l ladder) information(r rung) *estim.Path {
	n, penalty := float64(r.rows()), l.criterion.penalty(r.rows())
	path := &estim.Path{Param: l.param, Criterion: string(l.criterion)}
	for k := range r.top() + 1 {
		rss := max(r.total-asm.Dot(r.cov, r.coefs.Row(k)), exactShare*r.total, math.SmallestNonzeroFloat64)
		score := n*(math.Log(rss)-math.Log(n)+2*math.Log(r.targetScale())) + penalty*float64(k+r.intercepts())
		path.Values, path.Scores = append(path.Values, float64(k)), append(path.Scores, score)
		if score < path.Scores[path.Chosen] {
			path.Chosen = k
		}
	}
	return path
}

// exactShare is the share of the target's squares that rounding leaves of an exact
// fit, when that is found from inner products.
const exactShare = 1e-13

func (c Criterion) informational() bool { return c == AIC || c == BIC }

// penalty returns what a term adds to an information criterion.
func (c Criterion) penalty(rows int) float64 {
	if c == BIC {
		return math.Log(float64(rows))
	}
	return 2
}

func (c Criterion) check() error {
	if c != "" && c != CV && c != AIC && c != BIC {
		return &estim.ParamError{Param: "Criterion", Problem: fmt.Sprintf("%q is not one of cv, aic and bic", string(c))}
	}
	return nil
}
