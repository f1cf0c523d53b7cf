package local

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
)

// A tally sums what fits at some of the table's own rows showed.
type tally struct {
	weight   float64 // Σ w
	heldOut  float64 // Σ w·e², for residuals e without the row's unit
	training float64 // Σ w·e², for residuals with it
	trace    float64 // Σ of each row's share of its own fit

	rows, empty, lowered, fits int
}

func (t *tally) add(u tally) {
	t.weight, t.heldOut, t.training = t.weight+u.weight, t.heldOut+u.heldOut, t.training+u.training
	t.trace += u.trace
	t.rows, t.empty, t.lowered, t.fits = t.rows+u.rows, t.empty+u.empty, t.lowered+u.lowered, t.fits+u.fits
}

// unserved returns the share of rows with an empty window, less one row and 1%: an
// outlier need not be in another row's reach. New rows get no prediction about as often.
func (t *tally) unserved() float64 { return max(float64(t.empty-1)/float64(t.rows)-0.01, 0) }

// A pass asks for fits at the table's own rows, without their units or with them.
// It saves them by row in the slices that are not nil.
type pass struct {
	without, with   bool
	heldOut, fitted []float64

	// grad, if not nil, gets the derivatives by each log bandwidth of tally.heldOut
	// or else of tally.training, and then those of tally.trace. The kernel must be
	// the Gaussian, and only one of without and with set.
	grad []float64
}

// rowFit is what is known of the fit at one row.
type rowFit struct {
	heldOut, fitted float64
	leverage        float64 // of the fit with the row
	empty, lowered  bool
}

// record adds row i to the tally.
func (p *pass) record(t *tally, s *smoother, i int, f rowFit) {
	w, without, with := s.w[i], s.y[i]-f.heldOut, s.y[i]-f.fitted
	t.weight, t.trace, t.rows = t.weight+w, t.trace+w*f.leverage, t.rows+1
	t.heldOut, t.training = t.heldOut+w*without*without, t.training+w*with*with
	if f.empty {
		t.empty++
	}
	if f.lowered {
		t.lowered++
	}
	if p.heldOut != nil {
		p.heldOut[i] = f.heldOut
	}
	if p.fitted != nil {
		p.fitted[i] = f.fitted
	}
}

// fitRow makes the fits that p asks for at row i. The window is left on the last.
func (w *window) fitRow(p *pass, i int) (f rowFit) {
	s := w.s
	if p.without {
		w.aimAt(i, true)
		if f.empty = !w.fit(0); f.empty {
			f.heldOut = w.makeshift()
		} else {
			f.heldOut, f.lowered = w.value, w.lowered()
		}
		if p.with && !f.empty && !f.lowered && !s.grouped && s.neighbors == 0 && w.base < 1000 {
			// Putting the unit back is an update of rank one.
			weight := s.unitWeight(i)
			f.leverage = 1 / (math.Exp(-w.base/2)/w.leverage + weight)
			f.fitted = f.heldOut + weight*f.leverage*(s.y[i]-f.heldOut)
			return f
		}
	}
	if p.with {
		w.aimAt(i, false)
		w.fit(0)
		f.fitted, f.leverage, f.lowered = w.value, w.leverage, f.lowered || w.lowered()
	}
	return f
}

// makeshift returns what an empty window is scored by: the fit in one widened to the
// nearest row, or if a category's levels are parted, the mean of the other rows.
func (w *window) makeshift() float64 {
	w.spare = 1
	widened := w.fit(0)
	if w.spare = 0; widened {
		return w.value
	}
	s := w.s
	weight, sum := s.weight, s.weight*s.mean
	for _, i := range w.skip {
		weight, sum = weight-s.w[i], sum-s.wy[i]
	}
	if weight < 1e-9*s.weight { // nothing is left but rounding
		return s.mean
	}
	return sum / weight
}

// differentiate adds row i's part of p.grad to grad, just after fitRow.
func (w *window) differentiate(p *pass, grad []float64, i int) {
	axes, weight := len(w.query), w.s.w[i]
	for _, r := range w.runs {
		w.addWidening(grad[:axes], -2*weight*(w.s.y[i]-w.value), w.pulls(r), r)
		if p.with { // the leverage zᵀM⁻¹z changes by −aᵀ·dM·a
			pulls, az := w.shares(r), w.b[:r.hi-r.lo]
			w.combine(az, w.dual, r)
			asm.Mul(pulls, pulls, az)
			asm.Mul(pulls, pulls, r.of(w.pts.w))
			w.addWidening(grad[axes:], -weight, pulls, r)
		}
	}
}

// rowsPerTask fixes how sums over rows are grouped, whatever the number of workers.
func (s *smoother) rowsPerTask() int { return int(2e6/s.queryFlops()) + 1 }

// sum calls do for each of rows, or of all for nil, in parallel, and adds up what it adds to its
// tally and to its vector, which is as long as total.
func (s *smoother) sum(ctx context.Context, lim work.Limits, rows []int32, total []float64,
	do func(w *window, t *tally, vector []float64, i int),
) (all tally, err error) {
	if rows == nil {
		rows = indices.Sequence[int32](s.n)
	}
	size, width := s.rowsPerTask(), len(total)
	tallies := make([]tally, (len(rows)+size-1)/size)
	vectors := make([]float64, len(tallies)*width)
	lim = lim.Sized(s.queryFlops() * float64(len(rows)))
	err = lim.Split(ctx, "cross-validating", len(rows), size, func(_, lo, hi int) error {
		w := s.open()
		defer w.close()
		t, vector := tally{fits: hi - lo}, make([]float64, width)
		for _, i := range rows[lo:hi] {
			do(w, &t, vector, int(i))
		}
		tallies[lo/size] = t
		copy(vectors[lo/size*width:], vector)
		return nil
	})
	clear(total)
	for task, t := range tallies {
		all.add(t)
		asm.Axpy(1, vectors[task*width:][:width], total)
	}
	return all, err
}

// run makes a pass over rows, or over all for nil.
func (s *smoother) run(ctx context.Context, lim work.Limits, rows []int32, p *pass) (tally, error) {
	if rows == nil && p.grad == nil && s.sweeps() {
		return s.sweep(ctx, lim, p)
	}
	return s.sum(ctx, lim, rows, p.grad, func(w *window, t *tally, grad []float64, i int) {
		f := w.fitRow(p, i)
		if p.record(t, s, i, f); len(grad) > 0 && !f.empty {
			w.differentiate(p, grad, i)
		}
	})
}
