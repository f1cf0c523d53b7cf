package nystrom

import (
	"context"
	"errors"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// The centres' kernel matrix has its diagonal raised by a jitter, relative and just
// above rounding error, which keeps it positive definite however alike they are.
const (
	leastJitter = 0x1p-44
	mostJitter  = 0x1p-28
)

// A Basis turns rows into features whose products can be summed accurately. It is
// safe for concurrent use.
//
// Summing products of kernel values k squares their condition number, and whitening
// them first, as L⁻¹k with K = L·Lᵀ, doubles the work. But pivoting has put the large
// directions first, so it is enough to whiten a head of the centres and to take what
// those explain out of the rest:
//
//	φ₁ = L₁₁⁻¹·k₁,  φ₂ = k₂ − L₂₁·φ₁.
//
// On these features the penalty is I for the head and K₂₂ − L₂₁·L₂₁ᵀ for the rest.
type Basis struct {
	Centres *mat.Dense
	Head    int     // the number of centres that are whitened
	Jitter  float64 // what K needed
	Terms   int     // the number of unpenalised terms

	rank    int
	points  *kern.Points
	l11     *solve.Factor
	l21     *mat.Dense
	penalty *mat.Sym // of Size rows, and zero for the terms and the target
}

// Rows are observations for a [Basis].
type Rows struct {
	X       *mat.Dense // as the kernel takes them
	Tail    *mat.Dense // the unpenalised terms, then the target
	Weights []float64  // nil for ones
}

// NewBasis returns the basis on those centres, which it keeps. It starts from the
// given jitter, or from the least for 0.
func NewBasis(ctx context.Context, lim work.Limits, k Kernel, centres *mat.Dense, head, terms int, jitter float64) (*Basis, error) {
	points, err := kern.NewPoints(k.Func, centres, k.Bandwidth)
	if err != nil {
		return nil, err
	}
	b := &Basis{Centres: centres, Head: head, Jitter: max(jitter, leastJitter), Terms: terms, rank: points.Len(), points: points}
	for {
		err := b.factor(ctx, lim.Quiet().Option(), k)
		if err == nil {
			return b, nil
		}
		if _, singular := errors.AsType[*solve.PivotError](err); !singular || b.Jitter >= mostJitter {
			return nil, err
		}
		b.Jitter *= 16
	}
}

// Size returns the number of features, with the terms and the target.
func (b *Basis) Size() int { return b.rank + b.Terms + 1 }

func (b *Basis) factor(ctx context.Context, opt mat.Option, k Kernel) error {
	_, p := b.Centres.Dims()
	gram := func(lo, hi int) (*mat.Sym, error) {
		s, err := mat.NewSym(hi-lo, opt)
		if err != nil || lo == hi {
			return s, err
		}
		err = kern.Fill(ctx, s, k.Func, b.Centres.Slice(lo, hi, 0, p), k.Bandwidth, opt)
		for i := range hi - lo {
			s.Set(i, i, s.At(i, i)*(1+b.Jitter))
		}
		return s, err
	}
	k11, err := gram(0, b.Head)
	if err != nil {
		return err
	}
	if b.l11, err = solve.Cholesky(ctx, k11, opt); err != nil {
		return err
	}
	k22, err := gram(b.Head, b.rank)
	if err != nil {
		return err
	}
	b.l21 = mat.NewDense(b.rank-b.Head, b.Head, nil)
	for i := range b.rank - b.Head {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.points.Row(b.l21.Row(i), b.Centres.Row(b.Head+i))
	}
	if err := b.l11.ForwardRows(ctx, b.l21, opt); err != nil {
		return err
	}
	if err := k22.AddRowGram(ctx, -1, b.l21, opt); err != nil {
		return err
	}
	return b.setPenalty(ctx, opt, k22)
}

func (b *Basis) setPenalty(ctx context.Context, opt mat.Option, rest *mat.Sym) (err error) {
	if b.penalty, err = mat.NewSym(b.Size(), opt); err != nil {
		return err
	}
	for i := range b.Head {
		b.penalty.Set(i, i, 1)
	}
	for i := 0; i < rest.Size() && ctx.Err() == nil; i++ {
		for j := range i + 1 {
			b.penalty.Set(b.Head+i, b.Head+j, rest.At(i, j))
		}
	}
	return ctx.Err()
}

// taskRows is how many rows one task turns into features: enough to repay packing L₂₁.
const taskRows = 192

// ChunkRows returns how many rows' features are held at a time: about 8 MiB of
// them, but enough for products to run at full speed.
func ChunkRows(size int) int { return min(max(1<<20/size/taskRows, 4), 64) / 2 * 2 * taskRows }

var scratch work.Scratch

// eachChunk gives do the features of rows [lo, lo+n), times the roots of their
// weights, for one chunk after another. do may overwrite them.
func (b *Basis) eachChunk(ctx context.Context, lim work.Limits, rows Rows, do func(lo int, features *mat.Dense) error) error {
	n, _ := rows.X.Dims()
	step := min(n, ChunkRows(b.Size()))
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
	serial, head, rest := mat.Workers(1), dst.Slice(0, n, 0, b.Head), b.rank-b.Head
	if b.rank > 0 {
		if err := b.points.Rows(ctx, dst.Slice(0, n, 0, b.rank), rows.X.Slice(first, first+n, 0, p), serial); err != nil {
			return err
		}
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
			asm.Axpy(-1, explained.Row(i), dst.Row(i)[b.Head:b.rank])
		}
	}
	for i := range n {
		copy(dst.Row(i)[b.rank:], rows.Tail.Row(first+i))
		if rows.Weights != nil {
			asm.Scale(math.Sqrt(rows.Weights[first+i]), dst.Row(i))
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
