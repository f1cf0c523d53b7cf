package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// normalMatrix returns independent standard normal values.
func normalMatrix(n, p int, seed uint64) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 0))
	values := make([]float64, n*p)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return mat.NewDense(n, p, values)
}

// smoothData returns normal columns and the target Σ sin(xⱼ)/√p, with noise of SD 0.1.
func smoothData(n, p int, seed uint64) estim.Data {
	data := estim.Data{X: normalMatrix(n, p, seed), Y: make([]float64, n)}
	rng := rand.New(rand.NewPCG(seed, 1))
	for i := range n {
		for _, v := range data.X.Row(i) {
			data.Y[i] += math.Sin(v) / math.Sqrt(float64(p))
		}
		data.Y[i] += 0.1 * rng.NormFloat64()
	}
	return data
}

// typicalBandwidth puts two rows of a normalMatrix √2 bandwidths apart on average.
func typicalBandwidth(p int) []float64 { return []float64{math.Sqrt(float64(p))} }

// predictions returns a model's predictions for the rows of x.
func predictions(model estim.Model, x *mat.Dense) ([]float64, error) {
	n, _ := x.Dims()
	dst := make([]float64, n)
	return dst, model.PredictBatch(context.Background(), dst, x)
}

// The kernel ridge problem of the cases whose parameters are given.
const (
	ridgeColumns = 8
	ridgeLambda  = 0.1
)
