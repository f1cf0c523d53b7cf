package indices

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/internal/work"
)

func TestSortOnAwkwardKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, key := range []func() float64{
		rng.Float64,
		func() float64 { return (2*rng.Float64() - 1) * math.MaxFloat64 },
		func() float64 { return float64(rng.IntN(5)) },
		func() float64 { return math.Ldexp(1, -rng.IntN(1070)) },
	} {
		x := make([]float64, 5000)
		for i := range x {
			x[i] = key()
		}
		rows := Sequence[int32](len(x))
		keys, err := Sort(t.Context(), work.Limits{}, rows, x)
		want := slices.Sorted(slices.Values(x))
		if err != nil || !slices.Equal(keys, want) || !slices.Equal(Pick(x, rows), want) || !slices.Equal(slices.Sorted(slices.Values(rows)), Sequence[int32](len(x))) {
			t.Error("the rows are not a sorted permutation")
		}
	}
}
