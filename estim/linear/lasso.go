package linear

import (
	"context"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
)

// Lasso minimises RSS/(2n) + λ‖β‖₁, which sets some coefficients to exactly zero.
// With weights, RSS/n is the weighted mean of the squares.
type Lasso struct {
	Lambda      estim.Param // by default, the one with the least cross-validated error
	NoScale     bool
	NoIntercept bool

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// ElasticNet minimises RSS/(2n) + λ·(α‖β‖₁ + (1−α)‖β‖²/(2s)), where α is Mix and s is the
// target's standard deviation. That is glmnet's form, which does not depend on the
// target's units. It keeps correlated columns together, where [Lasso] picks one.
type ElasticNet struct {
	Lambda estim.Param // by default, the one with the least cross-validated error

	// Mix is above 0 and at most 1. By default it is the best of 0.9, 0.5 and 0.1,
	// or 0.5 if Lambda is given.
	Mix estim.Param

	NoScale     bool
	NoIntercept bool

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Fit fits the model to data.
func (l Lasso) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return ElasticNet{
		Lambda: l.Lambda, Mix: estim.Fixed(1), NoScale: l.NoScale, NoIntercept: l.NoIntercept,
		Diagnose: l.Diagnose, Seed: l.Seed, Workers: l.Workers, MaxMemory: l.MaxMemory, Progress: l.Progress,
	}.fit(ctx, "lasso", data)
}

// Fit fits the model to data.
func (e ElasticNet) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return e.fit(ctx, "elastic-net", data)
}

func (e ElasticNet) fit(ctx context.Context, method string, data estim.Data) (*Model, error) {
	if err := checkLambda(e.Lambda); err != nil {
		return nil, err
	}
	if mix, set := e.Mix.Get(); set && !(mix > 0 && mix <= 1) {
		return nil, &estim.ParamError{Param: "Mix", Problem: fmt.Sprintf("%v is not above 0 and at most 1; for 0, use Ridge", mix)}
	}
	_, fixed := e.Lambda.Get()
	return settings{
		method: method, noIntercept: e.NoIntercept, noScale: e.NoScale,
		holdOut: e.Diagnose || !fixed, folds: foldCount, seed: e.Seed,
		lim: work.Limits{Workers: e.Workers, MaxMemory: e.MaxMemory, Progress: e.Progress},
	}.fit(ctx, data, e.solve)
}

// The duality gap, as a share of the objective, at which a point is done. The gap is
// linear in the error where the objective is quadratic, so the first is ample for
// comparing points on a path.
const (
	pathTolerance  = 1e-3
	finalTolerance = 1e-10
)

func (e ElasticNet) solve(ctx context.Context, d *design) (*solution, error) {
	p, err := d.newPursuit(ctx)
	if err != nil {
		return nil, err
	}
	sol := &solution{report: estim.Summary{Lambda: e.Lambda}}
	mixes := []float64{0.9, 0.5, 0.1}
	lambda, fixed := e.Lambda.Get()
	if mix, set := e.Mix.Get(); set {
		mixes = []float64{mix}
	} else if fixed {
		mixes = []float64{0.5}
	}
	at := penalty{min(lambda/d.targetScale()/d.unit, 1e100), mixes[0]}
	if fixed {
		err = p.approach(ctx, at)
	} else {
		at, err = p.tune(ctx, sol, mixes)
	}
	if err != nil {
		return nil, err
	}
	converged, err := p.advance(ctx, []penalty{at}, finalTolerance, nil)
	if err != nil {
		return nil, err
	}
	if !converged {
		sol.warn(estim.WarnNotConverged, "The duality gap did not close, so the coefficients may be far from the minimum. Raise lambda, or remove nearly repeated columns.")
	}
	warnSwamped(sol, p.folds)
	sol.coef = p.descents[0].coef
	if sol.heldOut, err = heldOut(ctx, p.folds, func(k int) []float64 { return p.descents[k].coef }); err != nil {
		return nil, err
	}
	active := float64(len(nonzero(sol.coef)))
	if sol.detail("nonzero", active); d.method == "lasso" {
		sol.report.DegreesOfFreedom = estim.Fixed(min(active+float64(d.intercepts()), float64(d.N)))
	} else {
		sol.detail("mix", at.mix)
	}
	return sol, nil
}

// approach brings the coefficients near those for a given penalty along a coarse
// path, which is quicker than starting there.
func (p *pursuit) approach(ctx context.Context, to penalty) error {
	top := p.threshold() / to.mix
	end := max(to.lambda, 1e-7*top)
	for lambda := top; lambda > end; lambda *= 0.75 {
		if _, err := p.advance(ctx, []penalty{{lambda, to.mix}}, pathTolerance, nil); err != nil {
			return err
		}
		p.lim.Report("fitting", math.Log(top/lambda)/math.Log(top/end))
	}
	return nil
}

// nonzero lists the terms that have a coefficient.
func nonzero(coef []float64) (terms []int) {
	for j, b := range coef {
		if b != 0 {
			terms = append(terms, j)
		}
	}
	return terms
}
