package linear_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// waves returns 40 rows of 60 columns, of which the target follows two.
func waves() estim.Data {
	data := estim.Data{X: mat.NewDense(40, 60, nil)}
	for i := range 40 {
		row := data.X.Row(i)
		for j := range row {
			row[j] = math.Sin(float64((i + 1) * (i + j + 2) * (j + 1)))
		}
		data.Y = append(data.Y, 10+3*row[4]-2*row[17]+0.1*math.Cos(float64(i*i)))
	}
	return data
}

func ExampleLasso() {
	model := must(linear.Lasso{}.Fit(context.Background(), waves()))
	summary := model.Summary()
	for _, c := range summary.Coefficients {
		if math.Abs(c.Value) > 0.1 {
			fmt.Printf("%s %.1f\n", c.Column, c.Value)
		}
	}
	fmt.Printf("%s RMSE %.1f, against the mean's %.1f\n", summary.Error.Scheme, summary.Error.RMSE, summary.Error.MeanRMSE)
	// Output:
	// x5 3.0
	// x18 -2.0
	// 10-fold RMSE 0.1, against the mean's 2.5
}

func ExampleBestSubset() {
	model := must(linear.BestSubset{Size: 2}.Fit(context.Background(), waves()))
	for _, c := range model.Summary().Coefficients {
		if c.Value != 0 {
			fmt.Printf("%s %.2f\n", c.Column, c.Value)
		}
	}
	// Output:
	// x5 3.02
	// x18 -2.00
}

func ExampleOLS() {
	ctx := context.Background()
	model := must(linear.OLS{}.Fit(ctx, estim.Data{
		X: mat.NewDense(6, 1, []float64{1, 2, 3, 4, 5, 6}),
		Y: []float64{2.1, 3.9, 6.2, 7.8, 10.1, 12.3},
	}))
	slope := model.Summary().Coefficients[0]
	stdErr, _ := slope.StdErr.Get()
	lower, upper, err := must(model.Intervals(ctx)).Interval([]float64{7}, 0.95)
	fmt.Printf("slope %.3f ± %.3f; at 7, from %.2f to %.2f; %v\n", slope.Value, stdErr, lower, upper, err)
	// Output:
	// slope 2.034 ± 0.047; at 7, from 13.45 to 14.93; <nil>
}

// Ridge has a primal form, with an equation for each column, and a dual form, with one for
// each row. The dual needs only the rows' inner products, which a kernel can supply.
func Example_primalDualKernel() {
	ctx, lambda := context.Background(), 0.005
	points := mat.NewDense(6, 2, []float64{0.5, 1, -1, 0.5, 1.5, -0.5, -0.5, -1, 1, 1.5, 2, 0.25})
	query := []float64{0.75, 0.5}
	terms := func(x []float64) []float64 {
		a, b := x[0], x[1]
		return []float64{a, b, a * b, a * a, b * b, a * b * b, a * a * b, a * a * a, b * b * b}
	}
	expand := func(features func([]float64) []float64) *mat.Dense {
		var values []float64
		for i := range 6 {
			values = append(values, features(points.Row(i))...)
		}
		return mat.NewDense(6, len(values)/6, values)
	}
	x, y := expand(terms), make([]float64, 6)
	x.MulVec(y, []float64{2, 5, 0.25, 0.5, 1.5, 0.5, 0.4, 0.2, 0.3})

	// The primal form is β = (XᵀX + λI)⁻¹Xᵀy, and the dual is β = Xᵀ(XXᵀ + λI)⁻¹y.
	columns, rows := must(mat.NewSym(9)), must(mat.NewSym(6))
	must(0, columns.AddGram(ctx, 1, x))
	must(0, rows.AddRowGram(ctx, 1, x))
	columns.AddDiag(lambda)
	rows.AddDiag(lambda)
	primal, dual, alpha := make([]float64, 9), make([]float64, 9), make([]float64, 6)
	x.TMulVec(primal, y)
	must(solve.Cholesky(ctx, columns)).SolveVec(primal, primal)
	must(solve.Cholesky(ctx, rows)).SolveVec(alpha, y)
	x.TMulVec(dual, alpha)
	fmt.Printf("primal %.4f\ndual   %.4f\n", primal, dual)

	ridge := linear.Ridge{Lambda: estim.Fixed(lambda), NoScale: true, NoIntercept: true}
	kernel := krr.Regressor{Kernel: kern.Linear{}, Bandwidth: []float64{1}, Lambda: estim.Fixed(lambda), NoIntercept: true}
	byRidge, byKernel := must(ridge.Fit(ctx, estim.Data{X: x, Y: y})), must(kernel.Fit(ctx, estim.Data{X: x, Y: y}))
	var coefficients []float64
	for _, c := range byRidge.Summary().Coefficients {
		coefficients = append(coefficients, c.Value)
	}
	fmt.Printf("Ridge  %.4f\n", coefficients)
	fmt.Printf("ridge %.6f, linear kernel %.6f\n", must(byRidge.Predict(terms(query))), must(byKernel.Predict(terms(query))))

	// (1 + x·z)³ is the inner product of a constant and the same terms, each times the
	// root of its multinomial coefficient.
	features := func(x []float64) []float64 {
		f := terms(x)
		for j, count := range []float64{3, 3, 6, 3, 3, 3, 3, 1, 1} {
			f[j] *= math.Sqrt(count)
		}
		return append(f, 1)
	}
	kernel.Kernel = kern.Polynomial{Degree: 3}
	byRidge, byKernel = must(ridge.Fit(ctx, estim.Data{X: expand(features), Y: y})), must(kernel.Fit(ctx, estim.Data{X: points, Y: y}))
	fmt.Printf("ridge on 10 features %.6f, cubic kernel on 2 columns %.6f\n", must(byRidge.Predict(features(query))), must(byKernel.Predict(query)))
	// Output:
	// primal [1.6758 4.6991 0.3624 0.4218 1.4504 -0.4566 -0.0112 0.3871 1.3036]
	// dual   [1.6758 4.6991 0.3624 0.4218 1.4504 -0.4566 -0.0112 0.3871 1.3036]
	// Ridge  [1.6758 4.6991 0.3624 0.4218 1.4504 -0.4566 -0.0112 0.3871 1.3036]
	// ridge 4.579685, linear kernel 4.579685
	// ridge on 10 features 5.363003, cubic kernel on 2 columns 5.363003
}
