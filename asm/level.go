package asm

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// A Level is an instruction set that the kernels are written for.
type Level uint8

// The levels. Generic is portable Go.
const (
	Generic Level = iota
	AVX2
	AVX512
	NEON
)

func (l Level) String() string { return [...]string{"generic", "avx2", "avx512", "neon"}[l] }

var level = choose(Levels(), os.Getenv("KERNREG_ISA"))

// ISA returns the level in use: the highest that the CPU runs, unless the
// environment variable KERNREG_ISA names a lower one.
func ISA() Level { return level }

// Levels returns the levels that this CPU and build can run, lowest first.
func Levels() []Level {
	if !assembled {
		return []Level{Generic}
	}
	// x/sys/cpu sets HasAVX and HasAVX512 only if the OS saves those registers.
	return features{
		neon: runtime.GOARCH == "arm64", // Go requires it of every arm64 CPU
		ymm:  cpu.X86.HasAVX, avx2: cpu.X86.HasAVX2, fma: cpu.X86.HasFMA,
		zmm: cpu.X86.HasAVX512, avx512f: cpu.X86.HasAVX512F, avx512dq: cpu.X86.HasAVX512DQ,
	}.levels()
}

// Use switches to one of [Levels] until restore is called. It is for tests and
// benchmarks: no kernel may be running.
func Use(l Level) (restore func()) {
	if !slices.Contains(Levels(), l) {
		panic("asm: this CPU or build can't run " + l.String())
	}
	previous := level
	level = l
	return func() { level = previous }
}

type features struct {
	neon              bool
	ymm, zmm          bool // the OS saves these registers
	avx2, fma         bool
	avx512f, avx512dq bool
}

func (f features) levels() []Level {
	switch {
	case f.neon:
		return []Level{Generic, NEON}
	case !f.ymm || !f.avx2 || !f.fma:
		return []Level{Generic}
	case !f.zmm || !f.avx512f || !f.avx512dq:
		return []Level{Generic, AVX2}
	}
	return []Level{Generic, AVX2, AVX512}
}

// choose returns the usable level with that name, or else the highest.
func choose(usable []Level, name string) Level {
	for _, l := range usable {
		if l.String() == name {
			return l
		}
	}
	return usable[len(usable)-1]
}
