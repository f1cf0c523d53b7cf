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
		asm.Move(asm.Transposed, asm.Tiles{Data: t.values[i:], Line: t.stride, Step: 8 * t.stride},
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

// multiply sets c to a·bᵀ, by slabs that are deep, so that c is copied seldom.
func multiply(ctx context.Context, lim work.Limits, c, a, b panel.Strided) error {
	if c.Rows != a.Rows || c.Cols != b.Rows || a.Cols != b.Cols {
		panic(fmt.Sprintf("mat: a product of %d×%d and %d×%d does not give %d×%d", a.Rows, a.Cols, b.Cols, b.Rows, c.Rows, c.Cols))
	}
	if a.Cols == 0 {
		for i := range c.Rows {
			clear(c.Data[i*c.RowStep:][:c.Cols])
		}
	}
	const slabRows = 1536
	mc, nc := panel.Even(c.Rows, slabRows, 24), panel.Even(c.Cols, slabRows, 24)
	kc := slabDepth(mc+nc, a.Cols, 768)
	buf := slabs.Get((mc + nc) * kc)
	defer slabs.Put(buf)
	var phases []work.Phase
	for i := 0; i < c.Rows; i += mc {
		for j := 0; j < c.Cols; j += nc {
			for k := 0; k < a.Cols; k += kc {
				left, right := newSlab(*buf, b.Block(j, k, nc, kc)), newSlab((*buf)[nc*kc:], a.Block(i, k, mc, kc))
				phases = append(phases, left.packing(), right.packing(), multiplying(c.Block(i, j, mc, nc).T(), left, right, k > 0))
			}
		}
	}
	return lim.Sized(float64(c.Rows+16)*float64(c.Cols+16)*float64(2*a.Cols+40)).RunPhases(ctx, "multiplying", phases)
}

// multiplying sets ct to left·rightᵀ, or adds that to it. ct is the transpose of a
// row-major matrix, so a panel's column is 8 neighbours there and is copied as it is.
func multiplying(ct panel.Strided, left, right slab, add bool) work.Phase {
	side := panel.Side(max(left.panels, right.panels), 4)
	across := (left.panels + side - 1) / side
	return work.Phase{Tasks: across * ((right.panels + side - 1) / side), Do: func(task int) {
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
	}}
}
