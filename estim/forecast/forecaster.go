package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Forecaster holds the settings of a backtest. Its zero value scores the
// benchmarks one row ahead.
type Forecaster struct {
	Methods  []Method
	Horizons []int // in rows; default 1

	// Window is the most rows that a fit looks back over: its outcomes are those
	// of the last Window rows. The default is [DefaultWindow]; see also [Expanding].
	Window int

	// Lags is how many recent values of each series are predictors, the origin's
	// own included. The default is 4, or fewer while the past or the window is short.
	Lags int

	// From and To bound the origins, as rows. If zero, To is the last row, and the
	// backtest starts once a Window that was given is full, or else half way, but
	// at most 1,000 rows before To.
	From, To int

	// Retune is the number of rows after which transforms are chosen and a [Method]
	// with Refit is tuned again. The default is a tenth of the window.
	Retune int

	Level float64 // of the intervals; default 0.9

	Workers   int   // windows that are fitted at once; default GOMAXPROCS
	MaxMemory int64 // in bytes, for the windows' data; default 2 GiB, or 512 MiB on 32-bit systems
	Progress  func(estim.Progress)
}

// Values of a [Forecaster]'s Window.
const (
	DefaultWindow = 500
	Expanding     = -1 // every window starts at the first row
)

// defaultOrigins bounds the default backtest of a long table. It pins a ratio of
// squared errors to within a few percent.
const defaultOrigins = 1000

// A job is a Forecaster, with its defaults but that of Lags filled in, at work on a table.
type job struct {
	Forecaster
	table Table
	start int        // the first row at which the target is known
	names [][]string // of each series' lags, the target's first
}

// Run backtests the methods and the benchmarks at each horizon, and then forecasts
// from the last row, up to To, at which the target is known. A method that fails at
// any origin is listed under Failed, and the rest go on.
func (f Forecaster) Run(ctx context.Context, table Table) (*Result, error) {
	j, limits, err := f.newJob(table)
	if err != nil {
		return nil, err
	}
	var stretches []stretch
	records := make([]*record, len(j.Horizons))
	for i, horizon := range j.Horizons {
		records[i] = j.newRecord(horizon)
		stretches = append(stretches, records[i].stretches()...)
	}
	err = limits.Run(ctx, "backtesting", len(stretches), func(_, task int) error { return stretches[task].walk(ctx) })
	if err != nil {
		return nil, err
	}

	result := &Result{Target: j.table.Target.Name, Quantity: j.quantity(), Origin: j.To, Level: j.Level, Label: j.table.Label}
	for _, r := range records {
		backtest, err := r.score()
		if err != nil {
			return nil, err
		}
		result.Backtests = append(result.Backtests, backtest)
	}
	result.Season, result.Notes = records[0].final.season, j.notes(records)
	return result, nil
}

func (f Forecaster) newJob(table Table) (j *job, limits work.Limits, err error) {
	if table, err = table.checked(); err != nil {
		return nil, limits, err
	}
	y := table.Target.Values
	if err := f.check(len(y)); err != nil {
		return nil, limits, err
	}
	j = &job{Forecaster: f, table: table, start: slices.IndexFunc(y, known)}
	j.To = min(cmp.Or(f.To, len(y)), len(y)-1)
	if j.start < 0 || j.start > j.To {
		return nil, limits, fmt.Errorf("%w: %q has no value to forecast from", estim.ErrTooFewRows, table.Target.Name)
	}
	for !known(y[j.To]) {
		j.To--
	}
	if j.Horizons = slices.Compact(slices.Sorted(slices.Values(f.Horizons))); len(j.Horizons) == 0 {
		j.Horizons = []int{1}
	}
	if j.Window = min(cmp.Or(f.Window, DefaultWindow), len(y)); f.Window == Expanding {
		j.Window = len(y)
	}
	j.Level = cmp.Or(f.Level, 0.9)
	lags := j.lagsAt(len(y) - 1)
	if f.Window > 0 && f.Window < leastPairs(lags) {
		return nil, limits, &estim.ParamError{Param: "Window", Problem: fmt.Sprintf("%d rows are too few; give %d or more", f.Window, leastPairs(lags))}
	}
	if f.From == 0 {
		span := j.To - j.start
		if j.From = j.start + span/2; f.Window > 0 && f.Window+lags < span-span/4 {
			j.From = j.start + f.Window + lags
		}
		j.From = max(j.From, j.To-defaultOrigins)
	}

	// A worker holds its window's columns three times over, and its plan's series.
	limits = work.Limits{Workers: f.Workers, MaxMemory: f.MaxMemory, Progress: f.Progress}
	each := float64(1+len(table.Others)) * float64(j.Window) * (3*float64(lags) + 4)
	if err := limits.Reserve("a window of lags", each); err != nil {
		return nil, limits, err
	}
	each += 2 * mat.SymValues(j.Window) // what a kernel method adds, under a limit of its own
	limits.Workers = int(max(1, min(float64(limits.Goroutines()), float64(limits.Memory())/(8*each))))

	for _, s := range append([]Series{table.Target}, table.Others...) {
		names := make([]string, lags)
		for lag := range names {
			names[lag] = lagName(s.Name, lag)
		}
		j.names = append(j.names, names)
	}
	return j, limits, nil
}

func (f Forecaster) check(rows int) error {
	bad := func(param, format string, args ...any) error {
		return &estim.ParamError{Param: param, Problem: fmt.Sprintf(format, args...)}
	}
	switch {
	case rows == 0:
		return fmt.Errorf("%w: the table is empty", estim.ErrTooFewRows)
	case f.Window < Expanding:
		return bad("Window", "%d is negative", f.Window)
	case f.Lags < 0 || f.Lags > rows:
		return bad("Lags", "%d is not from 1 to the table's %d rows", f.Lags, rows)
	case f.Retune < 0:
		return bad("Retune", "%d is negative", f.Retune)
	case f.From < 0 || f.To < 0 || (f.To > 0 && f.From > f.To):
		return bad("From", "the first origin must lie between the first row and the last origin")
	}
	for _, horizon := range f.Horizons {
		if horizon < 1 || horizon > rows {
			return bad("Horizons", "%d is not from 1 to the table's %d rows", horizon, rows)
		}
	}
	names := map[string]bool{"": true, Autoregression: true, Smoothing: true, NoChange: true, PrincipalComponents: true}
	for _, m := range f.Methods {
		if names[m.Name] || m.Fit == nil {
			return bad("Methods", "%q needs a name of its own and a Fit", m.Name)
		}
		names[m.Name] = true
	}
	return fitted.CheckLevel("Level", cmp.Or(f.Level, 0.9))
}

// lagsAt returns the number of lags at an origin, which later rows have no say in.
func (j *job) lagsAt(origin int) int {
	return cmp.Or(j.Lags, max(1, min(4, (origin+1-j.start)/15, j.Window/8)))
}

// leastPairs is the size of the smallest window: about two pairs for each
// coefficient of the autoregression.
func leastPairs(lags int) int { return 2*lags + 4 }
