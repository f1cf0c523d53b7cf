package kern

import (
	"context"
	"fmt"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// BandwidthGradient sets dst[j] to Σ w_ab·∂K_ab/∂log hⱼ over all pairs of rows of x,
// where K is their kernel [Matrix]. With w the derivative of a criterion by K, that
// is the criterion's gradient. The kernel must be built in and not [Compact].
func BandwidthGradient(ctx context.Context, dst []float64, k Kernel, x *mat.Dense, bandwidth []float64, w *mat.Sym, opts ...mat.Option) error {
	s, err := newSpace(k, x, bandwidth)
	if err != nil {
		return err
	}
	if !s.smooth() {
		return fmt.Errorf("%w: the %s kernel has no gradient by its bandwidths", ErrParameter, s.name)
	}
	s.checkPoint(dst)
	weights, t, p := checkGram(w, x).Panels(), s.tiler(x), len(dst)
	placed := t.placed
	var rest []float64
	if placed == nil {
		var f frame
		f, rest = s.exact()
		placed = f.panels(x)
		for i, u := range placed { // so that a slope of 0 never meets a square of +Inf
			placed[i] = min(max(u, -1e150), 1e150)
		}
	}
	slope, factor := s.slope()
	partial := mat.NewDense(t.bands(), p, nil)
	err = t.eachBand(ctx, work.Resolve(opts), "differentiating the kernel matrix", func(index, top, m int) error {
		buf := scratch.Get(8*p + 64*m*t.blockTiles())
		defer scratch.Put(buf)
		sums := (*buf)[:8*p]
		clear(sums)
		err := t.eachBlock(ctx, top, m, func(i, rows, j, cols int) {
			block := panel.Rectangle((*buf)[8*p:], 8*cols)
			t.fill(slope, block, i, rows, j, cols)
			for r := range rows {
				g := block.Panel(r, 0, 8*cols)
				asm.Mul(g, g, weights.Panel(i+r, 8*j, 8*(j+cols)))
				if j+cols-1 == i+r { // a diagonal tile holds both (a, b) and (b, a)
					asm.Scale(0.5, g[len(g)-64:])
				}
				asm.Spread(s.metric, sums, g, placed[8*p*(i+r):][:8*p], placed[8*p*j:][:8*p*cols])
			}
		})
		for i, v := range sums {
			partial.Row(index)[i/8] += v
		}
		return err
	})
	clear(dst)
	for index := range t.bands() {
		asm.Axpy(2*factor, partial.Row(index), dst)
	}
	for j, r := range rest {
		if dst[j] *= r; s.metric != asm.Absolutes {
			dst[j] *= r
		}
	}
	return err
}
