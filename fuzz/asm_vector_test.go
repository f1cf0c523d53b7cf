package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

func FuzzVectorKernels(f *testing.F) {
	for n := range uint16(66) { // two unrolled blocks and one more, against each guard page
		f.Add(uint64(2*n), n, int8(0))
		f.Add(uint64(2*n+1), n, int8(4*n))
	}
	f.Add(uint64(0), uint16(1<<14+41), int8(0)) // more than one call takes
	f.Fuzz(func(t *testing.T, seed uint64, length uint16, magnitude int8) {
		onEachLevel(t, seed, func(r rig) {
			n := int(length)
			x, y, dst := r.input(n, 3*int(magnitude)), r.input(n, -int(magnitude)), r.guarded(n)
			var dot tally
			for i := range n {
				dot.add(x[i] * y[i])
			}
			r.nearSum("Dot", 0, asm.Dot(x, y), dot)
			r.near("Min", 0, asm.Min(x), slices.Min(append([]float64{math.Inf(1)}, x...)), 0)

			elementwise := func(name string, run func(), terms func(i int) (a, b float64)) {
				copy(dst, y)
				run()
				for i, got := range dst {
					a, b := terms(i)
					r.near(name, i, got, a+b, ulp*(math.Abs(a)+math.Abs(b)))
				}
			}
			elementwise("Axpy", func() { asm.Axpy(0.3, x, dst) }, func(i int) (a, b float64) { return 0.3 * x[i], y[i] })
			elementwise("Mul", func() { asm.Mul(dst, x, dst) }, func(i int) (a, b float64) { return x[i] * y[i], 0 })
			elementwise("Scale", func() { asm.Scale(-7, dst) }, func(i int) (a, b float64) { return -7 * y[i], 0 })
			elementwise("Shift", func() { asm.Shift(dst, x, 0.1, 3) }, func(i int) (a, b float64) { return (x[i] - 0.1) * 3, 0 })
		})
	})
}

func FuzzPanelTimesVector(f *testing.F) {
	for tiles := range uint16(6) {
		f.Add(uint64(tiles), tiles)
	}
	f.Add(uint64(0), uint16(259))
	f.Fuzz(func(t *testing.T, seed uint64, tiles uint16) {
		onEachLevel(t, seed, func(r rig) {
			n := 8 * int(tiles%600)
			panel, x, short := r.input(8*n, 0), r.input(n, 0), r.input(8, 0)
			sum, y := r.guarded(8), r.guarded(n)
			rows, cols := make([]tally, 8), make([]tally, n)
			for i, v := range sum {
				rows[i].add(v)
			}
			for k, v := range y {
				cols[k].add(v)
				for i := range 8 {
					rows[i].add(panel[8*k+i] * x[k])
					cols[k].add(panel[8*k+i] * short[i])
				}
			}
			asm.PanelMul((*[8]float64)(sum), panel, x)
			asm.PanelTMul(y, panel, (*[8]float64)(short))
			for i, want := range rows {
				r.nearSum("PanelMul", i, sum[i], want)
			}
			for k, want := range cols {
				r.nearSum("PanelTMul", k, y[k], want)
			}
		})
	})
}

func FuzzMoveTiles(f *testing.F) {
	for seed := range uint8(6) {
		f.Add(uint64(seed), seed, 3*seed, 5-seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64, tiles, srcGap, dstGap uint8) {
		onEachLevel(t, seed, func(r rig) {
			n := int(tiles) + 1
			src := asm.Tiles{Line: 8*n + int(srcGap), Step: 8}
			dst := asm.Tiles{Line: 8 + int(dstGap), Step: 8*(8+int(dstGap)) + 1}
			src.Data, dst.Data = r.input(7*src.Line+8*n, 0), r.guarded((n-1)*dst.Step+7*dst.Line+8)
			want, how := slices.Clone(dst.Data), asm.Motion(seed/2%2)
			for at := range 64 * n {
				tile, i, j := at/64, at/8%8, at%8
				v := src.Data[tile*src.Step+i*src.Line+j]
				if how == asm.Transposed {
					i, j = j, i
				}
				want[tile*dst.Step+i*dst.Line+j] = v
			}
			asm.Move(how, dst, src, n)
			for i, got := range dst.Data {
				r.near("Move", i, got, want[i], 0)
			}
		})
	})
}
