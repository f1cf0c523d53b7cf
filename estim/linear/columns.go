package linear

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// stores and blocks lend memory for a design's columns. Fits come in series, over folds
// and windows, and fresh pages take about as long to get as to fill.
var stores, blocks work.Scratch

// store puts the design's columns in z, for a method that changes them or comes back to
// them often. The others make rows as they need them: a copy of a long table would take
// longer to write than they take to use it, and would double the memory.
func (d *design) store(ctx context.Context) error {
	q := len(d.terms)
	if d.z != nil {
		return nil
	}
	if err := d.reserve("the standardised columns", float64(d.N)*float64(q)); err != nil {
		return err
	}
	d.lent = stores.Get(d.N * q)
	z := mat.NewDense(d.N, q, *d.lent)
	err := d.inBands(ctx, q, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			d.makeRow(z.Row(i), i)
		}
	})
	d.z = z
	return err
}

func (d *design) release() {
	if d.lent != nil {
		stores.Put(d.lent)
	}
}

// makeRow sets dst to row i of the design, from the sample.
func (d *design) makeRow(dst []float64, i int) {
	row, next := d.X.Row(d.order[i]), dst
	if d.plain {
		next = d.X.Row(d.order[min(i+2, d.N-1)])
	} else {
		for k, t := range d.terms {
			dst[k] = t.of(row)
		}
		row = dst
	}
	if d.standard.Apply(dst, row, next); d.Weights != nil {
		asm.Scale(d.root[i], dst)
	}
}

// blockRows returns the most rows that inBlocks makes at once: few enough to stay in
// cache, and enough for a product to run at speed.
func (d *design) blockRows() int { return max(1<<15/(len(d.terms)+8), asm.Blocks().KC) }

// inBlocks gives do the design's rows [lo, hi), a block at a time, with the number of its first.
func (d *design) inBlocks(ctx context.Context, lo, hi int, do func(first int, z *mat.Dense) error) error {
	q, rows := len(d.terms), panel.Even(hi-lo, d.blockRows(), 8)
	if d.z != nil {
		return do(lo, d.z.Slice(lo, hi, 0, q))
	}
	buf := blocks.Get(rows * q)
	defer blocks.Put(buf)
	for ; lo < hi && ctx.Err() == nil; lo += rows {
		count := min(rows, hi-lo)
		z := mat.NewDense(count, q, (*buf)[:count*q])
		for i := range count {
			d.makeRow(z.Row(i), lo+i)
		}
		if err := do(lo, z); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// bands returns the number of parts that inBands cuts the rows into.
func (d *design) bands(width int) int { return (d.N-1)/bandRows(width) + 1 }

func bandRows(width int) int { return max(1<<17/(width+16), 32) }

// inBands runs do on bands of rows in parallel, for a pass over that many values in each row.
func (d *design) inBands(ctx context.Context, width int, do func(band, lo, hi int)) error {
	rows := bandRows(width)
	return d.lim.Quiet().Sized(20*float64(d.N)*float64(width+16)).Split(ctx, "", d.N, rows, func(_, lo, hi int) error {
		do(lo/rows, lo, hi)
		return nil
	})
}
