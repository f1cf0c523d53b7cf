package main

import (
	"fmt"
	"math/bits"
	"slices"
)

var productKernels = []kernel{
	{
		name: "update", selector: "height int", variants: byCount(3, update),
		params: "c []float64, cStride, cGrow int, a []float64, aStride, aGrow int, " +
			"b []float64, bStride, bGrow, width, depth, pace int, alpha float64",
	},
	{
		name: "solve", selector: "height int", variants: byCount(3, solve),
		params: "x []float64, xStride, xGrow int, l []float64, lStride, lGrow int, " +
			"inverse []float64, width, solved int, tiny float64",
	},
}

// A patch is the part of a column of tiles whose sums fit in the registers: some
// of its vectors, counted from the top, in the target's number of columns from col on.
type patch struct {
	vectors []int
	col     int
}

// patches cuts a column of height tiles into equal patches. Those that share their
// rows are neighbours, left to right, as the triangular solve needs.
func (t target) patches(height int) (all []patch) {
	vectors := make([]int, height*t.tall())
	for i := range vectors {
		vectors[i] = i
	}
	parts := (len(vectors) + t.rows - 1) / t.rows
	for rows := range slices.Chunk(vectors, len(vectors)/parts) {
		for col := 0; col < 8; col += t.cols {
			all = append(all, patch{rows, col})
		}
	}
	return all
}

// A column is a pointer into each of a few panels.
type column []reg

// at returns the place of vector i, counted from the top, in column col.
func (r *routine) at(c column, i, col int) mem {
	return mem{c[i/r.tall()], 8*col + i%r.tall()*r.lanes}
}

// under returns the pointers to the panels that a patch lies in.
func (r *routine) under(c column, p patch) []reg {
	return c[p.vectors[0]/r.tall() : p.vectors[len(p.vectors)-1]/r.tall()+1]
}

// A cursor walks down the panels of the argument with its name.
type cursor struct {
	name       string
	at, stride reg
}

func (r *routine) cursor(name string) cursor {
	return cursor{name, r.take(name), r.bytes(name + "Stride")}
}

func (r *routine) next(c cursor) {
	r.advance(c.at, c.stride)
	grow := r.bytes(c.name + "Grow")
	r.advance(c.stride, grow)
	r.freeRegs(grow)
}

// column returns pointers to the next n panels.
func (r *routine) column(c cursor, n int) (panels column) {
	for range n {
		panels = append(panels, r.copied(c.at))
		r.next(c)
	}
	return panels
}

// unroll is the number of columns in one turn of the product's loop.
const unroll = 4

// product returns the patch of A·Bᵀ over span bytes of their panels, by column and
// then by vector. It leaves b, and the pointers of a under the patch, at the end of
// the span. Each turn of its loop also runs ahead.
func (r *routine) product(p patch, a column, b, span reg, ahead func()) (sums [][]vec) {
	for range r.cols {
		sums = append(sums, r.zeros(len(p.vectors)))
	}
	r.while("product", span, 64*unroll, func() {
		for k := range unroll {
			as := make([]vec, len(p.vectors))
			for i, v := range p.vectors {
				as[i] = r.loaded(r.at(a, v, k))
			}
			r.eachFactor(mem{b, 8*k + p.col}, r.cols, func(col int, factor operand) {
				for i, v := range as {
					r.mulAdd(sums[col][i], 1, v, factor)
				}
			})
			r.free(as...)
			if k == unroll/2-1 {
				ahead()
			}
		}
		r.skip(8*unroll, r.under(a, p)...)
		r.skip(8*unroll, b)
	})
	return sums
}

func (r *routine) rewind(p patch, a column, b, span reg) {
	for _, pointer := range r.under(a, p) {
		r.retreat(pointer, span)
	}
	r.retreat(b, span)
}

// prefetchPanel has the loops of that many patches, between them, bring as much of
// the panel at next into L1 as each reads of its own.
func (r *routine) prefetchPanel(next reg, patches int) {
	lines := max(unroll/patches, 1)
	for i := range lines {
		r.prefetch(mem{next, 8 * i}, 1)
	}
	r.skip(8*lines, next)
}

func update(r *routine, height int) {
	patches := r.patches(height)
	cs := r.cursor("c")
	c := r.column(cs, height)
	r.freeRegs(cs.at, cs.stride)
	as := r.cursor("a")
	a := r.column(as, height)

	// The three panels after A's are prefetched into L2 in turn, each for one tile,
	// at the pace (in bytes for a turn of the loop) that covers them in this row.
	var queue [3]slot
	for i := range queue {
		queue[i] = r.local(fmt.Sprint("queue", i), 8)
		r.save(queue[i], as.at)
		r.next(as)
	}
	r.freeRegs(as.at, as.stride)
	pace, stride, left := r.local("step", 8), r.local("stride", 8), r.local("left", 8)
	n := r.take("pace")
	if len(patches) > 1 {
		r.shift(n, 1-bits.Len(uint(len(patches))))
	}
	r.save(pace, n)
	r.set(n, r.arg("width"))
	r.save(left, n)
	r.freeRegs(n)

	bs, span, top := r.cursor("b"), r.take("depth"), r.newLabel("tile")
	r.shift(span, 6)
	b := r.newReg()
	r.save(stride, bs.stride)
	r.freeRegs(bs.stride)
	r.mark(top)
	r.set(b, bs.at)
	bs.stride = r.copied(stride)
	r.next(bs)
	r.save(stride, bs.stride)
	r.freeRegs(bs.stride)
	nextB, nextA := r.copied(bs.at), r.copied(queue[0])
	for _, p := range patches {
		for col := range r.cols {
			for _, panel := range r.under(c, p) {
				r.prefetch(mem{panel, 8 * (p.col + col)}, 1)
			}
		}
		sums := r.product(p, a, b, span, func() {
			r.prefetchPanel(nextB, len(patches))
			r.prefetch(mem{nextA, 0}, 2)
			r.advance(nextA, pace)
		})
		r.rewind(p, a, b, span)
		alpha, v := r.loaded(splat{r.arg("alpha")}), r.newVec()
		for col, vs := range sums {
			for i, sum := range vs {
				r.load(v, r.at(c, p.vectors[i], p.col+col))
				r.mulAdd(v, 1, sum, alpha)
				r.store(r.at(c, p.vectors[i], p.col+col), v)
			}
			r.free(vs...)
		}
		r.free(alpha, v)
	}
	r.skip(64, c...)
	for i := range 2 {
		r.set(b, queue[i+1])
		r.save(queue[i], b)
	}
	r.save(queue[2], nextA)
	r.set(b, left)
	r.retreat(b, imm(1))
	r.save(left, b)
	r.countDown(b, 0, top)
}

// solve finishes a patch at a time: it subtracts the products with all columns to
// the patch's left, and then substitutes through its own in the registers.
func solve(r *routine, height int) {
	r.usePool()
	patches := r.patches(height)
	xs := r.cursor("x")
	x := r.column(xs, height)
	r.freeRegs(xs.at, xs.stride)
	ls, inverse, span := r.cursor("l"), r.take("inverse"), r.take("solved")
	r.shift(span, 6)
	r.repeat("tile", r.arg("width"), 1, func() {
		l := r.copied(ls.at)
		r.next(ls)
		next := r.copied(ls.at)
		for _, p := range patches {
			if p.col > 0 {
				r.skip(8*p.col, span)
			}
			sums := r.product(p, x, l, span, func() { r.prefetchPanel(next, len(patches)) })
			r.substitute(p, sums, x, l, inverse)
			r.rewind(p, x, l, span)
			if p.col > 0 {
				r.retreat(span, imm(64*p.col))
			}
		}
		r.skip(64, span)
		r.skip(8, inverse)
	})
}

// substitute overwrites the patch at x with (x − sums)·L⁻ᵀ, for the triangle at l.
func (r *routine) substitute(p patch, sums [][]vec, x column, l, inverse reg) {
	for col, vs := range sums {
		for i, v := range vs {
			r.arith(sub, v, v, r.at(x, p.vectors[i], col)) // negated: sums − x
		}
	}
	for col, vs := range sums {
		tiny := r.loaded(splat{r.arg("tiny")})
		for _, v := range vs {
			size := r.newVec()
			r.abs(size, v)
			small := r.above(tiny, size)
			r.clearWhere(small, v)
			r.release(small)
			r.free(size)
		}
		r.free(tiny)
		factor := r.zeros(1)[0]
		r.arith(sub, factor, factor, splat{mem{inverse, p.col + col}})
		for i, v := range vs {
			r.arith(mul, v, v, factor)
			r.store(r.at(x, p.vectors[i], col), v)
		}
		for later := col + 1; later < r.cols; later++ {
			r.load(factor, splat{mem{l, 8*col + p.col + later}})
			for i, v := range vs {
				r.mulAdd(sums[later][i], 1, v, factor)
			}
		}
		r.free(factor)
		r.free(vs...)
	}
}
