package panel

import "github.com/kernreg/kernreg/asm"

// Strided is a matrix whose element (i, k) is Data[i*RowStep+k*ColStep]. One of
// the steps is 1.
type Strided struct {
	Data             []float64
	Rows, Cols       int
	RowStep, ColStep int
}

// RowMajor returns the Strided form of a matrix stored row by row.
func RowMajor(data []float64, rows, cols, stride int) Strided {
	return Strided{data, rows, cols, stride, 1}
}

// T returns the transpose, which shares s's memory.
func (s Strided) T() Strided { return Strided{s.Data, s.Cols, s.Rows, s.ColStep, s.RowStep} }

// Block returns at most rows×cols elements from (i, k) on, which must be inside s.
func (s Strided) Block(i, k, rows, cols int) Strided {
	return Strided{s.Data[i*s.RowStep+k*s.ColStep:], min(rows, s.Rows-i), min(cols, s.Cols-k), s.RowStep, s.ColStep}
}

// Pack copies s into dst, and fills up its last panel, and every panel to cols
// columns, with zeros.
func Pack(dst asm.Panels, cols int, s Strided) {
	for i := range Count(s.Rows) {
		panel := dst.Panel(i, 0, cols)
		if 8*i+8 > s.Rows {
			clear(panel)
		} else {
			clear(panel[8*s.Cols:])
		}
	}
	move(dst, s, true)
}

// Unpack copies the corner of src that s has room for into s.
func Unpack(s Strided, src asm.Panels) { move(src, s, false) }

// move copies between the two layouts: whole tiles in bulk, then the ragged edges.
func move(p asm.Panels, s Strided, pack bool) {
	if s.Rows == 0 || s.Cols == 0 {
		return
	}
	whole, bulk := s.Rows/8, s.Cols&^7
	run := func(how asm.Motion, packed, spread asm.Tiles, n int) {
		if !pack {
			packed, spread = spread, packed
		}
		asm.Move(how, packed, spread, n)
	}
	// Runs of tiles lie along s's memory: 8 streams, which the CPU can prefetch.
	for i := 0; i < whole && s.ColStep == 1; i++ {
		run(asm.Transposed, asm.Tiles{Data: p.Panel(i, 0, bulk), Line: 8, Step: 64}, asm.Tiles{Data: s.Data[8*i*s.RowStep:], Line: s.RowStep, Step: 8}, bulk/8)
	}
	each := whole // panels in a run, which must be evenly spaced
	if p.Grow > 0 {
		each = 1
	}
	for k := 0; k < bulk && s.ColStep != 1; k += 8 {
		for i := 0; i < whole; i += each {
			run(asm.Copied, asm.Tiles{Data: p.From(i, k).Data, Line: 8, Step: p.Stride}, asm.Tiles{Data: s.Data[8*i+k*s.ColStep:], Line: s.ColStep, Step: 8}, each)
		}
	}
	for i := range Count(s.Rows) {
		if i == whole {
			bulk = 0
		}
		panel := p.Panel(i, 0, s.Cols)
		for r := range min(8, s.Rows-8*i) {
			row := s.Data[(8*i+r)*s.RowStep:]
			for k := bulk; k < s.Cols; k++ {
				if pack {
					panel[8*k+r] = row[k*s.ColStep]
				} else {
					row[k*s.ColStep] = panel[8*k+r]
				}
			}
		}
	}
}
