package kern

import (
	"context"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/mat"
)

// With many columns, distances come from a matrix product, at half the operations
// and a fraction of the loads: ‖a−b‖² is the inner product of (a, ‖a‖², 1) and
// (−2b, 1, ‖b‖²). That cancels, with an error near √p·ε·(‖a‖²+‖b‖²), so it is used
// only for points whose squared norm, from the columns' means, is within maxNorm.
// The kernel's relative error is then under 1e-12.
const (
	wideColumns = 24
	maxNorm     = 256
	wideQueries = 96 // in a task, and the fewest that repay packing the points
)

// wide is a set of points packed as the right side of that product.
type wide struct {
	frame
	n, depth int
	points   asm.Panels
}

// newWide returns nil if the product does not apply to the n points that get copies out.
func (s *space) newWide(n int, get func(dst []float64, i int)) *wide {
	p := len(s.scale)
	if !s.smooth() || s.metric == asm.Absolutes || p < wideColumns || n == 0 {
		return nil
	}
	w := &wide{frame: frame{space: *s, centre: make([]float64, p)}, n: n, depth: panel.Depth(p + 2)}
	point := make([]float64, p)
	for i := 0; i < n && s.metric == asm.Squares; i++ {
		get(point, i)
		asm.Axpy(1/float64(n), point, w.centre)
	}
	w.points = panel.Rectangle(make([]float64, 8*panel.Count(n)*w.depth), w.depth)
	if !w.pack(w.points, n, get, true) {
		return nil
	}
	return w
}

func (ps *Points) wide(queries int) *wide {
	if queries < wideQueries/2 {
		return nil
	}
	return ps.newWide(ps.n, ps.get)
}

// pack writes n points as one side of the product, and reports whether all are within maxNorm.
func (w *wide) pack(dst asm.Panels, n int, get func(dst []float64, i int), right bool) bool {
	p := len(w.scale)
	buf := scratch.Get(8 * w.depth)
	defer scratch.Put(buf)
	clear(*buf)
	for first := 0; first < n; first += 8 {
		rows := min(8, n-first)
		for r := range rows {
			row := (*buf)[r*w.depth:]
			u := row[:p]
			get(u, first+r)
			asm.Axpy(-1, w.centre, u)
			asm.Mul(u, u, w.scale)
			if w.metric == asm.Products {
				continue
			}
			norm := asm.Dot(u, u)
			if !(norm <= maxNorm) {
				return false
			}
			if row[p], row[p+1] = norm, 1; right {
				asm.Scale(-2, u)
				row[p], row[p+1] = 1, norm
			}
		}
		panel.Pack(dst.From(first/8, 0), w.depth, panel.RowMajor(*buf, rows, w.depth, w.depth))
	}
	return true
}

// tiles sets m×n tiles of dst to the kernel f between the panels of left and the points
// from panel first on.
func (w *wide) tiles(f form, dst, left asm.Panels, m, first, n int) {
	for i := range m {
		clear(dst.Panel(i, 0, 8*n))
	}
	panel.Update(dst, left, w.points.From(first, 0), m, n, w.depth, 1)
	for i := range m {
		asm.ApplyDegree(f.profile, f.degree, dst.Panel(i, 0, 8*n))
	}
}

// cross gives visit the kernel values of queries [lo, hi), unless one is too far out.
func (w *wide) cross(ctx context.Context, queries *mat.Dense, lo, hi int, visit func(query, first int, values []float64)) (done bool, err error) {
	w.checkPoint(queries.Row(lo))
	m, nc := panel.Count(hi-lo), asm.Blocks().NC
	buf := scratch.Get(8 * m * (w.depth + 16*nc))
	defer scratch.Put(buf)
	block, rows := panel.Rectangle(*buf, 8*nc), (*buf)[64*m*nc:]
	left := panel.Rectangle((*buf)[128*m*nc:], w.depth)
	if !w.pack(left, hi-lo, func(dst []float64, i int) { copy(dst, queries.Row(lo+i)) }, false) {
		return false, nil
	}
	for first := 0; first < w.n && ctx.Err() == nil; first += 8 * nc {
		count := min(8*nc, w.n-first)
		w.tiles(w.form, block, left, m, first/8, panel.Count(count))
		panel.Unpack(panel.RowMajor(rows, hi-lo, count, 8*nc), block)
		for i := range hi - lo {
			visit(lo+i, first, rows[8*nc*i:][:count])
		}
	}
	return true, ctx.Err()
}
