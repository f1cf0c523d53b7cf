package linear

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// These lend memory for a design's columns and products. Fits come in series, over folds
// and windows, and fresh pages take about as long to get as to fill.
var stores, blocks, foldBlocks work.Scratch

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
	values := d.borrow(&stores, d.N*q)
	d.z = mat.NewDense(d.N, q, values)
	return d.inBands(ctx, q, func(_, lo, hi int) { d.makeRows(values[lo*q:], lo, hi) })
}

// borrow returns n arbitrary values, which are the design's until release.
func (d *design) borrow(from *work.Scratch, n int) []float64 {
	buf := from.Get(n)
	d.loans = append(d.loans, func() { from.Put(buf) })
	return *buf
}

func (d *design) release() {
	for _, repay := range d.loans {
		repay()
	}
}

// makeRows returns the design's rows [lo, hi), which it makes in space.
func (d *design) makeRows(space []float64, lo, hi int) *mat.Dense {
	q := len(d.terms)
	d.makeTiles(asm.Tiles{Data: space, Line: q, Step: 8}, lo, hi)
	return mat.NewDense(hi-lo, q, space[:(hi-lo)*q])
}

// makeTiles puts the design's rows [lo, hi) in the lines of dst.
func (d *design) makeTiles(dst asm.Tiles, lo, hi int) {
	q := len(d.terms)
	if d.plain() {
		values, stride := d.X.Raw()
		asm.Standardise(dst, d.standard, q, values, stride, d.order[lo:hi], d.root[lo:hi])
		return
	}
	neighbours := [...]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	buf := blocks.Get(len(neighbours) * q)
	defer blocks.Put(buf)
	for first := lo; first < hi; first += len(neighbours) {
		count := min(len(neighbours), hi-first)
		for i := range count {
			d.read((*buf)[i*q:][:q], d.X.Row(d.order[first+i]))
		}
		lines := asm.Tiles{Data: dst.Data[(first-lo)*dst.Line:], Line: dst.Line, Step: dst.Step}
		asm.Standardise(lines, d.standard, q, *buf, q, neighbours[:count], d.root[first:first+count])
	}
}

// blockRows returns the most rows to make at once: few enough to stay in
// cache, and enough for a product to run at speed.
func (d *design) blockRows() int {
	kc := asm.Blocks().KC
	return max(1<<15/(len(d.terms)+8)/kc, 1) * kc
}

// inBlocks gives do the design's rows [lo, hi), a block at a time, with the number of its first.
func (d *design) inBlocks(ctx context.Context, lo, hi int, do func(first int, z *mat.Dense) error) error {
	q, rows := len(d.terms), panel.Even(hi-lo, d.blockRows(), 8)
	if d.z != nil {
		return do(lo, d.z.Slice(lo, hi, 0, q))
	}
	buf := blocks.Get(rows * q)
	defer blocks.Put(buf)
	for ; lo < hi && ctx.Err() == nil; lo += rows {
		if err := do(lo, d.makeRows(*buf, lo, min(lo+rows, hi))); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// subtractProducts takes from inner the inner products of the columns over rows [lo, hi),
// and returns their products with root and with y. It makes the rows straight in the
// product kernel's layout, a block at a time.
func (d *design) subtractProducts(ctx context.Context, lim work.Limits, inner *mat.Sym, lo, hi int) (sums, cov []float64, err error) {
	q, m, rows := len(d.terms), panel.Count(len(d.terms)), panel.Even(hi-lo, d.blockRows(), 8)
	stride := 8 * (rows + 1) // off a power of two, or a row's parts would share one set of the cache
	buf := blocks.Get(m*stride + 2*rows)
	defer blocks.Put(buf)
	block, root, y := asm.Panels{Data: *buf, Stride: stride}, (*buf)[m*stride:][:rows], (*buf)[m*stride+rows:]
	clear(block.Panel(m-1, 0, rows))
	sums, cov = make([]float64, 8*m), make([]float64, 8*m)
	for ; lo < hi && err == nil; lo += rows {
		count := min(rows, hi-lo)
		depth := 8 * panel.Count(count)
		if d.z == nil {
			d.makeTiles(asm.Tiles{Data: block.Data, Line: 8, Step: stride}, lo, lo+count)
		} else {
			values, _ := d.z.Raw()
			panel.Pack(block, depth, panel.RowMajor(values[lo*q:], count, q, q).T())
		}
		clear(root[copy(root, d.root[lo:lo+count]):])
		clear(y[copy(y, d.y[lo:lo+count]):])
		for i := range m {
			clear(block.Panel(i, count, depth))
			asm.PanelMul((*[8]float64)(sums[8*i:]), block.Panel(i, 0, depth), root[:depth])
			asm.PanelMul((*[8]float64)(cov[8*i:]), block.Panel(i, 0, depth), y[:depth])
		}
		tasks, do := (*panel.Lower)(inner).AddingGram(-1, block, depth, asm.Blocks().NC) // large blocks, as the folds run side by side
		err = lim.Sized(2*mat.SymValues(q)*float64(depth)).RunPhases(ctx, "", []work.Phase{{Tasks: tasks, Do: do}})
	}
	return sums[:q], cov[:q], err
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
