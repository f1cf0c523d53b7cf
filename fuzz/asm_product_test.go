package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

// panels returns guarded panels of cols columns, laid out with random gaps.
func (r rig) panels(n, cols int) asm.Panels {
	p := asm.Panels{Stride: 8*cols + r.IntN(20), Grow: 64 * r.IntN(2)}
	p.Data = r.guarded(p.Offset(n-1) + 8*cols)
	return p
}

func panelIndex(p asm.Panels, row, col int) int { return p.Offset(row/8) + 8*col + row%8 }

func FuzzUpdateKernel(f *testing.F) {
	for seed := range uint8(18) {
		f.Add(uint64(seed), seed/2, seed%5, seed/3)
	}
	f.Fuzz(func(t *testing.T, seed uint64, h, w, d uint8) {
		onEachLevel(t, seed, func(r rig) {
			height, width, depth := int(h%asm.MR)+1, int(w%16)+1, 4*int(d%64)
			c, a, b := r.panels(height, 8*width), r.panels(height, depth), r.panels(width, depth)
			r.freeze(a.Data)
			r.freeze(b.Data)
			want := make([]tally, len(c.Data))
			for at, v := range c.Data {
				want[at].add(v)
			}
			for i := range 8 * height {
				for j := range 8 * width {
					for k := range depth {
						want[panelIndex(c, i, j)].add(-1.5 * a.Data[panelIndex(a, i, k)] * b.Data[panelIndex(b, j, k)])
					}
				}
			}
			asm.Update(c, a, b, height, width, depth, -1.5)
			for at, got := range c.Data {
				r.nearSum("C", at, got, want[at])
			}
		})
	})
}

// Substitution is backward stable: X·Lᵀ gives C back to within the bound of its sums.
func FuzzSolveKernel(f *testing.F) {
	for seed := range uint8(18) {
		f.Add(uint64(seed), seed/2, seed%4, seed/6)
	}
	f.Fuzz(func(t *testing.T, seed uint64, h, w, s uint8) {
		onEachLevel(t, seed, func(r rig) {
			height, width, solved := int(h%asm.MR)+1, int(w%8)+1, 8*int(s%16)
			x, l, inverse := r.panels(height, solved+8*width), r.panels(width, solved+8*width), r.guarded(8*width)
			for j := range inverse {
				l.Data[panelIndex(l, j, solved+j)] += 3
				inverse[j] = 1 / l.Data[panelIndex(l, j, solved+j)]
			}
			r.freeze(l.Data)
			c := slices.Clone(x.Data)
			asm.Solve(x, l, inverse, height, width, solved, 0)
			for i := range 8 * height {
				for j := range 8 * width {
					var back tally
					for k := range solved + j + 1 {
						back.add(x.Data[panelIndex(x, i, k)] * l.Data[panelIndex(l, j, k)])
					}
					at := panelIndex(x, i, solved+j)
					r.nearSum("C", at, c[at], back)
				}
			}
			for i := range 8 * height {
				for j := range 8 * width {
					c[panelIndex(x, i, solved+j)] = x.Data[panelIndex(x, i, solved+j)]
				}
			}
			if !slices.Equal(c, x.Data) {
				r.Fatal("Solve wrote outside its tiles")
			}
		})
	})
}

func TestSolveKernelFlushesTinyValuesAndKeepsNaN(t *testing.T) {
	onEachLevel(t, 0, func(r rig) {
		x, l := asm.Panels{Data: make([]float64, 64)}, asm.Panels{Data: make([]float64, 64)}
		copy(x.Data[56:], []float64{0.9, -0.9, 1, -1, math.NaN(), 5})
		asm.Solve(x, l, slices.Repeat([]float64{2}, 8), 1, 1, 0, 1)
		for i, want := range []float64{0, 0, 2, -2, math.NaN(), 10} {
			r.near("X", i, x.Data[56+i], want, 0)
		}
	})
}
