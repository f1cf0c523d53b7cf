package indices

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
)

// A keyed is a row with the value that it is sorted by.
type keyed struct {
	key float64
	row int32
}

// Sort sorts rows by the finite x[row], stably, and returns those values, with room to be
// padded. It deals them into buckets that fit the cache, and those into smaller ones,
// all in parallel. On a million rows that is many times faster than comparing.
func Sort(ctx context.Context, lim work.Limits, rows []int32, x []float64) ([]float64, error) {
	const parts = 8
	n, buckets := len(rows), min(len(rows)/4096+1, math.MaxUint16)
	lim = lim.Sized(400 * float64(n))
	// The buckets span a sample's range. The first and last also take what lies beyond.
	some := Pick(x, Pick(rows, Spaced(n, 1024)))
	lo, hi := slices.Min(some)/2, slices.Max(some)/2
	perUnit, last := min(float64(buckets)/(hi-lo), math.MaxFloat64), float64(buckets-1)
	bucket := make([]uint16, n)

	var places [parts][]int32 // first each part's count for each bucket, then where its next row goes
	size := (n + parts - 1) / parts
	err := lim.Split(ctx, "sorting", n, size, func(_, from, to int) error {
		counts := make([]int32, buckets)
		for i, row := range rows[from:to] {
			b := buckets - 1
			if at := (x[row]/2 - lo) * perUnit; at < 0 {
				b = 0
			} else if at < last {
				b = int(at)
			}
			bucket[from+i] = uint16(b)
			counts[b]++
		}
		places[from/size] = counts
		return nil
	})
	ends := make([]int32, buckets+1)
	for b := range buckets {
		ends[b+1] = ends[b]
		for _, counts := range places {
			if counts != nil {
				counts[b], ends[b+1] = ends[b+1], ends[b+1]+counts[b]
			}
		}
	}
	keys, dealt := make([]float64, n, asm.WholeStrips(n)), make([]int32, n)
	err = cmp.Or(err, lim.Split(ctx, "sorting", n, size, func(_, from, to int) error {
		next := places[from/size]
		for i, row := range rows[from:to] {
			at := &next[bucket[from+i]]
			keys[*at], dealt[*at] = x[row], row
			*at++
		}
		return nil
	}))

	rooms := make([][]keyed, lim.Goroutines())
	return keys, cmp.Or(err, lim.Run(ctx, "sorting", buckets, func(worker, b int) error {
		from, m := int(ends[b]), int(ends[b+1]-ends[b])
		rooms[worker] = slices.Grow(rooms[worker], 2*m)
		items, spare := rooms[worker][:m], rooms[worker][m:2*m]
		for i := range items {
			items[i] = keyed{keys[from+i], dealt[from+i]}
		}
		sortKeyed(ctx, items, spare, 8)
		for i, item := range items {
			keys[from+i], rows[from+i] = item.key, item.row
		}
		return ctx.Err()
	}))
}

// sortKeyed sorts items with the help of spare. After depth rounds of dealing, the
// keys are too skewed for it and are compared instead.
func sortKeyed(ctx context.Context, items, spare []keyed, depth int) {
	byKey := func(a, b keyed) int { return cmp.Compare(a.key, b.key) }
	if slices.IsSortedFunc(items, byKey) || ctx.Err() != nil {
		return
	}
	if depth == 0 {
		slices.SortStableFunc(items, byKey)
		return
	}
	ends := deal(spare, items, min(2*len(items), 8192))
	for b := range len(ends) - 1 {
		if lo, hi := ends[b], ends[b+1]; hi-lo > 24 {
			sortKeyed(ctx, spare[lo:hi], items[lo:hi], depth-1)
		}
	}
	if ctx.Err() != nil {
		return
	}
	for i, item := range spare { // by insertion: no item is far from its place
		j := i
		for ; j > 0 && items[j-1].key > item.key; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}

// deal copies src to dst by buckets of equal width. Bucket b is dst[ends[b]:ends[b+1]].
func deal(dst, src []keyed, buckets int) (ends []int32) {
	lo, hi := src[0].key, src[0].key
	for _, item := range src {
		if item.key < lo {
			lo = item.key
		}
		if item.key > hi {
			hi = item.key
		}
	}
	perUnit := min((float64(buckets)-0.5)/(hi/2-lo/2), math.MaxFloat64)
	ends = make([]int32, buckets+2)
	for _, item := range src {
		ends[int((item.key/2-lo/2)*perUnit)+2]++
	}
	for b := 2; b < len(ends); b++ {
		ends[b] += ends[b-1]
	}
	for _, item := range src {
		at := &ends[int((item.key/2-lo/2)*perUnit)+1]
		dst[*at] = item
		*at++
	}
	return ends[:buckets+1]
}
