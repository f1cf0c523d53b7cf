package local

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
)

// A conditional CDF is Σ pᵢ·Φ((y − yᵢ)/h) over the rows in a window, and a quantile
// takes several values of it. So the targets are binned once, a quarter of h wide, and
// each query sums the moments of its weights in each bin. With z the distance of y
// from a bin's middle and t a target's, both in units of h,
//
//	Φ(z − t) = Φ(z) − φ(z)·Σ Heₖ₋₁(z)·tᵏ/k!,  k = 1, 2, …
//
// For |t| ≤ 1/8 the terms after the ninth come to less than 10⁻¹³.
const binMoments = 10

// targetBins are a table's targets, binned for one bandwidth. No bin is empty.
type targetBins struct {
	h       float64
	middles []float64 // ascending
	of      []int32   // each row's bin
	offsets []float64 // each row's t
}

func binTargets(ctx context.Context, lim work.Limits, t *table, h float64) (*targetBins, error) {
	b := &targetBins{h: h, of: make([]int32, len(t.w)), offsets: make([]float64, len(t.w))}
	rows := indices.Sequence[int32](t.n)
	if _, err := indices.Sort(ctx, lim.Quiet(), rows, t.y); err != nil {
		return nil, err
	}
	for len(rows) > 0 {
		n, first := 1, t.y[rows[0]]
		for n < len(rows) && t.y[rows[n]]-first <= h/4 {
			n++
		}
		middle := interval{first, t.y[rows[n-1]]}.middle()
		for _, i := range rows[:n] {
			b.of[i], b.offsets[i] = int32(len(b.middles)), (t.y[i]-middle)/h
		}
		b.middles, rows = append(b.middles, middle), rows[n:]
	}
	return b, nil
}

// A mixture is the conditional distribution at one query, in the table's units.
type mixture struct {
	*targetBins
	moments     [][binMoments]float64 // Σ p·tᵏ in each bin, with Σ p = 1 over all
	first, last int32                 // the bins that have weight lie between these
}

// mix returns the distribution in a window that has been fitted. It is valid until the next.
func (w *window) mix(bins *targetBins) *mixture {
	m := &w.mixture
	if m.targetBins != bins {
		*m = mixture{targetBins: bins, moments: make([][binMoments]float64, len(bins.middles))}
	}
	clear(m.moments[m.first : m.last+1])
	m.first, m.last = math.MaxInt32, 0
	for _, r := range w.runs {
		shares := w.shares(r)
		asm.Mul(shares, shares, r.of(w.pts.w))
		of, offsets := bins.of[r.lo:r.hi], r.of(bins.offsets)
		for i, p := range shares {
			if p < 1e-22 { // a million such rows are still below rounding
				continue
			}
			m.first, m.last = min(m.first, of[i]), max(m.last, of[i])
			sums, t := &m.moments[of[i]], offsets[i]
			t2 := t * t
			for k, even, odd := 0, p, p*t; k < binMoments; k, even, odd = k+2, even*t2, odd*t2 {
				sums[k] += even
				sums[k+1] += odd
			}
		}
	}
	return m
}

// cdf returns the CDF at y and its derivative. Bins more than cut bandwidths away
// count as wholly below y or above it.
func (m *mixture) cdf(y, cut float64) (cdf, density float64) {
	for b := m.first; b <= m.last; b++ {
		sums, z := &m.moments[b], (y-m.middles[b])/m.h
		if z < -cut {
			break
		}
		if z > 8.5 || sums[0] == 0 {
			cdf += sums[0]
			continue
		}
		// before and now are Heₖ₋₂(z) and Heₖ₋₁(z).
		before, now, factorial, correction, slope := 0.0, 1.0, 1.0, 0.0, sums[0]
		for k := 1; k < binMoments; k++ {
			factorial *= float64(k)
			term := sums[k] / factorial
			correction += term * now
			before, now = now, z*now-float64(k-1)*before
			slope += term * now
		}
		phi := math.Exp(-z*z/2) / (math.Sqrt2 * math.SqrtPi)
		cdf += sums[0]*math.Erfc(-z/math.Sqrt2)/2 - phi*correction
		density += phi * slope / m.h
	}
	return min(max(cdf, 0), 1), density
}

// normalReach returns how many standard deviations leave less than a rounding error
// of level in the tail.
func normalReach(level float64) float64 { return math.Sqrt(72 - 2*math.Log(level)) }

// quantile returns the y, not below floor, at which the CDF reaches level. Newton
// steps are kept inside a bracket, as the CDF may be flat between clusters.
func (m *mixture) quantile(level, floor float64) float64 {
	cut := normalReach(level)
	lo, hi := max(m.middles[m.first]-cut*m.h, floor), m.middles[m.last]+9*m.h
	y, below := lo, 0.0
	for b := m.first; b <= m.last && below < level; b++ {
		y, below = max(m.middles[b], lo), below+m.moments[b][0]
	}
	for step, tries := hi-lo, 0; tries < 200; tries++ {
		cdf, density := m.cdf(y, cut)
		if cdf == level {
			break
		}
		if cdf < level {
			lo = y
		} else {
			hi = y
		}
		next := y - (cdf-level)/density
		if newton := next >= lo && next <= hi && 2*math.Abs(next-y) <= step; !newton {
			next = lo/2 + hi/2
		} else if math.Abs(next-y) < 1e-8*m.h { // the error is about the square of that
			return next
		}
		if step, y = math.Abs(next-y), next; step == 0 {
			break
		}
	}
	return y
}
