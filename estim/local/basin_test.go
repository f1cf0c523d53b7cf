package local

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// np's npregbw reaches 0.015059 on this table. A basin at 0.015156 lies next to that one.
func TestTheSearchFindsABasinThatOnlyIsolatedRowsMake(t *testing.T) {
	if testing.Short() {
		t.Skip("tunes on 2,000 rows")
	}
	const n, p = 2000, 3
	xs, noise := rand.New(rand.NewPCG(1, 0)), rand.New(rand.NewPCG(1, 1))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, xs.NormFloat64())
			data.Y[i] += math.Sin(data.X.At(i, j)) / math.Sqrt(p)
		}
		data.Y[i] += 0.1 * noise.NormFloat64()
	}
	model, err := NadarayaWatson{}.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	if rmse := model.Summary().Error.RMSE; rmse*rmse > 0.015059*1.001 {
		t.Errorf("the leave-one-out MSE is %.6f", rmse*rmse)
	}
}
