package units

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/kernreg/kernreg/internal/work"
)

// An Index finds rows by their values. It is safe for concurrent use.
type Index struct {
	First []int // for each row, the first row that equals it

	row   func(i int) []float64
	table []int32 // row + 1, by open addressing
	shift int
}

// NewIndex returns the index of n rows.
func NewIndex(n int, row func(i int) []float64) *Index { return newIndex(context.Background(), n, row) }

// newIndex leaves rows out if ctx ends.
func newIndex(ctx context.Context, n int, row func(i int) []float64) *Index {
	size := bits.Len(uint(n)) + 1
	// First has room for one more, so that the function Find can make it Units.Start without a copy.
	x := &Index{make([]int, n, n+1), row, make([]int32, 1<<size), 64 - size}
	for i := range work.Until(ctx, n) {
		slot := x.slot(row(i))
		if *slot == 0 {
			*slot = int32(i + 1)
		}
		x.First[i] = int(*slot) - 1
	}
	return x
}

// FirstEqual returns, for each of n rows, the first row that equals it.
func FirstEqual(n int, row func(i int) []float64) []int { return NewIndex(n, row).First }

// Find returns the first row that equals values, or −1.
func (x *Index) Find(values []float64) int { return int(*x.slot(values)) - 1 }

func (x *Index) slot(values []float64) *int32 {
	// Each column has its own salt, so that no product waits for the one before.
	var hash, salt uint64
	for _, v := range values {
		salt += 0xa0761d6478bd642f
		hi, lo := bits.Mul64(salt^math.Float64bits(v+0), 0x9e3779b97f4a7c15) // v+0 makes −0 into 0
		hash += hi ^ lo
	}
	slot := int(hash * 0x9e3779b97f4a7c15 >> x.shift)
	for x.table[slot] != 0 && !slices.Equal(x.row(int(x.table[slot])-1), values) {
		slot = (slot + 1) & (len(x.table) - 1)
	}
	return &x.table[slot]
}
