// Package units finds the sets of rows that must be held out together when an
// error is estimated, because they are not independent.
package units

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
)

// Units is a partition of the rows. Units are numbered by their first row.
type Units struct {
	Of    []int // each row's unit
	Order []int // the rows, unit after unit
	Start []int // unit u is Order[Start[u]:Start[u+1]]
}

// Len returns the number of units.
func (u *Units) Len() int { return len(u.Start) - 1 }

// Rows returns the rows of a unit, in ascending order.
func (u *Units) Rows(unit int) []int { return u.Order[u.Start[unit]:u.Start[unit+1]] }

// Single reports whether every row is a unit of its own.
func (u *Units) Single() bool { return u.Len() == len(u.Of) }

// Singles returns n rows that are each a unit, for a caller who knows that without [Find].
func Singles(n int) *Units { return singles(indices.Sequence[int](n + 1)) }

// singles takes 0 to n.
func singles(rows []int) *Units {
	n := len(rows) - 1
	return &Units{Of: rows[:n:n], Order: rows[:n:n], Start: rows}
}

// Find joins the rows that share a label in groups, which may be nil, and the
// copies: rows with equal x whose y all agree. Rows with equal x and differing y
// are honest replicates, and stay apart. The only error is ctx's.
func Find(ctx context.Context, row func(i int) []float64, y []float64, groups []int) (*Units, error) {
	// Copies have equal y, so if no value of y repeats, x need not be read.
	twin := newIndex(ctx, len(y), func(i int) []float64 { return y[i : i+1] }).First
	if repeats(twin) {
		twin = newIndex(ctx, len(y), row).First
	}
	if groups == nil && !repeats(twin) {
		return singles(append(twin, len(y))), ctx.Err()
	}

	grouped := forest(indices.Sequence[int](len(y)))
	first := map[int]int{}
	for i := range work.Until(ctx, len(groups)) {
		if f, seen := first[groups[i]]; seen {
			grouped.join(f, i)
		} else {
			first[groups[i]] = i
		}
	}
	differs := make([]bool, len(y))
	for i := range work.Until(ctx, len(y)) {
		f := twin[i]
		differs[f] = differs[f] || y[i] != y[f]
	}
	joined := slices.Clone(grouped)
	for i := range work.Until(ctx, len(y)) {
		if f := twin[i]; !differs[f] {
			joined.join(f, i)
		}
	}
	u, err := joined.units(ctx)
	if err != nil {
		return nil, err
	}
	// With few distinct values, copies can chain most groups into one unit, which
	// would leave nothing to fit to. The groups alone are then the better guide.
	for unit := 0; groups != nil && unit < u.Len(); unit++ {
		if 2*len(u.Rows(unit)) > len(y) {
			return grouped.units(ctx)
		}
	}
	return u, nil
}

// repeats reports whether some row equals an earlier one.
func repeats(first []int) bool {
	for i, f := range first {
		if f != i {
			return true
		}
	}
	return false
}

// Shuffled returns the units' numbers in a seeded random order, the same on every platform.
func (u *Units) Shuffled(seed uint64) []int {
	return rand.New(rand.NewPCG(seed, 0)).Perm(u.Len())
}

// Deal deals the units, in a seeded random order, into at most k folds of nearly
// equal size. The folds are the units of the result, though not numbered by their first rows.
func (u *Units) Deal(k int, seed uint64) *Units {
	order := u.Shuffled(seed)
	if !u.Single() {
		slices.SortStableFunc(order, func(a, b int) int { return len(u.Rows(b)) - len(u.Rows(a)) })
	}
	sizes := make([]int, min(k, u.Len()))
	folds := &Units{Of: make([]int, len(u.Of)), Start: make([]int, len(sizes)+1)}
	f := -1
	for _, unit := range order {
		if u.Single() { // the unit is its row, and the next fold in turn is a smallest
			if f++; f == len(sizes) {
				f = 0
			}
			folds.Of[unit], sizes[f] = f, sizes[f]+1
			continue
		}
		f = slices.Index(sizes, slices.Min(sizes))
		for _, row := range u.Rows(unit) {
			folds.Of[row] = f
		}
		sizes[f] += len(u.Rows(unit))
	}
	for f, size := range sizes {
		folds.Start[f+1] = folds.Start[f] + size
	}
	folds.list(slices.Grow(order[:0], len(u.Of))[:len(u.Of)])
	return folds
}

// Folds returns the rows of each fold of Deal.
func (u *Units) Folds(k int, seed uint64) [][]int {
	dealt := u.Deal(k, seed)
	folds := make([][]int, dealt.Len())
	for f := range folds {
		folds[f] = slices.Clip(dealt.Rows(f))
	}
	return folds
}

// list sets Order from Of and Start, in space.
func (u *Units) list(space []int) {
	next := slices.Clone(u.Start)
	for row, unit := range u.Of {
		space[next[unit]] = row
		next[unit]++
	}
	u.Order = space
}

// A forest is a union-find structure in which each set's root is its first row.
type forest []int

func (f forest) root(i int) int {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

func (f forest) join(a, b int) {
	a, b = f.root(a), f.root(b)
	f[max(a, b)] = min(a, b)
}

func (f forest) units(ctx context.Context) (*Units, error) {
	u := &Units{Of: make([]int, len(f)), Start: make([]int, 1, len(f)+1)}
	for i := range work.Until(ctx, len(f)) {
		if root := f.root(i); root == i {
			u.Of[i] = u.Len()
			u.Start = append(u.Start, 0)
		} else {
			u.Of[i] = u.Of[root]
		}
		u.Start[u.Of[i]+1]++
	}
	for unit := range u.Len() {
		u.Start[unit+1] += u.Start[unit]
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	u.list(make([]int, len(f)))
	return u, nil
}
