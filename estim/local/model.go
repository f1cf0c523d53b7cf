package local

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// ErrEmptyWindow is returned for a query that gives every training row a weight of
// zero, as a compact kernel or a category's bandwidth of 0 can. A call on a batch
// puts NaN in such rows, completes the others, and names the first in its error.
var ErrEmptyWindow = errors.New("no training row is within the kernel's reach; use a wider or adaptive bandwidth, or the Gaussian kernel")

// A Model is a fitted local smoother. It holds the training rows, is immutable and
// is safe for concurrent use.
type Model struct {
	base     fitted.Base
	smoother *smoother

	// What Distribution keeps as it was given, and tunes otherwise.
	bandwidthGiven  bool
	targetBandwidth float64
	seed            uint64
}

var (
	_ estim.GradientModel = (*Model)(nil)
	_ estim.IntervalModel = (*Model)(nil)
)

// Schema describes the columns that a row must have.
func (m *Model) Schema() *estim.Schema { return m.base.Schema }

// Summary returns the parameters, the error estimate and the warnings.
func (m *Model) Summary() estim.Summary { return m.base.CloneSummary() }

// HeldOut implements [estim.Model].
func (m *Model) HeldOut() []float64 { return slices.Clone(m.base.HeldOut) }

// Predict returns the prediction for one row. It does not allocate or start a goroutine.
func (m *Model) Predict(row []float64) (float64, error) {
	if err := m.base.Schema.Check(row); err != nil {
		return 0, err
	}
	w := m.smoother.open()
	defer w.close()
	w.aim(row)
	return w.predict(0)
}

// predict fits at the window's query, and returns the value in the target's units.
func (w *window) predict(needs need) (float64, error) {
	if !w.fit(needs) {
		return 0, ErrEmptyWindow
	}
	return fitted.Finite(w.s.target(w.value))
}

// PredictBatch puts the prediction for each row of x in dst.
func (m *Model) PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	if err := m.base.CheckBatch(ctx, opts, x, dst); err != nil {
		return err
	}
	return m.smoother.batch(ctx, work.Resolve(opts), "predicting", x, 1, func(w *window, i int) (err error) {
		if dst[i], err = w.predict(0); err != nil {
			dst[i] = math.NaN()
		}
		return err
	})
}

// batch calls do, in parallel, with a window aimed at each row of x. A row takes about
// cost times the work of a plain fit. Rows that fail do not stop the others.
func (s *smoother) batch(ctx context.Context, lim work.Limits, stage string, x *mat.Dense, cost float64, do func(w *window, i int) error) error {
	rows, _ := x.Dims()
	var (
		mu       sync.Mutex
		first    = rows
		firstErr error
	)
	flops := cost * s.queryFlops()
	err := lim.Sized(flops*float64(rows)).Split(ctx, stage, rows, int(4e6/flops)+1, func(_, lo, hi int) error {
		w := s.open()
		defer w.close()
		for i := lo; i < hi; i++ {
			w.aim(x.Row(i))
			if err := do(w, i); err != nil {
				mu.Lock()
				if i < first {
					first, firstErr = i, err
				}
				mu.Unlock()
			}
		}
		return nil
	})
	if err == nil && firstErr != nil {
		return fitted.AtRow(firstErr, first)
	}
	return err
}

// Gradient puts in dst the derivative of the prediction by each column at row. For
// a category it is the change from the first level to the row's. It does not allocate.
func (m *Model) Gradient(dst, row []float64) error { return m.derive(dst, row, false) }

// Slopes is Gradient with the slopes of the local polynomial itself, which are the
// usual estimates of the true function's derivatives and what R's np reports. They
// leave out the change of the weights as the query moves. For Nadaraya-Watson, which
// has no slopes of its own, it is Gradient.
func (m *Model) Slopes(dst, row []float64) error { return m.derive(dst, row, true) }

func (m *Model) derive(dst, row []float64, own bool) error {
	if err := m.base.Schema.Check(row); err != nil {
		return err
	}
	if len(dst) != len(row) {
		return fmt.Errorf("%w: the row has %d values, and there is room for %d derivatives", estim.ErrShape, len(row), len(dst))
	}
	s := m.smoother
	w := s.open()
	defer w.close()
	w.aim(row)
	if _, err := w.predict(needSlopes); err != nil {
		return err
	}
	if own = own && w.terms > 1; !own {
		w.differentiateValue()
	}
	clear(dst)
	value := w.value
	for j, a := range s.axes {
		change := 0.0
		switch first, _ := m.base.Schema.Range(a.column); {
		case a.levels == 0 && own:
			change = w.slope(j)
		case a.levels == 0:
			change = w.gradient[j]
		case w.query[j] != first:
			first, w.query[j] = w.query[j], first
			if !w.fit(0) {
				return ErrEmptyWindow
			}
			change, w.query[j] = value-w.value, first
		}
		var err error
		if dst[a.column], err = fitted.Finite(change / a.unit * s.yUnit); err != nil {
			return err
		}
	}
	return nil
}
