package linear

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// branchTerms is the most terms that branch and bound takes: a bit each in a mask.
const branchTerms = 64

// A tree searches subsets by dropping terms, as Furnival and Wilson did. Dropping never
// lowers the RSS, so a branch is cut once it can't set a record at any size.
type tree struct {
	ctx            context.Context
	f              *fold
	budget         *budget
	best           []float64 // the RSS to beat at each size; −Inf at those not wanted
	masks          []uint64  // of the subsets that beat the greedy searches
	slack          float64
	price          float64              // the share of the RSS that one more term must get under; 0 with no criterion
	weights        [branchTerms]float64 // dropping any terms costs at least Σ weights[j]·βⱼ²
	nodes          []node               // one for each depth
	steps, checked int64                // of work, and at the last look at ctx
	err            error
}

// A node is a subset, of which only the free terms may still be dropped. They are in
// order of what that would cost, cheapest first.
type node struct {
	mask       uint64
	size, free int
	open       uint64 // bit d is set if dropping d+1 more terms might set a record
	rss        float64
	terms      [branchTerms]int
	coef, cost [branchTerms]float64
	inverse    []float64 // the free terms' block of the inverse of the subset's inner products
}

// branchAndBound finds the best subset of each size. Given a criterion, it finds only the
// best of all by that, which is far less work, and other sizes keep greedy subsets.
func branchAndBound(ctx context.Context, f *fold, r *records, by Criterion, budget *budget) error {
	if err := errors.Join(grow(ctx, f, r, true), shrink(ctx, f, r)); err != nil {
		return ctx.Err()
	}
	q := len(f.terms)
	t := &tree{ctx: ctx, f: f, budget: budget, best: slices.Repeat([]float64{math.Inf(-1)}, q+1), masks: make([]uint64, q+1), slack: r.slack, nodes: make([]node, q+1)}
	for size, rss := range r.rss {
		t.best[size] = rss - r.slack
	}
	if by.informational() {
		t.price = math.Exp(-by.penalty(f.rows()) / float64(f.rows()))
		for size, rss := range r.rss {
			t.lower(size, rss)
		}
	}
	for depth := range t.nodes {
		t.nodes[depth].inverse = make([]float64, (q-depth)*(q-depth))
	}
	if t.start(math.MaxUint64>>(64-q), 0); t.err != nil {
		return t.err
	}
	for _, mask := range t.masks {
		if mask != 0 {
			s, _ := t.fit(mask)
			r.offer(s)
		}
	}
	return nil
}

// fit fits the terms of mask, and returns the first that depends on earlier ones, or −1.
func (t *tree) fit(mask uint64) (s *sweep, dependent int) {
	s = t.f.newSweep()
	for j := range t.f.terms {
		if mask>>j&1 == 0 {
			continue
		}
		if !s.fits(j) {
			return s, j
		}
		s.add(j)
	}
	return s, -1
}

// start searches the subsets of mask that hold those of kept. Of terms that depend on
// each other, one must go, and each is tried; of two that are alike, the later goes.
func (t *tree) start(mask, kept uint64) {
	if t.steps += int64(100 * len(t.f.terms) * len(t.f.terms)); !t.going() {
		return
	}
	s, dependent := t.fit(mask)
	if dependent < 0 {
		t.search(s, mask, kept)
		return
	}
	circuit := []int{dependent}
	for i, j := range s.subset {
		if share := s.rows[i][dependent]; s.norms[dependent] > 0 && share*share*s.norms[j] > independent*s.norms[dependent] {
			circuit = append(circuit, j)
		}
	}
	if len(circuit) == 2 && kept>>dependent&1 == 0 {
		circuit = circuit[:1]
	}
	for _, j := range circuit {
		if kept>>j&1 == 0 {
			t.start(mask&^(1<<j), kept)
			kept |= 1 << j
		}
	}
}

// search runs the tree below a subset of independent terms.
func (t *tree) search(s *sweep, mask, kept uint64) {
	rows := slices.DeleteFunc(indices.Sequence[int](len(s.subset)), func(i int) bool { return kept>>s.subset[i]&1 == 1 })
	slices.SortStableFunc(rows, func(a, b int) int { return int(math.Copysign(1, s.change(s.subset[a])-s.change(s.subset[b]))) })
	root := &t.nodes[0]
	root.mask, root.size, root.free, root.rss = mask, len(s.subset), len(rows), s.rss
	root.open = math.MaxUint64
	if t.record(mask, root.size, root.rss); root.free == 0 {
		return
	}
	// Dropping a set D costs βᵀ(V_DD)⁻¹β, and V only shrinks on the way down. So with μ the
	// largest eigenvalue of V scaled to a unit diagonal here, it costs at least Σ βⱼ²/(μ·Vⱼⱼ).
	scaled, err := mat.NewSym(root.free)
	if t.err = err; err != nil {
		return
	}
	for a, i := range rows {
		j := s.subset[i]
		root.terms[a], root.coef[a], root.cost[a] = j, s.toward[j], s.change(j)
		for b, k := range root.terms[:a+1] {
			root.inverse[a*root.free+b], root.inverse[b*root.free+a] = -s.rows[i][k], -s.rows[i][k]
			scaled.Set(a, b, -s.rows[i][k]/math.Sqrt(s.left[j]*s.left[k]))
		}
	}
	values, _, err := solve.Eigen(t.ctx, scaled, 0, mat.Workers(1))
	if t.err = err; err != nil {
		return
	}
	for _, j := range root.terms[:root.free] {
		t.weights[j] = -1 / (values[0] * s.left[j])
	}
	if t.affordable() {
		t.visit(0)
	}
}

func (t *tree) record(mask uint64, size int, rss float64) {
	if rss = max(rss, 0); rss < t.best[size] {
		t.best[size], t.masks[size] = rss-t.slack, mask
		t.lower(size, rss)
	}
}

// lower makes every size beat a subset of this one by the criterion, if there is one.
func (t *tree) lower(size int, rss float64) {
	for k := 0; k < len(t.best) && t.price > 0; k++ {
		t.best[k] = min(t.best[k], max(rss, 2*t.slack)*math.Pow(t.price, float64(k-size)))
	}
}

// visit tries the subsets below a node.
func (t *tree) visit(depth int) {
	n, child := &t.nodes[depth], &t.nodes[depth+1]
	t.record(n.mask&^(1<<n.terms[0]), n.size-1, n.rss+n.cost[0])
	for i := 1 + bits.TrailingZeros64(n.open>>1); i < n.free && t.going(); i++ {
		if t.descend(n, child, i) {
			t.visit(depth + 1)
		}
	}
}

// descend fills in the child that drops free term m, unless nothing below it can set a
// record. It keeps the dearer terms for good, so the children with the most below them
// start from the worst RSS.
func (t *tree) descend(n, child *node, m int) bool {
	child.mask, child.size, child.free, child.rss = n.mask&^(1<<n.terms[m]), n.size-1, m, n.rss+n.cost[m]
	open := n.open >> 1 & (1<<m - 1)
	deepest := bits.Len64(open)
	if open == 0 || max(child.rss, 0) >= t.best[child.size-deepest] {
		return false
	}
	column := n.inverse[m*n.free:][:m+1]
	pivot := 1 / column[m]
	var coef, sure [branchTerms]float64
	var order [branchTerms]uint8
	t.steps += int64(20 * m)
	for a, v := range column[:m] {
		b := n.coef[a] - v*pivot*n.coef[m]
		cost, least := b*b/(n.inverse[a*n.free+a]-v*v*pivot), b*b*t.weights[n.terms[a]]
		at := a
		for ; at > 0 && child.cost[at-1] > cost; at-- {
			child.cost[at], order[at] = child.cost[at-1], order[at-1]
		}
		coef[a], child.cost[at], order[at] = b, cost, uint8(a)
		for at = a; at > 0 && sure[at-1] > least; at-- {
			sure[at] = sure[at-1]
		}
		sure[at] = least
	}
	// Dropping d terms costs at least as much as the dearest of them alone.
	var sum float64
	for d := range deepest {
		sum += sure[d]
		if best := t.best[child.size-1-d] - child.rss; sum >= best || child.cost[d] >= best {
			open &^= 1 << d
		}
	}
	if child.open = open; open == 0 {
		return false
	}
	t.steps += int64(m * m)
	for a, from := range order[:m] {
		child.terms[a], child.coef[a] = n.terms[from], coef[from]
		share, row, to := column[from]*pivot, n.inverse[int(from)*n.free:], child.inverse[a*m:][:a+1]
		for b, k := range order[:a+1] {
			v := row[k] - share*column[k]
			to[b], child.inverse[b*m+a] = v, v
		}
	}
	return true
}
