//go:build !race

// Under the race detector, sync.Pool drops buffers on purpose.

package contract

import (
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
)

func TestPredictDoesNotAllocate(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ entry, _ estim.Data, model estim.Model) {
		// Called on the concrete type, Predict must also let the caller's row stay on the stack.
		allocations := testing.AllocsPerRun(20, func() {
			row := [columns]float64{1, 1, 1}
			var err error
			switch m := model.(type) {
			case *krr.Model:
				_, err = m.Predict(row[:])
			case *linear.Model:
				_, err = m.Predict(row[:])
			case *local.Model:
				_, err = m.Predict(row[:])
			default:
				t.Fatalf("add %T to this switch", m)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
		if allocations != 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}
