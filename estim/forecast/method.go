package forecast

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
)

// A Method is an estimator as a backtest takes it. It is given each window as
// standardised data, whose Groups keep overlapping outcomes together, and is called
// from several goroutines at once: give the estimator itself one worker.
type Method struct {
	Name string
	Fit  estim.FitFunc

	// Refit, if not nil, returns the estimator with its parameters fixed at those of
	// a model from Fit. It serves the following windows, which share most of their
	// rows with the one that was tuned on.
	Refit func(tuned estim.Summary) estim.FitFunc

	// tune, if not nil, takes the place of Fit and then Refit.
	tune func(ctx context.Context, w *window) (estim.FitFunc, error)
}

// seasonSuffix follows the target's name in that of its seasonal predictor.
const seasonSuffix = "[season]"

func lagName(series string, lag int) string {
	if lag == 0 {
		return series + "[t]"
	}
	return series + "[t-" + strconv.Itoa(lag) + "]"
}

// OwnLags returns the names of the columns that come from the target itself, in
// the data that a [Method] is given.
func OwnLags(data estim.Data) (names []string) {
	for _, column := range data.Columns {
		// They come first, and each name is a series' name and one suffix in brackets.
		if cut := strings.LastIndexByte(column.Name, '['); cut < 0 || column.Name[:cut] != data.Target {
			break
		}
		names = append(names, column.Name)
	}
	return names
}

// A follower takes a method through neighbouring windows.
type follower struct {
	Method
	refit   estim.FitFunc  // nil until Fit has tuned
	columns []estim.Column // those that it was tuned on
}

// ready reports whether the tuning so far serves w.
func (f *follower) ready(w *window) bool {
	return f.refit != nil && slices.EqualFunc(f.columns, w.names, func(a, b estim.Column) bool { return a.Name == b.Name })
}

func (f *follower) predict(ctx context.Context, w *window) (float64, error) {
	if len(w.columns) == 0 || w.sd == 0 {
		return w.restore(0), nil // there is nothing to learn but the mean
	}
	ctx = work.Trial(ctx)
	if f.tune != nil && w.shocked() {
		return w.regress(nil), nil // this far out, a wide kernel swings like a polynomial
	}
	data, query := w.data()
	predict := func(model estim.Model) (float64, error) {
		prediction, err := model.Predict(query)
		return w.restore(prediction), err
	}
	if f.ready(w) {
		// Parameters from another window may not suit this one; it then gets its own.
		if model, err := f.refit(ctx, data); err == nil {
			return predict(model)
		}
	}
	fit, err := f.Fit, error(nil)
	if f.tune != nil {
		if fit, err = f.tune(ctx, w); err != nil {
			return 0, err
		}
	}
	model, err := fit(ctx, data)
	if err != nil {
		return 0, err
	}
	if f.tune != nil {
		f.refit, f.columns = fit, w.names
	} else if f.Refit != nil {
		f.refit, f.columns = f.Refit(model.Summary()), w.names
	}
	return predict(model)
}
