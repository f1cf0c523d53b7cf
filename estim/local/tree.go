package local

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
)

// A tree halves a table's rows again and again, down to single strips, and knows
// the box around each part, so that a query can pass over those that are far away.
type tree struct {
	nodes   []node     // in preorder: a node's left child follows it
	boxes   []interval // for each node, one for each axis
	proxies []proxy
}

type node struct {
	lo, hi int32 // its rows
	right  int32 // 0 in a leaf
	proxy  int32 // an index into proxies, or −1
}

type interval struct{ lo, hi float64 }

func (v interval) middle() float64 { return v.lo/2 + v.hi/2 }
func (v interval) radius() float64 { return v.hi/2 - v.lo/2 }

// gap returns the distance from q to the interval's nearest point, and reach to its
// farthest. Neither branches, as no predictor could guess which way.
func (v interval) gap(q float64) float64 {
	below, above := v.lo-q, q-v.hi
	return (below + math.Abs(below) + (above + math.Abs(above))) / 2
}

func (v interval) reach(q float64) float64 { return math.Abs(q-v.middle()) + v.radius() }

// leftRows returns how many of a node's n rows go to its left child.
func leftRows(n int) int { return asm.WholeStrips((n + 1) / 2) }

func (t *table) box(id int32) []interval {
	return t.boxes[int(id)*len(t.axes):][:len(t.axes)]
}

// grow adds the subtree of rows [lo, hi) and returns its root.
func (t *table) grow(lo, hi int) int32 {
	id := int32(len(t.nodes))
	t.nodes = append(t.nodes, node{lo: int32(lo), hi: int32(hi), proxy: -1})
	t.boxes = append(t.boxes, make([]interval, len(t.axes))...)
	if hi-lo > asm.Strip {
		mid := lo + leftRows(hi-lo)
		left, right := t.grow(lo, mid), t.grow(mid, hi)
		t.nodes[id].right = right
		for j, a := range t.box(left) {
			b := t.box(right)[j]
			t.box(id)[j] = interval{min(a.lo, b.lo), max(a.hi, b.hi)}
		}
		return id
	}
	for j, x := range t.x {
		v := interval{x[lo], x[hi-1]}
		if !t.oneColumn() {
			for _, x := range x[lo:hi] {
				v = interval{min(v.lo, x), max(v.hi, x)}
			}
		}
		t.box(id)[j] = v
	}
	return id
}

// A proxy stands in for the rows of a node, when there is one column. It is a set
// of weights on the Chebyshev points of the node's interval, with the same sum of
// every polynomial of degree below proxyPoints as the rows have. That is exact for
// the compact kernels, which are polynomials of degree 9 at most, times the 4 of a
// local quadratic's moments. For the Gaussian see window.smoothOver.
type proxy struct {
	w, wy   [proxyPoints]float64
	squares float64 // Σ w·y²
}

const proxyPoints = 16

// chebyshev returns the points cos((i+½)π/m), and the m×m matrix that turns
// values at them into the coefficients of T₀, T₁, …: row k gives that of Tₖ.
func chebyshev(m int) (points []float64, transform [][]float64) {
	for k := range m {
		row := make([]float64, m)
		for i := range row {
			row[i] = float64(min(k+1, 2)) / float64(m) * math.Cos(float64(k)*(float64(i)+0.5)*math.Pi/float64(m))
		}
		points, transform = append(points, math.Cos((float64(k)+0.5)*math.Pi/float64(m))), append(transform, row)
	}
	return points, transform
}

var proxyAt, proxyTransform = chebyshev(proxyPoints)

// condense gives proxies to the nodes of a table with one column.
func (t *table) condense(ctx context.Context, lim work.Limits) error {
	if !t.oneColumn() || t.n <= 4*asm.Strip {
		return nil
	}
	// Small nodes are most of the cost, and in a long table repay little of it.
	smallest := int32(min(max(t.n/256, asm.Strip), chunk))
	var lowest, upper []int32
	for id := int32(0); int(id) < len(t.nodes); id++ {
		nd := &t.nodes[id]
		nd.proxy = int32(len(lowest) + len(upper))
		if rows := nd.hi - nd.lo; rows > smallest {
			upper = append(upper, id)
		} else {
			lowest = append(lowest, id)
			id += 2 * ((rows - 1) / asm.Strip) // past its subtree
		}
	}
	t.proxies = make([]proxy, len(lowest)+len(upper))
	err := lim.Sized(200*float64(t.n)).Split(ctx, "sorting", len(lowest), 256, func(_, from, to int) error {
		at, buffers := new([chunk]float64), new([3][chunk]float64)
		for _, id := range lowest[from:to] {
			lo, hi, box := t.nodes[id].lo, t.nodes[id].hi, t.box(id)[0]
			asm.Shift(at[:hi-lo], t.x[0][lo:hi], box.middle(), box.perRadius())
			p := &t.proxies[t.nodes[id].proxy]
			p.match(at[:hi-lo], t.w[lo:hi], t.wy[lo:hi], buffers)
			p.squares = asm.Dot(t.wy[lo:hi], t.y[lo:hi])
		}
		return nil
	})
	buffers := new([3][chunk]float64)
	for _, id := range slices.Backward(upper) {
		t.merge(id, buffers)
	}
	return err
}

// perRadius is the factor that maps offsets from the middle to [−1, 1].
func (v interval) perRadius() float64 { return 1 / max(v.extent(), 1e-300) }

// extent is the radius about the middle as that was rounded.
func (v interval) extent() float64 { return max(v.hi-v.middle(), v.middle()-v.lo) }

// merge makes a node's proxy from those of its children.
func (t *table) merge(id int32, buffers *[3][chunk]float64) {
	var at, w, wy [2 * proxyPoints]float64
	box := t.box(id)[0]
	for c, child := range [2]int32{id + 1, t.nodes[id].right} {
		p, part := &t.proxies[t.nodes[child].proxy], t.box(child)[0]
		t.proxies[t.nodes[id].proxy].squares += p.squares
		copy(w[c*proxyPoints:], p.w[:])
		copy(wy[c*proxyPoints:], p.wy[:])
		for i, u := range proxyAt {
			at[c*proxyPoints+i] = (part.middle() - box.middle() + u*part.extent()) * box.perRadius()
		}
	}
	t.proxies[t.nodes[id].proxy].match(at[:], w[:], wy[:], buffers)
}

// match sets the proxy from weights on at most chunk points in [−1, 1].
func (p *proxy) match(at, w, wy []float64, buffers *[3][chunk]float64) {
	before, now, product := buffers[0][:len(at)], buffers[1][:len(at)], buffers[2][:len(at)]
	copy(before, at) // T₋₁ = T₁
	copy(now, ones[:])
	for k, row := range proxyTransform {
		// Tₖ₊₁ = 2x·Tₖ − Tₖ₋₁ is computed in place, with signs that run +, −, −, +.
		sign := float64(1 - (k+1)&2)
		asm.Axpy(sign*asm.Dot(now, w), row, p.w[:])
		asm.Axpy(sign*asm.Dot(now, wy), row, p.wy[:])
		asm.Mul(product, now, at)
		asm.Axpy(float64(4*(k&1)-2), product, before)
		before, now = now, before
	}
}
