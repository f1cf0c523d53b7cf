package fuzz

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/kern"
)

// naiveRidge solves the bordered system of a case's given rows by Gaussian elimination,
// and returns the fitted function. The category, the last column, is a factor of 0.5 in a
// Gaussian kernel, so with any other kernel it must be pooled.
func naiveRidge(c largeCase, rows []int) func(q []float64) float64 {
	last := len(c.Bandwidth) - 1
	kernel := func(a, b []float64) float64 {
		u, v := make([]float64, last), make([]float64, last)
		for j := range u {
			u[j], v[j] = a[j]/c.Bandwidth[j], b[j]/c.Bandwidth[j]
		}
		if a[last] != b[last] && c.Kernel == (kern.Gaussian{}) {
			return c.Bandwidth[last] * c.Kernel.Eval(u, v)
		}
		return c.Kernel.Eval(u, v)
	}
	terms := func(q []float64) (t []float64) {
		if !c.NoIntercept {
			t = append(t, 1)
		}
		if c.Linear != nil {
			t = append(t, q[0])
		}
		return t
	}
	basis := func(q []float64) (values []float64) {
		for _, i := range rows {
			values = append(values, kernel(q, c.data.X.Row(i)))
		}
		return append(values, terms(q)...)
	}

	lambda, _ := c.Lambda.Get()
	var system [][]float64 // with the right side as its last column
	for k, i := range rows {
		system = append(system, append(basis(c.data.X.Row(i)), c.data.Y[i]))
		if c.data.Weights == nil {
			system[k][k] += lambda
		} else {
			system[k][k] += lambda / c.data.Weights[i]
		}
	}
	size := len(system[0]) - 1
	for t := len(rows); t < size; t++ {
		system = append(system, make([]float64, size+1))
		for k := range rows {
			system[t][k] = system[k][t]
		}
	}
	for k := range size {
		pivot := k
		for i := k; i < size; i++ {
			if math.Abs(system[i][k]) > math.Abs(system[pivot][k]) {
				pivot = i
			}
		}
		system[k], system[pivot] = system[pivot], system[k]
		for i, row := range system {
			if factor := row[k] / system[k][k]; i != k {
				for j := range row {
					row[j] -= factor * system[k][j]
				}
			}
		}
	}
	return func(q []float64) (sum float64) {
		for k, v := range basis(q) {
			sum += v * system[k][size] / system[k][k]
		}
		return sum
	}
}

// ridgeRows returns the numbers below n for which keep is true.
func ridgeRows(n int, keep func(i int) bool) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return slices.DeleteFunc(rows, func(i int) bool { return !keep(i) })
}
