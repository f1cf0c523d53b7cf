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
	whole, bulk := s.Rows/8, s.Cols
	if s.ColStep == 1 {
		bulk &^= 7
		for i := range whole {
			to := asm.Tiles{Data: p.Panel(i, 0, bulk), Line: 8, Step: 64}
			from := asm.Tiles{Data: s.Data[8*i*s.RowStep:], Line: s.RowStep, Step: 8}
			if !pack {
				to, from = from, to
			}
			asm.Transpose(to, from, bulk/8)
		}
	} else {
		moveColumns(p, s, pack)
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

// moveColumns copies the whole panels of a matrix stored column by column. It
// takes 8 columns at a time, few enough streams for the CPU to prefetch.
func moveColumns(p asm.Panels, s Strided, pack bool) {
	for k0 := 0; k0 < s.Cols; k0 += 8 {
		k1 := min(k0+8, s.Cols)
		for i := range s.Rows / 8 {
			tile, at := p.Panel(i, k0, k1), 8*i+k0*s.ColStep
			for ; len(tile) >= 8; tile, at = tile[8:], at+s.ColStep {
				to, from := (*[8]float64)(tile), (*[8]float64)(s.Data[at:])
				if !pack {
					to, from = from, to
				}
				line := *from // through a variable, or the compiler calls memmove in case they overlap
				*to = line
			}
		}
	}
}
