package krr_test

import (
	"math"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// notesOfALongFit returns the notes of a fit whose sample is a small part of the table.
// The second column is 1 in the row flagged, and 0 elsewhere.
func notesOfALongFit(t *testing.T, flagged int) string {
	t.Helper()
	const n = 8000
	data := estim.Data{X: mat.NewDense(n, 2, nil), Y: make([]float64, n)}
	for i := range n {
		data.X.Set(i, 0, float64(i)/n)
		data.Y[i] = math.Sin(float64(i) / n)
	}
	data.X.Set(flagged, 1, 1)
	r := krr.Regressor{Kernel: kern.Gaussian{}, Bandwidth: []float64{1}, Lambda: estim.Fixed(0.1), MaxMemory: 1 << 20}
	model, err := r.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(model.Summary().Notes, "\n")
}

func TestASmallMemoryLimitIsNotedInItsOwnUnit(t *testing.T) {
	if notes := notesOfALongFit(t, 1); !strings.Contains(notes, " MiB, and the memory limit is 1 MiB.") {
		t.Error(notes)
	}
}

func TestAColumnThatDiffersInOneRowIsNotTakenForConstant(t *testing.T) {
	for _, flagged := range []int{0, 1, 7999} {
		if notes := notesOfALongFit(t, flagged); strings.Contains(notes, "constant") {
			t.Errorf("row %d: %s", flagged, notes)
		}
	}
}
