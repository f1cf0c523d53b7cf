package local

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/indices"
)

// split divides rows at the median of their widest axis, and then each half.
func (t *table) split(ctx context.Context, rows []int32, scale, keys []float64) error {
	if len(rows) <= asm.Strip || len(t.axes) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	widest, width, probes := t.x[0], 0.0, indices.Pick(rows, indices.Spaced(len(rows), 32))
	for j, x := range t.x {
		some := indices.Pick(x, probes)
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
