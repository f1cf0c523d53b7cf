package nystrom

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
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

// taskRows is how many rows one task turns into features: enough to repay packing L₂₁.
const taskRows = 192

// chunkRows returns how many rows' features are held at a time: about 8 MiB of them,
// but enough for products to run at full speed, if that is a small part of the limit.
func chunkRows(lim work.Limits, size int) int {
	pairs := min(max(1<<19/size/taskRows, 2), 32)
	return max(min(2*pairs, int(min(lim.Memory()/8/16/int64(size)/taskRows, 64))), 1) * taskRows
}

// Values returns how many float64 values it takes to choose a basis of that size and to
// fit n rows on it, while that many sums are held.
func Values(lim work.Limits, size, sums int, n int64) float64 {
	// The other matrices are the penalty, L₁₁ and L₂₁, a fit, and one that is garbage.
	return float64(sums+4)*mat.SymValues(size) + 3*float64(min(int64(chunkRows(lim, size)), n))*float64(size)
}

var scratch work.Scratch

// eachChunk gives do the features of rows [lo, lo+n), times the roots of their
// weights, for one chunk after another. do may overwrite them.
func (b *Basis) eachChunk(ctx context.Context, lim work.Limits, rows Rows, do func(lo int, features *mat.Dense) error) error {
	n, _ := rows.X.Dims()
	step := min(n, chunkRows(lim, b.Size()))
	buf := scratch.Get(step * b.Size())
	defer scratch.Put(buf)
	for lo := 0; lo < n; lo += step {
		count := min(step, n-lo)
		features := mat.NewDense(count, b.Size(), (*buf)[:count*b.Size()])
		err := lim.Quiet().Sized(float64(count)*float64(b.rank)*float64(100+b.Head)).Split(ctx, "", count, taskRows, func(_, i, end int) error {
			return b.fill(ctx, features.Slice(i, end, 0, b.Size()), rows, lo+i)
		})
		if err == nil {
			err = do(lo, features)
		}
		if err != nil {
			return err
		}
		lim.Report("", float64(lo+count)/float64(n))
	}
	return nil
}

// fill sets dst to the features of the rows from first on.
func (b *Basis) fill(ctx context.Context, dst *mat.Dense, rows Rows, first int) error {
	n, _ := dst.Dims()
	_, p := rows.X.Dims()
	k := dst.Slice(0, n, b.Terms, b.Terms+b.rank)
	serial, head, rest := mat.Workers(1), k.Slice(0, n, 0, b.Head), b.rank-b.Head
	if err := b.points.Rows(ctx, k, rows.X.Slice(first, first+n, 0, p), serial); err != nil {
		return err
	}
	if err := b.l11.ForwardRows(ctx, head, serial); err != nil {
		return err
	}
	if b.Head > 0 && rest > 0 {
		buf := scratch.Get(n * rest)
		defer scratch.Put(buf)
		explained := mat.NewDense(n, rest, *buf)
		if err := mat.MulT(ctx, explained, head, b.l21, serial); err != nil {
			return err
		}
		for i := range n {
			asm.Axpy(-1, explained.Row(i), k.Row(i)[b.Head:])
		}
	}
	for i := range n {
		row := dst.Row(i)
		for j, values := range rows.Terms {
			row[j] = values[first+i]
		}
		row[len(row)-1] = rows.Y[first+i]
		if rows.Weights != nil {
			asm.Scale(math.Sqrt(rows.Weights[first+i]), row)
		}
	}
	return nil
}

// Add adds the weighted products of the rows' features to sums, which has Size
// rows. Sums over different rows may be added together.
func (b *Basis) Add(ctx context.Context, lim work.Limits, sums *mat.Sym, rows Rows) error {
	return b.eachChunk(ctx, lim, rows, func(_ int, features *mat.Dense) error {
		return sums.AddGram(ctx, 1, features, lim.Quiet().Option())
	})
}
