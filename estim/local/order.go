package local

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
)

// A keyed is a row with the value that it is sorted by.
type keyed struct {
	key float64
	row int32
}

// order puts rows in the order of a k-d tree's leaves; with one column, sorted.
func (t *table) order(ctx context.Context, lim work.Limits, rows []int32, scale []float64) error {
	if t.oneColumn() {
		return sortRows(ctx, lim, rows, t.x[0])
	}
	return t.split(ctx, rows, scale, make([]float64, len(rows)))
}

// split divides rows at the median of their widest axis, and then each half.
func (t *table) split(ctx context.Context, rows []int32, scale, keys []float64) error {
	if len(rows) <= asm.Strip || len(t.axes) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	widest, width, probes := t.x[0], 0.0, pick(rows, spacedRows(len(rows), 32))
	for j, x := range t.x {
		some := pick(x, probes)
		extent := slices.Max(some) - slices.Min(some)
		if a := t.axes[j]; a.levels > 0 && !a.ordered {
			extent = min(extent, 1)
		}
		if extent*scale[j] > width {
			widest, width = x, extent*scale[j]
		}
	}
	for i, row := range rows {
		keys[i] = widest[row]
	}
	half := leftRows(len(rows))
	median := kth(keys[:len(rows)], half)
	for below, i, above := 0, 0, len(rows); i < above; {
		switch v := widest[rows[i]]; {
		case v < median:
			rows[below], rows[i] = rows[i], rows[below]
			below, i = below+1, i+1
		case v > median:
			above--
			rows[above], rows[i] = rows[i], rows[above]
		default:
			i++
		}
	}
	return cmp.Or(t.split(ctx, rows[:half], scale, keys), t.split(ctx, rows[half:], scale, keys))
}

// kth returns the value that would be at place k if values were sorted, and reorders them.
func kth(values []float64, k int) float64 {
	lo, hi := 0, len(values)-1
	for tries := 4 * bits.Len(uint(len(values))); lo < hi; tries-- {
		if tries == 0 { // an order that defeats the pivots
			slices.Sort(values[lo : hi+1])
			break
		}
		a, b, c := values[lo], values[(lo+hi)/2], values[hi]
		pivot := max(min(a, b), min(max(a, b), c))
		i, j := lo, hi
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			hi = j
		case k >= i:
			lo = i
		default:
			return values[k]
		}
	}
	return values[k]
}

// sortRows sorts rows by x[row], stably. It deals them into buckets of equal width
// that fit the cache, and those in parallel into smaller ones, which on a million
// rows is many times faster than comparing.
func sortRows(ctx context.Context, lim work.Limits, rows []int32, x []float64) error {
	items, dealt := make([]keyed, len(rows)), make([]keyed, len(rows))
	for i, row := range rows {
		items[i] = keyed{x[row], row}
	}
	ends := deal(dealt, items, len(rows)/4096+1)
	return lim.Sized(400*float64(len(rows))).Run(ctx, "sorting", len(ends)-1, func(_, b int) error {
		lo, hi := ends[b], ends[b+1]
		sortKeyed(ctx, dealt[lo:hi], items[lo:hi], 8)
		for i := lo; i < hi; i++ {
			rows[i] = dealt[i].row
		}
		return ctx.Err()
	})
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
	ends := deal(spare, items, min(len(items), 8192))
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
	perUnit := min((float64(buckets)-0.5)/(hi-lo), math.MaxFloat64)
	ends = make([]int32, buckets+2)
	for _, item := range src {
		ends[int((item.key-lo)*perUnit)+2]++
	}
	for b := 2; b < len(ends); b++ {
		ends[b] += ends[b-1]
	}
	for _, item := range src {
		at := &ends[int((item.key-lo)*perUnit)+1]
		dst[*at] = item
		*at++
	}
	return ends[:buckets+1]
}
