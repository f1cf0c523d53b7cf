package contract

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

func TestFitLeavesItsDataAndKeepsNoneOfIt(t *testing.T) {
	forEachModel(t, func(t *testing.T, e entry, data estim.Data, want estim.Model) {
		given := clone(data)
		model := e.fit(t, given)
		if !reflect.DeepEqual(given, data) {
			t.Error("Fit changed its data")
		}
		values, _ := given.X.Raw()
		summary := model.Summary()
		for _, list := range [][]float64{values, given.Y, given.Weights, model.HeldOut(), summary.Bandwidth, summary.Relevance} {
			clear(list)
		}
		clear(given.Groups)
		clear(summary.Columns)
		clear(summary.Coefficients)
		clear(save(t, model))
		for _, column := range given.Columns {
			clear(column.Levels)
		}
		clear(given.Columns)
		requireSame(t, model, want)
	})
}

// requireSame holds two models to the same bits, in all that they show.
func requireSame(t *testing.T, got, want estim.Model) {
	t.Helper()
	if a, b := predict(t, got, queries()), predict(t, want, queries()); !identical(a, b) {
		t.Fatalf("predictions are %v, want %v", a, b)
	}
	if !identical(got.HeldOut(), want.HeldOut()) {
		t.Fatal("the held-out predictions differ")
	}
	if !bytes.Equal(save(t, got), save(t, want)) {
		t.Fatalf("the model files differ; got\n%v\nwant\n%v", got.Summary(), want.Summary())
	}
}

func TestGapsBetweenRowsAreNotRead(t *testing.T) {
	forEachModel(t, func(t *testing.T, e entry, data estim.Data, want estim.Model) {
		data.X = withGaps(data.X)
		requireSame(t, e.fit(t, data), want)
	})
}

// withGaps returns x as a view into a wider matrix of NaNs.
func withGaps(x *mat.Dense) *mat.Dense {
	n, p := x.Dims()
	view := mat.NewDense(n, p+3, slices.Repeat([]float64{math.NaN()}, n*(p+3))).Slice(0, n, 1, p+1)
	for i := range n {
		copy(view.Row(i), x.Row(i))
	}
	return view
}

func TestWorkersChangeNoBit(t *testing.T) {
	forEachOf(t, leading|searching, func(t *testing.T, e entry) {
		// Small jobs stay on one goroutine, so -short only reaches folds and searches.
		data := plain(rows)
		if !testing.Short() {
			data = plain(330)
		}
		alone, err1 := e.with(settings{Workers: 1, Diagnose: true})(t.Context(), data)
		many, err2 := e.with(settings{Workers: 5, Diagnose: true})(t.Context(), data)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		requireSame(t, many, alone)
	})
}

func TestCancelledFitReturnsNoModelAndLeavesNoWorker(t *testing.T) {
	forEachOf(t, leading|searching, func(t *testing.T, e entry) {
		goroutines := runtime.NumGoroutine()
		// Cancel before the first report of progress, and then at later and later ones.
		for at, finished := 0, false; !finished; at = 4*at + 1 {
			ctx, cancel := context.WithCancel(t.Context())
			if at == 0 {
				cancel()
			}
			reports := 0
			model, err := e.with(settings{Workers: 3, Diagnose: true, Progress: func(p estim.Progress) {
				if p.Stage == "" || !(p.Fraction >= 0 && p.Fraction <= 1) {
					t.Errorf("progress is %+v", p)
				}
				if reports++; reports == at {
					cancel()
				}
			}})(ctx, plain(rows))
			cancel()
			if finished = err == nil && at > 0; finished { // it may have been too late to stop, but not to be right
				requireSame(t, model, e.fit(t, plain(rows)))
			} else if !errors.Is(err, context.Canceled) {
				t.Fatalf("cancelled at report %d: got %v", at, err)
			}
		}
		// A worker is still counted for a moment after its last statement.
		for wait := 0; runtime.NumGoroutine() > goroutines; wait++ {
			if time.Sleep(time.Millisecond); wait == 5000 {
				t.Fatalf("%d goroutines outlive Fit", runtime.NumGoroutine()-goroutines)
			}
		}
	})
}

func TestMemoryLimitIsRefusedWithTheNeed(t *testing.T) {
	forEach(t, func(t *testing.T, e entry) {
		_, err := e.with(settings{MaxMemory: 16})(t.Context(), plain(rows))
		if refusal, ok := errors.AsType[*estim.MemoryError](err); !ok || refusal.Need <= refusal.Limit {
			t.Errorf("got %v", err)
		}
	})
}

func TestRowOfWeightZeroIsAbsent(t *testing.T) {
	forEach(t, func(t *testing.T, e entry) {
		data := mixed(rows + 1)
		data.Weights[0], data.Y[0], data.X.Row(0)[1] = 0, 1000, math.NaN()
		rest := make([]int, rows)
		for i := range rest {
			rest[i] = i + 1
		}
		got, want := e.fit(t, data), e.fit(t, data.Take(rest))
		if !bytes.Equal(save(t, got), save(t, want)) {
			t.Errorf("got\n%v\nwant\n%v", got.Summary(), want.Summary())
		}
		if !identical(got.HeldOut(), append([]float64{math.NaN()}, want.HeldOut()...)) {
			t.Errorf("held-out predictions are not by the caller's rows: %v", got.HeldOut())
		}
	})
}

// searchTolerance is how far two searches for one optimum may part in their predictions.
const searchTolerance = 1e-6

func TestFitDoesNotDependOnUnits(t *testing.T) {
	forEachModel(t, func(t *testing.T, e entry, data estim.Data, model estim.Model) {
		if e.traits&inUnits != 0 {
			return
		}
		data, x := clone(data), queries()
		for _, m := range []*mat.Dense{data.X, x} {
			n, _ := m.Dims()
			for i := range n {
				row := m.Row(i)
				row[0], row[1] = 1000*row[0]+5, 1e-20*row[1]
			}
		}
		for i := range data.Y {
			data.Y[i] = data.Y[i]/1000 + 7
		}
		for i := range data.Weights {
			data.Weights[i] *= 1e6
		}
		got := predict(t, e.fit(t, data), x)
		for i := range got {
			got[i] = (got[i] - 7) * 1000
		}
		if want := predict(t, model, queries()); !within(searchTolerance, got, want) {
			t.Errorf("%s: mapped back, predictions are %v, want %v", data.Target, got, want)
		}
	})
}

func TestReportedErrorIsThatOfTheHeldOutPredictions(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, data estim.Data, model estim.Model) {
		summary, heldOut := model.Summary(), model.HeldOut()
		if summary.Error == nil || len(heldOut) != rows || summary.Rows != rows || len(summary.Columns) != columns {
			t.Fatalf("%d held-out predictions, and the summary\n%v", len(heldOut), summary)
		}
		var squares, total float64
		for i, prediction := range heldOut {
			weight := 1.0
			if data.Weights != nil {
				weight = data.Weights[i]
			}
			if miss := data.Y[i] - prediction; !math.IsNaN(miss) {
				squares, total = squares+weight*miss*miss, total+weight
			}
		}
		if rmse := math.Sqrt(squares / total); !(math.Abs(summary.Error.RMSE-rmse) <= 1e-9*rmse) {
			t.Errorf("the summary's RMSE is %v, and the held-out predictions' %v", summary.Error.RMSE, rmse)
		}
		// The noise has an SD of 0.2. An error far below that has seen the rows that it scores.
		if e := summary.Error; e.RMSE < 0.1 || e.RMSE > e.MeanRMSE {
			t.Errorf("RMSE is %v, and the mean's %v", e.RMSE, e.MeanRMSE)
		}
	})
}
