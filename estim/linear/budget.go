package linear

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
)

// branchBudget is the steps, of about a nanosecond each, that one search may expect to take.
const branchBudget = 2e9

// A budget is shared by the searches of all folds: once one is refused, the others stop.
type budget struct {
	refusal error
	refused atomic.Bool
}

// allowance returns the steps that the search may expect to take. The whole design's comes first
// and decides. The folds' are much like it, and get room so that one is seldom refused late.
func (t *tree) allowance() float64 {
	if t.f.hi > t.f.lo {
		return 5 * branchBudget
	}
	return branchBudget
}

// affordable reports whether the search below the root should start.
func (t *tree) affordable() bool {
	if t.nodes[0].free > 32 && t.estimate() > t.allowance() {
		t.budget.refused.Store(true)
		t.err = t.budget.refusal
	}
	return t.err == nil
}

// going reports whether the search may go on.
func (t *tree) going() bool {
	if t.err == nil && t.steps > t.checked+1<<18 {
		if float64(t.steps) > 2*t.allowance() {
			t.budget.refused.Store(true)
		}
		if t.checked, t.err = t.steps, t.ctx.Err(); t.budget.refused.Load() {
			t.err = t.budget.refusal
		}
	}
	return t.err == nil
}

// estimate returns the steps that the search will take, from random walks down the tree
// (Knuth, 1975). Most of them lie under a few children, those with many sizes open, and
// even odds would miss those so often as to be out by a factor of ten.
func (t *tree) estimate() (steps float64) {
	const walks, growth = 300, 1.35
	rng := rand.New(rand.NewPCG(0, 0))
	for range walks {
		for depth, peers := 0, 1.0; ; depth++ {
			n, child, before := &t.nodes[depth], &t.nodes[depth+1], t.steps
			chosen, odds, total := -1, 0.0, 0.0
			for i := range n.free {
				if t.descend(n, child, i) {
					weight := math.Pow(growth, float64(bits.OnesCount64(child.open)))
					if total += weight; rng.Float64()*total < weight {
						chosen, odds = i, weight
					}
				}
			}
			if steps += peers * float64(t.steps-before) / walks; chosen < 0 {
				break
			}
			t.descend(n, child, chosen)
			peers *= total / odds
		}
	}
	return steps
}
