package kern

import (
	"context"
	"fmt"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Matrix returns the kernel between every two rows of x. A matrix that would pass
// [mat.MaxMemory] gives a [*mat.MemoryError].
func Matrix(ctx context.Context, k Kernel, x *mat.Dense, bandwidth []float64, opts ...mat.Option) (*mat.Sym, error) {
	n, _ := x.Dims()
	if err := work.Resolve(opts).Reserve(fmt.Sprintf("a kernel matrix of %d rows", n), mat.SymValues(n)); err != nil {
		return nil, err
	}
	gram := (*mat.Sym)(panel.UnclearedLower(n))
	if err := Fill(ctx, gram, k, x, bandwidth, opts...); err != nil {
		return nil, err
	}
	return gram, nil
}

// Fill is [Matrix] into dst, which has as many rows as x.
func Fill(ctx context.Context, dst *mat.Sym, k Kernel, x *mat.Dense, bandwidth []float64, opts ...mat.Option) error {
	s, err := newSpace(k, x, bandwidth)
	if err != nil {
		return err
	}
	gram := checkGram(dst, x)
	t := s.tiler(x)
	err = t.eachBand(ctx, work.Resolve(opts), "building the kernel matrix", func(_, top, m int) error {
		return t.eachBlock(ctx, top, m, func(i, rows, j, cols int) {
			t.fill(t.form, gram.Panels().From(i, 8*j), i, rows, j, cols)
		})
	})
	if err != nil {
		return err
	}
	gram.ClearPadding()
	gram.Mirror()
	for i := 0; t.wide != nil && t.metric == asm.Squares && i < gram.Size(); i++ {
		*gram.Element(i, i) = 1 // the product leaves rounding error in a distance of 0
	}
	return nil
}

func checkGram(s *mat.Sym, x *mat.Dense) *panel.Lower {
	if n, _ := x.Dims(); s.Size() != n {
		panic(fmt.Sprintf("kern: a matrix of %d rows for %d points", s.Size(), n))
	}
	return (*panel.Lower)(s)
}

// A tiler computes tiles of a kernel matrix by the fastest way that is accurate.
type tiler struct {
	space
	x      *mat.Dense
	panels int

	wide   *wide // by a matrix product with left, or else
	left   asm.Panels
	placed []float64 // by fused kernels on these panels, or else
	points *Points   // row by row
}

func (s *space) tiler(x *mat.Dense) *tiler {
	n, _ := x.Dims()
	t := &tiler{space: *s, x: x, panels: panel.Count(n)}
	get := func(dst []float64, i int) { copy(dst, x.Row(i)) }
	if t.wide = s.newWide(n, get); t.wide != nil {
		t.left = panel.Rectangle(make([]float64, len(t.wide.points.Data)), t.wide.depth)
		t.wide.pack(t.left, n, get, false)
	} else if f := s.frame(x); f.near {
		t.placed = f.panels(x)
	} else {
		t.points = s.points(x)
	}
	return t
}

// band is the number of panels in a task, which share each block of points while it is in cache.
const band = 2 * asm.MR

func (t *tiler) bands() int { return (t.panels + band - 1) / band }

// eachBand runs do on each band of m panels from top on, the longest first.
func (t *tiler) eachBand(ctx context.Context, lim work.Limits, stage string, do func(index, top, m int) error) error {
	lim = lim.Sized(panel.LowerValues(8*t.panels) * t.pairFlops())
	err := lim.Quiet().Run(ctx, "", t.bands(), func(worker, task int) error {
		index := t.bands() - 1 - task
		if left := float64(index+1) / float64(t.bands()); worker == 0 {
			lim.Report(stage, 1-left*left)
		}
		return do(index, index*band, min(band, t.panels-index*band))
	})
	if err == nil {
		lim.Report(stage, 1)
	}
	return err
}

// blockTiles returns the width of a block: whole strips, whose points fill at most
// 128 KiB unless one strip is larger.
func (t *tiler) blockTiles() int { return min(max(256/len(t.scale), 1), 8) * asm.Strip / 8 }

// eachBlock cuts a band into blocks of rows×cols tiles from tile (i, j) on, up to
// and including the diagonal.
func (t *tiler) eachBlock(ctx context.Context, top, m int, do func(i, rows, j, cols int)) error {
	width := t.blockTiles()
	for j := 0; j <= top; j += width {
		if err := ctx.Err(); err != nil {
			return err
		}
		do(top, m, j, min(width, top+1-j))
	}
	for j := top + 1; j < top+m; j++ {
		do(j, top+m-j, j, 1)
	}
	return nil
}

// fill sets rows×cols tiles of dst to those of form f from tile (i, j) on.
func (t *tiler) fill(f form, dst asm.Panels, i, rows, j, cols int) {
	switch p := len(t.scale); {
	case t.wide != nil:
		t.wide.tiles(f, dst, t.left.From(i, 0), rows, j, cols)
	case t.points == nil:
		for r := range rows {
			asm.KernelTiles(f.profile, f.degree, dst.Panel(r, 0, 8*cols), t.placed[8*p*(i+r):][:8*p], t.placed[8*p*j:][:8*p*cols])
		}
	default:
		first := 8 * j / asm.Strip * asm.Strip
		skip, length := 8*j-first, min(8*(j+cols), t.points.n)-first
		buf := scratch.Get(8 * length)
		defer scratch.Put(buf)
		for r := range rows {
			used := min(8, t.points.n-8*(i+r))
			for k := range used {
				t.points.row(f, (*buf)[k*length:][:length], first, t.x.Row(8*(i+r)+k))
			}
			panel.Pack(dst.From(r, 0), 8*cols, panel.RowMajor((*buf)[skip:], used, length-skip, length))
		}
	}
}
