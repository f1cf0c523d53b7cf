package krr

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// An averager takes weighted means, over rows of the sample, of what a model is linear
// in. An average marginal effect is then aᵀβ + tᵀcoef, for a mean change a in each
// centre's kernel and t in each term of the trend.
type averager struct {
	*problem
	model   *Model
	rows    *mat.Dense
	weights []float64 // they sum to 1
}

// contrastFlops bounds the work on all contrasts, by averaging over fewer rows.
const contrastFlops = 2e10

func (p *problem) newAverager(m *Model, limit int) *averager {
	picks := diagnose.Spaced(p.sample.N, limit)
	av := &averager{p, m, p.sample.X.Take(picks), make([]float64, len(picks))}
	total := 0.0
	for k, i := range picks {
		av.weights[k] = max(p.sample.Weight(i)/p.meanWeight, 1/maxNoise)
		total += av.weights[k]
	}
	asm.Scale(1/total, av.weights)
	return av
}

// eachEffect calls visit with each effect's a and t, which it may overwrite, and the
// factor that takes aᵀβ + tᵀcoef to the data's units. Slopes are averaged over at most
// limit rows.
func (p *problem) eachEffect(ctx context.Context, m *Model, limit int, visit func(e diagnose.Effect, a, t []float64, factor float64)) error {
	av := p.newAverager(m, limit)
	slopes, err := av.kernelSlopes(ctx)
	if err != nil {
		return err
	}
	effects, contrasts := diagnose.Effects(p.sample), 0
	for _, e := range effects {
		if e.Contrast() || slopes == nil {
			contrasts++
		}
	}
	if affordable := contrastFlops / (float64(contrasts) * float64(len(m.beta)) * float64(8*p.encoding.width+80)); affordable < float64(len(av.weights)) {
		av = p.newAverager(m, max(int(affordable), 32))
	}
	for _, e := range effects {
		if err := ctx.Err(); err != nil {
			return err
		}
		col, factor := p.encoding.columns[e.Column], p.encoding.yScale
		var from, to *mat.Dense
		switch sd := p.sd[e.Column]; {
		case e.Contrast():
			from, to = e.Ends(av.rows)
		case slopes == nil:
			step := 0x1p-17 * min(sd, m.bandwidth[col.first])
			from, to, factor = shifted(av.rows, e.Column, -step), shifted(av.rows, e.Column, step), factor/(2*step)
		default:
			a, t := slopes.Row(col.first), make([]float64, len(m.coef))
			for k, term := range p.encoding.terms {
				if term.column == e.Column {
					t[k] = 1 / term.scale
				}
			}
			visit(e, a, t, factor)
			continue
		}
		a, t, err := av.change(ctx, from, to)
		if err != nil {
			return err
		}
		visit(e, a, t, factor)
	}
	return nil
}

func shifted(x *mat.Dense, j int, step float64) *mat.Dense {
	x = x.Clone()
	n, _ := x.Dims()
	for i := range n {
		x.Row(i)[j] += step
	}
	return x
}

// change returns a and t for the mean change in the prediction between two versions of the rows.
func (av *averager) change(ctx context.Context, from, to *mat.Dense) (a, t []float64, err error) {
	m := av.model
	a, t = make([]float64, len(m.beta)), make([]float64, len(m.coef))
	kernels, terms := make([]float64, len(a)), make([]float64, len(t))
	for end, x := range []*mat.Dense{from, to} {
		mean, err := kern.NewExpansion(m.kernel, m.encoding.features(x), m.bandwidth, av.weights)
		if err == nil {
			err = mean.Batch(ctx, kernels, m.centres, av.lim.Quiet().Option())
		}
		if err != nil {
			return nil, nil, err
		}
		m.encoding.trend(x).MulVec(terms, av.weights)
		asm.Axpy(float64(2*end-1), kernels, a)
		asm.Axpy(float64(2*end-1), terms, t)
	}
	return a, t, nil
}

// kernelSlopes returns the mean derivative of each centre's kernel, with a row for each
// feature. It returns nil where differences must serve, for a kernel of the caller's, or
// cost far less, as nearly all features are indicators of levels, whose slopes have no use.
func (av *averager) kernelSlopes(ctx context.Context) (*mat.Dense, error) {
	m := av.model
	if _, builtin := kern.Name(m.kernel); !builtin || m.encoding.width > 64*av.sample.P {
		return nil, nil
	}
	// A kernel of x − z has opposite derivatives by x and z, so the mean over x is a
	// gradient at z. That of (1 + x·z)^d by x is z times d·(1 + x·z)^(d−1).
	k, degree := m.kernel, max(degreeOf(m.kernel), 1)
	if degree > 1 {
		k = kern.Polynomial{Degree: degree - 1}
	}
	mean, err := kern.NewExpansion(k, m.encoding.features(av.rows), m.bandwidth, av.weights)
	if err != nil {
		return nil, err
	}
	slopes := mat.NewDense(len(m.beta), m.encoding.width, nil)
	pairs := float64(len(av.weights)) * float64(8*m.encoding.width+40)
	err = av.lim.Quiet().Sized(pairs*float64(len(m.beta))).Split(ctx, "", len(m.beta), int(max(1, min(1e7/pairs, 64))), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			slope, centre := slopes.Row(i), m.centres.Row(i)
			if !isProduct(k) {
				mean.Gradient(slope, centre)
				asm.Scale(-1, slope)
				continue
			}
			outer := 1.0
			if degree > 1 {
				outer = float64(degree) * mean.At(centre)
			}
			for f, h := range m.bandwidth {
				slope[f] = outer * (centre[f] / h) / h
			}
		}
		return nil
	})
	return slopes.Transpose(), err
}

// effects returns the average marginal effects of an exact fit with their standard errors.
func (p *problem) effects(ctx context.Context, m *Model, s *solution, residuals []float64) (effects []estim.Estimate, err error) {
	inSampleOrder := func(values []float64) []float64 {
		ordered := make([]float64, len(values))
		for i, v := range values {
			ordered[s.sampleRow(i)] = v
		}
		return ordered
	}
	residuals = inSampleOrder(residuals)
	stdErr := func(a, t []float64) float64 {
		return diagnose.StdErr(p.units(), inSampleOrder(s.loadings(a, t)), residuals)
	}
	err = p.eachEffect(ctx, m, p.sample.N, func(e diagnose.Effect, a, t []float64, factor float64) {
		if p.leftOut(m, e.Column) { // what is left of it is rounding, and no measure of its effect
			effects = append(effects, estim.Estimate{Column: p.sample.Schema.Name(e.Column), Level: e.Level})
			return
		}
		value := asm.Dot(a, m.beta) + asm.Dot(t, m.coef)
		effects = append(effects, e.Estimate(p.sample, value*factor, stdErr(a, t)*math.Abs(factor)))
	})
	coefficients := m.base.Summary.Coefficients
	for k, term := range p.encoding.terms {
		if term.column >= 0 && err == nil {
			t := make([]float64, len(m.coef))
			t[k] = 1
			coefficients[0].StdErr = estim.Fixed(stdErr(make([]float64, len(m.beta)), t) * p.encoding.yScale / term.scale)
			coefficients, err = coefficients[1:], ctx.Err()
		}
	}
	return effects, err
}
