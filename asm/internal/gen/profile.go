package main

import (
	"math"
	"slices"
)

// A profile is one of package asm's, which defines them. Those that decay are
// factor(s)·exp(−rate·s), where s is the distance or its root.
type profile struct {
	name, metric string
	rate         float64
	root         bool
	factor       []constant // a polynomial's coefficients, the highest first
}

const (
	sqrt3 = 1.73205080756887729352744634150587237
	sqrt5 = 2.23606797749978969640917366873127624
)

var profiles = []profile{
	{name: "Identity", metric: "Products"},
	{name: "Power", metric: "Products"},
	{name: "Decay", metric: "Absolutes", rate: 1},
	{name: "Gaussian", metric: "Squares", rate: 0.5},
	{name: "Matern32", metric: "Squares", rate: sqrt3, root: true, factor: []constant{sqrt3, 1}},
	{name: "Matern52", metric: "Squares", rate: sqrt5, root: true, factor: []constant{5.0 / 3, sqrt5, 1}},
	{name: "Slope32", metric: "Squares", rate: sqrt3, root: true, factor: []constant{3}},
	{name: "Slope52", metric: "Squares", rate: sqrt5, root: true, factor: []constant{5.0 / 3 * sqrt5, 5.0 / 3}},
}

func byProfile(of []profile, describe func(*routine, profile)) (variants []variant) {
	for _, p := range of {
		variants = append(variants, variant{p.name, func(r *routine) { describe(r, p) }})
	}
	return variants
}

// evaluator prepares for a profile, and returns the function that replaces a batch
// of distances by its values, perhaps in other registers.
func (r *routine) evaluator(p profile) func(ds []vec) {
	r.usePool()
	if p.name == "Identity" {
		return func([]vec) {}
	}
	park := r.parking()
	if p.name == "Power" {
		return func(ds []vec) { r.raise(ds, park) }
	}
	return func(ds []vec) { r.decay(p, ds, park) }
}

// parking returns a function that keeps a vector for later. An exponential
// holds three, so with 16 registers they go to the stack; with 32 they stay put.
func (r *routine) parking() (park func(vec) operand) {
	if r.vecs > 3*batch {
		return func(v vec) operand { return v }
	}
	area := r.copied("$" + r.local("parked", 8*r.lanes*(batch+parkedXs)+64))
	r.advance(area, imm(63)) // aligned to a cache line
	r.shift(area, -6)
	r.shift(area, 6)
	next := 0
	return func(v vec) operand {
		at := r.vector(area, next)
		next++
		r.store(at, v)
		r.free(v)
		return at
	}
}

func (r *routine) unpark(parked ...operand) {
	for _, op := range parked {
		if v, ok := op.(vec); ok {
			r.free(v)
		}
	}
}

func (r *routine) raise(ds []vec, park func(vec) operand) {
	bases := make([]operand, len(ds))
	for i, d := range ds {
		ds[i] = r.loaded(constant(1))
		r.arith(add, d, d, ds[i])
		bases[i] = park(d)
	}
	r.while("power", r.arg("degree"), 1, func() {
		for i, d := range ds {
			r.arith(mul, d, d, bases[i])
		}
	})
	r.unpark(bases...)
}

// decay takes −rate·s/ln 2 apart with two multiply-adds. That one step of reduction
// is enough: its error is that of rounding s once.
func (r *routine) decay(p profile, ds []vec, park func(vec) operand) {
	slope, limit := r.loaded(constant(-p.rate/math.Ln2)), r.loaded(constant(1022*math.Ln2/p.rate))
	powers := r.exponentials(ds, park, []vec{slope, limit}, func(_ int, s, rounder vec, table []vec) (t, k vec) {
		if p.root {
			r.sqrt(s, s)
		}
		// Lanes that would underflow compute 0·2⁰, so none ever holds a subnormal.
		far := r.above(s, limit)
		r.clearWhere(far, s)
		t, k = r.loaded(rounder), r.newVec()
		r.mulAdd(t, 1, s, slope)
		r.arith(sub, k, t, rounder)
		r.power(t, k, table)
		r.clearWhere(far, t)
		r.release(far)
		r.mulAdd(k, -1, s, slope)
		if p.factor != nil {
			factor := r.polynomial(p.factor, []operand{s})[0]
			r.arith(mul, t, t, factor)
			r.free(factor)
		}
		return t, k
	})
	for i, d := range ds {
		r.arith(mul, d, d, powers[i])
	}
	r.unpark(powers...)
}

// double leaves weight(i)·2^ds[i] as the product of ds[i] and factors[i]. It takes the
// weights in early, while the multiply-add pipes would be idle.
func (r *routine) double(ds []vec, park func(vec) operand, weight func(i int) mem) (factors []operand) {
	return r.exponentials(ds, park, nil, func(i int, d, rounder vec, table []vec) (t, k vec) {
		t, k = r.newVec(), r.newVec()
		r.arith(add, t, d, rounder)
		r.arith(sub, k, t, rounder)
		r.power(t, k, table)
		r.arith(sub, k, k, d)
		r.arith(mul, t, t, weight(i))
		return t, k
	})
}

// parkedXs of a batch's arguments make room for a coefficient and two sums.
const parkedXs = 3

// A splitter writes the exponent of d, the batch's vector i, as k − x, with k rounded
// as the target's table needs. It returns 2^k, and x, which suits a polynomial.
type splitter func(i int, d, rounder vec, table []vec) (power, x vec)

// exponentials replaces each of ds by 2^−x, and returns the powers that they are yet
// to be multiplied by. It frees the registers that split held.
func (r *routine) exponentials(ds []vec, park func(vec) operand, held []vec, split splitter) []operand {
	rounder, table := r.loaded(r.rounder()), r.powerTable()
	powers, xs := make([]operand, len(ds)), make([]operand, len(ds))
	for i, d := range ds {
		power, x := split(i, d, rounder, table)
		r.free(d)
		if powers[i], xs[i] = park(power), x; i < parkedXs {
			xs[i] = park(x)
		}
	}
	r.free(slices.Concat(held, table, []vec{rounder})...)
	copy(ds, r.polynomial(halvingPolynomial(r.degree, r.tableBits), xs))
	r.unpark(xs...)
	return powers
}

// polynomial returns its value at each of xs. The highest coefficient is first.
func (r *routine) polynomial(coefficients []constant, xs []operand) []vec {
	values := make([]vec, len(xs))
	for i := range values {
		values[i] = r.loaded(coefficients[0])
	}
	for _, c := range coefficients[1:] {
		r.horner(values, xs, c)
	}
	return values
}
