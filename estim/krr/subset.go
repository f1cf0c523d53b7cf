package krr

import (
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// A pool holds the sample's rows in the order in which subsets take them, so that each
// subset contains the smaller ones. A row stands for its copies, with their weight:
// that leaves every fit and held-out error as it is, and keeps the likelihood from
// taking copies for proof that there is no noise.
type pool struct {
	*problem
	byUnit [][]int   // rows, both levels shuffled
	weight []float64 // by row of the sample, relative to meanWeight
	size   int
}

func (p *problem) newPool() *pool {
	s, u := p.sample, p.units()
	pl := &pool{problem: p, weight: make([]float64, s.N)}
	var twin []int
	if !u.Single() {
		twin = units.FirstEqual(s.N, s.X.Row)
	}
	type copyKey struct {
		twin int
		y    float64
	}
	rng := rand.New(rand.NewPCG(p.Seed, 1))
	for _, unit := range u.Shuffled(p.Seed) {
		var rows []int
		first := map[copyKey]int{}
		for _, i := range u.Rows(unit) {
			stands := i
			if twin != nil {
				key := copyKey{twin[i], s.Y[i]}
				if earlier, seen := first[key]; seen {
					stands = earlier
				}
				first[key] = stands
			}
			if pl.weight[stands] += s.Weight(i) / p.meanWeight; stands == i {
				rows = append(rows, i)
			}
		}
		rng.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
		pl.byUnit, pl.size = append(pl.byUnit, rows), pl.size+len(rows)
	}
	return pl
}

// leastUnits is how many units a subset spreads over, if there are as many, however long they are.
const leastUnits = 32

// subset returns a table of n rows, at most pl.size, made of whole units where it can.
func (pl *pool) subset(n int) *table {
	var rows, starts []int
	for quota := n/leastUnits + 1; len(rows) < n; quota += quota/8 + 1 {
		rows, starts = rows[:0], append(starts[:0], 0)
		for _, unit := range pl.byUnit {
			if take := min(len(unit), quota, n-len(rows)); take > 0 {
				rows = append(rows, unit[:take]...)
				starts = append(starts, len(rows))
			}
		}
	}
	t := pl.table(rows)
	for k, i := range rows {
		t.noise[k] = min(1/pl.weight[i], maxNoise)
	}
	t.setUnits(slices.Clip(starts))
	if _, builtin := kern.Name(pl.Kernel); !pl.encoding.plain && (builtin || pl.Kernel == nil) {
		t.dropAbsentLevels()
	}
	return t
}

// dropAbsentLevels removes the features that are 0 in every row, which add nothing to a
// distance or a product. A subset has few of the levels of a category that has thousands.
func (t *table) dropAbsentLevels() {
	n, width := t.x.Dims()
	occurs := make([]bool, width)
	for i := range n {
		for f, v := range t.x.Row(i) {
			occurs[f] = occurs[f] || v != 0
		}
	}
	for f := range width {
		if occurs[f] || f == 0 { // a kernel needs one
			t.live = append(t.live, f)
		}
	}
	x := mat.NewDense(n, len(t.live), nil)
	for i := range n {
		copy(x.Row(i), t.held(t.x.Row(i)))
	}
	t.x = x
}

// held returns, of a value for each feature, those for the features that the table holds.
func (t *table) held(values []float64) []float64 {
	if t.live == nil {
		return values
	}
	kept := make([]float64, len(t.live))
	for k, f := range t.live {
		kept[k] = values[f]
	}
	return kept
}
