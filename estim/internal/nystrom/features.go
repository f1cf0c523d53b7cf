package nystrom

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Rows are observations for a [Basis].
type Rows struct {
	X       *mat.Dense  // as the kernel takes them
	Terms   [][]float64 // each unpenalised term's values
	Y       []float64
	Weights []float64 // nil for ones
}

// Weight returns the weight of row i.
func (r Rows) Weight(i int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[i]
}

// A slab holds the features of up to slabRows rows, times the roots of their weights, in
// the layout that products read: a row for each feature, and a column for each row.
const slabRows = 192

// chunkSlabs returns how many slabs are filled at a time: about 4 MiB of them, and at
// least 4 to share among workers, unless that is a large part of the memory limit.
func chunkSlabs(lim work.Limits, size int) int {
	pairs := min(max(1<<18/size/slabRows, 2), 32)
	return max(min(2*pairs, int(min(lim.Memory()/8/32/int64(size)/slabRows, 64))), 1)
}

// Values returns how many float64 values it takes to choose a basis of that size and to
// fit n rows on it, while that many sums are held.
func Values(lim work.Limits, size, sums int, n int64) float64 {
	// The other matrices are the penalty, L₁₁ and L₂₁ in two layouts, and a fit.
	return float64(sums+4)*mat.SymValues(size) + 3*float64(min(int64(chunkSlabs(lim, size)*slabRows), n))*float64(size)
}

var slabs, blocks, heads work.Scratch

func (b *Basis) slabValues() int { return 8 * panel.Count(b.Size()) * slabRows }

// fill sets slab to the features of rows [lo, hi), and zeros up to a whole tile.
func (b *Basis) fill(ctx context.Context, slab asm.Panels, rows Rows, lo, hi int) error {
	_, p := rows.X.Dims()
	n, depth, serial := hi-lo, panel.Depth(b.Head), mat.Workers(1)
	headBuf := heads.Get(2 * slabRows * depth)
	defer heads.Put(headBuf)
	head := mat.NewDense(n, b.Head, (*headBuf)[:n*b.Head])
	if b.Head > 0 {
		if err := b.first.Rows(ctx, head, rows.X.Slice(lo, hi, 0, p), serial); err != nil {
			return err
		}
		if err := b.l11.ForwardRows(ctx, head, serial); err != nil {
			return err
		}
	}
	// A few rows at a time are still in cache when they are packed. With many columns
	// the kernel is a matrix product, which does better on all rows at once.
	step := 16
	if p > 16 {
		step = slabRows
	}
	buf := blocks.Get(step * b.Size())
	defer blocks.Put(buf)
	for at := 0; at < n; at += step {
		count := min(step, n-at)
		block := mat.NewDense(count, b.Size(), (*buf)[:count*b.Size()])
		if b.Head < b.rank {
			if err := b.rest.Rows(ctx, block.Slice(0, count, b.Terms+b.Head, b.Terms+b.rank), rows.X.Slice(lo+at, lo+at+count, 0, p), serial); err != nil {
				return err
			}
		}
		for i := range count {
			b.complete(block.Row(i), head.Row(at+i), rows, lo+at+i)
		}
		panel.Pack(slab.From(0, at), 8*panel.Count(count), panel.RowMajor(*buf, count, b.Size(), b.Size()).T())
	}
	if b.Head > 0 && b.Head < b.rank {
		whitened, top := panel.Rectangle((*headBuf)[slabRows*depth:], depth), (b.Terms+b.Head)/8
		panel.Pack(whitened, depth, panel.RowMajor(*headBuf, n, b.Head, b.Head))
		const band = 32 * asm.MR
		for i, m := 0, panel.Count(b.Size())-top; i < m && ctx.Err() == nil; i += band {
			panel.Update(slab.From(top+i, 0), b.l21Panels.From(i, 0), whitened, min(band, m-i), panel.Count(n), depth, -1)
		}
	}
	return ctx.Err()
}

// complete puts the rest of row i around its kernel values in features, and weighs
// both that and head.
func (b *Basis) complete(features, head []float64, rows Rows, i int) {
	for j, values := range rows.Terms {
		features[j] = values[i]
	}
	copy(features[b.Terms:], head)
	features[len(features)-1] = rows.Y[i]
	if rows.Weights != nil {
		root := math.Sqrt(rows.Weights[i])
		asm.Scale(root, features)
		asm.Scale(root, head)
	}
}

// Add adds the weighted products of the rows' features to sums, which has Size
// rows. Sums over different rows may be added together.
func (b *Basis) Add(ctx context.Context, lim work.Limits, sums *mat.Sym, rows Rows) error {
	n, panels, c := len(rows.Y), panel.Count(b.Size()), (*panel.Lower)(sums)
	count := (n + slabRows - 1) / slabRows
	chunk := min(chunkSlabs(lim, b.Size()), count)
	buf := slabs.Get(2 * chunk * b.slabValues())
	defer slabs.Put(buf)
	slab := func(s int) (panels asm.Panels, lo, hi int) {
		return panel.Rectangle((*buf)[s%(2*chunk)*b.slabValues():], slabRows), s * slabRows, min(n, (s+1)*slabRows)
	}
	side := panel.Side(panels, 5)
	across := (panels + side - 1) / side
	workers := lim.Quiet().Sized(float64(min(n, chunk*slabRows)) * float64(b.Size()) * float64(b.Size()+100))

	// Each round multiplies one chunk while it fills the next, which keeps workers busy.
	for next := 0; next < count+chunk; next += chunk {
		products := min(next, 1) * across * (across + 1) / 2
		fills := min(max(count-next, 0), chunk)
		err := workers.Run(ctx, "", fills+products, func(_, task int) error {
			if task < fills {
				a, lo, hi := slab(next + task)
				return b.fill(ctx, a, rows, lo, hi)
			}
			i, j := panel.LowerBlock(task-fills, across)
			i, j = i*side, j*side
			for s := next - chunk; s < min(next, count); s++ {
				a, lo, hi := slab(s)
				if m, depth := min(side, panels-i), panel.Depth(hi-lo); i == j {
					panel.UpdateLower(c.Panels().From(i, 8*i), a.From(i, 0), a.From(i, 0), m, depth, 1)
				} else {
					panel.Update(c.Panels().From(i, 8*j), a.From(i, 0), a.From(j, 0), m, side, depth, 1)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		lim.Report("", min(float64(next)/float64(count), 1))
	}
	return nil
}
