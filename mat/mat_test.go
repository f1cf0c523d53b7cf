package mat_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/mat"
)

func ExampleMul() {
	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	product := mat.NewDense(2, 2, nil)
	if err := mat.Mul(context.Background(), product, a, a.Transpose()); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(product.Row(0), product.Row(1))
	// Output: [14 32] [32 77]
}

// C6.
func TestAHugeMatrixIsRefusedBeforeItIsAllocated(t *testing.T) {
	for _, n := range []int{16384, 46341, 65536, 1000000, math.MaxInt32} {
		_, err := mat.NewSym(n, mat.MaxMemory(512<<20))
		refusal, ok := errors.AsType[*mat.MemoryError](err)
		if least := min(4*float64(n)*float64(n), 1<<62); !ok || float64(refusal.Need) < least || float64(refusal.Need) > 1.01*least {
			t.Errorf("%d rows: %v", n, err)
		}
	}
	if _, err := mat.NewSym(math.MaxInt, mat.MaxMemory(math.MaxInt64)); err == nil {
		t.Error("a limit above the address space lets anything through")
	}
}

func TestProductsAreTheSameForAnyWorkers(t *testing.T) {
	const n, p = 190, 260
	a := mat.NewDense(n, p, nil)
	for i := range n * p {
		a.Set(i/p, i%p, float64(i*i%1009)/1009)
	}
	var want []float64
	for _, workers := range []int{1, 5} {
		got := make([]float64, 2*n*n)
		gram, _ := mat.NewSym(n)
		err := errors.Join(
			mat.MulT(t.Context(), mat.NewDense(n, n, got[:n*n]), a, a, mat.Workers(workers)),
			gram.AddRowGram(t.Context(), 1, a, mat.Workers(workers)))
		gram.CopyTo(mat.NewDense(n, n, got[n*n:]))
		if err != nil || want != nil && !slices.Equal(got, want) {
			t.Errorf("%d workers change the result (%v)", workers, err)
		}
		want = got
	}
}
