package main

import "fmt"

// R0 to R14 are allocated, and R15 is this back end's own. That stays clear of the
// linker's R16 and R17, the platform's R18, the assembler's R27, the goroutine in
// R28, the frame pointer and the link register.
const (
	neonRegs        = 15
	neonScratch reg = 15
)

type neon struct{ *listing }

func newNEON(l *listing) machine { return neon{l} }

func (n neon) name(op any) string {
	switch op := op.(type) {
	case reg:
		return fmt.Sprint("R", int(op))
	case imm:
		return fmt.Sprint("$", int(op))
	case slot:
		return string(op)
	case mem:
		return fmt.Sprintf("%d(R%d)", 8*op.off, op.base)
	}
	panic(fmt.Sprintf("no arm64 operand for %T", op))
}

// direct returns an integer as something that arithmetic takes.
func (n neon) direct(v integer) string {
	if s, ok := v.(slot); ok {
		n.set(neonScratch, s)
		v = neonScratch
	}
	return n.name(v)
}

func (n neon) set(dst reg, src integer)    { n.emit("MOVD %s, R%d", n.name(src), dst) }
func (n neon) save(dst slot, src reg)      { n.emit("MOVD R%d, %s", src, dst) }
func (n neon) advance(dst reg, by integer) { n.emit("ADD %s, R%d", n.direct(by), dst) }
func (n neon) retreat(dst reg, by integer) { n.emit("SUB %s, R%d", n.direct(by), dst) }
func (n neon) jump(to label)               { n.emit("JMP %s", to) }
func (n neon) prefetch(at mem, cache int)  { n.emit("PRFM %s, PLDL%dKEEP", n.name(at), cache) }
func (n neon) alignLoop()                  { n.emit("PCALIGN $16") }
func (n neon) ret()                        { n.emit("RET") }

func (n neon) shift(dst reg, bits int) {
	if bits > 0 {
		n.emit("LSL $%d, R%d", bits, dst)
	} else {
		n.emit("LSR $%d, R%d", -bits, dst)
	}
}

func (n neon) jumpIfBelow(r reg, limit imm, to label) {
	n.emit("CMP $%d, R%d", limit, r)
	n.emit("BLT %s", to)
}

func (n neon) countDown(r reg, by imm, to label) {
	n.emit("SUBS $%d, R%d", by, r)
	n.emit("BGT %s", to)
}

func (n neon) zero(dst vec)                  { n.emit("VMOVI $0, V%d.B16", dst) }
func (n neon) store(dst mem, src vec)        { n.emit("FMOVQ F%d, %s", src, n.name(dst)) }
func (n neon) storeFirst(dst place, src vec) { n.emit("FMOVD F%d, %s", src, n.name(dst)) }

func (n neon) load(dst vec, src operand) {
	switch src := src.(type) {
	case vec:
		n.emit("VMOV V%d.B16, V%d.B16", src, dst)
	case splat:
		n.emit("FMOVD %s, F%d", n.name(src.from), dst)
		n.emit("VDUP V%d.D[0], V%[1]d.D2", dst)
	case constant:
		n.load(dst, n.pooled(float64(src), float64(src)))
	default:
		n.emit("FMOVQ %s, F%d", n.name(src), dst)
	}
}

// held returns a register that holds op until the next one is allocated.
func (n neon) held(op operand) vec {
	if v, ok := op.(vec); ok {
		return v
	}
	v := n.newVec()
	n.load(v, op)
	n.free(v)
	return v
}

// Go's assembler lacks most vector floating-point instructions, so word2 and word3
// encode them. Their comments are what go tool objdump makes of them, as a test checks.
func (n neon) word2(mnemonic string, opcode uint32, dst, a vec) {
	n.emit("WORD $0x%08x // %s V%d.D2, V%d.D2", opcode|uint32(a<<5|dst), mnemonic, a, dst)
}

func (n neon) word3(mnemonic string, opcode uint32, dst, a, b vec, shape, bShape string) {
	n.emit("WORD $0x%08x // %s V%d.%s, V%d.%s, V%d.%[6]s", opcode|uint32(b<<16|a<<5|dst), mnemonic, b, bShape, a, shape, dst)
}

func (n neon) arith(op binary, dst, a vec, b operand) {
	mnemonic := [...]string{add: "FADD", sub: "FSUB", mul: "FMUL", minimum: "FMIN", maximum: "FMAX"}[op]
	opcode := [...]uint32{add: 0x4e60d400, sub: 0x4ee0d400, mul: 0x6e60dc00, minimum: 0x4ee0f400, maximum: 0x4e60f400}[op]
	n.word3(mnemonic, opcode, dst, a, n.held(b), "D2", "D2")
}

func (n neon) abs(dst, a vec)  { n.word2("FABS", 0x4ee0f800, dst, a) }
func (n neon) sqrt(dst, a vec) { n.word2("FSQRT", 0x6ee1f800, dst, a) }

func (n neon) mulAdd(sum vec, sign int, a vec, b operand) {
	mnemonic, byLane := "VFMLA", uint32(0x4fc01000)
	if sign < 0 {
		mnemonic, byLane = "VFMLS", 0x4fc05000
	}
	if l, ok := b.(lane); ok {
		n.word3(mnemonic, byLane|uint32(l.index)<<11, sum, a, l.vec, "D2", fmt.Sprintf("D[%d]", l.index))
	} else {
		n.emit("%s V%d.D2, V%d.D2, V%d.D2", mnemonic, n.held(b), a, sum)
	}
}

func (n neon) factors(into vec, from mem) []operand {
	n.load(into, from)
	return []operand{lane{into, 0}, lane{into, 1}}
}

// horner loads c anew for each p: FMLA overwrites its addend, and a load, unlike a
// move, takes no turn in the vector pipes.
func (n neon) horner(p []vec, x []operand, c constant) {
	for i := range p {
		next := n.newVec()
		n.load(next, c)
		n.mulAdd(next, 1, p[i], x[i])
		n.free(p[i])
		p[i] = next
	}
}

func (n neon) above(a, b vec) mask {
	m := n.newVec()
	n.word3("VFCMGT", 0x6ee0e400, m, a, b, "D2", "D2")
	return mask(m)
}

func (n neon) clearWhere(m mask, v vec) { n.word3("VBIC", 0x4e601c00, v, v, vec(m), "B16", "B16") }
func (n neon) release(m mask)           { n.free(vec(m)) }
func (n neon) powerTable() []vec        { return nil }

func (n neon) power(t, _ vec, _ []vec) { n.emit("VSHL $52, V%d.D2, V%[1]d.D2", t) }

func (n neon) butterfly(_ int, lo, hi, a, b vec) {
	n.emit("VZIP1 V%d.D2, V%d.D2, V%d.D2", b, a, lo)
	n.emit("VZIP2 V%d.D2, V%d.D2, V%d.D2", b, a, hi)
}
