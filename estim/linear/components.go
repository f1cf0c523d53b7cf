package linear

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// PCR is principal components regression: least squares on the directions in which
// the columns vary most.
type PCR struct {
	Components    int // by default, the number with the least cross-validated error
	MaxComponents int // the most to try; by default there is no limit
	NoScale       bool
	NoIntercept   bool

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// PLS is partial least squares: least squares on directions that are built, one
// after another, to covary most with what is left of the target. See [PCR] for its fields.
type PLS PCR

// ThreePass is Kelly and Pruitt's three-pass regression filter, with automatic proxies:
// the target, and then the residuals of each fit so far. Components counts the proxies.
// See [PCR] for its fields.
type ThreePass PCR

// Fit fits the model to data.
func (p PCR) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return p.fit(ctx, "pcr", data, func(ctx context.Context, d *design) (*solution, error) {
		size := min(d.N, len(d.terms))
		l := p.ladder(d, principalComponents)
		l.first, l.space = math.MaxInt, func(int) float64 { return mat.SymValues(size) + solve.EigenSpace(size) }
		sol, count, err := l.solve(ctx, d)
		if err == nil {
			sol.report.DegreesOfFreedom = estim.Fixed(float64(count + d.intercepts()))
		}
		return sol, err
	})
}

// Fit fits the model to data.
func (p PLS) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return PCR(p).fit(ctx, "pls", data, p.solve)
}

func (p PLS) solve(ctx context.Context, d *design) (*solution, error) {
	sol, _, err := PCR(p).ladder(d, partialLeastSquares).solve(ctx, d)
	return sol, err
}

// Fit fits the model to data.
func (t ThreePass) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return PCR(t).fit(ctx, "3prf", data, func(ctx context.Context, d *design) (*solution, error) {
		if err := d.store(ctx); err != nil {
			return nil, err
		}
		// The second pass regresses each row on the loadings and a constant. That constant
		// is all that parts the filter from PLS, and it removes the row's mean.
		q := len(d.terms)
		ones := slices.Repeat([]float64{1}, q)
		var common, all float64
		for i := 0; i < d.N && q > 1; i++ {
			row := d.z.Row(i)
			mean := asm.Dot(ones, row) / float64(q)
			common, all = common+float64(q)*mean*mean, all+asm.Dot(row, row)
			asm.Axpy(-mean, ones, row)
		}
		sol, err := PLS(t).solve(ctx, d)
		if err == nil && q == 1 {
			sol.note("With one column the second pass has no constant, and the fit is least squares.")
		}
		if err == nil && common > 0.4*all {
			sol.note("The columns' common level makes up %.0f%% of their variation, and the filter ignores it. If it bears on the target, use pls.", 100*common/all)
		}
		return sol, err
	})
}

func (p PCR) fit(ctx context.Context, method string, data estim.Data, solve func(context.Context, *design) (*solution, error)) (*Model, error) {
	if err := errors.Join(checkCount("Components", p.Components), checkCount("MaxComponents", p.MaxComponents)); err != nil {
		return nil, err
	}
	return settings{
		method: method, noIntercept: p.NoIntercept, noScale: p.NoScale,
		holdOut: p.Diagnose || p.Components == 0, folds: foldCount, seed: p.Seed,
		lim: work.Limits{Workers: p.Workers, MaxMemory: p.MaxMemory, Progress: p.Progress},
	}.fit(ctx, data, solve)
}

func (p PCR) ladder(d *design, climb func(context.Context, work.Limits, *fold, int) (*mat.Dense, error)) ladder {
	l := ladder{
		param: "components", form: primal, fixed: p.Components, climb: climb,
		first: cmp.Or(p.MaxComponents, 20), most: cmp.Or(p.MaxComponents, math.MaxInt),
		space: func(top int) float64 { return 2 * float64(top) * float64(min(d.N, len(d.terms))) },
	}
	if d.wide() {
		l.form = dual
	}
	return l
}

// normal returns the right side b of the fold's equations A·coef = b, where A is the
// inner products of its centred columns, or in the dual form of its centred rows.
func (f *fold) normal() []float64 {
	if f.form == dual {
		return f.target
	}
	return f.cov
}

// noise returns the size under which an eigenvalue of A is rounding error.
func (f *fold) noise() float64 { return 0x1p-48 * max(trace(f.inner), float64(f.N)) }

// principalComponents solves the fold's equations along A's leading eigenvectors.
func principalComponents(ctx context.Context, lim work.Limits, f *fold, top int) (*mat.Dense, error) {
	a, b := f.inner.Clone(), f.normal()
	if f.form == dual && f.hi > f.lo {
		// With r the roots and K·r = mass·mean, the centred rows give K − r·meanᵀ − mean·rᵀ + c·r·rᵀ.
		root := slices.Clone(f.root)
		clear(root[f.lo:f.hi])
		shift := slices.Clone(f.mean)
		asm.Axpy(-asm.Dot(root, f.mean)/f.mass/2, root, shift)
		a.AddOuter(-2, root, shift)
		for i := f.lo; i < f.hi; i++ {
			for j := range f.N {
				a.Set(i, j, 0)
			}
		}
	}
	values, vectors, err := solve.Eigen(ctx, a, top, lim.Option())
	if err != nil {
		return nil, err
	}
	for noise := max(f.noise(), eigenNoise(values[0], len(values))); top > 0 && values[top-1] <= noise; {
		top--
	}
	coefs := mat.NewDense(top+1, len(b), nil)
	for k := range top {
		copy(coefs.Row(k+1), coefs.Row(k))
		asm.Axpy(asm.Dot(vectors.Row(k), b)/values[k], vectors.Row(k), coefs.Row(k+1))
	}
	return coefs, nil
}

// partialLeastSquares is conjugate gradients on the fold's equations, with each
// direction made conjugate to all earlier ones so that the scores stay orthogonal.
// A direction's score is Z·d in the primal form and A·d in the dual, so the inner
// product of two scores is that of one's image A·d with the other's probe: its
// direction in the primal form, and its image in the dual.
func partialLeastSquares(ctx context.Context, _ work.Limits, f *fold, top int) (*mat.Dense, error) {
	rest := slices.Clone(f.normal())
	size, start, noise := len(rest), asm.Dot(rest, rest), f.noise()
	coefs, directions, images := mat.NewDense(top+1, size, nil), mat.NewDense(top, size, nil), mat.NewDense(top, size, nil)
	probes, squares := directions, make([]float64, top)
	if f.form == dual {
		probes, noise = images, noise*noise
	}
	k := 0
	for ; k < top && asm.Dot(rest, rest) > 1e-28*start; k++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		direction, image := directions.Row(k), images.Row(k)
		copy(direction, rest)
		if f.form == dual {
			f.centre(direction) // rounding leaves a part along root, which the whole design's A would amplify
		}
		if f.inner.MulVec(image, direction); f.form == dual {
			f.centre(image)
		}
		for range 2 { // twice is enough
			for j := range k {
				overlap := asm.Dot(probes.Row(j), image) / squares[j]
				asm.Axpy(-overlap, directions.Row(j), direction)
				asm.Axpy(-overlap, images.Row(j), image)
			}
		}
		if squares[k] = asm.Dot(probes.Row(k), image); !(squares[k] > noise*max(asm.Dot(direction, direction), asm.Dot(rest, rest))) {
			break
		}
		step := asm.Dot(probes.Row(k), rest) / squares[k]
		copy(coefs.Row(k+1), coefs.Row(k))
		asm.Axpy(step, direction, coefs.Row(k+1))
		asm.Axpy(-step, image, rest)
	}
	return coefs.Slice(0, k+1, 0, size), nil
}
