package solve

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// InverseDiag sets dst to the diagonal of A⁻¹, which is what leave-one-out errors
// need. It takes n³/3 operations, half of what the whole inverse does, and keeps the factor.
func (f *Factor) InverseDiag(ctx context.Context, dst []float64, opts ...mat.Option) error {
	f.checkLen(len(dst))
	var cuts []int
	for row := 0; row < len(dst); row += f.inverseStep() {
		cuts = append(cuts, row)
	}
	ones := slices.Repeat([]float64{1}, len(f.inverse))
	return f.inverseRows(ctx, opts, append(cuts, len(dst)), func(u asm.Panels, lo, hi, cols int) {
		for i := range panel.Count(hi - lo) {
			var sum [8]float64
			row := u.Panel(i, 0, cols)
			asm.Mul(row, row, row)
			asm.PanelMul(&sum, row, ones[:cols])
			copy(dst[lo+8*i:hi], sum[:])
		}
	})
}

// InverseBlocks returns blocks on the diagonal of A⁻¹, which is what leaving out
// groups of rows needs. Block g covers rows [starts[g], starts[g+1]), and starts
// rises from 0 to Size. For small blocks it costs about as much as [Factor.InverseDiag].
func (f *Factor) InverseBlocks(ctx context.Context, starts []int, opts ...mat.Option) ([]*mat.Sym, error) {
	if len(starts) == 0 || starts[0] != 0 || starts[len(starts)-1] != f.Size() || !slices.IsSorted(starts) {
		panic("solve: the blocks' starts must rise from 0 to the factor's size")
	}
	cuts, need, largest := []int{0}, 0.0, 0
	for g, end := range starts[1:] {
		need, largest = need+mat.SymValues(end-starts[g]), max(largest, end-starts[g])
		if last := cuts[len(cuts)-1]; end-last > f.inverseStep() && starts[g] > last {
			cuts = append(cuts, starts[g])
		}
	}
	if err := work.Resolve(opts).Reserve("the inverse's blocks", need+float64(largest)*float64(f.Size())); err != nil {
		return nil, err
	}
	blocks := make([]*mat.Sym, len(starts)-1)
	for g := range blocks {
		blocks[g] = (*mat.Sym)(panel.NewLower(starts[g+1] - starts[g]))
	}
	err := f.inverseRows(ctx, opts, append(cuts, f.Size()), func(u asm.Panels, lo, hi, cols int) {
		first, _ := slices.BinarySearch(starts, lo)
		var gram *panel.Lower // of the panels from top on; neighbouring small blocks share it
		top := 0
		for g := first; starts[g] < hi; g++ {
			from, to := starts[g]-lo, starts[g+1]-lo
			if gram == nil || to > 8*top+gram.Size() {
				top = from / 8
				m := panel.Count(to) - top
				gram = panel.NewLower(8 * m)
				panel.UpdateLower(gram.Panels(), u.From(top, 0), u.From(top, 0), m, cols, 1)
			}
			for i := range to - from {
				for j := range i + 1 {
					blocks[g].Set(i, j, *gram.Element(from-8*top+i, from-8*top+j))
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return blocks, nil
}

func (f *Factor) inverseStep() int { return 8 * panel.Side(panel.Count(f.Size()), 20) }

// inverseRows computes U = L⁻ᵀ, for which A⁻¹ = U·Uᵀ, in independent ranges of rows
// between neighbouring cuts. It gives visit each range, without the tiles of zeros
// on its left: cols columns remain.
func (f *Factor) inverseRows(ctx context.Context, opts []mat.Option, cuts []int, visit func(u asm.Panels, lo, hi, cols int)) error {
	n, tallest := f.Size(), 1
	for i, hi := range cuts[1:] {
		tallest = max(tallest, hi-cuts[i])
	}
	lim := f.limit(opts, tallest, math.Pow(float64(n), 3)/3)
	err := lim.Quiet().Run(ctx, "", len(cuts)-1, func(worker, task int) error {
		lo, hi := cuts[task], cuts[task+1]
		if lo == hi {
			return nil
		}
		if worker == 0 {
			lim.Report("inverting", 1-math.Pow(float64(n-lo)/float64(n), 3))
		}
		m, cols := panel.Count(hi-lo), len(f.inverse)-lo&^7
		buf := scratch.Get(8 * m * cols)
		defer scratch.Put(buf)
		u := panel.Rectangle(*buf, cols)
		for i := range m {
			clear(u.Panel(i, 0, cols))
		}
		for i := range hi - lo {
			u.Data[u.Offset(i/8)+8*(lo%8+i)+i%8] = 1
		}
		if err := f.solvePanels(ctx, u, m, lo/8, negligible); err != nil {
			return err
		}
		visit(u, lo, hi, cols)
		return nil
	})
	if err == nil {
		lim.Report("inverting", 1)
	}
	return err
}
