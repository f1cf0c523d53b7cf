package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/mat"
)

var data = estim.Data{
	X: mat.NewDense(8, 1, []float64{0, 1, 2, 3, 4, 5, 6, 7}),
	Y: []float64{1, 3, 2, 5, 4, 7, 5, 8},
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNadarayaWatson() {
	model, err := local.NadarayaWatson{}.Fit(context.Background(), data)
	check(err)
	y, err := model.Predict([]float64{2.5})
	check(err)
	summary := model.Summary()
	fmt.Printf("bandwidth %.2f, held-out RMSE %.2f, f(2.5) = %.2f\n", summary.Bandwidth[0], summary.Error.RMSE, y)
	// Output: bandwidth 1.70, held-out RMSE 1.68, f(2.5) = 3.66
}

func ExamplePolynomial() {
	model, err := local.Polynomial{Degree: 1, Neighbors: 4}.Fit(context.Background(), data)
	check(err)
	slope := make([]float64, 1)
	check(model.Slopes(slope, []float64{2.5}))
	fmt.Printf("slope %.2f\n", slope[0])
	// Output: slope 0.90
}

func ExampleModel_Distribution() {
	ctx := context.Background()
	model, err := local.NadarayaWatson{Bandwidth: []float64{1}, TargetBandwidth: 0.5}.Fit(ctx, data)
	check(err)
	distribution, err := model.Distribution(ctx)
	check(err)
	quantiles := make([]float64, 3)
	check(distribution.Quantiles(quantiles, []float64{2.5}, []float64{0.1, 0.5, 0.9}))
	fmt.Printf("%.2f\n", quantiles)
	// Output: [1.64 3.50 5.37]
}

func ExampleModel_Band() {
	ctx := context.Background()
	model, err := local.Polynomial{Degree: 1, Bandwidth: []float64{2}}.Fit(ctx, data)
	check(err)
	lower, upper, err := model.Band(ctx, mat.NewDense(2, 1, []float64{2, 5}), local.Bootstrap{Level: 0.9})
	check(err)
	fmt.Printf("from %.1f to %.1f\n", lower, upper)
	// Output: from [2.0 4.1] to [4.2 7.2]
}

func ExampleKernelDensity() {
	joint, err := local.KernelDensity{}.Fit(context.Background(), data)
	check(err)
	density, err := joint.At([]float64{3, 4})
	check(err)
	fmt.Printf("f(x = 3, y = 4) = %.3f\n", density)
	// Output: f(x = 3, y = 4) = 0.019
}
