package main

var vectorKernels = []kernel{
	{name: "dot", params: "x, y []float64, n int", returns: true, variants: only(dot)},
	{name: "axpy", params: "alpha float64, x, y []float64, n int", variants: only(axpy)},
	{name: "mul", params: "dst, x, y []float64, n int", variants: only(multiply)},
	{name: "scale", params: "alpha float64, x []float64, n int", variants: only(scale)},
	{name: "shift", params: "dst, x []float64, origin, alpha float64, n int", variants: only(shift)},
	{name: "least", params: "x []float64, n int", returns: true, variants: only(least)},
	{name: "spin", params: "n int", returns: true, variants: only(spin)},
}

// unrolled returns the number of vectors in one turn of a streaming loop.
func (t target) unrolled() int { return min(8, 32/t.lanes) }

// stream runs body on each vector of the argument n's values, a multiple of 8. body
// gets the vector's number from the pointers on, which is below unrolled.
func (r *routine) stream(body func(i int), pointers ...reg) {
	n := r.take("n")
	for _, values := range []int{r.unrolled() * r.lanes, 8} {
		top, end := r.newLabel("loop"), r.newLabel("done")
		r.mark(top)
		r.jumpIfBelow(n, imm(values), end)
		for i := range values / r.lanes {
			body(i)
		}
		r.skip(values, pointers...)
		r.countDown(n, imm(values), top)
		r.mark(end)
	}
}

func dot(r *routine) {
	x, y, sums := r.take("x"), r.take("y"), r.zeros(r.unrolled())
	r.stream(func(i int) {
		v := r.loaded(r.vector(x, i))
		r.mulAdd(sums[i], 1, v, r.vector(y, i))
		r.free(v)
	}, x, y)
	r.storeFirst(r.arg("ret"), r.reduce(add, r.halve(add, sums, 1)))
}

func axpy(r *routine) {
	x, y, alpha := r.take("x"), r.take("y"), r.loaded(splat{r.arg("alpha")})
	r.stream(func(i int) {
		v := r.loaded(r.vector(y, i))
		r.mulAdd(v, 1, alpha, r.vector(x, i))
		r.store(r.vector(y, i), v)
		r.free(v)
	}, x, y)
}

func multiply(r *routine) {
	dst, x, y, v := r.take("dst"), r.take("x"), r.take("y"), r.newVec()
	r.stream(func(i int) {
		r.load(v, r.vector(x, i))
		r.arith(mul, v, v, r.vector(y, i))
		r.store(r.vector(dst, i), v)
	}, dst, x, y)
}

func scale(r *routine) {
	x, alpha, v := r.take("x"), r.loaded(splat{r.arg("alpha")}), r.newVec()
	r.stream(func(i int) {
		r.arith(mul, v, alpha, r.vector(x, i))
		r.store(r.vector(x, i), v)
	}, x)
}

func shift(r *routine) {
	dst, x, v := r.take("dst"), r.take("x"), r.newVec()
	origin, alpha := r.loaded(splat{r.arg("origin")}), r.loaded(splat{r.arg("alpha")})
	r.stream(func(i int) {
		r.load(v, r.vector(x, i))
		r.arith(sub, v, v, origin)
		r.arith(mul, v, v, alpha)
		r.store(r.vector(dst, i), v)
	}, dst, x)
}

func least(r *routine) {
	x, lows := r.take("x"), make([]vec, 4)
	for i := range lows {
		lows[i] = r.loaded(mem{x, 0})
	}
	r.stream(func(i int) { r.arith(minimum, lows[i%4], lows[i%4], r.vector(x, i)) }, x)
	r.storeFirst(r.arg("ret"), r.reduce(minimum, r.halve(minimum, lows, 1)))
}

// spin does nothing but multiply-adds, 192 values' worth in a turn. Its 12 or 24
// chains cover the latency of the CPUs that have the most pipes.
func spin(r *routine) {
	sums, x := r.zeros(r.vecs*3/4), r.zeros(1)[0]
	r.while("turn", r.arg("n"), 1, func() {
		for i := range 192 / r.lanes {
			r.mulAdd(sums[i%len(sums)], 1, x, x)
		}
	})
	r.storeFirst(r.arg("ret"), sums[0])
}
