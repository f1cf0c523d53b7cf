package krr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func atRank(rank int, r Regressor) Regressor {
	r.Rank = rank
	return r
}

// inBatches yields data a few rows at a time, through one reused buffer.
func inBatches(data estim.Data, size int) Batches {
	return func(yield func(estim.Data, error) bool) {
		_, p := data.X.Dims()
		buffer := mat.NewDense(size, p, nil)
		for lo := 0; lo < len(data.Y); lo += size {
			batch := rowRange(data, lo, min(lo+size, len(data.Y)))
			for i := range batch.Y {
				copy(buffer.Row(i), batch.X.Row(i))
			}
			if batch.X = buffer.Slice(0, len(batch.Y), 0, p); !yield(batch, nil) {
				return
			}
		}
	}
}

func fitStream(t testing.TB, r Regressor, batches Batches) *Model {
	t.Helper()
	m, err := r.FitStream(t.Context(), batches)
	noError(t, err)
	return m
}

func noted(m *Model, text string) bool {
	return slices.ContainsFunc(m.Summary().Notes, func(note string) bool { return strings.Contains(note, text) })
}

// rippleError returns the RMSE on new rows, of which noise makes up 0.1.
func rippleError(t testing.TB, m *Model) (rmse float64) {
	test := ripple(400, 99)
	for i, y := range test.Y {
		rmse += math.Pow(predict(t, m, test.X.Row(i)...)-y, 2) / 400
	}
	return math.Sqrt(rmse)
}

func TestLowRankRefitsTheInterceptInsideLOO(t *testing.T) {
	weighted := curve([]float64{0, 1, 1.5, 2, 3}, 1, 2, 1000, 4, 9)
	weighted.Weights = []float64{1, 1, 0, 1, 1}
	for _, data := range []estim.Data{dataA(), weighted} {
		m := fit(t, atRank(10, given(1, 1)), data)
		near(t, "LOO", looMSE(m), 12.45525037, 1e-9)
		near(t, "f", predict(t, m, 1.5), 3.477982060, 1e-9)
		if heldOut := m.HeldOut(); len(heldOut) != len(data.Y) || math.IsNaN(heldOut[2]) != (data.Weights != nil) {
			t.Errorf("held out: %v", heldOut)
		}
	}
}

func TestLowRankLeavesCopiesOutTogether(t *testing.T) {
	data := dataB().Take([]int{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 3, 4})
	data.Y[13]++ // a replicate, which is left out alone
	exact, low := fit(t, given(0.1, 1), data), fit(t, atRank(8, given(0.1, 1)), data)
	near(t, "LOO", looMSE(low), looMSE(exact), 1e-9)
	near(t, "freedom", value(low.Summary().DegreesOfFreedom), value(exact.Summary().DegreesOfFreedom), 1e-9)
	near(t, "effect", low.Summary().Effects[0].Value, exact.Summary().Effects[0].Value, 1e-9)
}

func TestLowRankLeavesGroupsOutTogether(t *testing.T) {
	data := dataB()
	data.Groups = []int{70, 70, -3, -3, 5, 5, 9, 70}
	exact, low := fit(t, given(0.1, 1), data), fit(t, atRank(8, given(0.1, 1)), data)
	near(t, "held-out error", looMSE(low), looMSE(exact), 1e-9)
	if s := low.Summary(); s.Groups != 4 || s.Error.Scheme != "4-fold by group" {
		t.Errorf("%d groups, held out %s", s.Groups, s.Error.Scheme)
	}
}

func TestLowRankTunesAndSaysWhatTheRankCosts(t *testing.T) {
	r := Regressor{Rank: 24}
	if testing.Short() {
		r.Kernel = kern.Gaussian{}
	}
	m := fit(t, r, ripple(150, 1))
	s := m.Summary()
	exact, _ := s.Detail("exact RMSE")
	if rank, _ := s.Detail("rank"); rank != 24 || rippleError(t, m) > 0.125 || s.Error.RMSE > 1.1*exact || s.Path.Scores[0] < 3*exact {
		t.Errorf("error %v on new rows, with this summary:\n%v", rippleError(t, m), s)
	}
	iv, err := m.Intervals(t.Context())
	noError(t, err)
	test, covered := ripple(400, 2), 0
	for i, y := range test.Y {
		lower, upper, err := iv.Interval(test.X.Row(i), 0.8)
		if noError(t, err); lower <= y && y <= upper {
			covered++
		}
	}
	if covered < 280 || covered > 360 { // 2.6 standard errors of calibrating on 150 rows and testing on 400
		t.Errorf("80%% intervals cover %d of 400 rows", covered)
	}
	lower, upper, err := iv.Interval([]float64{1, 1}, 0.8)
	farLower, farUpper, farErr := iv.Interval([]float64{1, 50}, 0.8)
	if noError(t, errors.Join(err, farErr)); !(farUpper-farLower > 3*(upper-lower)) {
		t.Errorf("an interval is %v wide among the data, and %v far from them", upper-lower, farUpper-farLower)
	}
}

func TestSortedRowsTurnToLowRankUnderAMemoryLimit(t *testing.T) {
	data := ripple(3000, 1)
	order := make([]int, 3000)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(data.X.At(a, 0), data.X.At(b, 0)) })
	data = data.Take(order)
	r := Regressor{Bandwidth: []float64{0.8}, Lambda: estim.Fixed(0.01), MaxMemory: 1 << 20}
	whole, streamed := fit(t, r, data), fitStream(t, r, inBatches(data, 700))
	if !noted(whole, "low-rank") || !noted(streamed, "low-rank") || streamed.Summary().Rows != 3000 || rippleError(t, streamed) > 0.11 {
		t.Errorf("error %v on new rows, with this summary:\n%v", rippleError(t, streamed), streamed.Summary())
	}
	if !streamed.Schema().InRange(data.X.Row(0)) || !streamed.Schema().InRange(data.X.Row(2999)) {
		t.Error("the model's range is the sample's")
	}
	agreeOn(t, ripple(50, 2).X, streamed.Predict, whole.Predict, 1e-8)

	r.Rank = Exact
	_, inMemory := r.Fit(t.Context(), data)
	_, inStream := r.FitStream(t.Context(), inBatches(data, 700))
	for _, err := range []error{inMemory, inStream} {
		if refused, ok := errors.AsType[*estim.MemoryError](err); !ok || refused.Need < 4*3000*3000 {
			t.Errorf("an exact fit gave %v", err)
		}
	}
}

func TestShortStreamIsFittedExactly(t *testing.T) {
	data := ripple(50, 1)
	agreeOn(t, data.X, fitStream(t, given(0.1, 1), inBatches(data, 7)).Predict, fit(t, given(0.1, 1), data).Predict, 0)
}

func TestLowRankIsTheSameForAnyWorkers(t *testing.T) {
	var files [2][]byte
	for i := range files {
		r := atRank(130, given(0.01, 0.2))
		r.Workers, r.Diagnose = 1+2*i, false
		var err error
		files[i], err = fit(t, r, ripple(900, 1)).MarshalBinary()
		noError(t, err)
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("1 and 3 workers gave different models")
	}
}

func TestLowRankOfDegenerateKernels(t *testing.T) {
	data := curve([]float64{5, 5, 5, 5}, 1, 2, 4, 9)
	for _, k := range []kern.Kernel{kern.Gaussian{}, kern.Linear{}} {
		r := atRank(3, given(1, 1))
		r.Kernel = k
		near(t, "f", predict(t, fit(t, r, data), 5), 4, 1e-12)
	}
	r := atRank(3, given(1, 1e-200))
	r.Kernel = kern.Polynomial{Degree: 3}
	if _, err := r.Fit(t.Context(), dataA()); !errors.As(err, new(*SingularError)) {
		t.Errorf("a kernel that overflows gave %v", err)
	}
}

func TestStreamFaultsAreReturned(t *testing.T) {
	data, r := ripple(40, 1), atRank(5, given(1, 1))
	broken, passes := errors.New("the disk is gone"), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, second := range map[error]func(yield func(estim.Data, error) bool){
		broken:         func(yield func(estim.Data, error) bool) { yield(estim.Data{}, broken) },
		estim.ErrShape: func(func(estim.Data, error) bool) {}, // a reader that is used up
	} {
		passes = 0
		_, err := r.FitStream(ctx, func(yield func(estim.Data, error) bool) {
			if passes++; passes == 1 {
				yield(data, nil)
			} else {
				second(yield)
			}
		})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	r.Progress = func(estim.Progress) { cancel() }
	if _, err := r.FitStream(ctx, batchesOf(data)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestSumsOfAnotherPlanAreRefused(t *testing.T) {
	data := ripple(40, 1)
	var plans [2]*Plan
	var sums [2]*Sums
	for i := range plans {
		var err error
		plans[i], err = atRank(5, given(1, 1+float64(i))).Plan(t.Context(), batchesOf(data))
		noError(t, err)
		sums[i], err = plans[i].Sum(t.Context(), batchesOf(data))
		noError(t, err)
	}
	_, err := plans[0].Model(t.Context(), sums[1])
	if merged := sums[0].Merge(sums[1]); !errors.Is(err, ErrOtherPlan) || !errors.Is(merged, ErrOtherPlan) || sums[0].Rows() != 40 {
		t.Errorf("Model gave %v, and Merge %v", err, merged)
	}
	if _, err := plans[0].Model(t.Context(), new(Sums)); !errors.Is(err, estim.ErrTooFewRows) {
		t.Errorf("no rows gave %v", err)
	}
	if _, err := new(Plan).Sum(t.Context(), batchesOf(data)); !errors.Is(err, estim.ErrNoModel) {
		t.Errorf("the zero Plan gave %v", err)
	}
}

func BenchmarkLowRank(b *testing.B) {
	for _, rank := range []int{100, 1000} {
		b.Run(strconv.Itoa(rank), func(b *testing.B) {
			data := ripple(50_000_000/rank, 1)
			r := Regressor{Bandwidth: []float64{0.05}, Lambda: estim.Fixed(0.1), Rank: rank}
			for b.Loop() {
				fit(b, r, data)
			}
		})
	}
}
