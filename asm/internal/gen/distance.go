package main

import "slices"

var distanceKernels = []kernel{
	{
		name: "apply", selector: "k Profile", variants: byProfile(profiles[1:], apply),
		params: "d []float64, n, degree int",
	},
	{
		name: "distances", selector: "m Metric", variants: byMetric(metrics, distances),
		params: "dst, strips, query, scale []float64, n, p int",
	},
	{
		name: "sum", selector: "k Profile", variants: byProfile(profiles[:6], sum), returns: true,
		params: "strips, coef, query []float64, n, p, degree int",
	},
	{
		name: "sumExp2", selector: "count int", variants: byCount(2, sumExp2),
		params: "totals, strips, coef, queries []float64, n, p int",
	},
	{
		name: "tiles", selector: "k Profile", variants: byProfile(profiles, tiles),
		params: "dst, a, b []float64, n, p, degree int",
	},
	{
		name: "spread", selector: "m Metric", variants: byMetric(metrics[:3], spread),
		params: "sums, weights, a, b []float64, n, p int",
	},
}

// The first three metrics add over columns, and the others multiply.
var metrics = []string{"Squares", "Absolutes", "Products", "Epanechnikov", "Tricube", "Uniform"}

func byMetric(of []string, describe func(*routine, string)) (variants []variant) {
	for _, m := range of {
		variants = append(variants, variant{m, func(r *routine) { describe(r, m) }})
	}
	return variants
}

const (
	strip = 64 // asm.Strip

	// batch is the number of vectors in flight. Each is one long chain of
	// multiply-adds, and two pipes with a latency of 4 take 8 chains to fill.
	batch = 8
)

// fold takes one column's difference t into the distance d, and overwrites t.
func (r *routine) fold(metric string, d, t vec) {
	if metric == "Squares" {
		r.mulAdd(d, 1, t, t)
		return
	}
	if metric != "Epanechnikov" {
		r.abs(t, t)
	}
	if metric == "Absolutes" {
		r.arith(add, d, d, t)
		return
	}
	w := r.newVec()
	defer r.free(w)
	if metric == "Uniform" {
		r.load(w, constant(1-0x1p-53))
		outside := r.above(t, w)
		r.load(w, constant(1))
		r.arith(maximum, w, w, t) // 1 inside, but NaN stays NaN
		r.clearWhere(outside, w)
		r.release(outside)
		r.arith(mul, d, d, w)
		return
	}
	r.load(w, constant(1))
	power := t
	if metric == "Tricube" {
		power = r.newVec()
		defer r.free(power)
		r.arith(mul, power, t, t)
	}
	r.mulAdd(w, -1, power, t)
	r.zero(t)
	r.arith(maximum, w, t, w)
	r.arith(mul, d, d, w)
	if metric == "Tricube" {
		r.arith(mul, w, w, w)
		r.arith(mul, d, d, w)
	}
}

// pair takes the scaled coordinates z and x into the distance d.
func (r *routine) pair(metric string, d, z vec, x operand) {
	if metric == "Products" {
		r.mulAdd(d, 1, z, x)
		return
	}
	t := r.newVec()
	r.arith(sub, t, z, x)
	r.fold(metric, d, t)
	r.free(t)
}

// eachBatch runs body on that many vectors of points at a time, in the n strips of p columns at
// strips. body must leave that pointer where it was.
func (r *routine) eachBatch(strips reg, vectors int, body func()) {
	rest := r.take("p") // from the end of a strip's first column to the next strip
	r.retreat(rest, imm(1))
	r.shift(rest, 9)
	r.repeat("strip", r.arg("n"), 1, func() {
		r.repeat("batch", imm(strip), imm(vectors*r.lanes), func() {
			body()
			r.skip(vectors*r.lanes, strips)
		})
		r.advance(strips, rest)
	})
}

func (r *routine) storeAll(dst reg, vs []vec) {
	for i, v := range vs {
		r.store(r.vector(dst, i), v)
	}
	r.free(vs...)
	r.skip(len(vs)*r.lanes, dst)
}

func apply(r *routine, p profile) {
	evaluate := r.evaluator(p)
	d, values := r.take("d"), r.take("n")
	r.shift(values, 6)
	r.repeat("batch", values, imm(batch*r.lanes), func() {
		var ds []vec
		if p.metric == "Squares" {
			ds = r.zeros(batch)
			for i, v := range ds {
				r.arith(maximum, v, v, r.vector(d, i))
			}
		}
		for i := len(ds); i < batch; i++ {
			ds = append(ds, r.loaded(r.vector(d, i)))
		}
		evaluate(ds)
		r.storeAll(d, ds)
	})
}

func distances(r *routine, metric string) {
	r.usePool()
	dst, strips := r.take("dst"), r.take("strips")
	r.eachBatch(strips, batch, func() {
		ds := make([]vec, batch)
		for i := range ds {
			if ds[i] = r.newVec(); adds(metric) {
				r.zero(ds[i])
			} else {
				r.load(ds[i], constant(1))
			}
		}
		x, query, scale := r.copied(strips), r.take("query"), r.take("scale")
		r.repeat("column", r.arg("p"), 1, func() {
			z, s, t := r.loaded(splat{mem{query, 0}}), r.loaded(splat{mem{scale, 0}}), r.newVec()
			if metric == "Products" {
				r.arith(mul, z, z, s)
			}
			for i, d := range ds {
				if metric == "Products" {
					r.arith(mul, t, s, r.vector(x, i))
					r.mulAdd(d, 1, t, z)
					continue
				}
				r.arith(sub, t, z, r.vector(x, i))
				r.arith(mul, t, t, s)
				r.fold(metric, d, t)
			}
			r.free(z, s, t)
			r.skip(strip, x)
			r.skip(1, query, scale)
		})
		r.storeAll(dst, ds)
	})
}

func adds(metric string) bool { return slices.Index(metrics, metric) < 3 }

func sum(r *routine, p profile) {
	evaluate := r.evaluator(p)
	strips, coef, total := r.take("strips"), r.take("coef"), r.zeros(1)
	r.eachBatch(strips, batch, func() {
		ds, x, query := r.zeros(batch), r.copied(strips), r.take("query")
		r.repeat("column", r.arg("p"), 1, func() {
			z := r.loaded(splat{mem{query, 0}})
			for i, d := range ds {
				r.pair(p.metric, d, z, r.vector(x, i))
			}
			r.free(z)
			r.skip(strip, x)
			r.skip(1, query)
		})
		evaluate(ds)
		for i, d := range ds {
			r.mulAdd(total[0], 1, d, r.vector(coef, i))
		}
		r.free(ds...)
		r.skip(batch*r.lanes, coef)
	})
	r.storeFirst(r.arg("ret"), r.reduce(add, total))
}

// sumExp2 shares a batch among count queries, which then share the loads of the points.
func sumExp2(r *routine, count int) {
	r.usePool()
	park, vectors := r.parking(), batch/count
	strips, coef, totals := r.take("strips"), r.take("coef"), r.zeros(count)
	r.eachBatch(strips, vectors, func() {
		ds, x, queries := r.zeros(batch), r.copied(strips), r.take("queries")
		r.repeat("column", r.arg("p"), 1, func() {
			zs, v := make([]vec, count), r.newVec()
			for q := range zs {
				zs[q] = r.loaded(splat{mem{queries, q}})
			}
			for i := range vectors {
				var points operand = r.vector(x, i)
				if count > 1 {
					r.load(v, points)
					points = v
				}
				for q, z := range zs {
					r.mulAdd(ds[i*count+q], 1, z, points)
				}
			}
			r.free(append(zs, v)...)
			r.skip(strip, x)
			r.skip(count, queries)
		})
		factors := r.double(ds, park, func(i int) mem { return r.vector(coef, i/count) })
		for i, d := range ds {
			r.mulAdd(totals[i%count], 1, d, factors[i])
		}
		r.free(ds...)
		r.unpark(factors...)
		r.skip(vectors*r.lanes, coef)
	})
	dst := r.take("totals")
	for q, total := range totals {
		r.storeFirst(mem{dst, q}, r.reduce(add, []vec{total}))
	}
}

func tiles(r *routine, p profile) {
	evaluate := r.evaluator(p)
	dst, b, rest := r.take("dst"), r.take("b"), r.take("p")
	r.retreat(rest, imm(1))
	r.shift(rest, 6)
	cols := batch / r.tall()
	r.repeat("tile", r.arg("n"), 1, func() {
		r.repeat("batch", imm(8), imm(cols), func() {
			ds, x, z := r.zeros(batch), r.take("a"), r.copied(b)
			r.repeat("column", r.arg("p"), 1, func() {
				xs := make([]vec, r.tall())
				for i := range xs {
					xs[i] = r.loaded(r.vector(x, i))
				}
				for col := range cols {
					v := r.loaded(splat{mem{z, col}})
					for i, u := range xs {
						r.pair(p.metric, ds[col*r.tall()+i], v, u)
					}
					r.free(v)
				}
				r.free(xs...)
				r.skip(8, x, z)
			})
			evaluate(ds)
			r.storeAll(dst, ds)
			r.skip(cols, b)
		})
		r.advance(b, rest)
	})
}

// spread keeps one vector of each of a tile's columns in the registers while it
// goes through the points' columns.
func spread(r *routine, metric string) {
	r.usePool()
	weights, b, panel := r.take("weights"), r.take("b"), r.take("p")
	r.shift(panel, 6)
	r.repeat("tile", r.arg("n"), 1, func() {
		for i := range r.tall() {
			ws := make([]vec, 8)
			for col := range ws {
				ws[col] = r.loaded(r.vector(weights, col*r.tall()+i))
			}
			sums, x, z := r.take("sums"), r.take("a"), r.copied(b)
			r.repeat("column", r.arg("p"), 1, func() {
				u, t, parts := r.loaded(r.vector(x, i)), r.newVec(), r.zeros(2)
				for col, w := range ws {
					switch r.load(t, splat{mem{z, col}}); metric {
					case "Products":
						r.arith(mul, t, t, u)
					case "Squares":
						r.arith(sub, t, t, u)
						r.arith(mul, t, t, t)
					default:
						r.arith(sub, t, t, u)
						r.abs(t, t)
					}
					r.mulAdd(parts[col%2], 1, t, w)
				}
				r.free(u, t)
				r.addTo(r.vector(sums, i), r.halve(add, parts, 1)[0])
				r.skip(8, sums, x, z)
			})
			r.free(ws...)
			r.freeRegs(sums, x, z)
		}
		r.skip(64, weights)
		r.advance(b, panel)
	})
}
