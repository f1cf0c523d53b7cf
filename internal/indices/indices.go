// Package indices makes, applies and sorts lists of row or column numbers.
package indices

import "github.com/kernreg/kernreg/asm"

// An Index numbers rows or columns. Long lists take int32, for half the memory traffic.
type Index interface{ int | int32 }

// Sequence returns 0 to n−1.
func Sequence[I Index](n int) []I {
	list := make([]I, n)
	for i := range list {
		list[i] = I(i)
	}
	return list
}

// Spaced returns at most m of 0 to n−1, evenly spread.
func Spaced(n, m int) []int32 {
	list := make([]int32, min(m, n))
	for i := range list {
		list[i] = int32((2*int64(i) + 1) * int64(n) / (2 * int64(len(list))))
	}
	return list
}

// Pick returns the listed values, with room to be padded to whole strips, or nil if there are no values.
func Pick[T any, I Index](values []T, list []I) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, len(list), asm.WholeStrips(len(list)))
	for i, k := range list {
		picked[i] = values[k]
	}
	return picked
}
