package main

var columnKernels = []kernel{
	{name: "tally", params: "t []Tally, x []float64, stride int, w []float64, rows, ahead, n int", variants: only(tally)},
	{name: "standardise", params: "dst, x, next, scale, origin, mean, factor []float64, n int", variants: only(standardise)},
}

// tally takes n columns, 8 at a time, down the rows, and prefetches the values that lie
// ahead of them by that many.
func tally(r *routine) {
	t, x, stride := r.take("t"), r.take("x"), r.bytes("stride")
	r.repeat("columns", r.arg("n"), 8, func() {
		fields := make([]vec, 6*r.tall()) // of asm.Tally, in order
		for i := range fields {
			fields[i] = r.loaded(r.vector(t, i))
		}
		at, ahead, w := r.copied(x), r.bytes("ahead"), r.take("w")
		r.advance(ahead, x)
		r.repeat("row", r.arg("rows"), 1, func() {
			weight, weighted := r.loaded(splat{mem{w, 0}}), r.newVec()
			r.prefetch(mem{ahead, 0}, 2)
			for i := range r.tall() {
				field := func(k int) vec { return fields[k*r.tall()+i] }
				scale, origin, lo, hi, sum, squares := field(0), field(1), field(2), field(3), field(4), field(5)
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
		for i := 2 * r.tall(); i < len(fields); i++ {
			r.store(r.vector(t, i), fields[i])
		}
		r.skip(len(fields)*r.lanes, t)
		r.skip(8, x)
	})
}

func standardise(r *routine) {
	dst, x, next, v := r.take("dst"), r.take("x"), r.take("next"), r.newVec()
	scale, origin, mean, factor := r.take("scale"), r.take("origin"), r.take("mean"), r.take("factor")
	r.stream(func(i int) {
		if i%r.tall() == 0 {
			r.prefetch(r.vector(next, i), 2)
		}
		r.load(v, r.vector(x, i))
		r.arith(mul, v, v, r.vector(scale, i))
		r.arith(sub, v, v, r.vector(origin, i))
		r.arith(sub, v, v, r.vector(mean, i))
		r.arith(mul, v, v, r.vector(factor, i))
		r.store(r.vector(dst, i), v)
	}, dst, x, next, scale, origin, mean, factor)
}
