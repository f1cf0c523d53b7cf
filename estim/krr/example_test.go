package krr_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// noisySine has y = sin(x₁) with a little scatter, and a second column that means nothing.
func noisySine() estim.Data {
	const n = 60
	data := estim.Data{X: mat.NewDense(n, 2, nil), Y: make([]float64, n)}
	for i := range n {
		x := float64(i) / 10
		copy(data.X.Row(i), []float64{x, float64(i * 7 % 11)})
		data.Y[i] = math.Sin(x) + 0.1*math.Sin(float64(i*i))
	}
	return data
}

func ExampleRegressor() {
	model, err := krr.Regressor{}.Fit(context.Background(), noisySine())
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Predict([]float64{math.Pi / 2, 5})
	if err != nil {
		log.Fatal(err)
	}
	summary := model.Summary()
	fmt.Printf("prediction %.1f, relevance %.2f, R² %.2f, %d warnings\n",
		prediction, summary.Relevance, summary.Error.R2(summary.Error.RMSE), len(summary.Warnings))
	// Output: prediction 1.0, relevance [1.00 0.00], R² 0.99, 0 warnings
}

func ExampleRegressor_givenParameters() {
	data := estim.Data{X: mat.NewDense(4, 1, []float64{0, 1, 2, 3}), Y: []float64{1, 2, 4, 9}}
	model, err := krr.Regressor{Kernel: kern.Gaussian{}, Bandwidth: []float64{1}, Lambda: estim.Fixed(1)}.Fit(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.Predict([]float64{1.5})
	fmt.Printf("%.4f %v\n", prediction, err)
	// Output: 3.4780 <nil>
}

func ExampleModel_Intervals() {
	ctx := context.Background()
	model, err := krr.Regressor{}.Fit(ctx, noisySine())
	if err != nil {
		log.Fatal(err)
	}
	intervals, err := model.Intervals(ctx)
	if err != nil {
		log.Fatal(err)
	}
	lower, upper, err := intervals.Interval([]float64{math.Pi / 2, 5}, 0.9)
	fmt.Printf("%.1f to %.1f %v\n", lower, upper, err)
	// Output: 0.9 to 1.1 <nil>
}
