package main

// Operands. Offsets count float64 values, and immediates are plain numbers.
type (
	reg  int    // a general register
	imm  int    // an immediate
	slot string // an argument, result or local, as the assembler names it
	mem  struct {
		base reg
		off  int
	}

	vec      int     // a vector register
	mask     int     // the lanes that a comparison picked
	constant float64 // in every lane
	splat    struct{ from place }
	lane     struct { // one lane of a register, as if in every lane
		vec
		index int
	}

	place   any // mem or slot
	integer any // reg, imm or slot; set also takes a mem
	operand any // vec, mem, constant or splat
)

// A binary is an operation on two vectors.
type binary int

const (
	add binary = iota
	sub
	mul
	minimum
	maximum // NaN if the second operand is
)

// A machine is a back end. Destinations come first, and may be sources too.
type machine interface {
	set(dst reg, src integer)
	save(dst slot, src reg)
	advance(dst reg, by integer)
	retreat(dst reg, by integer)
	shift(dst reg, bits int) // left, or right if negative
	jump(to label)
	jumpIfBelow(r reg, limit imm, to label)
	countDown(r reg, by imm, to label) // subtracts, and jumps if r stays above zero
	prefetch(at mem, cache int)        // into L1 or L2; any address will do
	alignLoop()
	ret()

	zero(dst vec)
	load(dst vec, src operand)
	store(dst mem, src vec)
	storeFirst(dst place, src vec)
	arith(op binary, dst, a vec, b operand)
	abs(dst, a vec)
	sqrt(dst, a vec)

	// mulAdd adds sign·a·b to sum, with one rounding. b may also be one of factors.
	mulAdd(sum vec, sign int, a vec, b operand)
	// factors loads as many consecutive multipliers as one register can supply.
	factors(into vec, from mem) []operand
	// horner sets each p to p·x + c, perhaps in another register.
	horner(p []vec, x []operand, c constant)

	// above picks the lanes where a > b; NaN is never picked.
	above(a, b vec) mask
	clearWhere(m mask, v vec)
	release(m mask)

	// powerTable loads the registers that power needs.
	powerTable() []vec
	// power overwrites t, which is k plus target.rounder, with 2^k.
	power(t, k vec, table []vec)

	// butterfly is one of the log₂(lanes) stages of a transposition. hi may be a or b.
	butterfly(stage int, lo, hi, a, b vec)
}

// A target is an instruction set, with the shapes that suit its registers.
type target struct {
	level, arch string // as package asm and GOARCH name them
	lanes       int    // float64 values in a vector
	vecs, regs  int    // vector and general registers to allocate from
	machine     func(*listing) machine

	// A product keeps rows×cols vectors of sums, and needs rows+1 more for operands.
	rows, cols int

	// Exponentials look up tableBits of their exponent's fraction. A polynomial of
	// this degree covers the rest to 3e-16 or better. Even degrees keep p(0) = 1.
	tableBits, degree int
}

var targets = []target{
	{level: "AVX2", arch: "amd64", lanes: 4, vecs: 16, regs: len(x86Regs), machine: newAVX2, rows: 3, cols: 4, degree: 10},
	{level: "AVX512", arch: "amd64", lanes: 8, vecs: 32, regs: len(x86Regs), machine: newAVX512, rows: 3, cols: 8, tableBits: 4, degree: 6},
	{level: "NEON", arch: "arm64", lanes: 2, vecs: 32, regs: neonRegs, machine: newNEON, rows: 6, cols: 4, degree: 10},
}

// tall returns the number of vectors in one column of a panel.
func (t target) tall() int { return 8 / t.lanes }

// rounder returns the number whose addition rounds to tableBits binary places and
// leaves the result in the low bits, biased as a float64's exponent is.
func (t target) rounder() constant { return constant(int64(3)<<(51-t.tableBits) + 1023) }
