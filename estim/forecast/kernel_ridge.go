package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// KernelRidge returns r as a method in which the target's own lags are also
// unpenalised linear terms, so that the kernel has only to explain what an
// autoregression leaves. They are as many as BIC gives that autoregression, since each
// needless one costs accuracy. They replace r's Linear, and there is always an intercept.
// A Bandwidth in r is in standard deviations of the window. Where an own lag is further
// from the window's range than that range is wide, the autoregression stands in.
//
// What r leaves unset is tuned by predicting each pair without those whose outcomes
// overlap its own.
func KernelRidge(name string, r krr.Regressor) Method {
	r.Workers, r.NoIntercept = cmp.Or(r.Workers, 1), false
	return Method{
		Name:  name,
		Fit:   withOwnLags(r),
		Refit: func(tuned estim.Summary) estim.FitFunc { return withOwnLags(fixedAt(r, tuned)) },
		tune: func(ctx context.Context, w *window) (estim.FitFunc, error) {
			tuned, err := w.tuneKernelRidge(ctx, r)
			return withOwnLags(tuned), err
		},
	}
}

func withOwnLags(r krr.Regressor) estim.FitFunc {
	return func(ctx context.Context, data estim.Data) (estim.Model, error) {
		r := r
		r.Linear = OwnLags(data)
		lags := make([][]float64, len(r.Linear))
		for j := range lags {
			lags[j] = make([]float64, len(data.Y)+1) // the last is a query, which has no say in the order
			for i := range data.Y {
				lags[j][i] = data.X.At(i, j)
			}
		}
		_, order := byBIC(data.Y, lags, nil)
		r.Linear = r.Linear[:order]
		r.LinearOnly = r.LinearOnly && len(r.Linear) > 0
		return estim.Adapt(r)(ctx, data)
	}
}

// fixedAt returns r with the parameters of a fit.
func fixedAt(r krr.Regressor, tuned estim.Summary) krr.Regressor {
	r.Bandwidth, r.SharedBandwidth, r.Lambda, r.Diagnose = tuned.Bandwidth, false, tuned.Lambda, false
	degree, _ := tuned.Detail("degree")
	if k, builtin := kern.Named(tuned.Kernel, int(degree)); builtin {
		r.Kernel = k
	}
	return r
}

// outcomesPerBandwidth is the fewest independent outcomes for each column at which the
// columns get a bandwidth each. Series are noisy, and with fewer the search fits the noise.
const outcomesPerBandwidth = 5

// tuneKernelRidge returns r with every parameter set.
func (w *window) tuneKernelRidge(ctx context.Context, r krr.Regressor) (best krr.Regressor, err error) {
	data, _ := w.data()
	given := len(r.Bandwidth) > 0
	few := len(w.y)/w.horizon < outcomesPerBandwidth*len(w.columns)
	r.SharedBandwidth = !given && (few || r.SharedBandwidth)

	var shapes []krr.Regressor
	if w.horizon == 1 || given || !r.SharedBandwidth || r.LinearOnly {
		model, err := withOwnLags(r)(ctx, data)
		if err != nil {
			return best, err
		}
		shapes = append(shapes, fixedAt(r, model.Summary()))
	}
	if !given && !r.LinearOnly {
		shapes = append(shapes, sharedShapes(r, len(w.columns))...)
	}
	_, order := byBIC(w.y, w.columns[:w.own], nil)
	trend, least := w.unpenalised(order), math.Inf(1)
	for i, shape := range shapes {
		lambda, score, err := w.tuneLambda(ctx, shape, trend, r.Lambda)
		if err != nil {
			return best, err
		}
		if score < least || i == 0 {
			least, best = score, shape
			best.Lambda = estim.Fixed(lambda)
		}
	}
	return best, nil
}

// sharedShapes returns r with each kernel and shared bandwidth that is worth trying
// on that many standardised columns, the smoothest first.
func sharedShapes(r krr.Regressor, columns int) (shapes []krr.Regressor) {
	kernels, typical := []kern.Kernel{r.Kernel}, math.Sqrt(float64(columns))
	switch r.Kernel.(type) {
	case nil:
		kernels[0] = kern.Gaussian{}
	case kern.Laplacian:
		typical = float64(columns) // its distance adds over columns, not in quadrature
	case kern.Polynomial:
		if r.Kernel == (kern.Polynomial{}) {
			kernels = []kern.Kernel{kern.Polynomial{Degree: 2}, kern.Polynomial{Degree: 3}}
		}
	}
	r.SharedBandwidth, r.Diagnose = false, false
	for _, r.Kernel = range kernels {
		for _, width := range []float64{4, 2, 1, 0.5} {
			r.Bandwidth = []float64{width * typical}
			shapes = append(shapes, r)
		}
	}
	return shapes
}

// tuneLambda returns the best penalty for r's kernel and bandwidth, or the given
// one, and its score. The columns of trend go unpenalised.
func (w *window) tuneLambda(ctx context.Context, r krr.Regressor, trend [][]float64, given estim.Param) (lambda, score float64, err error) {
	data, _ := w.data()
	n, bandwidth := len(w.y), slices.Clone(r.Bandwidth)
	for j, h := range bandwidth {
		bandwidth[j] = cmp.Or(h, math.Inf(1)) // a summary has 0 for a column that is ignored
	}
	gram, err := kern.Matrix(ctx, r.Kernel, data.X, bandwidth, mat.Workers(1), mat.MaxMemory(w.MaxMemory))
	if err != nil {
		return 0, 0, err
	}
	// λ is the ratio of noise to signal, times the variance of the kernel's signal.
	ones, sums := slices.Repeat([]float64{1 / float64(n)}, n), make([]float64, n)
	gram.MulVec(sums, ones)
	variance := -asm.Dot(sums, ones)
	for i := range n {
		variance += gram.At(i, i) / float64(n)
	}
	variance = max(variance, 1e-9)

	var plain []float64 // the errors under the heaviest penalty, which leaves the autoregression
	a, worse := gram.Clone(), 0
	lambda, score = 1e4*variance, math.Inf(1)
	for _, ratio := range []float64{1e4, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6} {
		trial, fixed := given.Get()
		if !fixed {
			trial = ratio * variance
		}
		a.CopyFrom(gram)
		a.AddDiag(trial)
		errs, err := w.purgedErrors(ctx, a, trend)
		if plain == nil {
			plain = errs
		}
		mse := w.credibleError(errs, plain)
		if err != nil || fixed {
			return trial, mse, err
		}
		// A window may hold only ten independent outcomes, among which some light penalty
		// does well by luck. So their log-likelihood is joined by a prior for a weak signal.
		value := float64(n)/float64(w.horizon)/2*math.Log(mse) + 1.5*math.Log(1+3/ratio)
		if value < score {
			lambda, score, worse = trial, value, 0
		} else if worse++; worse == 4 {
			break
		}
	}
	return lambda, score, nil
}

// credibleError returns the mean square of errs, or +Inf if there are none. One step ahead,
// where errors are independent, a gain on plain counts only from 1.5 standard errors on:
// a kernel that bends to the few rows of one crisis gains much, and is wild elsewhere.
func (w *window) credibleError(errs, plain []float64) float64 {
	n := len(errs)
	if n == 0 {
		return math.Inf(1)
	}
	gains := make([]float64, n)
	for i, e := range errs {
		gains[i] = plain[i]*plain[i] - e*e
	}
	if gain, sd, _ := standardise(gains, n); w.horizon == 1 && gain > 0 && gain < 1.5*sd/math.Sqrt(float64(n)) {
		errs = plain
	}
	return asm.Dot(errs, errs) / float64(n)
}
