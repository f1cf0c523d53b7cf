package solve

import (
	"context"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Factor is the lower triangular L of A = L·Lᵀ. Its methods are safe for
// concurrent use, except [Factor.Inverse]. In the solves, dst may be y.
type Factor struct {
	l       *panel.Lower
	inverse []float64 // the reciprocals of L's diagonal, and zeros to fill the last panel
}

// Size returns the number of rows.
func (f *Factor) Size() int { return f.l.Size() }

// At returns the element of L in row i and column j.
func (f *Factor) At(i, j int) float64 {
	if v := *f.l.Element(max(i, j), min(i, j)); j <= i {
		return v
	}
	return 0
}

// LogDet returns the natural logarithm of A's determinant.
func (f *Factor) LogDet() float64 {
	// One logarithm serves for all: multiply the mantissas, and add the exponents.
	product, exponent := 1.0, 0
	for i := range f.Size() {
		var e int
		product, e = math.Frexp(product * *f.l.Element(i, i))
		exponent += e
	}
	return 2 * (math.Log(product) + float64(exponent)*math.Ln2)
}

// SolveVec sets dst to A⁻¹y.
func (f *Factor) SolveVec(dst, y []float64) {
	f.ForwardVec(dst, y)
	f.BackwardVec(dst, dst)
}

// ForwardVec sets dst to L⁻¹y.
func (f *Factor) ForwardVec(dst, y []float64) {
	f.checkLen(len(dst))
	f.checkLen(len(y))
	for i := range panel.Count(len(y)) {
		var sum [8]float64
		asm.PanelMul(&sum, f.l.Row(i)[:64*i], dst[:8*i])
		tile := f.l.Diagonal(i)
		for j := range min(8, len(y)-8*i) {
			x := (y[8*i+j] - sum[j]) * f.inverse[8*i+j]
			dst[8*i+j] = x
			for r := j + 1; r < 8; r++ {
				sum[r] += tile[8*j+r] * x
			}
		}
	}
}

// BackwardVec sets dst to L⁻ᵀy.
func (f *Factor) BackwardVec(dst, y []float64) {
	f.checkLen(len(dst))
	f.checkLen(len(y))
	copy(dst, y)
	for i := panel.Count(len(y)) - 1; i >= 0; i-- {
		var negated [8]float64
		tile := f.l.Diagonal(i)
		for j := min(8, len(y)-8*i) - 1; j >= 0; j-- {
			x := dst[8*i+j]
			for r := 7; r > j; r-- {
				x += tile[8*j+r] * negated[r]
			}
			x *= f.inverse[8*i+j]
			dst[8*i+j], negated[j] = x, -x
		}
		asm.PanelTMul(dst[:8*i], f.l.Row(i)[:64*i], &negated)
	}
}

// ForwardRows overwrites each row of b with L⁻¹ times that row. It is many times
// faster than [Factor.ForwardVec] on each.
func (f *Factor) ForwardRows(ctx context.Context, b *mat.Dense, opts ...mat.Option) error {
	rows, cols := b.Dims()
	f.checkLen(cols)
	if cols == 0 {
		return ctx.Err()
	}
	values, stride := b.Raw()
	n, step := panel.Count(cols), 8*panel.Side(panel.Count(rows), 8)
	lim := f.limit(opts, step, float64(rows)*float64(cols)*float64(cols+80))
	return lim.Split(ctx, "solving", rows, step, func(_, lo, hi int) error {
		part, m := panel.RowMajor(values[lo*stride:], hi-lo, cols, stride), panel.Count(hi-lo)
		buf := scratch.Get(64 * m * n)
		defer scratch.Put(buf)
		x := panel.Rectangle(*buf, 8*n)
		panel.Pack(x, 8*n, part)
		err := f.solvePanels(ctx, x, m, 0, 0)
		panel.Unpack(part, x)
		return err
	})
}

var scratch work.Scratch

// limit returns the limits for tasks that each hold that many rows of scratch
// space: all workers' together may take an eighth of the memory allowed.
func (f *Factor) limit(opts []mat.Option, rows int, flops float64) work.Limits {
	lim := work.Resolve(opts).Sized(flops)
	affordable := lim.Memory() / 8 / (8 * int64(rows) * int64(f.Size()+8))
	lim.Workers = int(min(int64(lim.Workers), max(affordable, 2)))
	return lim
}

// solvePanels overwrites m panels x with x·L⁻ᵀ. x starts at the column of tile
// first, and is taken to be zero to the left of that.
func (f *Factor) solvePanels(ctx context.Context, x asm.Panels, m, first int, tiny float64) error {
	l, n := f.l.Panels().From(first, 8*first), panel.Count(f.Size())-first
	nc := panel.Even(n, asm.Blocks().NC, 1)
	for j := 0; j < n; j += nc {
		if err := ctx.Err(); err != nil {
			return err
		}
		panel.SolveBlock(x, l, f.inverse[8*first:], m, j, min(n, j+nc), tiny)
	}
	return nil
}

func (f *Factor) checkLen(n int) {
	if n != f.Size() {
		panic(fmt.Sprintf("solve: the factor has %d rows, and the vector %d", f.Size(), n))
	}
}
