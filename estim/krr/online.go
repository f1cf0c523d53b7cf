package krr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// An Online is the exact fit of the latest rows of a series, kept up to date in
// O(n²) operations a row. Get one from [Regressor.Online].
//
// It is safe for concurrent use. Updates run one at a time, and hold predictions up
// only while they copy n coefficients. A prediction sees an update whole or not at all.
type Online struct {
	problem *problem
	chosen  parameters

	updating sync.Mutex
	update   updater

	// What predictions read. It changes with both locks held. Rows lie in a ring
	// of slots, of which the first used have ever been filled.
	reading            sync.RWMutex
	oldest, size, used int
	rows               *mat.Dense
	points             *kern.Points
	beta, coef         []float64 // beta is 0 for an empty slot
}

// An updater is the factor and the scratch space of an update.
type updater struct {
	window *solve.Window // its right-hand sides are the trend's terms, then the target
	self   *kern.Points  // the new row alone

	// delicate says that the window may refuse a row, which it must then do before
	// it drops another. That takes one more pass over the factor.
	delicate bool

	features, bySlot, byAge, sides []float64
	normal                         *mat.Dense // of the trend
	origin                         []float64  // what the window's sides have taken from each term
}

// errNotStarted is returned by the zero Online.
var errNotStarted = fmt.Errorf("%w, or an Online from Regressor.Online", estim.ErrNoModel)

// Schema describes the columns that a row must have. Its ranges are not the
// window's: take those from a [Online.Snapshot].
func (o *Online) Schema() *estim.Schema {
	if o.problem == nil {
		return nil
	}
	return o.problem.sample.Schema
}

// Len returns the number of rows in the window.
func (o *Online) Len() int {
	o.reading.RLock()
	defer o.reading.RUnlock()
	return o.size
}

// Add takes in a row with its target, and drops the oldest if the window is full.
// It does not allocate or start a goroutine. After an error the window is as it was.
func (o *Online) Add(row []float64, y float64) error { return o.AddWeighted(row, y, 1) }

// AddWeighted is Add for a row with a weight. One of weight zero is ignored.
func (o *Online) AddWeighted(row []float64, y, weight float64) error {
	if o.problem == nil {
		return errNotStarted
	}
	if weight == 0 {
		return nil
	}
	if err := o.check(row, y, weight); err != nil {
		return err
	}
	o.updating.Lock()
	defer o.updating.Unlock()
	u, e := &o.update, o.problem.encoding
	for k, t := range e.terms {
		u.sides[k] = t.at(row) - u.origin[k]
	}
	if u.sides[len(e.terms)] = e.scaled(y); slices.ContainsFunc(u.sides, func(v float64) bool { return !(math.Abs(v) < 1e140) }) {
		return estim.ErrOverflow
	}
	values := o.kernelRow(row, weight)
	full, before := o.size == len(o.beta), u.window.Size()
	var err error
	if full && !u.delicate {
		err = u.window.Slide(values[1:], u.sides...)
	} else if err = u.window.Append(values, u.sides...); full && err == nil {
		u.window.Drop()
	}
	if err == nil {
		o.publish(full, row)
		return nil
	}
	if u.window.Size() < before { // rounding is too small for this, but if so the state stays whole
		o.publish(true, nil)
	}
	pivot, _ := errors.AsType[*solve.PivotError](err)
	return &SingularError{o.chosen.lambda, o.size, pivot}
}

func (o *Online) check(row []float64, y, weight float64) error {
	if !(weight > 0 && weight <= math.MaxFloat64) {
		return &estim.ValueError{Row: -1, Column: "weights", Value: weight, Want: "a finite number, zero or more"}
	}
	if _, err := fitted.Finite(y); err != nil {
		return &estim.ValueError{Row: -1, Column: o.problem.sample.Target, Value: y, Want: "a finite number"}
	}
	return o.Schema().Check(row)
}

// kernelRow returns the last row of the window's matrix once row is added.
func (o *Online) kernelRow(row []float64, weight float64) []float64 {
	u := &o.update
	o.problem.encoding.encode(u.features, row)
	o.points.Row(u.bySlot[:o.used], u.features)
	values := u.byAge[:o.size+1]
	wrapped := copy(values[:o.size], u.bySlot[o.oldest:])
	copy(values[wrapped:o.size], u.bySlot)
	u.self.Set(0, u.features)
	u.self.Row(values[o.size:], u.features)
	values[o.size] = o.penalised(values[o.size], weight)
	return values
}

// penalised returns the diagonal element for a row with that k(x, x) and weight.
func (o *Online) penalised(self, weight float64) float64 {
	penalty := min(o.chosen.lambda/weight, 1e200)
	// No pivot is less than its penalty, and rounding takes about n·ε of self from one.
	if !(penalty > 0x1p-44*float64(len(o.beta))*self) {
		o.update.delicate = true
	}
	return self + penalty
}

// Drop removes the oldest row, as for a window that is bounded in time. It does not
// allocate. An empty window gives [estim.ErrTooFewRows].
func (o *Online) Drop() error {
	o.updating.Lock()
	defer o.updating.Unlock()
	if o.size == 0 {
		return errEmptyWindow
	}
	o.update.window.Drop()
	o.publish(true, nil)
	return nil
}

var errEmptyWindow = fmt.Errorf("%w: the window is empty", estim.ErrTooFewRows)

// publish solves the window, and shows predictions the result of dropping the oldest
// row, if dropped, and of adding one, if added is not nil.
func (o *Online) publish(dropped bool, added []float64) {
	u := &o.update
	beta := u.byAge[:u.window.Size()]
	o.recentre(beta, dropped, added)
	u.fitTrend()
	u.window.Solve(beta, u.sides...)

	o.reading.Lock()
	defer o.reading.Unlock()
	if dropped {
		o.beta[o.oldest] = 0
		o.oldest = (o.oldest + 1) % len(o.beta)
	}
	o.size = len(beta)
	if added != nil {
		slot := (o.oldest + o.size - 1) % len(o.beta)
		copy(o.rows.Row(slot), added)
		o.points.Set(slot, u.features)
		o.used = max(o.used, slot+1)
	}
	copy(o.beta, beta[copy(o.beta[o.oldest:], beta):])
	for k := range o.coef {
		o.coef[k] = -u.sides[k]
		o.coef[0] += u.sides[k] * u.origin[k]
	}
}

// recentre measures a number's term from the newest row once the window lies so far from
// its origin that it is nearly the constant term, as a time soon does. values is scratch.
func (o *Online) recentre(values []float64, dropped bool, added []float64) {
	u, n, oldest := &o.update, len(values), o.oldest
	if o.problem.NoIntercept || n == 0 {
		return
	}
	if dropped {
		oldest++
	}
	for k, t := range o.problem.encoding.terms {
		if t.column < 0 || t.level >= 0 {
			continue
		}
		if shared := u.window.Product(0, k); !(shared/u.window.Product(0, 0)*shared > 0.999*u.window.Product(k, k)) {
			continue
		}
		for age := range values {
			values[age] = t.at(o.rows.Row((oldest + age) % len(o.beta)))
		}
		if added != nil {
			values[n-1] = t.at(added)
		}
		u.origin[k] = values[n-1]
		for age := range values {
			values[age] -= u.origin[k]
		}
		u.window.SetSide(k, values)
	}
}

// fitTrend sets sides to (−c, 1) for the c that solves TᵀA⁻¹T·c = TᵀA⁻¹y, by
// elimination. A term that the window can't tell from earlier ones gets 0.
func (u *updater) fitTrend() {
	terms := len(u.sides) - 1
	for k := range terms {
		row := u.normal.Row(k)
		for j := k; j <= terms; j++ {
			row[j] = u.window.Product(k, j)
		}
		whole := row[k]
		for j := range k {
			if earlier := u.normal.Row(j); earlier[j] != 0 {
				asm.Axpy(-earlier[k]/earlier[j], earlier[k:], row[k:])
			}
		}
		if !(row[k] > 1e-12*whole) {
			row[k] = 0
		}
	}
	u.sides[terms] = 1
	for k := terms - 1; k >= 0; k-- {
		row := u.normal.Row(k)
		if u.sides[k] = 0; row[k] != 0 {
			u.sides[k] = -asm.Dot(row[k+1:], u.sides[k+1:]) / row[k]
		}
	}
}

// Predict returns the prediction for one row. It does not allocate or start a
// goroutine. An empty window gives [estim.ErrTooFewRows].
func (o *Online) Predict(row []float64) (float64, error) {
	if o.problem == nil {
		return 0, errNotStarted
	}
	if err := o.Schema().Check(row); err != nil {
		return 0, err
	}
	e := o.problem.encoding
	buf := scratch.Get(e.width + len(o.beta))
	defer scratch.Put(buf)
	features := (*buf)[:e.width]
	e.encode(features, row)

	o.reading.RLock()
	defer o.reading.RUnlock()
	if o.size == 0 {
		return 0, errEmptyWindow
	}
	values := (*buf)[e.width:][:o.used]
	o.points.Row(values, features)
	sum := asm.Dot(values, o.beta[:o.used])
	for k, t := range e.terms {
		sum += o.coef[k] * t.at(row)
	}
	return fitted.Finite(e.unscaled(sum))
}

// Snapshot returns the present fit as an immutable model, in O(n) operations. Its
// error is not estimated. An empty window gives [estim.ErrTooFewRows].
func (o *Online) Snapshot() (*Model, error) {
	o.reading.RLock()
	slots, beta := make([]int, o.size), make([]float64, o.size)
	for age := range slots {
		slots[age] = (o.oldest + age) % len(o.beta)
		beta[age] = o.beta[slots[age]]
	}
	if o.size == 0 {
		o.reading.RUnlock()
		return nil, errEmptyWindow
	}
	x, coef := o.rows.Take(slots), slices.Clone(o.coef)
	o.reading.RUnlock()

	p := *o.problem
	var err error
	if p.sample, err = sample.New(context.Background(), work.Limits{Workers: 1}, estim.Data{X: x, Y: make([]float64, len(beta)), Columns: fitted.Columns(o.Schema()), Target: p.sample.Target}); err != nil {
		return nil, err
	}
	return p.newModel(o.chosen, p.encoding.features(x), beta, coef)
}
