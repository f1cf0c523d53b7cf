package estim

import (
	"context"

	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/mat"
)

// A Model is the immutable result of a fit.
type Model interface {
	// Predict returns the prediction for one row. It does not allocate or start a goroutine.
	Predict(row []float64) (float64, error)

	// PredictBatch puts the prediction for each row of x in dst.
	PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error

	// Schema describes the columns that a row must have.
	Schema() *Schema

	// Summary returns the parameters, the error estimate and the warnings.
	Summary() Summary

	// HeldOut returns, for each row of the training data, the prediction made
	// without that row (or its fold), and NaN for a row that was not held out. It
	// is nil if the error was not estimated, and in a model read from a file.
	HeldOut() []float64

	// MarshalBinary returns the model file.
	MarshalBinary() ([]byte, error)
}

// A GradientModel also gives the derivatives of its prediction.
type GradientModel interface {
	Model

	// Gradient puts in dst the derivative with respect to each column at row. For
	// a category it is the change in the prediction from the first level to the row's.
	Gradient(dst, row []float64) error
}

// An IntervalModel also gives prediction intervals.
type IntervalModel interface {
	Model

	// Intervals does the work that all interval queries share.
	Intervals(ctx context.Context, opts ...mat.Option) (Intervals, error)
}

// Intervals gives ranges that hold a new observation of the target with
// probability level, such as 0.9. It is safe for concurrent use.
type Intervals interface {
	// Interval returns the range for one row.
	Interval(row []float64, level float64) (lower, upper float64, err error)

	// IntervalBatch puts the range for each row of x in lower and upper.
	IntervalBatch(ctx context.Context, lower, upper []float64, x *mat.Dense, level float64, opts ...mat.Option) error
}

// An Estimator fits models of type M.
type Estimator[M Model] interface {
	Fit(ctx context.Context, data Data) (M, error)
}

// A FitFunc is any estimator, in the form that cross-validation and forecasting take.
type FitFunc func(ctx context.Context, data Data) (Model, error)

// Adapt returns e's Fit method as a [FitFunc].
func Adapt[M Model](e Estimator[M]) FitFunc {
	return func(ctx context.Context, data Data) (Model, error) {
		model, err := e.Fit(ctx, data)
		if err != nil {
			return nil, err // not a nil pointer inside a non-nil Model
		}
		return model, nil
	}
}

// A Kind names the package whose Model type reads a model file.
type Kind string

// The kinds of model file.
const (
	KindKRR    Kind = "krr"
	KindLocal  Kind = "local"
	KindLinear Kind = "linear"
)

// FileKind checks a model file and returns the kind of model that it holds.
func FileKind(file []byte) (Kind, error) {
	kind, err := modelfile.Kind(file)
	return Kind(kind), err
}
