package solve_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

func symOf(n int, element func(i, j int) float64) *mat.Sym {
	s, _ := mat.NewSym(n)
	for i := range n {
		for j := range i + 1 {
			s.Set(i, j, element(i, j))
		}
	}
	return s
}

func dominant(n int) *mat.Sym {
	rng := rand.New(rand.NewPCG(1, 2))
	s := symOf(n, func(_, _ int) float64 { return rng.Float64() })
	s.AddDiag(float64(n))
	return s
}

func ExampleCholesky() {
	a, _ := mat.NewSym(2)
	a.Set(0, 0, 4)
	a.Set(1, 0, 2)
	a.Set(1, 1, 3)
	chol, err := solve.Cholesky(context.Background(), a)
	if err != nil {
		fmt.Println(err)
		return
	}
	x := make([]float64, 2)
	chol.SolveVec(x, []float64{8, 8})
	fmt.Printf("L = [%g %g; %g %.9f], x = %.3f\n", chol.At(0, 0), chol.At(0, 1), chol.At(1, 0), chol.At(1, 1), x)
	// Output: L = [2 0; 1 1.414213562], x = [1.000 2.000]
}

// C5.
func TestABadPivotIsAnErrorAtEveryLevel(t *testing.T) {
	for _, level := range asm.Levels() {
		restore := asm.Use(level)
		for _, c := range []struct {
			n, i, j int // an identity of n rows whose element (i, j) is value
			value   float64
			remedy  string
		}{
			{2, 1, 0, math.NaN(), "NaN"}, {2, 1, 0, 2, "lambda"}, {2, 1, 0, 1, "lambda"}, {1, 0, 0, 0, "lambda"},
			{9, 8, 8, math.Inf(1), "infinity"}, {300, 299, 299, math.NaN(), "NaN"}, {300, 150, 3, math.NaN(), "NaN"},
		} {
			a, _ := mat.NewSym(c.n)
			a.AddDiag(1)
			a.Set(c.i, c.j, c.value)
			_, err := solve.Cholesky(t.Context(), a, mat.Workers(3))
			if pivot, ok := errors.AsType[*solve.PivotError](err); !ok || pivot.Row != c.i || !strings.Contains(err.Error(), c.remedy) {
				t.Errorf("%v, %+v: %v", level, c, err)
			}
		}
		restore()
	}
}

// C38, and C40's demand that one level repeats bit for bit.
func TestFactorIsTheSameForAnyWorkers(t *testing.T) {
	const n = 341
	var want []float64
	for _, workers := range []int{1, 7} {
		chol, err := solve.Cholesky(t.Context(), dominant(n), mat.Workers(workers))
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, 2*n)
		if err := chol.InverseDiag(t.Context(), got[:n], mat.Workers(workers)); err != nil {
			t.Fatal(err)
		}
		inverse, err := chol.Inverse(t.Context(), mat.Workers(workers))
		if err != nil {
			t.Fatal(err)
		}
		inverse.MulVec(got[n:], got[:n])
		if want != nil && !slices.Equal(got, want) {
			t.Errorf("%d workers change the result", workers)
		}
		want = got
	}
}

func TestFactoringStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := solve.Cholesky(ctx, dominant(400), mat.Workers(1), mat.OnProgress(func(mat.Progress) { cancel() }))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

// C31. The elements of this factor and its inverse decay through the subnormal range.
func TestFactorAndInverseHoldNoSubnormals(t *testing.T) {
	const n = 150
	a := symOf(n, func(i, j int) float64 { return []float64{1, 1e-3, 0}[min(i-j, 2)] })
	for j := range n - 2 {
		a.Set(n-1, j, math.Ldexp(1, -880-j))
	}
	check := func(name string, at func(i, j int) float64) {
		for k := range n * n {
			if v := math.Abs(at(k/n, k%n)); v > 0 && v < 0x1p-1022 {
				t.Fatalf("the %s holds %g", name, v)
			}
		}
	}
	chol, err := solve.Cholesky(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	check("factor", chol.At)
	inverse, err := chol.Inverse(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	check("inverse", inverse.At)
}

// C32 and C33: the tracer and the profiler walk the stack through the kernels' frames.
func TestKernelsRunUnderTheTracerAndProfiler(t *testing.T) {
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	a := dominant(300)
	for range 3 {
		if _, err := solve.Cholesky(t.Context(), a.Clone(), mat.OnProgress(func(mat.Progress) { runtime.Gosched() })); err != nil {
			t.Fatal(err)
		}
	}
}
