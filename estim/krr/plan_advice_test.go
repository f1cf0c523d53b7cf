package krr

import (
	"errors"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
)

func TestARareTargetIsNotTakenForConstant(t *testing.T) {
	r := atRank(5, given(1, 1))
	r.MaxMemory = 1 << 19
	for _, rare := range []int{0, 1, 2000} {
		data := ripple(3000, 1)
		clear(data.Y)
		data.Y[rare] = 1
		if m := fit(t, r, data); noted(m, "constant") || !noted(m, "varies so rarely") || m.Summary().Error != nil {
			t.Errorf("row %d:\n%v", rare, m.Summary())
		}
		if clear(data.Y); !noted(fit(t, r, data), "is constant") {
			t.Error("a constant target was not noted")
		}
	}
}

func TestARefusedRankNamesALimitThatWorks(t *testing.T) {
	data := ripple(3000, 1)
	for _, rank := range []int{0, 20, 50} {
		r := atRank(rank, given(1, 1))
		r.MaxMemory = 20_000
		_, err := r.Fit(t.Context(), data)
		refused, ok := errors.AsType[*estim.MemoryError](err)
		if !ok || !strings.Contains(err.Error(), "a lower rank") {
			t.Fatalf("rank %d gave %v", rank, err)
		}
		r.MaxMemory = refused.Need
		fit(t, r, data)
	}
}

func TestAPoorFitBlamesTheRankOnlyIfThatMayBeAtFault(t *testing.T) {
	line := ripple(200, 1)
	for i := range line.Y {
		line.Y[i] = line.Y[i]/10 + line.X.At(i, 0)
	}
	grouped := line // which has no exact fit beside it
	for i := range line.Y {
		grouped.Groups = append(grouped.Groups, i%10)
	}
	for _, c := range []struct {
		data   estim.Data
		lambda float64
		want   string
	}{
		{line, 0.01, ". Raise the rank: an exact fit's is"},
		{grouped, 0.01, ". Raise the rank. If that does not help, leave"},
		{line, 1e9, ". Leave the parameters unset"},
	} {
		r := Regressor{Rank: 1, Bandwidth: []float64{0.5}, Lambda: estim.Fixed(c.lambda), Diagnose: true}
		if warnings := fit(t, r, c.data).Summary().Warnings; len(warnings) == 0 || !strings.Contains(warnings[0].Text, c.want) {
			t.Errorf("got %v, want %q", warnings, c.want)
		}
	}
}

func TestFreedomIsUnsetIfTheSampleWasNotSummed(t *testing.T) {
	data := ripple(100, 1)
	plan, err := atRank(40, given(0.01, 0.5)).Plan(t.Context(), batchesOf(data))
	noError(t, err)
	for _, shard := range []estim.Data{ripple(1, 2), ripple(20, 2), data} {
		sums, err := plan.Sum(t.Context(), batchesOf(shard))
		noError(t, err)
		m, err := plan.Model(t.Context(), sums)
		noError(t, err)
		if freedom, known := m.Summary().DegreesOfFreedom.Get(); known != (shard.X == data.X) {
			t.Errorf("%d rows: %v degrees of freedom, known: %v", len(shard.Y), freedom, known)
		}
	}
}

func TestTooLittleToTuneOnIsSaidInPlainWords(t *testing.T) {
	oneGroup := ripple(10, 1)
	oneGroup.Groups = make([]int, 10)
	_, grouped := Regressor{Rank: 3}.Fit(t.Context(), oneGroup)
	_, empty := Regressor{}.Online(t.Context(), estim.Data{Columns: make([]estim.Column, 1)}, 5)
	for _, err := range []error{grouped, empty} {
		if !errors.Is(err, estim.ErrTooFewRows) || !strings.Contains(err.Error(), "the bandwidth") {
			t.Errorf("got %v", err)
		}
	}
}
