package main

import (
	"fmt"
	"strings"
)

// A kernel is a micro-kernel's signature and its description.
type kernel struct {
	name     string
	params   string // as in Go, each an int, a float64 or a slice
	returns  bool   // a float64
	selector string // a first parameter that picks a variant, if there are several
	variants []variant
}

// A variant is the routine for one value of a kernel's selector.
type variant struct {
	value    string
	describe func(*routine)
}

func only(describe func(*routine)) []variant { return []variant{{"", describe}} }

func byCount(most int, describe func(r *routine, count int)) (variants []variant) {
	for count := 1; count <= most; count++ {
		variants = append(variants, variant{fmt.Sprint(count), func(r *routine) { describe(r, count) }})
	}
	return variants
}

func (k kernel) symbol(v variant, t target) string { return k.name + v.value + t.level }

// args returns the parameters' names, their slots, and the size of all with the result.
func (k kernel) args() (names []string, slots map[string]slot, size int) {
	slots = map[string]slot{}
	for param := range strings.SplitSeq(k.params, ", ") {
		name, kind, typed := strings.Cut(param, " ")
		names = append(names, name)
		if !typed {
			continue
		}
		for _, name := range names[len(slots):] {
			if strings.HasPrefix(kind, "[]") {
				slots[name] = slot(fmt.Sprintf("%s_base+%d(FP)", name, size))
				size += 24
			} else {
				slots[name] = slot(fmt.Sprintf("%s+%d(FP)", name, size))
				size += 8
			}
		}
	}
	if k.returns {
		slots["ret"] = slot(fmt.Sprintf("ret+%d(FP)", size))
		size += 8
	}
	return names, slots, size
}

// A routine is what a description writes to: a machine, and idioms built on it.
type routine struct {
	*listing
	machine
	slots map[string]slot
}

// assemble returns the text of one variant.
func (k kernel) assemble(v variant, t target, data *pool) string {
	l := &listing{target: t, pool: data, poolBase: -1}
	_, slots, size := k.args()
	r := &routine{l, t.machine(l), slots}
	v.describe(r)
	r.ret()
	return fmt.Sprintf("TEXT ·%s(SB), NOSPLIT, $%d-%d\n%s", k.symbol(v, t), l.frame, size, l.text.String())
}

func (r *routine) arg(name string) slot {
	s, ok := r.slots[name]
	if !ok {
		panic("no parameter " + name)
	}
	return s
}

// take returns a register that holds an integer argument, or a slice's address.
func (r *routine) take(name string) reg { return r.copied(r.arg(name)) }

// bytes is take for a count of float64 values, which it turns into bytes.
func (r *routine) bytes(name string) reg {
	n := r.take(name)
	r.shift(n, 3)
	return n
}

func (r *routine) copied(src integer) reg {
	dst := r.newReg()
	r.set(dst, src)
	return dst
}

// skip moves pointers on by that many float64 values.
func (r *routine) skip(values int, pointers ...reg) {
	for _, p := range pointers {
		r.advance(p, imm(8*values))
	}
}

// usePool lets the routine use constants.
func (r *routine) usePool() { r.poolBase = r.copied(slot("$" + poolSymbol + "(SB)")) }

// repeat runs body count/step times, and at least once.
func (r *routine) repeat(name string, count integer, step imm, body func()) {
	left, top := r.copied(count), r.newLabel(name)
	r.mark(top)
	body()
	r.countDown(left, step, top)
	r.freeRegs(left)
}

// while is repeat for a hot loop whose count may be zero.
func (r *routine) while(name string, count integer, step imm, body func()) {
	left, top, end := r.copied(count), r.newLabel(name), r.newLabel("done")
	r.jumpIfBelow(left, step, end)
	r.alignLoop()
	r.mark(top)
	body()
	r.countDown(left, step, top)
	r.mark(end)
	r.freeRegs(left)
}

func (r *routine) loaded(src operand) vec {
	v := r.newVec()
	r.load(v, src)
	return v
}

func (r *routine) zeros(n int) []vec {
	vs := make([]vec, n)
	for i := range vs {
		vs[i] = r.newVec()
		r.zero(vs[i])
	}
	return vs
}

// vector returns the place of vector i from p on.
func (r *routine) vector(p reg, i int) mem { return mem{p, i * r.lanes} }

// addTo adds v to a vector in memory, and frees it.
func (r *routine) addTo(dst mem, v vec) {
	r.arith(add, v, v, dst)
	r.store(dst, v)
	r.free(v)
}

// halve combines the second half of vs with the first until n vectors remain.
func (r *routine) halve(op binary, vs []vec, n int) []vec {
	for len(vs) > n {
		half := len(vs) / 2
		for i, v := range vs[half:] {
			r.arith(op, vs[i], vs[i], v)
			r.free(v)
		}
		vs = vs[:half]
	}
	return vs
}

// reduce combines the lanes of each of vs, one vector or one for each lane, into a lane of the result.
func (r *routine) reduce(op binary, vs []vec) vec {
	for stage := 0; 1<<stage < r.lanes; stage++ {
		var sums []vec
		for i := 0; i < len(vs); i += 2 {
			lo, a, b := r.newVec(), vs[i], vs[min(i+1, len(vs)-1)]
			r.butterfly(stage, lo, a, a, b)
			r.arith(op, a, a, lo)
			if r.free(lo); b != a {
				r.free(b)
			}
			sums = append(sums, a)
		}
		vs = sums
	}
	return vs[0]
}
