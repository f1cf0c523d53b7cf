package contract

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// rounding is what two routes to one prediction, or two instruction sets, may differ by.
const rounding = 1e-9

func TestBatchAgreesWithPredict(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, data estim.Data, model estim.Model) {
		got := make([]float64, rows)
		err := model.PredictBatch(t.Context(), got, withGaps(data.X), mat.Workers(3))
		if want := predict(t, model, data.X); err != nil || !within(rounding, got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
		if err := model.PredictBatch(t.Context(), nil, mat.NewDense(0, columns, nil)); err != nil {
			t.Errorf("no rows: %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := model.PredictBatch(ctx, got, data.X); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got %v", err)
		}
	})
}

func TestConcurrentPredictionsDoNotMix(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, data estim.Data, model estim.Model) {
		want := predict(t, model, data.X)
		var wg sync.WaitGroup
		for start := range 4 {
			wg.Go(func() {
				for k := range rows {
					i := (k + 9*start) % rows
					if got, err := model.Predict(data.X.Row(i)); got != want[i] || err != nil {
						t.Errorf("row %d: got %v and %v, want %v", i, got, err, want[i])
					}
				}
				if err := model.PredictBatch(t.Context(), make([]float64, rows), data.X); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	})
}

func TestBadQueriesGiveTypedErrors(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, data estim.Data, model estim.Model) {
		check := func(what string, err error, want func(error) bool) {
			if !want(err) {
				t.Errorf("%s: got %v", what, err)
			}
		}
		bad, dst := data.X.Clone(), make([]float64, rows)
		bad.Set(4, 0, math.NaN())
		_, err := model.Predict(bad.Row(4))
		check("NaN", err, names(-1, "x1"))
		_, err = model.Predict([]float64{1})
		check("a short row", err, is(estim.ErrShape))
		check("NaN in a batch", model.PredictBatch(t.Context(), dst, bad), names(4, "x1"))
		check("a short dst", model.PredictBatch(t.Context(), dst[1:], data.X), is(estim.ErrShape))
		check("a narrow batch", model.PredictBatch(t.Context(), dst, data.X.Slice(0, rows, 0, 2)), is(estim.ErrShape))
		check("a nil batch", model.PredictBatch(t.Context(), dst, nil), is(estim.ErrShape))
	})
}

func TestFarQueryIsFiniteOrAnError(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, _ estim.Data, model estim.Model) {
		for _, far := range []float64{1e3, 1e100, 1e200, math.MaxFloat64} {
			row, batch := []float64{far, -far, 1}, []float64{0}
			y, err := model.Predict(row)
			batchErr := model.PredictBatch(t.Context(), batch, mat.NewDense(1, columns, row))
			if err == nil && y-y != 0 || batchErr == nil && batch[0]-batch[0] != 0 {
				t.Errorf("at %v: Predict gives %v and %v, and a batch %v and %v", far, y, err, batch, batchErr)
			}
		}
	})
}

func TestEmptyModelSaysSo(t *testing.T) {
	forEach(t, func(t *testing.T, e entry) {
		model, errs := e.empty(), map[string]error{}
		_, errs["Predict"] = model.Predict(nil)
		_, errs["MarshalBinary"] = model.MarshalBinary()
		errs["PredictBatch"] = model.PredictBatch(t.Context(), make([]float64, 5), queries())
		if m, ok := model.(estim.GradientModel); ok {
			errs["Gradient"] = m.Gradient(nil, nil)
		}
		if m, ok := model.(estim.IntervalModel); ok {
			_, errs["Intervals"] = m.Intervals(t.Context())
		}
		for method, err := range errs {
			if !errors.Is(err, estim.ErrNoModel) {
				t.Errorf("%s: got %v", method, err)
			}
		}
		if model.Schema().Len() != 0 || model.HeldOut() != nil || model.Summary().Method != "" {
			t.Errorf("it describes a fit: %v", model.Summary())
		}
	})
}

func TestGradientMatchesDifferences(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, _ estim.Data, model estim.Model) {
		m, ok := model.(estim.GradientModel)
		if !ok {
			return
		}
		// A central difference errs by step² times the third derivative, and by rounding/step.
		const step = 1e-5
		row, got, want := queries().Row(2), make([]float64, columns), make([]float64, columns)
		for j := range row {
			ends, run := mat.NewDense(2, columns, slices.Concat(row, row)), 2*step
			ends.Set(0, j, row[j]-step)
			ends.Set(1, j, row[j]+step)
			if m.Schema().Levels(j) > 0 {
				ends.Row(0)[j], ends.Row(1)[j], run = 0, row[j], 1
			}
			y := predict(t, m, ends)
			want[j] = (y[1] - y[0]) / run
		}
		if err := m.Gradient(got, row); err != nil || !within(rounding/step, got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
		if err := m.Gradient(got[1:], row); !errors.Is(err, estim.ErrShape) {
			t.Errorf("a short dst: got %v", err)
		}
	})
}

// bounds returns the lower and then the upper ends of the queries' intervals, or nil if the model has none.
func bounds(t *testing.T, model estim.Model, level float64) []float64 {
	t.Helper()
	m, ok := model.(estim.IntervalModel)
	if !ok {
		return nil
	}
	intervals, err := m.Intervals(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	x := queries()
	n, _ := x.Dims()
	ends := make([]float64, 2*n)
	if err := intervals.IntervalBatch(t.Context(), ends[:n], ends[n:], x, level); err != nil {
		t.Fatal(err)
	}
	if lower, upper, err := intervals.Interval(x.Row(1), level); err != nil || !within(rounding, []float64{lower, upper}, []float64{ends[1], ends[n+1]}) {
		t.Errorf("Interval gives %v to %v and %v, and a batch %v to %v", lower, upper, err, ends[1], ends[n+1])
	}
	if _, _, err := intervals.Interval(x.Row(1), 90); err == nil {
		t.Error("a level of 90 is accepted")
	}
	return ends
}

func TestIntervalsNest(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, _ estim.Data, model estim.Model) {
		inner, outer := bounds(t, model, 0.5), bounds(t, model, 0.9)
		for i, n := 0, len(inner)/2; i < n; i++ {
			if ends := []float64{outer[i], inner[i], inner[n+i], outer[n+i]}; !slices.IsSorted(ends) || !(ends[0] < ends[3]) {
				t.Errorf("the 90%% and 50%% intervals end at %v", ends)
			}
		}
	})
}
