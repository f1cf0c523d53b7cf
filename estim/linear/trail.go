package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A trail is the path of one mix, with the folds' coefficients at its best point.
type trail struct {
	mix              float64
	lambdas, squares []float64
	best             int
	coefs            [][]float64
}

// tune returns the penalty with the least held-out error, and leaves the folds near it.
func (p *pursuit) tune(ctx context.Context, sol *solution, mixes []float64) (penalty, error) {
	var best *trail
	for i, mix := range mixes {
		t, err := p.follow(ctx, p.lim.Part("tuning", float64(i)/float64(len(mixes)), float64(i+1)/float64(len(mixes))), mix)
		if err != nil {
			return penalty{}, err
		}
		if best == nil || p.least([]float64{best.squares[best.best], t.squares[t.best]}) == 1 {
			best = t
		}
	}
	chosen := penalty{best.lambdas[best.best], best.mix}
	if err := p.resume(ctx, best.coefs); err != nil {
		return penalty{}, err
	}
	for k := range best.lambdas {
		best.lambdas[k] *= p.targetScale() * p.unit
	}
	r := &sol.report
	r.Lambda, r.Tuned, r.Path = estim.Fixed(best.lambdas[best.best]), []string{"lambda"}, p.errorPath("lambda", best.lambdas, best.squares, best.best)
	if len(mixes) > 1 {
		r.Tuned = append(r.Tuned, "mix")
	}
	if best.best == len(best.lambdas)-1 {
		sol.note("The held-out error fell all the way to the smallest lambda that was tried.")
	}
	return chosen, nil
}

// follow takes glmnet's path: 100 values of λ, from the least that leaves every
// coefficient zero down to a ten-thousandth of that, or a hundredth if the design is
// wide. It goes on if the error may still fall there, and stops early if it can't.
func (p *pursuit) follow(ctx context.Context, lim work.Limits, mix float64) (*trail, error) {
	const points = 100
	ratio := math.Pow(1e-4, 1.0/(points-1))
	if p.wide() {
		ratio = math.Sqrt(ratio)
	}
	if err := p.resume(ctx, nil); err != nil {
		return nil, err
	}
	t := &trail{mix: mix, coefs: make([][]float64, len(p.descents))}
	stride, top, count := 1, p.threshold()/mix, len(p.descents)
	if p.packed == nil {
		stride = rising // single points are too quick to share out, and a fold's matrix stays in cache
	}
	squares, coefs := mat.NewDense(stride, count, nil), mat.NewDense(stride*count, len(p.terms), nil)
	for first := 0; math.Pow(ratio, float64(first)) > 1e-6; first = len(t.lambdas) {
		// Go as far as the first point at which the path could end.
		steps := min(stride, max(t.best+rising+1-first, stride/2, 1))
		if first < points {
			steps = min(steps, points-first)
		}
		path := make([]penalty, steps)
		for step := range path {
			path[step] = penalty{top * math.Pow(ratio, float64(first+step)), mix}
		}
		_, err := p.advance(ctx, path, pathTolerance, func(i, step int) {
			f := p.descents[i]
			if copy(coefs.Row(step*count+i), f.coef); i > 0 {
				squares.Set(step, i, f.heldSquares(f.coef, f.set))
			}
		})
		if err != nil {
			return nil, err
		}
		for step, at := range path {
			var sum float64
			for _, s := range squares.Row(step) {
				sum += s
			}
			t.lambdas, t.squares = append(t.lambdas, at.lambda), append(t.squares, sum)
		}
		if t.best = p.least(t.squares); t.best >= first {
			for i := range t.coefs {
				t.coefs[i] = append(t.coefs[i][:0], coefs.Row((t.best-first)*count+i)...)
			}
		}
		active := len(nonzero(p.descents[0].coef))
		if p.beyondBest(t, active) || len(t.squares) >= points && !p.mayFall(t, active) {
			break
		}
		lim.Report("tuning", min(float64(first)/points, 1))
	}
	lim.Report("tuning", 1)
	return t, nil
}

// rising is the number of points after the best that show the error to be rising.
const rising = 8

// beyondBest reports whether the rest of a costly path has nothing to offer: the error has
// been rising, and either the fits have grown large and clearly worse, or least squares
// would gain on this one no more than it does from noise.
func (p *pursuit) beyondBest(t *trail, active int) bool {
	last, whole := len(t.squares)-1, p.descents[0]
	if last < t.best+rising || t.squares[last] < slices.Max(t.squares[t.best:]) {
		return false
	}
	if q := float64(len(p.terms)); p.leastRSS > 0 && whole.rss(whole.coef)-p.leastRSS < q/2*p.leastRSS/(float64(p.N)-q) {
		return true
	}
	bestActive := len(nonzero(t.coefs[0]))
	large := active > 3*bestActive/2+100 || p.wide() && active > max(3*bestActive/2, whole.rank()/2)
	return large && t.squares[last] > 1.03*t.squares[t.best]
}

// mayFall reports whether the error is still falling fast, or many terms have yet to
// enter. Correlated columns hold it level for a long stretch before the next ones do.
func (p *pursuit) mayFall(t *trail, active int) bool {
	last := len(t.squares) - 1
	return 2*active < p.folds[0].rank() || t.best == last && t.squares[last] < 0.998*t.squares[last-1]
}
