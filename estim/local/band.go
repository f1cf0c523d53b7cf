package local

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Bootstrap holds the settings of a confidence band.
type Bootstrap struct {
	Level        float64 // the coverage; default 0.95
	Replicates   int     // default 999
	Simultaneous bool    // cover the curve at all the rows at once, not at each alone
	Seed         uint64
}

// maxClusters is the most independent multipliers in a replicate. With more units than
// that, several share one, which makes a band's width uncertain by about 2%.
const maxClusters = 2048

// Band returns a confidence band for the regression curve at each row of x. A new
// target strays further; [Model.Intervals] is for that.
//
// It is a wild bootstrap: each replicate refits to the fitted values plus the held-out
// residuals times normal multipliers, one for each group. The band's radius is that of
// the replicates about their mean, plus that mean's distance from the fit, which
// estimates the smoothing bias.
func (m *Model) Band(ctx context.Context, x *mat.Dense, b Bootstrap, opts ...mat.Option) (lower, upper []float64, err error) {
	b.Level, b.Replicates = cmp.Or(b.Level, 0.95), cmp.Or(b.Replicates, 999)
	if err := cmp.Or(m.base.CheckBatch(ctx, opts, x), fitted.CheckLevel("Level", b.Level)); err != nil {
		return nil, nil, err
	}
	rank := max(int(math.Ceil(b.Level*(float64(b.Replicates)+1)-1e-9)), 1)
	if rank > b.Replicates {
		return nil, nil, badParam("Replicates", "%d are too few for a level of %v; give %.0f or more", b.Replicates, b.Level, math.Ceil(1/(1-b.Level)))
	}
	lim := work.Resolve(opts)
	r, err := m.smoother.resample(ctx, lim, b)
	if err != nil {
		return nil, nil, err
	}

	rows, p := x.Dims()
	lower, upper = make([]float64, rows), make([]float64, rows) // for now the fit, and the radius for its noise
	bias, sorting := make([]float64, rows), make([]float64, b.Replicates)
	worst := make([]float64, b.Replicates) // each replicate's greatest distance, in radii
	for lo := 0; lo < rows; lo += bandBlock {
		hi := min(lo+bandBlock, rows)
		distances, err := r.distances(ctx, lim.Part("resampling", float64(lo)/float64(rows), float64(hi)/float64(rows)), lower[lo:hi], bias[lo:hi], x.Slice(lo, hi, 0, p))
		if err != nil {
			return nil, nil, err
		}
		for i := range hi - lo {
			row := distances.Row(i)
			copy(sorting, row)
			if upper[lo+i] = kth(sorting, rank-1); b.Simultaneous && upper[lo+i] > 0 {
				for k, distance := range row {
					worst[k] = max(worst[k], distance/upper[lo+i])
				}
			}
		}
	}
	if b.Simultaneous {
		asm.Scale(kth(worst, rank-1), upper)
	}
	for i, fit := range lower {
		radius := upper[i] + math.Abs(bias[i])
		lower[i], upper[i] = r.target(fit-radius), r.target(fit+radius)
		if math.IsNaN(fit) && err == nil {
			err = fitted.AtRow(ErrEmptyWindow, i)
		} else if _, overflow := fitted.Finite(upper[i]/2 - lower[i]/2); overflow != nil && err == nil {
			err = fitted.AtRow(overflow, i)
		}
	}
	return lower, upper, err
}

// bandBlock is the number of queries whose replicates are held at once.
const bandBlock = 256

// A resampling is what all queries of a band share. As a fit is linear in the
// targets, the replicates are one product of the multipliers with each cluster's part in it.
type resampling struct {
	*smoother
	fitted, residuals []float64 // by row, times its weight
	cluster           []int32

	// Each has a row for each cluster and a column for each replicate.
	multipliers *mat.Dense // normal
	squares     *mat.Dense // χ² with one degree of freedom
}

func (s *smoother) resample(ctx context.Context, lim work.Limits, b Bootstrap) (*resampling, error) {
	if s.units < 2 {
		return nil, fmt.Errorf("%w: a band can't be drawn from one independent row", estim.ErrTooFewRows)
	}
	clusters := min(s.units, maxClusters)
	if err := lim.Reserve("the bootstrap", 4*float64(s.n)+2*float64(clusters+bandBlock)*(float64(b.Replicates)+bandBlock)); err != nil {
		return nil, err
	}
	p := &pass{without: true, with: true, heldOut: make([]float64, len(s.w)), fitted: make([]float64, len(s.w))}
	if _, err := s.run(ctx, lim, nil, p); err != nil {
		return nil, err
	}
	r := &resampling{smoother: s, fitted: p.fitted, residuals: p.heldOut, cluster: make([]int32, len(s.w))}
	for i, w := range s.w[:s.n] {
		r.fitted[i], r.residuals[i] = w*r.fitted[i], w*(s.y[i]-r.residuals[i])
		if r.cluster[i] = int32(i % clusters); s.unit != nil {
			r.cluster[i] = s.unit[i] % int32(clusters)
		}
	}
	rng := rand.New(rand.NewPCG(b.Seed, 3))
	draws, squares := make([]float64, clusters*b.Replicates), make([]float64, clusters*b.Replicates)
	for i := range draws {
		draws[i], squares[i] = rng.NormFloat64(), rng.NormFloat64()
	}
	asm.Mul(squares, squares, squares)
	r.multipliers, r.squares = mat.NewDense(clusters, b.Replicates, draws), mat.NewDense(clusters, b.Replicates, squares)
	return r, nil
}

// distances puts the fit at each row of x in fit, NaN if there is none, and the
// replicates' mean less the fit in bias. It returns each one's distance from that mean.
//
// The residuals in a window tell its noise only as well as a few of them can. So, as
// in Student's t, a distance is divided by the root of a mean of χ² draws, weighted
// as the clusters are in the fit's variance.
func (r *resampling) distances(ctx context.Context, lim work.Limits, fit, bias []float64, x *mat.Dense) (*mat.Dense, error) {
	clusters, replicates := r.multipliers.Dims()
	parts, weights := mat.NewDense(len(fit), clusters, nil), mat.NewDense(len(fit), clusters, nil)
	err := r.batch(ctx, lim, "", x, 3+float64(r.n)/1024, func(w *window, i int) error {
		weights.Set(i, 0, 1e-100) // never all zero
		if fit[i] = math.NaN(); !w.fit(needRows) {
			return nil
		}
		if fit[i] = w.value; !(math.Abs(w.value) < maxScale) {
			fit[i] = math.Inf(1)
			return nil
		}
		bias[i] = r.divide(w, parts.Row(i), weights.Row(i)) - w.value
		return nil
	})
	distances, variances := make([]float64, len(fit)*replicates), make([]float64, len(fit)*replicates)
	err = cmp.Or(err,
		mat.Mul(ctx, mat.NewDense(len(fit), replicates, distances), parts, r.multipliers, lim.Quiet().Option()),
		mat.Mul(ctx, mat.NewDense(len(fit), replicates, variances), weights, r.squares, lim.Quiet().Option()))
	for i, v := range variances {
		distances[i] = math.Abs(distances[i]) / math.Sqrt(v)
	}
	return mat.NewDense(len(fit), replicates, distances), err
}

// divide sets each cluster's part in a window's fit of the residuals, and its share of
// the variance under equal noise. It returns the window's fit of the fitted values.
func (r *resampling) divide(w *window, parts, weights []float64) (refit float64) {
	for _, run := range w.runs {
		shares := w.shares(run)
		refit += asm.Dot(shares, run.of(r.fitted))
		for k, cluster := range r.cluster[run.lo:run.hi] {
			parts[cluster] += shares[k] * r.residuals[run.lo+k]
			weights[cluster] += shares[k] * r.w[run.lo+k]
		}
	}
	asm.Scale(1/math.Sqrt(asm.Dot(weights, weights)), weights)
	asm.Mul(weights, weights, weights)
	return refit
}
