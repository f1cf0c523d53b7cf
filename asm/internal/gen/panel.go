package main

var panelKernels = []kernel{
	{name: "panelMul", params: "sum, panel, x []float64, n int", variants: only(panelMul)},
	{name: "panelTMul", params: "y, panel, x []float64, n int", variants: only(panelTMul)},
	{
		name: "move", selector: "how Motion", params: "dst []float64, dstLine, dstStep int, src []float64, srcLine, srcStep, n int",
		variants: []variant{{"Copied", func(r *routine) { move(r, copyTile) }}, {"Transposed", func(r *routine) { move(r, transposeTile) }}},
	},
}

// eachFactor loads n consecutive multipliers, and gives each to use.
func (r *routine) eachFactor(from mem, n int, use func(i int, factor operand)) {
	held := r.newVec()
	for i := 0; i < n; {
		for _, factor := range r.factors(held, mem{from.base, from.off + i}) {
			use(i, factor)
			i++
		}
	}
	r.free(held)
}

func panelMul(r *routine) {
	panel, x, sums, v := r.take("panel"), r.take("x"), r.zeros(8), r.newVec()
	r.repeat("tile", r.arg("n"), 8, func() {
		r.eachFactor(mem{x, 0}, 8, func(col int, factor operand) {
			for i := col * r.tall(); i < (col+1)*r.tall(); i++ {
				r.load(v, r.vector(panel, i))
				r.mulAdd(sums[i%8], 1, v, factor)
			}
		})
		r.skip(64, panel)
		r.skip(8, x)
	})
	sum := r.take("sum")
	for i, v := range r.halve(add, sums, r.tall()) {
		r.addTo(r.vector(sum, i), v)
	}
}

func panelTMul(r *routine) {
	y, panel, x := r.take("y"), r.take("panel"), r.take("x")
	xs := make([]vec, r.tall())
	for i := range xs {
		xs[i] = r.loaded(r.vector(x, i))
	}
	r.repeat("columns", r.arg("n"), imm(r.lanes), func() {
		products := make([]vec, r.lanes)
		for col := range products {
			products[col] = r.newVec()
			r.arith(mul, products[col], xs[0], mem{panel, 8 * col})
			for i := 1; i < len(xs); i++ {
				r.mulAdd(products[col], 1, xs[i], r.vector(panel, col*r.tall()+i))
			}
		}
		r.addTo(mem{y, 0}, r.reduce(add, products))
		r.skip(8*r.lanes, panel)
		r.skip(r.lanes, y)
	})
}

// move gives each tile to tile, which may change from.
func move(r *routine, tile func(r *routine, dst, dstLine, from, srcLine reg)) {
	dst, dstLine, dstStep := r.take("dst"), r.bytes("dstLine"), r.bytes("dstStep")
	src, srcLine, srcStep := r.take("src"), r.bytes("srcLine"), r.bytes("srcStep")
	r.repeat("tile", r.arg("n"), 1, func() {
		tile(r, dst, dstLine, r.copied(src), srcLine)
		r.advance(src, srcStep)
		r.advance(dst, dstStep)
	})
}

func copyTile(r *routine, dst, dstLine, from, srcLine reg) {
	to, v := r.copied(dst), r.newVec()
	for range 8 {
		for i := range r.tall() {
			r.load(v, r.vector(from, i))
			r.store(r.vector(to, i), v)
		}
		r.advance(from, srcLine)
		r.advance(to, dstLine)
	}
}

// transposeTile takes a tile as squares of lanes×lanes, one band of them at a time.
func transposeTile(r *routine, dst, dstLine, from, srcLine reg) {
	for band := range r.tall() {
		squares := make([][]vec, r.tall())
		for range r.lanes {
			for i := range squares {
				squares[i] = append(squares[i], r.loaded(r.vector(from, i)))
			}
			r.advance(from, srcLine)
		}
		to := r.copied(dst)
		for _, square := range squares {
			r.flip(square)
			for _, v := range square {
				r.store(r.vector(to, band), v)
				r.advance(to, dstLine)
			}
			r.free(square...)
		}
		r.freeRegs(to)
	}
}

// flip transposes a square held in registers.
func (r *routine) flip(square []vec) {
	for stage := 0; 1<<stage < r.lanes; stage++ {
		for i, a := range square {
			if j := i | 1<<stage; j != i {
				square[i] = r.newVec()
				r.butterfly(stage, square[i], square[j], a, square[j])
				r.free(a)
			}
		}
	}
}
