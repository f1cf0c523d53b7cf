package estim_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

func ExampleCrossValidation_Compare() {
	var x, y []float64
	for i := range 40 {
		t := float64(i) / 4
		x, y = append(x, t), append(y, t+2*math.Sin(t)+0.3*math.Sin(40*t*t))
	}
	result, err := estim.CrossValidation{Folds: 5}.Compare(context.Background(),
		estim.Data{X: mat.NewDense(40, 1, x), Y: y},
		estim.Candidate{Name: "line", Fit: estim.Adapt(linear.OLS{})},
		estim.Candidate{Name: "kernel ridge", Fit: estim.Adapt(krr.Regressor{})},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range result.Scores {
		fmt.Printf("%s: as good as the best %t, better than the mean %t\n", s.Method, s.Tied, s.BeatsMean)
	}
	// Output:
	// kernel ridge: as good as the best true, better than the mean true
	// line: as good as the best false, better than the mean true
	// mean: as good as the best false, better than the mean false
}
