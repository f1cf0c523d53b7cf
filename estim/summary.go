package estim

import "strings"

// A Summary describes a fit. Fields that do not apply to its method are zero.
// Its String method lays it out for reading.
type Summary struct {
	Method  string // as the command's --method names it, such as "krr"
	Kernel  string // as --kernel names it
	Target  string
	Rows    int64 // with a weight above zero
	Groups  int64 // 0 unless the data had Groups
	Columns []string

	// Bandwidth has one value for each column, in that column's units; 0 for a
	// constant column, which is ignored. A category's is the kernel's value for
	// two different levels (neighbours, if ordered): 0 parts them and 1 pools them.
	Bandwidth []float64
	Lambda    Param
	Intercept Param
	Details   []Detail // the method's other parameters and figures
	Tuned     []string // the parameters that the fit chose: "bandwidth", "lambda", …

	DegreesOfFreedom Param // effective: the trace of the matrix that maps y to its fit

	// Relevance has, for each column, its share of the prediction's variation.
	Relevance []float64

	Coefficients []Estimate // of linear terms, in the data's units
	Effects      []Estimate // average marginal effects

	Error    *ErrorEstimate // nil if the error was not estimated
	Path     *Path          // nil unless the fit chose from a sequence of models
	Notes    []string       // what the fit did that the caller might not expect
	Warnings []Warning      // reasons not to trust it
}

// A Detail is a named number, such as "degree", "components" or "rank".
type Detail struct {
	Name  string
	Value float64
}

// Detail returns the value of the detail with that name.
func (s Summary) Detail(name string) (value float64, ok bool) {
	for _, d := range s.Details {
		if d.Name == name {
			return d.Value, true
		}
	}
	return 0, false
}

// An Estimate is a coefficient or a marginal effect.
type Estimate struct {
	Column string
	// Level is set for a contrast: the change from a category's first level to
	// this one, or "1" for the change from 0 to 1. Otherwise Value is a slope.
	Level  string
	Value  float64
	StdErr Param
}

// An ErrorEstimate is the root mean squared error of predictions for held-out
// rows, weighted as the fit was, beside that of two baselines.
type ErrorEstimate struct {
	Scheme   string // how rows were held out, such as "leave-one-out" or "10-fold"
	RMSE     float64
	MeanRMSE float64 // of predicting the mean
	LineRMSE Param   // of a straight line in all columns
}

// Nested begins the Scheme of an error for which tuning was repeated without each fold.
const Nested = "nested"

// Optimistic reports whether the rows that were held out for Error also guided the tuning.
func (s Summary) Optimistic() bool {
	return s.Error != nil && len(s.Tuned) > 0 && !strings.HasPrefix(s.Error.Scheme, Nested)
}

// R2 returns the share of the mean's squared error that a prediction with that
// RMSE removes: 1 is perfect, and below 0 is worse than the mean.
func (e *ErrorEstimate) R2(rmse float64) float64 {
	if e.MeanRMSE == 0 {
		return 0
	}
	ratio := rmse / e.MeanRMSE
	return 1 - ratio*ratio
}

// A Path is the score of each value that was tried for one parameter.
type Path struct {
	Param     string // such as "lambda" or "components"
	Criterion string // "rmse", "aic" or "bic"; lower is better
	Values    []float64
	Scores    []float64
	Chosen    int // an index into Values
}

// A Warning is a reason not to trust a fit.
type Warning struct {
	Code   WarningCode
	Column string // the column that it concerns, if it concerns one
	Text   string // the evidence and the remedy, in plain words
}

func (w Warning) String() string { return w.Text }

// A WarningCode is the kind of a [Warning].
type WarningCode string

// The kinds of warning.
const (
	WarnLowerEdge      WarningCode = "lower-edge"       // a parameter stopped at the bottom of its search
	WarnUpperEdge      WarningCode = "upper-edge"       // a parameter stopped at the top of its search
	WarnInterpolates   WarningCode = "interpolates"     // the fit passes through noise
	WarnNarrow         WarningCode = "narrow-bandwidth" // a bandwidth is far below the data's spacing
	WarnIllConditioned WarningCode = "ill-conditioned"  // rounding may have changed the solution
	WarnNoSkill        WarningCode = "no-better-than-mean"
	WarnWorseThanLine  WarningCode = "worse-than-line"
	WarnAliased        WarningCode = "aliased"       // a column is a combination of others
	WarnRankReached    WarningCode = "rank-reached"  // the data hold fewer components than were asked for
	WarnNotConverged   WarningCode = "not-converged" // an iteration stopped short of its tolerance
	WarnLowerDegree    WarningCode = "lower-degree"  // local fits were singular at the degree asked for
	WarnEmptyWindow    WarningCode = "empty-window"  // a compact kernel reaches no other row from some rows
)

// Warned reports whether the fit raised a warning of that kind.
func (s Summary) Warned(code WarningCode) bool {
	for _, w := range s.Warnings {
		if w.Code == code {
			return true
		}
	}
	return false
}
