package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A listing is the text of one routine, and the registers that it is using.
type listing struct {
	target
	pool     *pool
	text     strings.Builder
	labels   int
	frame    int // bytes of locals
	poolBase reg // holds the pool's address, once usePool has run

	vecsInUse, regsInUse inUse
}

type label string

func (l *listing) emit(format string, args ...any) { fmt.Fprintf(&l.text, "\t"+format+"\n", args...) }

func (l *listing) newLabel(name string) label {
	l.labels++
	return label(fmt.Sprint(name, l.labels))
}

func (l *listing) mark(at label) { fmt.Fprintf(&l.text, "\n%s:\n", at) }

func (l *listing) local(name string, bytes int) slot {
	l.frame += bytes
	return slot(fmt.Sprintf("%s-%d(SP)", name, l.frame))
}

// inUse is a set of registers. Nothing is ever spilled: running out is a panic.
type inUse uint32

func (u *inUse) take(limit int) int {
	for i := range limit {
		if *u&(1<<i) == 0 {
			*u |= 1 << i
			return i
		}
	}
	panic("out of registers")
}

func (u *inUse) give(i int) {
	if *u&(1<<i) == 0 {
		panic("a register was freed twice")
	}
	*u &^= 1 << i
}

func (l *listing) newReg() reg { return reg(l.regsInUse.take(l.regs)) }
func (l *listing) newVec() vec { return vec(l.vecsInUse.take(l.vecs)) }

func (l *listing) freeRegs(regs ...reg) {
	for _, r := range regs {
		l.regsInUse.give(int(r))
	}
}

func (l *listing) free(vecs ...vec) {
	for _, v := range vecs {
		l.vecsInUse.give(int(v))
	}
}

// pooled returns the place of consecutive values in the file's read-only data.
func (l *listing) pooled(values ...float64) mem {
	if l.poolBase < 0 {
		panic("a constant without usePool")
	}
	return mem{l.poolBase, l.pool.find(values)}
}

// A pool is the read-only data of one file.
type pool struct {
	runs [][]uint64
}

const poolSymbol = "constants<>"

func (p *pool) find(values []float64) (offset int) {
	bits := make([]uint64, len(values))
	for i, v := range values {
		bits[i] = math.Float64bits(v)
	}
	for _, run := range p.runs {
		if slices.Equal(run, bits) {
			return offset
		}
		offset += len(run)
	}
	p.runs = append(p.runs, bits)
	return offset
}

func (p *pool) String() string {
	var b strings.Builder
	all := slices.Concat(p.runs...)
	for i, bits := range all {
		fmt.Fprintf(&b, "DATA %s+%d(SB)/8, $0x%016x // %g\n", poolSymbol, 8*i, bits, math.Float64frombits(bits))
	}
	fmt.Fprintf(&b, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", poolSymbol, 8*len(all))
	return b.String()
}
