package nystrom

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func wavyRows(n, p int) Rows {
	rng := rand.New(rand.NewPCG(1, 2))
	rows := Rows{X: mat.NewDense(n, p, nil), Terms: [][]float64{slices.Repeat([]float64{1}, n)}}
	for i := range n {
		x := rows.X.Row(i)
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		rows.Y = append(rows.Y, math.Sin(2*x[0])*x[p-1]+0.05*rng.NormFloat64())
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fitted returns the predictions for the first rows, through the coefficients.
func fitted(t testing.TB, k Kernel, centres *mat.Dense, head int, rows Rows, lambda float64) []float64 {
	t.Helper()
	b, err := NewBasis(t.Context(), work.Limits{}, k, centres, head, 1, 0)
	check(t, err)
	sums, _ := mat.NewSym(b.Size())
	check(t, b.Add(t.Context(), work.Limits{}, sums, rows))
	fit, err := b.Solve(t.Context(), work.Limits{}, sums, lambda)
	check(t, err)
	beta, gamma := fit.Coefficients()
	f, err := kern.NewExpansion(k.Func, centres, k.Bandwidth, beta)
	check(t, err)
	values := make([]float64, 200)
	for i := range values {
		values[i] = f.At(rows.X.Row(i)) + gamma[0]
	}
	return values
}

func gap(a, b []float64) (worst float64) {
	for i := range a {
		worst = max(worst, math.Abs(a[i]-b[i]))
	}
	return worst
}

func TestWhiteningTheHeadIsAsGoodAsWhiteningAll(t *testing.T) {
	const n, rank = 600, 130
	rows := wavyRows(n, 3)
	for _, c := range []struct{ h, lambda float64 }{{0.5, 1}, {2, 1e-4}, {4, 1e-7}} {
		k := Kernel{kern.Gaussian{}, []float64{c.h}}
		choice, err := Choose(t.Context(), work.Limits{}, k, rows.X, nil, rank, 0)
		check(t, err)
		head, err := choice.Head(t.Context(), work.Limits{}, c.lambda/n)
		check(t, err)
		if head >= rank {
			t.Errorf("%+v: all %d centres are whitened", c, head)
		}
		got, want := fitted(t, k, choice.Centres, head, rows, c.lambda), fitted(t, k, choice.Centres, rank, rows, c.lambda)
		if d := gap(got, want); !(d <= maxDistortion) {
			t.Errorf("%+v: with a head of %d, predictions are off by %g", c, head, d)
		}
	}
}

func TestChooseStopsAtTheKernelsRank(t *testing.T) {
	rows := wavyRows(700, 3)
	for k, want := range map[kern.Kernel]int{kern.Linear{}: 3, kern.Polynomial{Degree: 2}: 10} {
		choice, err := Choose(t.Context(), work.Limits{}, Kernel{k, []float64{1}}, rows.X, nil, 100, 0)
		check(t, err)
		// A few more may be taken, where the jitter is magnified by a poor first draw.
		if got, _ := choice.Centres.Dims(); got < want || got > 3*want {
			t.Errorf("%v: %d centres for a kernel of rank %d", k, got, want)
		}
	}
}

func TestChooseReachesASmallFarCluster(t *testing.T) {
	rows := wavyRows(250, 1)
	rows.X.Set(0, 0, 100)
	choice, err := Choose(t.Context(), work.Limits{}, Kernel{kern.Gaussian{}, []float64{2}}, rows.X, nil, 10, 0)
	check(t, err)
	for i := range 10 {
		if choice.Centres.At(i, 0) == 100 {
			return
		}
	}
	t.Error("no centre is at the one far row")
}

func TestResidualsAtALowerRankAreThoseOfItsOwnFit(t *testing.T) {
	const head, lower, lambda = 8, 13, 0.01
	rows, k := wavyRows(200, 2), Kernel{kern.Matern32{}, []float64{1}}
	b, err := NewBasis(t.Context(), work.Limits{}, k, rows.X.Slice(0, 30, 0, 2), head, 1, 0)
	check(t, err)
	sums, _ := mat.NewSym(b.Size())
	check(t, b.Add(t.Context(), work.Limits{}, sums, rows))
	fit, err := b.Solve(t.Context(), work.Limits{}, sums, lambda)
	check(t, err)
	ranks := []int{3, lower, 30}
	residuals, err := fit.Residuals(t.Context(), work.Limits{}, rows, ranks)
	check(t, err)
	for at, rank := range ranks {
		for i, f := range fitted(t, k, rows.X.Slice(0, rank, 0, 2), rank, rows, lambda) {
			if got, want := residuals[at][i].Value, rows.Y[i]-f; !(math.Abs(got-want) <= 200/lambda*0x1p-48) { // n/λ bounds the condition number
				t.Fatalf("rank %d, row %d: residual %v, want %v", rank, i, got, want)
			}
		}
	}
}
