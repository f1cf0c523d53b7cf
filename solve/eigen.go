package solve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// ErrNotFinite is returned for a matrix that can't be decomposed.
var ErrNotFinite = errors.New("the matrix holds NaN, infinity or values that overflow")

// EigenSpace returns the number of float64 values that [Eigen] allocates for n rows.
func EigenSpace(n int) float64 { return 5 * float64(n+8) * float64(n+8) }

// Eigen returns all eigenvalues of a, largest first, and as the rows of vectors
// the orthonormal eigenvectors of the first count of them. It destroys a. Each
// eigenvalue is right to a small multiple of ε times the largest in magnitude.
//
// It reduces a to tridiagonal form by blocked reflections, and solves that by
// Cuppen's divide and conquer.
func Eigen(ctx context.Context, a *mat.Sym, count int, opts ...mat.Option) (values []float64, vectors *mat.Dense, err error) {
	n, lim := a.Size(), work.Resolve(opts)
	if count < 0 || count > n {
		panic(fmt.Sprintf("solve: a matrix of %d rows does not have %d eigenvectors", n, count))
	}
	if err := lim.Reserve(fmt.Sprintf("the eigenvectors of %d rows", n), EigenSpace(n)); err != nil {
		return nil, nil, err
	}
	var top float64
	for _, v := range (*panel.Lower)(a).Panels().Data {
		if !(math.Abs(v) <= top) {
			top = max(top, math.Abs(v))
		}
	}
	if !(top <= math.MaxFloat64) {
		return nil, nil, ErrNotFinite
	}
	unit := floats.Unit(top)
	a.Scale(1 / unit)

	t, err := tridiagonalize(ctx, lim.Part("eigenvalues", 0, 0.5), a)
	if err != nil {
		return nil, nil, err
	}
	all, err := tridiagonalEigen(ctx, lim.Quiet(), t.diagonal, t.beside)
	if err != nil {
		return nil, nil, err
	}
	order := ascending(t.diagonal)
	slices.Reverse(order)
	values = make([]float64, n)
	for i, from := range order {
		values[i] = t.diagonal[from] * unit
	}
	vectors = all.Take(order[:count])
	if err := t.restore(ctx, lim.Part("eigenvalues", 0.75, 1), vectors); err != nil {
		return nil, nil, err
	}
	return values, vectors, nil
}

// ascending returns the indices that sort values.
func ascending(values []float64) []int {
	order := indices.Sequence[int](len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}
