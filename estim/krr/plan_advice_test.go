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
