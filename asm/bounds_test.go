package asm

import "testing"

// C30. The wrappers cut or refuse work past these bounds, whatever the problem's size.
func TestOneCallIsBoundedForAnyCache(t *testing.T) {
	for l1 := 1 << 10; l1 <= 1<<20; l1 += l1 / 2 {
		for l2 := l1; l2 <= 1<<28; l2 *= 2 {
			if b := blockingFor(l1, l2); b.KC%8 != 0 || b.NC%MR != 0 || b.NC < 2*MR || b.KC*b.NC > maxRow || 4*b.NC*b.NC > maxRow {
				t.Fatalf("caches of %d and %d bytes give %+v", l1, l2, b)
			}
		}
	}
	for p := 1; p < 1<<20; p *= 3 {
		if n := stripsPerCall(p); n > 1 && n*Strip*p > 4*span {
			t.Errorf("a call takes %d strips of %d columns", n, p)
		}
	}
}

func TestShortOperandsPanicBeforeAssemblyRuns(t *testing.T) {
	v := func(n int) []float64 { return make([]float64, n) }
	p := func(n int) Panels { return Panels{Data: v(n), Stride: 64} }
	for name, call := range map[string]func(){
		"Dot":           func() { Dot(v(16), v(15)) },
		"Axpy":          func() { Axpy(1, v(16), v(15)) },
		"Mul":           func() { Mul(v(15), v(16), v(16)) },
		"Shift":         func() { Shift(v(15), v(16), 0, 1) },
		"TallyRows":     func() { TallyRows(make([]Tally, 1), 8, v(15), 8, v(2)) },
		"a row outside": func() { Standardise(Tiles{v(8), 8, 8}, make([]Standard, 1), 8, v(15), 8, []int{1}, v(1)) },
		"Standardise":   func() { Standardise(Tiles{v(15), 8, 8}, make([]Standard, 1), 8, v(8), 8, []int{0, 0}, v(2)) },
		"PanelMul":      func() { PanelMul(new([8]float64), v(63), v(8)) },
		"PanelTMul":     func() { PanelTMul(v(8), v(63), new([8]float64)) },
		"Move":          func() { Move(Transposed, Tiles{v(63), 8, 64}, Tiles{v(64), 8, 64}, 1) },
		"Update":        func() { Update(p(127), p(128), p(64), 2, 1, 8, 1) },
		"a long row":    func() { Update(p(64), p(1<<17), p(1<<17), 1, 1, 2*maxRow, 1) },
		"Solve":         func() { Solve(p(64), p(64), v(7), 1, 1, 0, 0) },
		"Distances":     func() { Distances(Squares, v(3), v(63), v(1), v(1)) },
		"Sum":           func() { Sum(Gaussian, 0, v(64), v(64), v(2)) },
		"KernelTiles":   func() { KernelTiles(Gaussian, 0, v(128), v(8), v(8)) },
		"Spread":        func() { Spread(Squares, v(7), v(64), v(8), v(8)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
