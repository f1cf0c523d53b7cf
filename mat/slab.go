package mat

import (
	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
)

// A slab is the part of an operand that is packed into panels at one time.
type slab struct {
	asm.Panels
	source        panel.Strided
	panels, depth int
}

var slabs, blocks work.Scratch

// slabDepth returns how many of depth columns go in slabs of that many rows: enough
// to fill 2 MiB, which stays in cache, but no fewer than least.
func slabDepth(rows, depth, least int) int { return panel.Even(depth, max(least, 1<<18/rows), 8) }

func newSlab(memory []float64, source panel.Strided) slab {
	depth := panel.Depth(source.Cols)
	return slab{panel.Rectangle(memory, depth), source, panel.Count(source.Rows), depth}
}

// packing fills the slab, by blocks whose long side lies along the source's memory.
func (s slab) packing() work.Phase {
	rows, cols := 32, s.depth
	if s.source.ColStep != 1 {
		rows, cols = 512, 32
	}
	down := (s.source.Rows + rows - 1) / rows
	return work.Phase{Tasks: down * ((s.source.Cols + cols - 1) / cols), Do: func(task int) {
		i, k := task%down*rows, task/down*cols
		panel.Pack(s.From(i/8, k), min(cols, s.depth-k), s.source.Block(i, k, rows, cols))
	}}
}
