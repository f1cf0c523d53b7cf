package main

import "slices"

var columnKernels = []kernel{
	{name: "tally", params: "t []Tally, x []float64, stride int, w []float64, rows, ahead, n int", variants: only(tally)},
	{name: "standardise", params: "dst []float64, line, step int, s []Standard, x []float64, starts, nexts []int, w []float64, rows, n int", variants: only(standardise)},
}

// tally takes n columns, 8 at a time, down the rows, and prefetches the values that lie
// ahead of them by that many.
func tally(r *routine) {
	t, x, stride := r.take("t"), r.take("x"), r.bytes("stride")
	r.repeat("columns", r.arg("n"), 8, func() {
		fields := r.fields(t, 6) // of asm.Tally
		at, ahead, w := r.copied(x), r.bytes("ahead"), r.take("w")
		r.advance(ahead, x)
		r.repeat("row", r.arg("rows"), 1, func() {
			weight, weighted := r.loaded(splat{mem{w, 0}}), r.newVec()
			r.prefetch(mem{ahead, 0}, 2)
			for i := range r.tall() {
				scale, origin, lo, hi, sum, squares := fields[0][i], fields[1][i], fields[2][i], fields[3][i], fields[4][i], fields[5][i]
				v := r.loaded(r.vector(at, i))
				r.arith(minimum, lo, lo, v)
				r.arith(maximum, hi, hi, v)
				r.arith(mul, v, v, scale)
				r.arith(sub, v, v, origin)
				r.arith(mul, weighted, v, weight)
				r.arith(add, sum, sum, weighted)
				r.mulAdd(squares, 1, weighted, v)
				r.free(v)
			}
			r.advance(at, stride)
			r.advance(ahead, stride)
			r.skip(1, w)
		})
		for i, v := range slices.Concat(fields[2:]...) {
			r.store(r.vector(t, 2*r.tall()+i), v)
		}
		r.skip(8*len(fields), t)
		r.skip(8, x)
	})
}

// standardise takes n columns, 8 at a time, down the rows at starts, and prefetches those at nexts.
func standardise(r *routine) {
	dst, line, s, x := r.take("dst"), r.bytes("line"), r.take("s"), r.take("x")
	step := r.bytes("step")
	r.repeat("columns", r.arg("n"), 8, func() {
		fields := r.fields(s, 4) // of asm.Standard
		to, starts, nexts, w, at := r.copied(dst), r.take("starts"), r.take("nexts"), r.take("w"), r.newReg()
		locate := func(list reg) {
			r.set(at, mem{list, 0})
			r.shift(at, 3)
			r.advance(at, x)
		}
		r.repeat("row", r.arg("rows"), 1, func() {
			weight, v := r.loaded(splat{mem{w, 0}}), r.newVec()
			locate(nexts)
			r.prefetch(mem{at, 0}, 2)
			locate(starts)
			for i := range r.tall() {
				r.load(v, r.vector(at, i))
				for k, op := range []binary{mul, sub, sub, mul} {
					r.arith(op, v, v, fields[k][i])
				}
				r.arith(mul, v, v, weight)
				r.store(r.vector(to, i), v)
			}
			r.skip(1, starts, nexts, w)
			r.advance(to, line)
		})
		r.skip(8*len(fields), s)
		r.skip(8, x)
		r.advance(dst, step)
	})
}

// fields loads a struct whose fields are 8 values each.
func (r *routine) fields(from reg, count int) [][]vec {
	fields := make([][]vec, count)
	for i := range count * r.tall() {
		fields[i/r.tall()] = append(fields[i/r.tall()], r.loaded(r.vector(from, i)))
	}
	return fields
}
