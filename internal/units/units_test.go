package units

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func column(x ...float64) func(int) []float64 {
	return func(i int) []float64 { return x[i : i+1] }
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		name   string
		x, y   []float64
		groups []int
		want   []int
	}{
		{"distinct rows", []float64{1, 2, 3}, []float64{5, 5, 5}, nil, []int{0, 1, 2}},
		{"copies", []float64{1, 2, 1, 2}, []float64{5, 6, 5, 6}, nil, []int{0, 1, 0, 1}},
		{"replicates, two of which agree", []float64{1, 1, 1}, []float64{5, 5, 6}, nil, []int{0, 1, 2}},
		{"zero of either sign", []float64{0, math.Copysign(0, -1), 1}, []float64{5, 5, 5}, nil, []int{0, 0, 1}},
		{"groups", []float64{1, 2, 3, 4}, []float64{1, 2, 3, 4}, []int{9, -3, 9, 0}, []int{0, 1, 0, 2}},
		{"a copy joins two groups", []float64{1, 2, 2, 3, 4, 5}, []float64{1, 2, 2, 3, 4, 5}, []int{0, 0, 1, 2, 3, 3}, []int{0, 0, 0, 1, 2, 2}},
		{"copies would join most groups", []float64{1, 2, 2, 3, 3, 4}, []float64{1, 2, 2, 3, 3, 4}, []int{0, 0, 1, 1, 2, 2}, []int{0, 0, 1, 1, 2, 2}},
	} {
		u, _ := Find(t.Context(), column(c.x...), c.y, c.groups)
		if !slices.Equal(u.Of, c.want) {
			t.Errorf("%s: got units %v, want %v", c.name, u.Of, c.want)
		}
		if single := slices.Max(c.want) == len(c.want)-1; u.Single() != single {
			t.Errorf("%s: Single is %v", c.name, u.Single())
		}
		members := make([][]int, u.Len())
		for i, unit := range u.Of {
			members[unit] = append(members[unit], i)
		}
		for unit, want := range members {
			if !slices.Equal(u.Rows(unit), want) {
				t.Errorf("%s: unit %d has rows %v, want %v", c.name, unit, u.Rows(unit), want)
			}
		}
	}
}

func TestFirstEqualMatchesASearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := range 70 {
		rows := make([][]float64, n)
		for i := range rows {
			rows[i] = []float64{float64(rng.IntN(4)), float64(rng.IntN(4)), float64(rng.IntN(3)) * 1e300}
		}
		for i, got := range FirstEqual(n, func(i int) []float64 { return rows[i] }) {
			if want := slices.IndexFunc(rows, func(row []float64) bool { return slices.Equal(row, rows[i]) }); got != want {
				t.Fatalf("n=%d: row %d first appears at %d, not %d", n, i, want, got)
			}
		}
	}
}

// Whole numbers have nothing but zeros in their low bits, which a weak hash piles into a few slots.
func TestFirstEqualReadsEachRowOfAGridAFewTimes(t *testing.T) {
	const n = 1 << 12
	for name, row := range map[string]func(int) []float64{
		"counter":    func(i int) []float64 { return []float64{float64(i)} },
		"timestamps": func(i int) []float64 { return []float64{1.7e9 + 3600*float64(i)} },
		"grid":       func(i int) []float64 { return []float64{float64(i % 16), float64(i / 16 % 16), float64(i / 256)} },
	} {
		reads := 0
		FirstEqual(n, func(i int) []float64 { reads++; return row(i) })
		if reads > 2*n { // a table that is at most half full takes 1.5 probes a row
			t.Errorf("%s: %d reads for %d rows", name, reads, n)
		}
	}
}

func TestFoldsAreEvenAndKeepUnitsWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range uint64(50) {
		n, k := 1+rng.IntN(60), 1+rng.IntN(12)
		x, groups := make([]float64, n), make([]int, n)
		for i := range n {
			x[i], groups[i] = float64(i), rng.IntN(n)
		}
		u, _ := Find(t.Context(), column(x...), x, groups)
		folds := u.Folds(k, trial)
		if len(folds) != min(k, u.Len()) {
			t.Fatalf("%d folds of %d units, asked for %d", len(folds), u.Len(), k)
		}
		var sizes []int
		largestUnit := 0
		for _, rows := range folds {
			sizes = append(sizes, len(rows))
			for _, i := range rows {
				unit := u.Rows(u.Of[i])
				largestUnit = max(largestUnit, len(unit))
				if !slices.IsSorted(rows) || !slices.Contains(rows, unit[0]) {
					t.Fatalf("fold %v is out of order, or splits the unit %v", rows, unit)
				}
			}
		}
		if all := slices.Sorted(slices.Values(slices.Concat(folds...))); len(all) != n || len(slices.Compact(all)) != n {
			t.Fatalf("folds %v do not hold each of %d rows once", folds, n)
		}
		if slices.Max(sizes)-slices.Min(sizes) > largestUnit {
			t.Fatalf("sizes %v differ by more than the largest unit, %d", sizes, largestUnit)
		}
	}
}

// A seed must give the same model on 32-bit and 64-bit systems, and in later releases.
func TestFoldsOfASeedAreFixed(t *testing.T) {
	x := []float64{0, 1, 2, 3, 4, 5, 6, 7}
	u, _ := Find(t.Context(), column(x...), x, nil)
	want := [][]int{{3, 4, 6}, {1, 2, 5}, {0, 7}}
	if got := u.Folds(3, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %v", got, want)
	}
	if reflect.DeepEqual(u.Folds(3, 1), want) {
		t.Error("another seed gives the same folds")
	}
}

func TestFindStopsSoonAfterItsContextEnds(t *testing.T) {
	const n = 20000
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reads := 0
	row := func(i int) []float64 {
		if reads++; reads == 100 {
			cancel()
		}
		return []float64{float64(i)}
	}
	if _, err := Find(ctx, row, make([]float64, n), make([]int, n)); !errors.Is(err, context.Canceled) || reads > n/10 {
		t.Errorf("got %v after %d reads of %d rows", err, reads, n)
	}
}
