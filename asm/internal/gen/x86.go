package main

import (
	"fmt"
	"math"
	"slices"
)

// BP is the frame pointer, and dynamic linking overwrites R15. R14 is the
// goroutine only in Go's internal ABI, whose wrapper restores it.
var x86Regs = []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}

// x86 is what the AVX2 and AVX-512 back ends share.
type x86 struct{ *listing }

func (x x86) name(op any) string {
	switch op := op.(type) {
	case reg:
		return x86Regs[op]
	case imm:
		return fmt.Sprint("$", int(op))
	case slot:
		return string(op)
	case mem:
		return fmt.Sprintf("%d(%s)", 8*op.off, x86Regs[op.base])
	case vec:
		return fmt.Sprint(map[int]string{4: "Y", 8: "Z"}[x.lanes], int(op))
	case constant:
		return x.name(x.pooled(slices.Repeat([]float64{float64(op)}, x.lanes)...))
	}
	panic(fmt.Sprintf("no x86 operand for %T", op))
}

// do writes an instruction whose operands are in the assembler's order: destination last.
func (x x86) do(mnemonic string, operands ...any) {
	separator := " "
	for _, op := range operands {
		if s, ok := op.(splat); ok {
			v := x.newVec()
			defer x.free(v)
			x.load(v, s)
			op = v
		}
		mnemonic += separator + x.name(op)
		separator = ", "
	}
	x.emit("%s", mnemonic)
}

func (x x86) set(dst reg, src integer)    { x.do("MOVQ", src, dst) }
func (x x86) save(dst slot, src reg)      { x.do("MOVQ", src, dst) }
func (x x86) advance(dst reg, by integer) { x.do("ADDQ", by, dst) }
func (x x86) retreat(dst reg, by integer) { x.do("SUBQ", by, dst) }
func (x x86) jump(to label)               { x.emit("JMP %s", to) }
func (x x86) prefetch(at mem, cache int)  { x.do(fmt.Sprint("PREFETCHT", cache-1), at) }
func (x x86) alignLoop()                  { x.emit("PCALIGN $32") }

func (x x86) shift(dst reg, bits int) {
	if bits > 0 {
		x.do("SHLQ", imm(bits), dst)
	} else {
		x.do("SHRQ", imm(-bits), dst)
	}
}

func (x x86) jumpIfBelow(r reg, limit imm, to label) {
	x.do("CMPQ", r, limit)
	x.emit("JLT %s", to)
}

func (x x86) countDown(r reg, by imm, to label) {
	x.do("SUBQ", by, r)
	x.emit("JGT %s", to)
}

// ret clears the registers' upper halves, or the SSE code that follows would be slow.
func (x x86) ret() {
	x.emit("VZEROUPPER")
	x.emit("RET")
}

func (x x86) zero(dst vec)                  { x.do("VXORPD", dst, dst, dst) }
func (x x86) store(dst mem, src vec)        { x.do("VMOVUPD", src, dst) }
func (x x86) storeFirst(dst place, src vec) { x.emit("VMOVSD X%d, %s", src, x.name(dst)) }
func (x x86) sqrt(dst, a vec)               { x.do("VSQRTPD", a, dst) }

func (x x86) load(dst vec, src operand) {
	switch src := src.(type) {
	case splat:
		x.do("VBROADCASTSD", src.from, dst)
	case constant:
		x.do("VBROADCASTSD", x.pooled(float64(src)), dst)
	default:
		x.do("VMOVUPD", src, dst)
	}
}

func (x x86) arith(op binary, dst, a vec, b operand) {
	x.do([...]string{add: "VADDPD", sub: "VSUBPD", mul: "VMULPD", minimum: "VMINPD", maximum: "VMAXPD"}[op], b, a, dst)
}

func (x x86) abs(dst, a vec) {
	x.do("VANDPD", constant(math.Float64frombits(1<<63-1)), a, dst) // all bits but the sign
}

func (x x86) mulAdd(sum vec, sign int, a vec, b operand) {
	x.do(map[int]string{1: "VFMADD231PD", -1: "VFNMADD231PD"}[sign], b, a, sum)
}

func (x x86) factors(into vec, from mem) []operand {
	x.load(into, splat{from})
	return []operand{into}
}

func (x x86) horner(p []vec, xs []operand, c constant) {
	term := x.newVec()
	x.load(term, c)
	for i := range p {
		x.do("VFMADD132PD", xs[i], term, p[i])
	}
	x.free(term)
}

// notAbove is the comparison NGT_UQ, which holds for NaN. On x86 a mask has its
// bits set in the lanes that were not picked, as those are the ones to keep.
const notAbove imm = 0x1a

type avx2 struct{ x86 }

func newAVX2(l *listing) machine { return avx2{x86{l}} }

func (x avx2) above(a, b vec) mask {
	m := x.newVec()
	x.do("VCMPPD", notAbove, b, a, m)
	return mask(m)
}

func (x avx2) clearWhere(m mask, v vec) { x.do("VANDPD", vec(m), v, v) }
func (x avx2) release(m mask)           { x.free(vec(m)) }
func (x avx2) powerTable() []vec        { return nil }

func (x avx2) power(t, _ vec, _ []vec) { x.do("VPSLLQ", imm(52), t, t) }

func (x avx2) butterfly(stage int, lo, hi, a, b vec) {
	if stage == 0 {
		x.unpack(lo, hi, a, b)
		return
	}
	x.do("VPERM2F128", imm(0x20), b, a, lo)
	x.do("VPERM2F128", imm(0x31), b, a, hi)
}

func (x x86) unpack(lo, hi, a, b vec) {
	x.do("VUNPCKLPD", b, a, lo)
	x.do("VUNPCKHPD", b, a, hi)
}

// avx512 needs AVX-512F, and DQ for the logical operations on floats.
type avx512 struct{ x86 }

func newAVX512(l *listing) machine { return avx512{x86{l}} }

// No two masks are ever live together.
const k1 slot = "K1"

func (x avx512) above(a, b vec) mask {
	x.do("VCMPPD", notAbove, b, a, k1)
	return 1
}

func (x avx512) clearWhere(_ mask, v vec) { x.do("VMOVAPD.Z", v, k1, v) }
func (x avx512) release(mask)             {}

func (x avx512) powerTable() []vec {
	table := []vec{x.newVec(), x.newVec()}
	roots := rootsOfTwo(x.tableBits)
	x.load(table[0], x.pooled(roots[:8]...))
	x.load(table[1], x.pooled(roots[8:]...))
	return table
}

// power looks up 2 to k's fraction by t's low four bits, and scales it by 2^⌊k⌋.
func (x avx512) power(t, k vec, table []vec) {
	x.do("VPERMI2PD", table[1], table[0], t)
	x.do("VSCALEFPD", k, t, t)
}

func (x avx512) butterfly(stage int, lo, hi, a, b vec) {
	if stage == 0 {
		x.unpack(lo, hi, a, b)
		return
	}
	x.do("VSHUFF64X2", imm(0x88), b, a, lo)
	x.do("VSHUFF64X2", imm(0xdd), b, a, hi)
}
