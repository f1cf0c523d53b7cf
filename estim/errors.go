package estim

import (
	"errors"
	"fmt"

	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/mat"
)

// Errors to match with [errors.Is]. The error returned adds the particulars.
var (
	ErrTooFewRows = errors.New("too few rows")
	ErrShape      = errors.New("sizes do not match")
	ErrNoModel    = errors.New("the model is empty; get one from Fit or UnmarshalBinary")
	ErrOverflow   = errors.New("the result is too large for a float64")

	// ErrNotDiagnosed is returned for what needs held-out errors, such as intervals.
	ErrNotDiagnosed = errors.New("the model's error was not estimated; fit it with Diagnose set")

	// ErrOwnKernel is returned by MarshalBinary, as a file can't hold a caller's code.
	ErrOwnKernel = errors.New("a model with a kernel of your own can't be saved")
)

// The ways in which a model file can't be read, to match with [errors.Is].
var (
	ErrNotModelFile = modelfile.ErrNotModel // it does not start as a model file does
	ErrDamagedFile  = modelfile.ErrDamaged  // it is cut short, altered or inconsistent
	ErrNewerFile    = modelfile.ErrNewer    // a later release wrote it
	ErrFileKind     = modelfile.ErrKind     // it is for another package's Model; see FileKind
)

// A MemoryError reports a fit that was refused for needing more than MaxMemory.
type MemoryError = mat.MemoryError

// A ValueError reports a number in the data that can't be used.
type ValueError struct {
	Row    int    // counted from zero; −1 for the single row given to Predict
	Column string // the name of the column or the target, or "weights"
	Value  float64
	Want   string // what belongs there
}

func (e *ValueError) Error() string {
	place := fmt.Sprintf("column %q", e.Column)
	if e.Row >= 0 {
		place = fmt.Sprintf("row %d, %s", e.Row, place)
	}
	return fmt.Sprintf("%s holds %v; it must be %s", place, e.Value, e.Want)
}

// A ParamError reports a setting that can't be used.
type ParamError struct {
	Param   string // the field or argument, such as "Bandwidth"
	Problem string // what is wrong with it, and what to give instead
}

func (e *ParamError) Error() string { return e.Param + ": " + e.Problem }

// A LevelError reports a category's level that the model was not fitted with.
type LevelError struct {
	Column, Level string
}

func (e *LevelError) Error() string {
	return fmt.Sprintf("column %q had no level %q when the model was fitted", e.Column, e.Level)
}
