package solve_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/kernreg/kernreg/solve"
)

func TestBrentFindsMinimum(t *testing.T) {
	for _, c := range []struct {
		name     string
		f        func(float64) float64
		want     float64
		maxEvals int
	}{
		{"parabola", func(x float64) float64 { return (x - 1) * (x - 1) }, 1, 8},
		{"smooth", func(x float64) float64 { return math.Exp(x) - 2*x }, math.Ln2, 16},
		{"kink", func(x float64) float64 { return math.Abs(x + 0.3) }, -0.3, 45},
		{"edge", func(x float64) float64 { return -x }, 4, 45},
		{"undefined in part", func(x float64) float64 { return x - math.Log(x) }, 1, 25},
	} {
		evals := 0
		x, fx, err := solve.Brent(func(x float64) (float64, error) { evals++; return c.f(x), nil }, -3, 4, 0.1, c.f(0.1), 1e-6)
		if err != nil || !(math.Abs(x-c.want) <= 1e-6) || fx != c.f(x) || evals > c.maxEvals {
			t.Errorf("%s: f(%v) = %v after %d calls, %v; want x = %v", c.name, x, fx, evals, err, c.want)
		}
	}
}

func TestScanLeavesTheNearerBasin(t *testing.T) {
	wells := func(x float64) (float64, error) { return -math.Exp(-x*x) - 2*math.Exp(-4*(x-7.3)*(x-7.3)), nil }
	if x, _, err := solve.Scan(wells, -2, 10, 25, 1e-6); err != nil || !(math.Abs(x-7.3) <= 1e-6) {
		t.Errorf("got %v, %v; want 7.3", x, err)
	}
}

func rosenbrock(x, grad []float64) (value float64, _ error) {
	clear(grad)
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		value += 100*a*a + b*b
		grad[i] -= 400*a*x[i] + 2*b
		grad[i+1] += 200 * a
	}
	return value, nil
}

func TestLBFGSFindsMinimum(t *testing.T) {
	walled := func(x, grad []float64) (float64, error) {
		grad[0] = 1 - 0.01/x[0]
		return x[0] - 0.01*math.Log(x[0]), nil
	}
	for _, c := range []struct {
		name        string
		search      solve.LBFGS
		f           solve.Objective
		start, want []float64
	}{
		{"free", solve.LBFGS{}, rosenbrock, []float64{-1.2, 1}, []float64{1, 1}},
		{"six variables", solve.LBFGS{MaxStep: 0.5}, rosenbrock, make([]float64, 6), []float64{1, 1, 1, 1, 1, 1}},
		{"at a bound", solve.LBFGS{Upper: []float64{0.5, 9}}, rosenbrock, []float64{-1.2, 1}, []float64{0.5, 0.25}},
		{"fixed", solve.LBFGS{Lower: []float64{2, -9}, Upper: []float64{2, 9}}, rosenbrock, []float64{0, 0}, []float64{2, 4}},
		{"undefined in part", solve.LBFGS{}, walled, []float64{0.5}, []float64{0.01}},
	} {
		c.search.GradTol = 1e-7
		got, err := c.search.Minimize(c.f, c.start)
		for i, want := range c.want {
			if err != nil || !got.Converged || !(math.Abs(c.start[i]-want) <= 1e-5) {
				t.Fatalf("%s: ended at %v, %+v, %v; want %v", c.name, c.start, got, err, c.want)
			}
		}
	}
}

func TestLBFGSMemorySavesSteps(t *testing.T) {
	search := solve.LBFGS{GradTol: 1e-3, Memory: new(solve.Curvature)}
	if _, err := search.Minimize(rosenbrock, make([]float64, 4)); err != nil {
		t.Fatal(err)
	}
	warm, _ := search.Minimize(rosenbrock, []float64{1.01, 0.99, 1, 1.02})
	cold, _ := solve.LBFGS{GradTol: 1e-3}.Minimize(rosenbrock, []float64{1.01, 0.99, 1, 1.02})
	if !warm.Converged || warm.Evals >= cold.Evals {
		t.Errorf("with memory %+v, without %+v", warm, cold)
	}
}

func TestLBFGSTrustsASmallLastStep(t *testing.T) {
	centre := 1.0
	parabola := func(x, grad []float64) (float64, error) {
		grad[0] = 6 * (x[0] - centre)
		return 3 * (x[0] - centre) * (x[0] - centre), nil
	}
	search, x := solve.LBFGS{Trust: 0.1, Memory: new(solve.Curvature)}, []float64{5}
	if _, err := search.Minimize(parabola, x); err != nil {
		t.Fatal(err)
	}
	centre = 1.1
	if got, _ := search.Minimize(parabola, x); got.Evals != 1 || math.Abs(got.Value) > 1e-14 || math.Abs(x[0]-centre) > 1e-14 {
		t.Errorf("ended at %v: %+v", x, got)
	}
}

func TestMinimisersStop(t *testing.T) {
	stop := errors.New("stop")
	if _, _, err := solve.Scan(func(float64) (float64, error) { return 0, stop }, 0, 1, 5, 1e-3); !errors.Is(err, stop) {
		t.Errorf("Scan returned %v", err)
	}
	if _, err := (solve.LBFGS{}).Minimize(func(_, _ []float64) (float64, error) { return 0, stop }, []float64{0}); !errors.Is(err, stop) {
		t.Errorf("Minimize returned %v", err)
	}
	if got, _ := (solve.LBFGS{MaxEvals: 5}).Minimize(rosenbrock, []float64{-1.2, 1}); got.Converged || got.Evals != 5 {
		t.Errorf("with 5 evaluations: %+v", got)
	}
}

func ExampleLBFGS() {
	bowl := func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 2*(x[0]-3), 2*(x[1]+1)
		return (x[0]-3)*(x[0]-3) + (x[1]+1)*(x[1]+1), nil
	}
	x := []float64{0, 0}
	minimum, err := solve.LBFGS{Upper: []float64{2, 2}, GradTol: 1e-8}.Minimize(bowl, x)
	fmt.Printf("%.3f %.3f %v\n", x, minimum.Value, err)
	// Output: [2.000 -1.000] 1.000 <nil>
}
