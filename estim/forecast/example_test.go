package forecast_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kernreg/kernreg/estim/forecast"
	"github.com/kernreg/kernreg/estim/krr"
)

// The logistic map looks like noise to an autoregression.
func ExampleForecaster() {
	population := []float64{0.3}
	for t := range 24 {
		population = append(population, 3.9*population[t]*(1-population[t]))
	}
	result, err := forecast.Forecaster{
		Methods: []forecast.Method{forecast.KernelRidge("krr", krr.Regressor{})},
		Lags:    1,
		From:    18,
	}.Run(context.Background(), forecast.Table{
		Target: forecast.Series{Name: "population", Values: population},
	})
	if err != nil {
		log.Fatal(err)
	}
	best, last := result.Backtests[0].Scores[0], population[24]
	fmt.Printf("%s has %.2f of the autoregression's squared error\n", best.Method, best.RelativeMSE)
	fmt.Printf("forecast %.2f, truth %.2f\n", best.Next.Value, 3.9*last*(1-last))
	// Output:
	// krr has 0.00 of the autoregression's squared error
	// forecast 0.57, truth 0.57
}
