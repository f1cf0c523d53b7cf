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
func Singles(n int) *Units {
	rows := indices.Sequence[int](n + 1)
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
		return Singles(len(y)), ctx.Err()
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

// Folds deals the units, in a seeded random order, into at most k folds of nearly
// equal size, and returns each fold's rows in ascending order.
func (u *Units) Folds(k int, seed uint64) [][]int {
	order := u.Shuffled(seed)
	if !u.Single() {
		slices.SortStableFunc(order, func(a, b int) int { return len(u.Rows(b)) - len(u.Rows(a)) })
	}
	folds := make([][]int, min(k, u.Len()))
	sizes, foldOf := make([]int, len(folds)), make([]int, u.Len())
	for i, unit := range order {
		f, rows := i%len(folds), 1 // which for single rows is the smallest fold
		if !u.Single() {
			f, rows = slices.Index(sizes, slices.Min(sizes)), len(u.Rows(unit))
		}
		foldOf[unit], sizes[f] = f, sizes[f]+rows
	}
	for f, size := range sizes {
		folds[f] = make([]int, 0, size)
	}
	for row, unit := range u.Of {
		folds[foldOf[unit]] = append(folds[foldOf[unit]], row)
	}
	return folds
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
	u := &Units{Of: make([]int, len(f)), Order: make([]int, len(f)), Start: make([]int, 1, len(f)+1)}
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
	next := slices.Clone(u.Start)
	for i := range work.Until(ctx, len(f)) {
		unit := u.Of[i]
		u.Order[next[unit]] = i
		next[unit]++
	}
	return u, ctx.Err()
}
