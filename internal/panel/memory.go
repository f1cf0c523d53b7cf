package panel

import (
	"strings"
	"unsafe"
)

// Zeros returns n zeros, on huge pages if they are many.
func Zeros(n int) []float64 {
	data := make([]float64, n)
	adviseHugePages(data)
	return data
}

// Uncleared is Zeros with arbitrary values. make clears on one thread and can't be
// cancelled, which for a large kernel matrix takes longer than computing it.
func Uncleared(n int) []float64 {
	const line = 64 // bytes; keeps the values aligned
	if n < 1<<16 {
		return Zeros(n)
	}
	// A Builder's spare capacity is the only heap memory that Go hands out as it is.
	// The string itself is one byte, which stays untouched.
	var b strings.Builder
	b.Grow(line + 8*n)
	b.WriteByte(0)
	data := unsafe.Slice((*float64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(b.String())), line)), n)
	adviseHugePages(data)
	return data
}
