package forecast

import "github.com/kernreg/kernreg/estim"

// A Result holds the backtests and the forecasts that follow them.
type Result struct {
	Target string

	// Quantity says what was forecast and scored: the target itself or, if the
	// table has Transforms, its growth or change over the horizon.
	Quantity string

	Origin    int     // the row from which each Score's Next looks ahead
	Season    int     // the cycle that the last forecast allows for; 0 if the target does not repeat
	Level     float64 // the probability that Next's interval is meant to have
	Backtests []Backtest
	Notes     []string // what was done that the caller might not expect

	// Label names a row, such as Origin+Horizon, as the table does.
	Label func(row int) string
}

// A Backtest is the record of all methods at one horizon.
type Backtest struct {
	Horizon int
	Origins []int     // the rows at which forecasts were made, in order
	Actual  []float64 // what came to pass Horizon rows after each origin
	Scores  []Score   // best first
	Failed  []estim.Failure
}

// A Score is one method's part of a [Backtest].
type Score struct {
	Method    string
	Benchmark bool      // it is one of the benchmarks, and not one of the caller's methods
	Forecasts []float64 // one for each origin
	RMSE      float64

	// RelativeMSE is the mean squared error over the autoregression's.
	RelativeMSE float64

	// DM is the Diebold-Mariano statistic against the autoregression, negative if
	// this method did better, and PValue is its two-sided p-value. They are unset
	// for the autoregression itself, for forecasts that are practically the same as
	// its own, and if the backtest is too short.
	DM, PValue estim.Param

	Next Forecast // from the Result's Origin
}

// A Forecast is a value to come, with an interval sized by the errors that were
// known at its origin. Lower and Upper are NaN if there were none.
type Forecast struct {
	Value, Lower, Upper float64

	// Target is the value of the target that Value implies. They differ only if
	// the table has Transforms.
	Target float64
}
