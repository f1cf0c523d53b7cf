package local

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Distribution is the distribution of the target given a row: a mixture of normals,
// one for each training row, with Nadaraya-Watson weights. For a local mean they sit
// at the training targets. For a higher degree they sit at the prediction plus each
// row's held-out residual, so that a slope does not pass for spread; and unless
// TargetBandwidth was given, residuals are rescaled to the size that they have nearby.
//
// Get one from [Model.Distribution]. It is safe for concurrent use.
type Distribution struct {
	base     *fitted.Base
	smoother *smoother // of degree 0
	bins     *targetBins

	// A target is curve + spread·t, for a t from the mixture. Each may be nil, for 0 and 1.
	curve, spread *smoother
}

// Bandwidth returns the bandwidths of the columns and of the target, in their own units.
func (d *Distribution) Bandwidth() (columns []float64, target float64) {
	s := d.smoother
	return s.bandwidths(s.scale, d.base.Schema.Len()), d.bins.h * s.yUnit
}

// A placement maps the targets of a mixture to those of the table.
type placement struct{ shift, stretch float64 }

// locate fits a window that is aimed.
func (d *Distribution) locate(w *window) (placement, error) {
	if !w.fit(0) {
		return placement{}, ErrEmptyWindow
	}
	shift, err := d.curve.valueAt(w.query, 0)
	stretch, _ := d.spread.valueAt(w.query, 1)
	return placement{shift, max(stretch, d.smoother.leastSpread())}, err
}

// valueAt returns the fit at a window's query, in the table's units; or absent, if s is nil.
func (s *smoother) valueAt(query []float64, absent float64) (float64, error) {
	if s == nil {
		return absent, nil
	}
	w := s.open()
	defer w.close()
	copy(w.query, query)
	w.skip = nil
	_, err := w.predict(0)
	return w.value, err
}

// at returns a fitted window for row, which the caller closes unless there is an
// error, y as a target of that window, and the size of that target's unit.
func (d *Distribution) at(row []float64, y float64) (w *window, target, stretch float64, err error) {
	if err := d.base.Schema.Check(row); err != nil {
		return nil, 0, 0, err
	}
	if math.IsNaN(y) {
		return nil, 0, 0, &estim.ValueError{Row: -1, Column: d.base.Summary.Target, Value: y, Want: "a number"}
	}
	s := d.smoother
	w = s.open()
	w.aim(row)
	p, err := d.locate(w)
	if err != nil {
		w.close()
		return nil, 0, 0, err
	}
	return w, ((y/2-s.yCentre/2)/s.yUnit*2 - p.shift) / p.stretch, p.stretch, nil
}

// CDF returns the probability that the target is at most y, given row.
func (d *Distribution) CDF(row []float64, y float64) (float64, error) {
	w, y, _, err := d.at(row, y)
	if err != nil {
		return 0, err
	}
	defer w.close()
	cdf, _ := w.mix(d.bins).cdf(y, normalReach(0x1p-1022))
	return cdf, nil
}

// Density returns the density of the target at y, given row.
func (d *Distribution) Density(row []float64, y float64) (float64, error) {
	log, err := d.LogDensity(row, y)
	if err != nil {
		return 0, err
	}
	return fitted.Finite(math.Exp(log))
}

// LogDensity returns the logarithm of the density, which is finite far beyond where
// the density itself underflows.
func (d *Distribution) LogDensity(row []float64, y float64) (float64, error) {
	w, y, stretch, err := d.at(row, y)
	if err != nil {
		return 0, err
	}
	defer w.close()
	h := d.bins.h
	log := w.logLikeness(y, h)
	if w.pruned && log < math.Log(1e-2*w.mass) { // in the tails, a far row with the right target may count
		w.weigh(underflow, 0)
		log = w.logLikeness(y, h)
	}
	return log - math.Log(w.mass) - math.Log(h*stretch*shapes[0].area) - math.Log(w.s.yUnit), nil
}

// logLikeness returns log Σ k·w·exp(−(y − yᵢ)²/(2h²)).
func (w *window) logLikeness(y, h float64) float64 {
	sum := 0.0
	for _, r := range w.runs {
		likeness, _ := w.likeness(r, y, h)
		sum += asm.Dot(likeness, w.kernel(r))
	}
	if sum > 1e-200 {
		return math.Log(sum)
	}
	log := math.Inf(-1)
	for _, r := range w.runs {
		_, squares := w.likeness(r, y, h)
		for i, k := range w.kernel(r) {
			if term := math.Log(k) + math.Log(w.pts.w[r.lo+i]) - squares[i]/2; term > log-40 {
				log, _ = softLog(term, log)
			}
		}
	}
	return log
}

// Quantiles puts in dst the target's quantile, given row, at each of levels, which lie
// between 0 and 1 in any order. A higher level never gets a lower quantile.
func (d *Distribution) Quantiles(dst, row, levels []float64) error {
	order, err := rankLevels(levels, len(dst))
	if err = cmp.Or(err, d.base.Schema.Check(row)); err != nil {
		return err
	}
	w := d.smoother.open()
	defer w.close()
	w.aim(row)
	return d.quantiles(w, dst, levels, order)
}

// QuantilesBatch is Quantiles for each row of x, in parallel. dst has a row for each,
// and a column for each level.
func (d *Distribution) QuantilesBatch(ctx context.Context, dst, x *mat.Dense, levels []float64, opts ...mat.Option) error {
	if err := d.base.CheckBatch(ctx, opts, x); err != nil {
		return err
	}
	var room, columns int
	if dst != nil {
		room, columns = dst.Dims()
	}
	if rows, _ := x.Dims(); room != rows {
		return fmt.Errorf("%w: there are %d rows, and room for %d results", estim.ErrShape, rows, room)
	}
	order, err := rankLevels(levels, columns)
	if err != nil {
		return err
	}
	return d.smoother.batch(ctx, work.Resolve(opts), "finding quantiles", x, d.cost(len(levels)), func(w *window, i int) error {
		return d.quantiles(w, dst.Row(i), levels, order)
	})
}

// cost returns the work of that many quantiles, in plain fits.
func (d *Distribution) cost(levels int) float64 {
	return 5 + (5e5*float64(levels)+cmp.Or(d.curve, d.smoother).queryFlops())/d.smoother.queryFlops()
}

// rankLevels checks levels and returns their places in ascending order.
func rankLevels(levels []float64, room int) ([]int32, error) {
	if len(levels) != room {
		return nil, fmt.Errorf("%w: there are %d levels, and room for %d quantiles", estim.ErrShape, len(levels), room)
	}
	for _, level := range levels {
		if err := fitted.CheckLevel("levels", level); err != nil {
			return nil, err
		}
	}
	order := indices.Sequence[int32](len(levels))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(levels[a], levels[b]) })
	return order, nil
}

// quantiles is Quantiles for a window that is aimed. After an error dst holds NaN.
func (d *Distribution) quantiles(w *window, dst, levels []float64, order []int32) error {
	p, err := d.locate(w)
	if err == nil {
		mix, y, last := w.mix(d.bins), math.Inf(-1), 0.0
		for _, i := range order {
			if levels[i] > last {
				y, last = mix.quantile(levels[i], y), levels[i]
			}
			if dst[i], err = fitted.Finite(w.s.target(p.shift + p.stretch*y)); err != nil {
				break
			}
		}
	}
	for i := 0; err != nil && i < len(dst); i++ {
		dst[i] = math.NaN()
	}
	return err
}
