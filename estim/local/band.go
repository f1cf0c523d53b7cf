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

// maxClusters is the most independent signs in a replicate. With more units than
// that, several share one, which makes a band's width uncertain by about 2%.
const maxClusters = 2048

// Band returns a confidence band for the regression curve at each row of x. A new
// target strays further; [Model.Intervals] is for that.
//
// It is a wild bootstrap: each replicate refits to the fitted values plus the held-out
// residuals with random signs, one for each group. A refit's distance from the fit
// then includes smoothing bias as well as noise.
func (m *Model) Band(ctx context.Context, x *mat.Dense, b Bootstrap, opts ...mat.Option) (lower, upper []float64, err error) {
	b.Level, b.Replicates = cmp.Or(b.Level, 0.95), cmp.Or(b.Replicates, 999)
	if err := cmp.Or(m.base.CheckBatch(x), fitted.CheckLevel("Level", b.Level)); err != nil {
		return nil, nil, err
	}
	rank := int(math.Ceil(b.Level*(float64(b.Replicates)+1) - 1e-9))
	if rank > b.Replicates || b.Replicates < 1 {
		return nil, nil, badParam("Replicates", "%d are too few for a level of %v; give %.0f or more", b.Replicates, b.Level, math.Ceil(1/(1-b.Level)))
	}
	lim := work.Resolve(opts)
	r, err := m.smoother.resample(ctx, lim, b)
	if err != nil {
		return nil, nil, err
	}

	rows, p := x.Dims()
	lower, upper = make([]float64, rows), make([]float64, rows) // for now the fit, and the band's radius
	worst := make([]float64, b.Replicates)                      // each replicate's greatest distance, in radii
	for lo := 0; lo < rows; lo += bandBlock {
		hi := min(lo+bandBlock, rows)
		distances, err := r.distances(ctx, lim.Part("resampling", float64(lo)/float64(rows), float64(hi)/float64(rows)), lower[lo:hi], x.Slice(lo, hi, 0, p))
		if err != nil {
			return nil, nil, err
		}
		for i := range hi - lo {
			row := distances.Row(i)
			if !b.Simultaneous {
				upper[lo+i] = kth(row, max(rank, 1)-1)
			} else if upper[lo+i] = math.Sqrt(asm.Dot(row, row) / float64(len(row))); upper[lo+i] > 0 {
				for k, distance := range row {
					worst[k] = max(worst[k], distance/upper[lo+i])
				}
			}
		}
	}
	if b.Simultaneous {
		asm.Scale(kth(worst, max(rank, 1)-1), upper)
	}
	for i, fit := range lower {
		lower[i], upper[i] = r.target(fit-upper[i]), r.target(fit+upper[i])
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
// targets, the replicates are one product of the signs with each cluster's part in it.
type resampling struct {
	*smoother
	fitted, residuals []float64 // by row, times its weight
	cluster           []int32
	signs             *mat.Dense // a row for each cluster and a last of ones; a column for each replicate
}

func (s *smoother) resample(ctx context.Context, lim work.Limits, b Bootstrap) (*resampling, error) {
	if s.units < 2 {
		return nil, fmt.Errorf("%w: a band can't be drawn from one independent row", estim.ErrTooFewRows)
	}
	clusters := min(s.units, maxClusters)
	if err := lim.Reserve("the bootstrap", 4*float64(s.n)+float64(clusters+bandBlock)*(float64(b.Replicates)+bandBlock)); err != nil {
		return nil, err
	}
	p := &pass{without: true, with: true, heldOut: make([]float64, len(s.w)), fitted: make([]float64, len(s.w))}
	if _, err := s.run(ctx, lim, nil, p); err != nil {
		return nil, err
	}
	r := &resampling{s, p.fitted, p.heldOut, make([]int32, len(s.w)), mat.NewDense(clusters+1, b.Replicates, nil)}
	for i, w := range s.w[:s.n] {
		r.fitted[i], r.residuals[i] = w*r.fitted[i], w*(s.y[i]-r.residuals[i])
		if r.cluster[i] = int32(i % clusters); s.unit != nil {
			r.cluster[i] = s.unit[i] % int32(clusters)
		}
	}
	rng := rand.New(rand.NewPCG(b.Seed, 3))
	signs, _ := r.signs.Raw()
	for i := range signs {
		if signs[i] = 1; i < clusters*b.Replicates && rng.Uint64()&1 == 0 {
			signs[i] = -1
		}
	}
	return r, nil
}

// distances puts the fit at each row of x in fit, NaN if there is none, and returns
// its distance from each replicate's.
func (r *resampling) distances(ctx context.Context, lim work.Limits, fit []float64, x *mat.Dense) (*mat.Dense, error) {
	terms, replicates := r.signs.Dims()
	parts, distances := mat.NewDense(len(fit), terms, nil), mat.NewDense(len(fit), replicates, nil)
	err := r.batch(ctx, lim, "", x, 3+float64(r.n)/1024, func(w *window, i int) error {
		if fit[i] = math.NaN(); !w.fit(needRows) {
			return nil
		}
		if fit[i] = w.value; !(math.Abs(w.value) < maxScale) {
			fit[i] = math.Inf(1)
			return nil
		}
		part := parts.Row(i)
		part[terms-1] = -w.value
		for _, run := range w.runs {
			shares := w.shares(run)
			part[terms-1] += asm.Dot(shares, run.of(r.fitted))
			asm.Mul(shares, shares, run.of(r.residuals))
			for k, cluster := range r.cluster[run.lo:run.hi] {
				part[cluster] += shares[k]
			}
		}
		return nil
	})
	if err == nil {
		err = mat.Mul(ctx, distances, parts, r.signs, lim.Quiet().Option())
	}
	values, _ := distances.Raw()
	for i, v := range values {
		values[i] = math.Abs(v)
	}
	return distances, err
}
