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

// A PivotError reports the row at which a matrix proved not to be positive definite.
type PivotError struct {
	Row int // counted from zero

	// Pivot is what the earlier rows left of the diagonal element. It is negative,
	// not finite, or so small a part of that element that it is only rounding error.
	Pivot float64
}

func (e *PivotError) Error() string {
	remedy := "add more to its diagonal (raise lambda) or remove repeated rows"
	if math.IsNaN(e.Pivot) || math.IsInf(e.Pivot, 0) {
		remedy = "it holds NaN, infinity or values that overflow"
	}
	return fmt.Sprintf("the matrix is not positive definite (pivot %.3g at row %d); %s", e.Pivot, e.Row, remedy)
}

// negligible is the size, relative to the least diagonal element, under which an
// element of a factor or inverse is set to zero. It is far below rounding error,
// and far enough above underflow that no product of two survivors is subnormal.
const negligible = 0x1p-300

// leastPivot returns the usual size of the rounding error in the pivot of row i.
func leastPivot(diagonal float64, i int) float64 {
	return math.Abs(diagonal) * 0x1p-52 * (2 + math.Sqrt(float64(i)))
}

// Cholesky factors a symmetric positive definite matrix as L·Lᵀ, in place: a's
// memory becomes the factor's, and after an error it holds neither. A matrix that is
// not positive definite to working precision, or holds NaN, gives a [*PivotError].
func Cholesky(ctx context.Context, a *mat.Sym, opts ...mat.Option) (*Factor, error) {
	n := a.Size()
	f := &Factor{l: (*panel.Lower)(a), inverse: make([]float64, 8*panel.Count(n))}
	c := factoring{Factor: f, ctx: ctx, panels: panel.Count(n), tiny: math.Inf(1)}
	for i := range n {
		// Until row i is reached, its place in inverse holds the least pivot to accept.
		d := a.At(i, i)
		f.inverse[i] = leastPivot(d, i)
		if d*negligible < c.tiny {
			c.tiny = d * negligible
		}
	}
	lim := work.Resolve(opts).Sized(math.Pow(float64(n), 3) / 3)
	c.side = panel.Side(c.panels, 10)
	if c.panels <= asm.Blocks().NC+asm.MR {
		c.side = max(c.panels, 1)
	}
	blocks := (c.panels + c.side - 1) / c.side
	c.done = work.NewCounters(blocks)
	err := lim.Quiet().Run(ctx, "", blocks*(blocks+1)/2, func(worker, task int) error {
		i, j := panel.LowerBlock(task, blocks)
		if err := c.block(i, j); err != nil {
			c.done.Abort()
			return err
		}
		if x := float64(j) / float64(blocks); worker == 0 {
			lim.Report("factoring", x*x*(3-2*x)) // the share of the operations left of column j
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	lim.Report("factoring", 1)
	return f, nil
}

// factoring is a left-looking factorisation by square blocks, each a task. Blocks
// are taken column after column, and one waits only for the blocks that it reads,
// when it comes to them. Workers thus run ahead into the next columns while a
// diagonal block is factored, and each block is written by one worker, in its cache.
type factoring struct {
	*Factor
	ctx          context.Context
	panels, side int
	tiny         float64
	done         *work.Counters // for each row of blocks, its finished columns
}

// block finishes Lᵢⱼ = (Aᵢⱼ − Σₖ Lᵢₖ·Lⱼₖᵀ)·Lⱼⱼ⁻ᵀ, or for i = j the factor of that difference.
func (c *factoring) block(i, j int) error {
	l, top, left := c.l.Panels(), i*c.side, j*c.side
	m, block := min(c.side, c.panels-top), l.From(top, 8*left)
	kc := panel.Even(8*left, asm.Blocks().KC, 8)
	for k := 0; k < 8*left; k += kc {
		depth := min(kc, 8*left-k)
		if !c.done.Await(i, k+depth) || !c.done.Await(j, k+depth) {
			return nil // the task that aborted has the error
		}
		if err := c.ctx.Err(); err != nil {
			return err
		}
		if i == j {
			panel.UpdateLower(block, l.From(top, k), l.From(top, k), m, depth, -1)
		} else {
			panel.Update(block, l.From(top, k), l.From(left, k), m, c.side, depth, -1)
		}
	}
	if i == j {
		if err := c.diagonalBlock(top, m); err != nil {
			return err
		}
	} else if c.done.Await(j, 8*(left+c.side)) {
		panel.Solve(block, l.From(left, 8*left), c.inverse[8*left:], m, c.side, c.tiny)
	}
	c.done.Set(i, 8*(left+c.side))
	return nil
}

// diagonalBlock factors m panels from top on, a row of tiles at a time.
func (c *factoring) diagonalBlock(top, m int) error {
	l, inverse := c.l.Panels().From(top, 8*top), c.inverse[8*top:]
	for i := 0; i < m; i += asm.MR {
		end := min(m, i+asm.MR)
		panel.Solve(l.From(i, 0), l, inverse, end-i, i, c.tiny)
		for j := i; j < end; j++ {
			panel.Update(l.From(j, 8*j), l.From(j, 0), l.From(j, 0), end-j, 1, 8*j, -1)
			if err := c.diagonalTile(top + j); err != nil {
				return err
			}
			if j+1 < end {
				asm.Solve(l.From(j+1, 8*j), l.From(j, 8*j), inverse[8*j:], end-j-1, 1, 0, c.tiny)
			}
		}
	}
	return nil
}

// diagonalTile factors the tile on the diagonal of a panel, and zeroes its upper triangle.
func (c *factoring) diagonalTile(index int) error {
	tile, inverse := c.l.Diagonal(index), (*[8]float64)(c.inverse[8*index:])
	for j := range min(8, c.l.Size()-8*index) {
		col := (*[8]float64)(tile[8*j:])
		pivot := col[j]
		if !(pivot > inverse[j] && pivot <= math.MaxFloat64) { // negated so that NaN fails
			return &PivotError{8*index + j, pivot}
		}
		root := math.Sqrt(pivot)
		scale := 1 / root
		for r, v := range col {
			if r < j || math.Abs(v) < c.tiny {
				v = 0
			}
			col[r] = v * scale
		}
		col[j], inverse[j] = root, scale
		for k := j + 1; k < 8; k++ {
			next, factor := (*[8]float64)(tile[8*k:]), col[k]
			for r := k; r < 8; r++ {
				next[r] -= col[r] * factor
			}
		}
	}
	return nil
}
