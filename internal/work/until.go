package work

import (
	"context"
	"iter"
)

// Until yields 0 to n−1, for a serial pass over rows, but stops early once ctx ends.
// The caller must check ctx before it trusts what the pass made.
func Until(ctx context.Context, n int) iter.Seq[int] {
	const between = 512 // rows between checks: their cost is lost, and wide rows still stop in time
	return func(yield func(int) bool) {
		for i := range n {
			if i%between == 0 && ctx.Err() != nil || !yield(i) {
				return
			}
		}
	}
}
