package estim

import (
	"fmt"

	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/mat"
)

// Data is a table to fit. Only X and Y are required.
type Data struct {
	X *mat.Dense // a row for each observation, a column for each predictor
	Y []float64  // the target, one for each row

	// Weights are the rows' precisions, zero or more. A row of weight zero
	// counts as absent, whatever it holds.
	Weights []float64

	// Groups labels the rows that are repeated measurements of one unit. Rows
	// with the same label are left out together whenever an error is estimated.
	Groups []int

	// Columns describes the columns of X. By default they are numbers named x1, x2, ….
	Columns []Column

	// Target is the name of Y, by default y.
	Target string
}

// A Column describes a predictor.
type Column struct {
	Name string

	// Levels, if there are any, make the column a category: each of its values is
	// an index into Levels, and is never used as a magnitude.
	Levels []string

	// Ordered says that Levels are in a meaningful order, such as low, mid, high.
	Ordered bool
}

// CheckShape returns an error unless d has rows and columns, and its parts agree on
// the number of rows.
func (d Data) CheckShape() error {
	if d.X == nil {
		return fmt.Errorf("%w: X is nil", ErrTooFewRows)
	}
	n, p := d.X.Dims()
	mismatch := func(name string, length int) error {
		return fmt.Errorf("%w: X has %d rows, and %s has %d values", ErrShape, n, name, length)
	}
	switch {
	case len(d.Y) != n:
		return mismatch("Y", len(d.Y))
	case len(d.Weights) != 0 && len(d.Weights) != n:
		return mismatch("Weights", len(d.Weights))
	case len(d.Groups) != 0 && len(d.Groups) != n:
		return mismatch("Groups", len(d.Groups))
	case n == 0:
		return fmt.Errorf("%w: the data are empty", ErrTooFewRows)
	case p == 0:
		return fmt.Errorf("%w: X has no columns", ErrShape)
	}
	return nil
}

// Take returns a copy of the given rows, in that order. It shares Columns with d.
func (d Data) Take(rows []int) Data {
	d.X, d.Y, d.Weights, d.Groups = d.X.Take(rows), indices.Pick(d.Y, rows), indices.Pick(d.Weights, rows), indices.Pick(d.Groups, rows)
	return d
}

// A Param is a number that may be unset, which the zero value is. As a setting,
// unset means "tune it"; in a [Summary], "does not apply".
type Param struct {
	value float64
	set   bool
}

// Fixed returns a Param set to v. Fixed(0) is zero, not unset.
func Fixed(v float64) Param { return Param{v, true} }

// Get returns the value and whether it is set.
func (p Param) Get() (value float64, set bool) { return p.value, p.set }

// Progress says how far a fit has come: Stage names what is being done, and
// Fraction is the share of it that is done, from 0 to 1.
type Progress = mat.Progress
