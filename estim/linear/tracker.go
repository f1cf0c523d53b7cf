package linear

import (
	"context"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
)

// A tracker follows the residual r of a fold as coefficients change.
type tracker interface {
	// restart forgets the rounding errors of earlier moves.
	restart(coef []float64, set []int)
	// slope returns the inner product of term j with r.
	slope(j int) float64
	// move adds step to term j's coefficient.
	move(j int, step float64)
	// rss and heldSquares return ‖r‖² over the training rows and over the others.
	rss(coef []float64) float64
	heldSquares(coef []float64, set []int) float64
	// among returns the inner products of the terms.
	among(ctx context.Context, terms []int) (*mat.Sym, error)
	// costs returns the vector operations of a move, and of one of those products.
	costs() (move, product float64)
}

// A gramTracker keeps the slopes of all terms, at a cost that does not grow with the rows.
type gramTracker struct {
	f      *fold
	whole  *gramTracker // of the whole design
	gram   *mat.Dense
	slopes []float64
}

func (t *gramTracker) restart(coef []float64, _ []int) {
	copy(t.slopes, t.f.cov)
	for j, b := range coef {
		if b != 0 {
			t.move(j, b)
		}
	}
}

func (t *gramTracker) slope(j int) float64            { return t.slopes[j] }
func (t *gramTracker) move(j int, step float64)       { asm.Axpy(-step, t.gram.Row(j), t.slopes) }
func (t *gramTracker) costs() (move, product float64) { return float64(len(t.slopes) + 100), 10 }

func (t *gramTracker) rss(coef []float64) float64 {
	return t.f.total - asm.Dot(coef, t.f.cov) - asm.Dot(coef, t.slopes)
}

// heldSquares is the sum over all rows, less that over the training rows.
func (t *gramTracker) heldSquares(coef []float64, _ []int) float64 {
	whole, shift := t.whole.f, t.f.level-asm.Dot(t.f.mean, coef)
	all := whole.total - 2*asm.Dot(coef, whole.cov) + whole.mass*shift*shift
	for j, b := range coef {
		if b != 0 {
			// The lower triangle is enough. Its rows are cut at whole vectors, which are quicker.
			row, cut := t.whole.gram.Row(j), j&^7
			block := min(cut+8, len(coef))
			all += b * (2*asm.Dot(row[:cut], coef[:cut]) + asm.Dot(row[cut:block], coef[cut:block]))
		}
	}
	return max(all-t.rss(coef), 0)
}

func (t *gramTracker) among(_ context.Context, terms []int) (*mat.Sym, error) {
	buf := scratch.Get(len(terms) * len(terms))
	defer scratch.Put(buf)
	lower := mat.NewDense(len(terms), len(terms), *buf)
	for i, j := range terms {
		from, to := t.gram.Row(j), lower.Row(i)
		for c, k := range terms[:i+1] {
			to[c] = from[k]
		}
	}
	products, err := mat.NewSym(len(terms), t.f.lim.Option())
	if err == nil {
		products.SetLower(lower)
	}
	return products, err
}

// A rowTracker keeps the residual itself, for designs with many terms. The folds share
// the columns, which are not centred on any of them: r is rest + shift·root.
type rowTracker struct {
	f       *fold
	columns [][]float64 // only those in some working set
	rest    []float64   // zero in the rows held out
	shift   float64
}

func (t *rowTracker) restart(coef []float64, set []int) {
	t.rest, t.shift = append(t.rest[:0], t.f.target...), 0
	for _, j := range set {
		if coef[j] != 0 {
			t.move(j, coef[j])
		}
	}
}

func (t *rowTracker) slope(j int) float64 {
	return asm.Dot(t.columns[j], t.rest) + t.shift*t.f.mass*t.f.mean[j]
}

func (t *rowTracker) move(j int, step float64) {
	asm.Axpy(-step, t.columns[j], t.rest)
	clear(t.rest[t.f.lo:t.f.hi])
	t.shift += step * t.f.mean[j]
}

func (t *rowTracker) costs() (move, product float64) {
	return float64(2*t.f.N + 200), float64(t.f.N)/10 + 10
}

func (t *rowTracker) residual() []float64 {
	r := slices.Clone(t.rest)
	t.f.centre(r)
	return r
}

func (t *rowTracker) rss([]float64) float64 {
	r := t.residual()
	return asm.Dot(r, r)
}

func (t *rowTracker) heldSquares(coef []float64, set []int) float64 {
	held := make([]float64, t.f.hi-t.f.lo)
	for _, j := range set {
		asm.Axpy(coef[j], t.columns[j][t.f.lo:t.f.hi], held)
	}
	t.f.finish(held, t.f.lo, coef)
	return asm.Dot(held, held)
}

func (t *rowTracker) among(ctx context.Context, terms []int) (*mat.Sym, error) {
	buf := scratch.Get(len(terms) * t.f.N)
	defer scratch.Put(buf)
	centred := mat.NewDense(len(terms), t.f.N, *buf)
	for i, j := range terms {
		copy(centred.Row(i), t.columns[j])
		t.f.centre(centred.Row(i))
	}
	products, err := mat.NewSym(len(terms), t.f.lim.Option())
	if err != nil {
		return nil, err
	}
	return products, products.AddRowGram(ctx, 1, centred, mat.Workers(1))
}
