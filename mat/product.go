package mat

import (
	"context"
	"fmt"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
)

// Mul sets dst to a·b.
func Mul(ctx context.Context, dst, a, b *Dense, opts ...Option) error {
	return multiply(ctx, work.Resolve(opts), dst.strided(), a.strided(), b.strided().T())
}

// MulT sets dst to a·bᵀ.
func MulT(ctx context.Context, dst, a, b *Dense, opts ...Option) error {
	return multiply(ctx, work.Resolve(opts), dst.strided(), a.strided(), b.strided())
}

// TMul sets dst to aᵀ·b.
func TMul(ctx context.Context, dst, a, b *Dense, opts ...Option) error {
	return multiply(ctx, work.Resolve(opts), dst.strided(), a.strided().T(), b.strided().T())
}

// MulVec sets dst to m·x.
func (m *Dense) MulVec(dst, x []float64) {
	checkLen("MulVec", dst, m.rows)
	checkLen("MulVec", x, m.cols)
	for i := range dst {
		dst[i] = asm.Dot(m.Row(i), x)
	}
}

// TMulVec sets dst to mᵀ·x.
func (m *Dense) TMulVec(dst, x []float64) {
	checkLen("TMulVec", dst, m.cols)
	checkLen("TMulVec", x, m.rows)
	clear(dst)
	for i, v := range x {
		asm.Axpy(v, m.Row(i), dst)
	}
}

// Transpose returns a new matrix that holds mᵀ.
func (m *Dense) Transpose() *Dense {
	t := NewDense(m.cols, m.rows, nil)
	rows, cols := m.rows&^7, m.cols&^7
	for i := 0; i < rows && cols > 0; i += 8 {
		asm.Transpose(asm.Tiles{Data: t.values[i:], Line: t.stride, Step: 8 * t.stride},
			asm.Tiles{Data: m.values[i*m.stride:], Line: m.stride, Step: 8}, cols/8)
	}
	for i := range m.rows {
		if i == rows {
			cols = 0
		}
		for j, v := range m.Row(i)[cols:] {
			t.values[(cols+j)*t.stride+i] = v
		}
	}
	return t
}

func (m *Dense) strided() panel.Strided { return panel.RowMajor(m.values, m.rows, m.cols, m.stride) }

func checkLen(op string, v []float64, want int) {
	if len(v) != want {
		panic(fmt.Sprintf("mat: %s needs a vector of length %d, not %d", op, want, len(v)))
	}
}

// Operands are packed a slab at a time: at most slabRows rows, and about
// slabValues values (4 MiB, to stay in the last cache) unless that is under two
// passes deep.
const (
	slabRows   = 2048
	slabValues = 1 << 19
)

var slabs, blocks work.Scratch

func slabDepth(rows, depth int) int {
	return panel.Even(depth, max(2*asm.Blocks().KC, slabValues/rows), 8)
}

// A slab is a packed part of an operand.
type slab struct {
	asm.Panels
	source        panel.Strided
	panels, depth int
}

// packSlabs packs the sources, which have the same number of columns, into one
// buffer that the caller gives back to slabs.
func packSlabs(ctx context.Context, lim work.Limits, sources ...panel.Strided) ([]slab, *[]float64, error) {
	depth, total := panel.Depth(sources[0].Cols), 0
	for _, s := range sources {
		total += panel.Count(s.Rows)
	}
	buf := slabs.Get(8 * total * depth)
	packed, free := make([]slab, len(sources)), *buf
	for i, s := range sources {
		packed[i] = slab{panel.Rectangle(free, depth), s, panel.Count(s.Rows), depth}
		free = free[8*packed[i].panels*depth:]
	}
	// A task takes a block whose long side lies along the source's memory.
	rows, cols := 64, depth
	if sources[0].ColStep != 1 {
		rows, cols = 512, 64
	}
	type piece struct{ slab, i, k int }
	var pieces []piece
	for n, s := range sources {
		for k := 0; k < s.Cols; k += cols {
			for i := 0; i < s.Rows; i += rows {
				pieces = append(pieces, piece{n, i, k})
			}
		}
	}
	err := lim.Quiet().Sized(40*float64(len(*buf))).Run(ctx, "", len(pieces), func(_, task int) error {
		p := pieces[task]
		s := packed[p.slab]
		panel.Pack(s.From(p.i/8, p.k), min(cols, depth-p.k), s.source.Block(p.i, p.k, rows, cols))
		return nil
	})
	return packed, buf, err
}

// multiply sets c to a·bᵀ.
func multiply(ctx context.Context, lim work.Limits, c, a, b panel.Strided) error {
	if c.Rows != a.Rows || c.Cols != b.Rows || a.Cols != b.Cols {
		panic(fmt.Sprintf("mat: a product of %d×%d and %d×%d does not give %d×%d", a.Rows, a.Cols, b.Cols, b.Rows, c.Rows, c.Cols))
	}
	if a.Cols == 0 {
		for i := range c.Rows {
			clear(c.Data[i*c.RowStep:][:c.Cols])
		}
	}
	mc, nc := panel.Even(c.Rows, slabRows, 24), panel.Even(c.Cols, slabRows, 24)
	kc := slabDepth(mc+nc, a.Cols)
	done, total := 0.0, float64(c.Rows)*float64(c.Cols)*float64(a.Cols)
	for i := 0; i < c.Rows; i += mc {
		for j := 0; j < c.Cols; j += nc {
			for k := 0; k < a.Cols; k += kc {
				part := c.Block(i, j, mc, nc)
				if err := multiplySlabs(ctx, lim.Quiet(), part, a.Block(i, k, mc, kc), b.Block(j, k, nc, kc), k > 0); err != nil {
					return err
				}
				done += float64(part.Rows) * float64(part.Cols) * float64(min(kc, a.Cols-k))
				lim.Report("multiplying", done/total)
			}
		}
	}
	return ctx.Err()
}

// multiplySlabs sets c to a·bᵀ, or adds that to it. It computes the transpose,
// whose panels are 8 neighbours in a row of c, and so are copied out as they are.
func multiplySlabs(ctx context.Context, lim work.Limits, c, a, b panel.Strided, add bool) error {
	packed, buf, err := packSlabs(ctx, lim, b, a)
	defer slabs.Put(buf)
	if err != nil {
		return err
	}
	left, right, ct := packed[0], packed[1], c.T()
	side := panel.Side(max(left.panels, right.panels), 4)
	across := (left.panels + side - 1) / side
	lim = lim.Sized(float64(c.Rows) * float64(c.Cols) * float64(2*left.depth+40))
	return lim.Run(ctx, "", across*((right.panels+side-1)/side), func(_, task int) error {
		i, j := task%across*side, task/across*side
		m, n := min(side, left.panels-i), min(side, right.panels-j)
		scratch := blocks.Get(64 * m * n)
		defer blocks.Put(scratch)
		tiles, out := panel.Rectangle(*scratch, 8*n), ct.Block(8*i, 8*j, 8*m, 8*n)
		if add {
			panel.Pack(tiles, 8*n, out)
		} else {
			clear(*scratch)
		}
		panel.Update(tiles, left.From(i, 0), right.From(j, 0), m, n, left.depth, 1)
		panel.Unpack(out, tiles)
		return nil
	})
}
