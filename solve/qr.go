package solve

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// LeastSquares is the problem of minimising ‖A·x − y‖, reduced to A·P = Q·R.
// Q is applied to y as it is found, and not kept.
type LeastSquares struct {
	// Kept lists the columns of A in the order of R. Their number is the rank,
	// and each of the other columns is a combination of them.
	Kept []int

	// Solution has a coefficient for each kept column.
	Solution []float64

	// Residual is ‖A·x − y‖ at the solution.
	Residual float64

	columns [][]float64 // of R, each down to its diagonal
}

// QR solves a least-squares problem of any shape by Householder reflections with
// column pivoting. It changes neither a nor y. A column is left out once it lies
// within tolerance of the span of those kept, so give the columns comparable norms,
// near 1. Of columns that are about equally independent, the first is kept.
func QR(ctx context.Context, a *mat.Dense, y []float64, tolerance float64, opts ...mat.Option) (*LeastSquares, error) {
	rows, cols := a.Dims()
	if len(y) != rows {
		panic(fmt.Sprintf("solve: the matrix has %d rows, and the vector %d", rows, len(y)))
	}
	lim := work.Resolve(opts)
	// A band is reduced to an eighth of its rows or less, in cache if columns are few.
	band := max(8*(cols+1), 1<<15/(cols+1)) &^ 7
	each := float64(min(rows, band)+8) * float64(cols+80)
	if err := lim.Reserve(fmt.Sprintf("the QR factors of %d×%d", rows, cols), 2*each+float64(rows)*float64(cols)/7); err != nil {
		return nil, err
	}
	lim.Workers = int(min(float64(lim.Goroutines()), float64(lim.Memory())/8/each))
	for done := rows <= cols; !done; lim = lim.Quiet() {
		done = len(y) <= band
		var err error
		if a, y, err = reduceBands(ctx, lim, a, y, band); err != nil {
			return nil, err
		}
	}
	return pivot(ctx, lim, a.Transpose(), slices.Clone(y), tolerance)
}

// reduceBands returns a shorter problem with the same solution and residual: the
// triangular factors of the bands of [a y], one below the other.
func reduceBands(ctx context.Context, lim work.Limits, a *mat.Dense, y []float64, band int) (*mat.Dense, []float64, error) {
	rows, cols := a.Dims()
	band = panel.Even(rows, band, 8)
	bands := (rows + band - 1) / band
	stack := mat.NewDense(bands*(cols+1), cols+1, nil)
	lim = lim.Sized(2 * float64(rows) * float64(cols) * float64(cols+40))
	inner := lim.Quiet()
	inner.Workers = max(lim.Workers/bands, 1)
	err := lim.Split(ctx, "factoring", rows, band, func(_, lo, hi int) error {
		top := lo / band * (cols + 1)
		return triangularize(ctx, inner, stack.Slice(top, top+min(cols+1, hi-lo), 0, cols+1), a.Slice(lo, hi, 0, cols), y[lo:hi])
	})
	y = make([]float64, bands*(cols+1))
	for i := range y {
		y[i] = stack.At(i, cols)
	}
	return stack.Slice(0, len(y), 0, cols), y, err
}

// triangularize sets r to the triangular factor of [a y], without pivoting. It
// works on the transpose, where a column is a row of a panel.
func triangularize(ctx context.Context, lim work.Limits, r, a *mat.Dense, y []float64) error {
	const block = 8 * asm.MR
	steps, cols := r.Dims()
	panels, length := panel.Count(cols), 8*panel.Count(len(y))
	buf := scratch.Get((8*panels + block) * length)
	defer scratch.Put(buf)
	x := panel.Rectangle(*buf, length)
	last := x.Panel(panels-1, 0, length)
	clear(last)
	panel.Pack(x, length, strided(a).T())
	for i, v := range y {
		last[8*i+(cols-1)%8] = v
	}
	for lo := 0; lo < steps; lo += block {
		hi := min(cols, lo+block)
		v := mat.NewDense(hi-lo, length-lo, (*buf)[8*panels*length:][:(hi-lo)*(length-lo)])
		panel.Unpack(strided(v), x.From(lo/8, lo))
		for k := range min(hi, steps) - lo {
			clear(v.Row(k)[:k])
			r.Set(lo+k, lo+k, householder(v.Row(k)[k:], 0))
			for j := k + 1; j < hi-lo; j++ {
				reflect(v.Row(k)[k&^7:], v.Row(j)[k&^7:])
				r.Set(lo+k, lo+j, v.At(j, k))
			}
		}
		if hi == cols {
			break
		}
		rest, count := x.From(hi/8, lo), min(hi, steps)-lo
		h := packReflectors(v.Slice(0, count, 0, length-lo))
		err := lim.Split(ctx, "", panels-hi/8, 2*asm.MR, func(_, from, to int) error {
			h.apply(rest.From(from, 0), to-from)
			return nil
		})
		if h.release(); err != nil {
			return err
		}
		panel.Unpack(strided(r.Slice(lo, lo+count, hi, cols)).T(), rest)
	}
	return nil
}

// pivot factors the matrix whose columns are the rows of a, destroying a and y.
// It takes the first column that is nearly as far from the span of the earlier ones
// as any. That reveals the rank almost as surely as taking the farthest, blames a
// dependence on the later column, and leaves a triangular matrix nothing to do.
func pivot(ctx context.Context, lim work.Limits, a *mat.Dense, y []float64, tolerance float64) (*LeastSquares, error) {
	const nearly = 1.0 / 64 // in squares
	type candidate struct {
		index       int
		left, exact float64 // its squared distance from the span, and that when last summed
	}
	cols, rows := a.Dims()
	rest, total := make([]candidate, cols), asm.Dot(y, y)
	for j := range rest {
		square := asm.Dot(a.Row(j), a.Row(j))
		rest[j], total = candidate{j, square, square}, total+square
	}
	if !(total <= math.MaxFloat64) {
		return nil, ErrNotFinite
	}
	ls := new(LeastSquares)
	for k := 0; k < rows; k++ {
		rest = slices.DeleteFunc(rest, func(c candidate) bool { return c.left <= tolerance*tolerance })
		if len(rest) == 0 {
			break
		}
		var farthest float64
		for _, c := range rest {
			farthest = max(farthest, c.left)
		}
		at := slices.IndexFunc(rest, func(c candidate) bool { return c.left >= nearly*farthest })
		index := rest[at].index
		rest = slices.Delete(rest, at, at+1)
		column, end := a.Row(index), rows
		for end > k+1 && column[end-1] == 0 {
			end--
		}
		v := column[k:end]
		diagonal := householder(v, 0)
		reflect(v, y[k:end])
		err := lim.Quiet().Sized(16*float64(len(rest))*float64(len(v))).Split(ctx, "", len(rest), 128, func(_, lo, hi int) error {
			for i := lo; i < hi; i++ {
				c := &rest[i]
				x := a.Row(c.index)[k:]
				reflect(v, x[:len(v)])
				if c.left -= x[0] * x[0]; c.left < 0x1p-20*c.exact { // cancellation has taken too many digits
					c.left = asm.Dot(x[1:], x[1:])
					c.exact = c.left
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		column[k] = diagonal
		ls.Kept, ls.columns = append(ls.Kept, index), append(ls.columns, column[:k+1])
	}
	rank := len(ls.Kept)
	ls.Solution, ls.Residual = y[:rank], math.Sqrt(asm.Dot(y[rank:], y[rank:]))
	for k, column := range slices.Backward(ls.columns) {
		y[k] /= column[k]
		asm.Axpy(-y[k], column[:k], y[:k])
	}
	return ls, ctx.Err()
}

// Factor returns Rᵀ as the Cholesky factor of AᵀA on the kept columns. It is more
// accurate than the one that [Cholesky] would find from that product.
func (ls *LeastSquares) Factor() *Factor {
	n := len(ls.columns)
	f := &Factor{l: panel.NewLower(n), inverse: make([]float64, 8*panel.Count(n))}
	signs := make([]float64, n)
	for i, column := range ls.columns {
		signs[i], f.inverse[i] = math.Copysign(1, column[i]), 1/math.Abs(column[i])
		for j, v := range column {
			*f.l.Element(i, j) = signs[j] * v
		}
	}
	return f
}
