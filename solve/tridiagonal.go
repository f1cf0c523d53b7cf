package solve

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A tridiagonal is T of A = Hₙ₋₁⋯H₁·T·H₁⋯Hₙ₋₁. Row k of vectors makes Hₖ, and is zero
// from column k on.
type tridiagonal struct {
	diagonal, beside []float64 // beside[k] joins rows k−1 and k
	vectors          *mat.Dense
}

// A reduction works from the last row up, so that what is left is always a leading
// block, which half storage keeps together. Each reflection changes that block by
// −v·wᵀ − w·vᵀ. The changes are saved up, and applied as one product.
type reduction struct {
	*tridiagonal
	a           *panel.Lower
	changes     *mat.Dense // the saved w of row k is row k%saved
	partial     *mat.Dense // each band's part of A·v
	left, right asm.Panels // [V W] and [W V], once all are saved
}

// saved is the number of changes in a product. Deeper ones are faster, but each saved
// change costs every later row a few passes.
const saved = 16

// tridiagonalize gives each row a task that finds its reflection, and then one for each
// band of the matrix, whose product with v is most of the time. The steps are too
// short to start goroutines for, so all are tasks of one run and wait for each other.
func tridiagonalize(ctx context.Context, lim work.Limits, a *mat.Sym) (*tridiagonal, error) {
	n := a.Size()
	padded, bands := 8*panel.Count(n), min(1+n/384*3, 4)
	r := reduction{
		tridiagonal: &tridiagonal{make([]float64, n), make([]float64, n), mat.NewDense(n, padded, nil)},
		a:           (*panel.Lower)(a), changes: mat.NewDense(saved, padded, nil), partial: mat.NewDense(bands, padded, nil),
		left: panel.Rectangle(make([]float64, 2*saved*padded), 2*saved), right: panel.Rectangle(make([]float64, 2*saved*padded), 2*saved),
	}
	lim.Workers = min(lim.Goroutines(), bands)
	done := work.NewCounters(1 + bands) // the rows that each kind of task has finished
	err := lim.Quiet().Run(ctx, "", n*(1+bands), func(worker, task int) error {
		rows, band := task/(1+bands), task%(1+bands)-1
		if k := n - 1 - rows; band >= 0 {
			done.Await(0, rows+1)
			r.multiply(k, band)
		} else {
			for band := range bands {
				done.Await(1+band, rows)
			}
			r.reflect(k)
		}
		if done.Set(1+band, rows+1); worker == 0 && rows%saved == 0 {
			lim.Report("eigenvalues", 1-math.Pow(1-float64(rows)/float64(n), 3))
		}
		return nil
	})
	return r.tridiagonal, err
}

// pair returns the first columns of row k's v and w.
func (r *reduction) pair(k, width int) (v, w []float64) {
	return r.vectors.Row(k)[:width], r.changes.Row(k % saved)[:width]
}

// unapplied returns the end of the rows after k whose changes are still saved.
func (r *reduction) unapplied(k int) int { return min((k/saved+1)*saved, len(r.diagonal)) }

// reflect finishes the change of the row after k, and finds row k's reflection.
func (r *reduction) reflect(k int) {
	if k+1 < len(r.diagonal) {
		r.finish(k + 1)
	}
	v, _ := r.pair(k, 8*panel.Count(k+1))
	for j, row := 0, r.a.Row(k/8); j <= k; j++ {
		v[j] = row[8*j+k%8]
	}
	for j := k + 1; j < r.unapplied(k); j++ {
		vj, wj := r.pair(j, len(v))
		asm.Axpy(-vj[k], wj, v)
		asm.Axpy(-wj[k], vj, v)
	}
	r.diagonal[k] = v[k]
	if clear(v[k:]); k > 0 {
		r.beside[k] = householder(v[:k], k-1)
	}
}

// multiply finds a band's part of the product with row k's v. Bands have equal areas.
// If the changes have just been packed it applies them first, while the band is in cache.
func (r *reduction) multiply(k, band int) {
	bands, _ := r.partial.Dims()
	panels := panel.Count(k + 1)
	edge := func(band int) int { return int(float64(panels) * math.Sqrt(float64(band)/float64(bands))) }
	lo, hi := edge(band), edge(band+1)
	if r.packed(k+1) && hi > lo {
		r.apply(lo, min(hi, panels-1))
	}
	v, sum := r.vectors.Row(k), r.partial.Row(band)[:8*panels]
	clear(sum)
	for i := lo; i < hi; i++ {
		asm.PanelMul((*[8]float64)(sum[8*i:]), r.a.Row(i), v[:8*i+8])
		asm.PanelTMul(sum[:8*i], r.a.Row(i)[:64*i], (*[8]float64)(v[8*i:]))
	}
}

// packed reports whether row k is the last whose change is saved with its neighbours'.
func (r *reduction) packed(k int) bool { return k%saved == 0 && k < len(r.diagonal) }

// finish turns the bands' products into row k's w.
func (r *reduction) finish(k int) {
	v, w := r.pair(k, 8*panel.Count(k+1))
	clear(w)
	bands, _ := r.partial.Dims()
	for band := range bands {
		asm.Axpy(1, r.partial.Row(band)[:len(w)], w)
	}
	for j := k + 1; j < r.unapplied(k); j++ {
		vj, wj := r.pair(j, len(v))
		asm.Axpy(-asm.Dot(wj, v), vj, w)
		asm.Axpy(-asm.Dot(vj, v), wj, w)
	}
	if asm.Axpy(-asm.Dot(w, v)/2, v, w); !r.packed(k) {
		return
	}
	for i, m := range []*mat.Dense{r.vectors.Slice(k, r.unapplied(k), 0, k), r.changes.Slice(0, r.unapplied(k)-k, 0, k)} {
		panel.Pack(r.left.From(0, i*saved), saved, strided(m).T())
		panel.Pack(r.right.From(0, (1-i)*saved), saved, strided(m).T())
	}
	r.apply(k/8-1, k/8) // the next row is in this panel; the bands do the others
}

// apply subtracts the packed changes from panels [lo, hi).
func (r *reduction) apply(lo, hi int) {
	a := r.a.Panels()
	panel.Update(a.From(lo, 0), r.left.From(lo, 0), r.right, hi-lo, lo, 2*saved, -1)
	panel.UpdateLower(a.From(lo, 8*lo), r.left.From(lo, 0), r.right.From(lo, 0), hi-lo, 2*saved, -1)
}

// restore turns rows that are eigenvectors of T into those of A.
func (t *tridiagonal) restore(ctx context.Context, lim work.Limits, rows *mat.Dense) error {
	const block = 48 // of reflections, and of rows that stay in cache while all are applied
	count, n := rows.Dims()
	if count == 0 {
		return ctx.Err()
	}
	lim = lim.Sized(2 * float64(count) * float64(n) * float64(n))
	blocks := make([]reflectors, (n+block-1)/block)
	err := lim.Quiet().Split(ctx, "", n, block, func(_, lo, hi int) error {
		blocks[lo/block] = packReflectors(t.vectors.Slice(lo, hi, 0, 8*panel.Count(hi)))
		return nil
	})
	if err != nil {
		return err
	}
	defer func() {
		for _, b := range blocks {
			b.release()
		}
	}()
	return lim.Split(ctx, "eigenvalues", count, block, func(_, lo, hi int) error {
		m, part := panel.Count(hi-lo), strided(rows.Slice(lo, hi, 0, n))
		buf := scratch.Get(64 * m * panel.Count(n))
		defer scratch.Put(buf)
		x := panel.Rectangle(*buf, 8*panel.Count(n))
		panel.Pack(x, 8*panel.Count(n), part)
		for _, b := range blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.apply(x, m)
		}
		panel.Unpack(part, x)
		return nil
	})
}
