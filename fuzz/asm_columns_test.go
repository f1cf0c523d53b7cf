package fuzz

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

// addTables seeds a target with shapes on both sides of a vector, of a band and of one call's width.
func addTables(f *testing.F) {
	for cols := range uint16(18) {
		f.Add(uint64(cols), 1+7*cols, cols+1, uint8(cols%3))
	}
	f.Add(uint64(0), uint16(2100), uint16(1), uint8(0))
	f.Add(uint64(1), uint16(300), uint16(16), uint8(0))
	f.Add(uint64(2), uint16(18), uint16(4111), uint8(1))
}

func FuzzTallyRows(f *testing.F) {
	addTables(f)
	f.Fuzz(func(t *testing.T, seed uint64, height, width uint16, gap uint8) {
		onEachLevel(t, seed, func(r rig) {
			cols := max(int(width%5000), 1)
			rows, stride := max(min(int(height), 1e5/cols), 1), cols+int(gap)
			x, w := r.input((rows-1)*stride+cols, 0), r.input(rows, 0)
			got := make([]asm.Tally, (cols+7)/8)
			for j := range cols {
				g := &got[j/8]
				g.Scale[j%8], g.Origin[j%8], g.Lo[j%8], g.Hi[j%8] = math.Ldexp(1, j%5), r.Float64(), x[j], x[j]
			}
			asm.TallyRows(got, cols, x, stride, w)
			for j := range cols {
				g, lo, hi := &got[j/8], x[j], x[j]
				var sum, squares tally
				for i, weight := range w {
					v := x[i*stride+j]
					d := v*g.Scale[j%8] - g.Origin[j%8]
					lo, hi = min(lo, v), max(hi, v)
					sum.add(weight * d)
					squares.add(weight * d * d)
				}
				r.near("Lo", j, g.Lo[j%8], lo, 0)
				r.near("Hi", j, g.Hi[j%8], hi, 0)
				r.nearSum("Sum", j, g.Sum[j%8], sum)
				r.nearSum("Squares", j, g.Squares[j%8], squares)
			}
		})
	})
}

func FuzzStandardise(f *testing.F) {
	addTables(f)
	f.Fuzz(func(t *testing.T, seed uint64, height, width uint16, gap uint8) {
		onEachLevel(t, seed, func(r rig) {
			cols := max(int(width%5000), 1)
			count, stride := max(min(int(height), 1e5/cols), 1), cols+int(gap)
			x, w, rows := r.input((count-1)*stride+cols, 0), r.input(count, 0), r.Perm(count)
			standards := make([]asm.Standard, (cols+7)/8)
			for j := range cols {
				s := &standards[j/8]
				s.Scale[j%8], s.Origin[j%8], s.Mean[j%8], s.Factor[j%8] = math.Ldexp(1, j%5), r.Float64(), r.Float64(), r.Float64()
			}
			for _, dst := range []asm.Tiles{{Line: stride, Step: 8}, {Line: 8, Step: 8*count + int(gap)}} { // rows, and panels
				at := func(i, j int) int { return i*dst.Line + j/8*dst.Step + j%8 }
				dst.Data = r.guarded(at(count-1, cols-1) + 1)
				want := append([]float64(nil), dst.Data...)
				for i, row := range rows {
					for j, v := range x[row*stride:][:cols] {
						s := &standards[j/8]
						want[at(i, j)] = (v*s.Scale[j%8] - s.Origin[j%8] - s.Mean[j%8]) * s.Factor[j%8] * w[i]
					}
				}
				asm.Standardise(dst, standards, cols, x, stride, rows, w)
				for i, got := range dst.Data {
					r.near("Standardise", i, got, want[i], 0) // a power of two scales exactly, fused or not
				}
			}
		})
	})
}
