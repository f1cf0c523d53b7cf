package main

import (
	"math"
	"math/rand/v2"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/shareddata"
	"github.com/kernreg/kernreg/mat"
)

// A generator draws tables of one kind.
type generator struct {
	name          string
	rows, columns int
	x             func(*rand.Rand) float64
	y             func(x []float64, rng *rand.Rand) float64
}

// draw returns the generator's rows to fit, and that many more to test on.
func (g generator) draw(seed uint64, testRows int) (train, test estim.Data) {
	rng := rand.New(rand.NewPCG(seed, 7))
	table := func(n int) estim.Data {
		data := estim.Data{X: mat.NewDense(n, g.columns, nil), Y: make([]float64, n)}
		for i := range n {
			row := data.X.Row(i)
			for j := range row {
				row[j] = g.x(rng)
			}
			data.Y[i] = g.y(row, rng)
		}
		return data
	}
	return table(g.rows), table(testRows)
}

// withNoise adds normal noise of that standard deviation to f.
func withNoise(sd float64, f func(x []float64) float64) func([]float64, *rand.Rand) float64 {
	return func(x []float64, rng *rand.Rand) float64 { return f(x) + sd*rng.NormFloat64() }
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func alternatingSum(x []float64) (sum float64) {
	for j, v := range x {
		sum += v * float64(1-j%2*2) / math.Sqrt(float64(len(x)))
	}
	return sum
}

var (
	drawNormal  = (*rand.Rand).NormFloat64
	drawUniform = (*rand.Rand).Float64
)

// awkwardTables are the kinds of table on which automatic fits tend to go wrong.
var awkwardTables = []generator{
	{"smooth", 300, 4, drawUniform, withNoise(0.1, func(x []float64) float64 { return math.Exp(x[0]*x[1]) + math.Cos(5*x[2])*x[3] })},
	{"irrelevant columns", 200, 25, drawNormal, withNoise(0.3, func(x []float64) float64 { return math.Tanh(2*x[0]) + x[1]*x[2]/2 })},
	{"20 rows", 20, 3, drawUniform, withNoise(0.2, func(x []float64) float64 { return math.Sin(4*x[0]) + x[1] })},
	{"wide and sparse", 60, 80, drawNormal, withNoise(0.4, func(x []float64) float64 { return 1.5*x[0] + math.Abs(x[1]) })},
	{"wide and dense", 60, 80, drawNormal, withNoise(0.3, alternatingSum)},
	{"heavy tails", 300, 3, drawUniform, func(x []float64, rng *rand.Rand) float64 {
		chiSquare := 2*rng.ExpFloat64() + math.Pow(rng.NormFloat64(), 2) // for Student's t with 3 degrees of freedom
		return 2*math.Sin(6*x[0]*x[1]) + 0.4*rng.NormFloat64()/math.Sqrt(chiSquare/3)
	}},
	{"skewed columns", 300, 4, func(rng *rand.Rand) float64 { return math.Exp(1.2 * rng.NormFloat64()) },
		withNoise(0.2, func(x []float64) float64 { return math.Log(x[0]/x[1]) + 3*x[2]/(1+x[2]) })},
	{"steps", 400, 5, drawUniform, withNoise(0.2, func(x []float64) float64 { return math.Round(2*x[0]) - 1.5*indicator(x[1] > 0.4 && x[2] < 0.7) })},
	{"discrete x, binary y", 400, 3, func(rng *rand.Rand) float64 { return float64(rng.IntN(5)) },
		func(x []float64, rng *rand.Rand) float64 {
			return indicator(math.Abs(x[0]-2)+x[1]/2-2 > rng.NormFloat64())
		}},
}

// publicSplit returns one fold of a public data set. One without folds is dealt into ten.
func publicSplit(name string, fold int) (train, test estim.Data, err error) {
	table, err := shareddata.Read(name)
	if err != nil {
		return train, test, err
	}
	for i := len(table.Fold); i < table.N; i++ {
		table.Fold = append(table.Fold, i%10)
	}
	data := func(t shareddata.Table) estim.Data { return estim.Data{X: mat.NewDense(t.N, t.P, t.X), Y: t.Y} }
	a, b := table.Split(fold)
	return data(a), data(b), nil
}

func firstRows(data estim.Data, n int) estim.Data {
	_, p := data.X.Dims()
	return estim.Data{X: data.X.Slice(0, n, 0, p).Clone(), Y: data.Y[:n]}
}

// heldOutRMSE returns a model's root mean squared error on test.
func heldOutRMSE(model estim.Model, test estim.Data) (float64, error) {
	predicted, err := predictions(model, test.X)
	sum := 0.0
	for i, v := range predicted {
		sum += (v - test.Y[i]) * (v - test.Y[i])
	}
	return math.Sqrt(sum / float64(len(predicted))), err
}
