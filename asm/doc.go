// Package asm holds the micro-kernels that the rest of kernreg spends its time
// in, and chooses their instruction set for this CPU. It is kernreg's own tool and
// makes no promise of compatibility.
//
// Each kernel is described once in asm/internal/gen, which writes the AVX2,
// AVX-512 and NEON assembly and the dispatch. Each has a twin in Go, named with
// the suffix Go, for other CPUs and for builds with the tag purego.
//
// The exported wrappers check every length before assembly runs. Assembly can't be
// preempted, so they also cut long work into calls of tens of microseconds.
//
// Kernels read two layouts. A panel is 8 rows of a matrix, stored column after
// column: see [Panels]. A strip is the same with 64 rows: see [Strip].
package asm

//go:generate go run ./internal/gen
