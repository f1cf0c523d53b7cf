package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A penalty is the elastic net's λ, in the design's units, and its α.
type penalty struct{ lambda, mix float64 }

// A pursuit takes all folds along a path of penalties in step. With many terms, each
// works on the few that are likely to matter, and one product with the design checks
// all the others for every fold at once.
type pursuit struct {
	*design
	folds    []*fold
	descents []*descent
	leastRSS float64 // of least squares on all of many terms; 0 if that is not known

	// These are nil if the folds have all inner products.
	columns [][]float64
	packed  *packedDesign
	slopes  *mat.Dense // of every term, a row for each fold
}

func (d *design) newPursuit(ctx context.Context) (*pursuit, error) {
	q, count := len(d.terms), max(len(d.cuts), 1)
	form := byColumns
	if 2*q <= d.N+64 && d.reserve("", d.foldSpace(primal)+float64(2*count)*float64(q)*float64(q)) == nil {
		form = primal
	} else if err := d.reserve("the path", d.foldSpace(form)+2*float64(d.N)*float64(q+8)); err != nil {
		return nil, err
	}
	folds, err := d.newFolds(ctx, form, q*q)
	if err != nil {
		return nil, err
	}
	p := &pursuit{design: d, folds: folds}
	if form != primal {
		p.columns, p.slopes = make([][]float64, q), mat.NewDense(count, q, nil)
		if p.packed, err = d.pack(ctx); err != nil {
			return nil, err
		}
	}
	p.descents = make([]*descent, count)
	grams := make([]gramTracker, count)
	err = d.lim.Quiet().Sized(100*d.foldSpace(form)).Run(ctx, "", count, func(_, i int) error {
		f := folds[i]
		p.descents[i] = newDescent(f, &rowTracker{f: f, columns: p.columns})
		if form == primal {
			grams[i] = gramTracker{f, &grams[0], mat.NewDense(q, q, f.space[int(mat.SymValues(q)):][:q*q]), make([]float64, q)}
			f.inner.CopyTo(grams[i].gram)
			p.descents[i].tracker, p.descents[i].set, p.descents[i].slopes = &grams[i], indices.Sequence[int](q), grams[i].slopes
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if form == primal && q > 64 && 2*q < d.N {
		gram, along := folds[0].inner.Clone(), make([]float64, q)
		gram.AddDiag(1e-12 * float64(d.N)) // for dependent terms
		if factor, _ := solve.Cholesky(ctx, gram, d.lim.Quiet().Option()); factor != nil {
			factor.ForwardVec(along, folds[0].cov)
			p.leastRSS = folds[0].total - asm.Dot(along, along)
		}
	}
	return p, p.resume(ctx, nil)
}

// threshold returns the least λ·α at which the whole design's coefficients are all zero.
func (p *pursuit) threshold() float64 {
	return max(floats.Largest(p.descents[0].cov), 1e-30) / float64(p.N)
}

// resume starts a new path from the folds' given coefficients, or from zero.
func (p *pursuit) resume(ctx context.Context, coefs [][]float64) error {
	for i, f := range p.descents {
		f.recent = [2]float64{}
		if clear(f.coef); coefs != nil {
			copy(f.coef, coefs[i])
		}
		if p.packed != nil {
			f.set = nonzero(f.coef)
			f.restart(f.coef, f.set)
			copy(p.slopes.Row(i), f.cov)
		}
	}
	if p.packed == nil || coefs == nil {
		return nil
	}
	return p.screen(ctx)
}

// advance solves every fold at each of the next penalties, and calls visit, which may be
// nil, after each. Only the last visit of a fold at a penalty counts. It reports whether
// all converged at the end.
func (p *pursuit) advance(ctx context.Context, path []penalty, tolerance float64, visit func(fold, step int)) (bool, error) {
	converged := make([]bool, len(p.descents))
	solve := func(i, step int) (err error) {
		if converged[i], err = p.descents[i].minimise(ctx, tolerance); visit != nil {
			visit(i, step)
		}
		return err
	}
	if p.packed == nil { // the folds have no need to wait for each other
		q := float64(len(p.terms))
		err := p.lim.Quiet().Sized(40*q*(q+100)*float64(len(path)*len(p.descents))).Run(ctx, "", len(p.descents), func(_, i int) (err error) {
			for step := 0; step < len(path) && err == nil; step++ {
				p.descents[i].aim(path[step])
				err = solve(i, step)
			}
			return err
		})
		return !slices.Contains(converged, false), err
	}
	for step, at := range path {
		pending, moves := indices.Sequence[int](len(p.descents)), 0.0
		for i, f := range p.descents {
			// The strong rule: a slope seldom grows faster than λ falls (Tibshirani and others, 2012).
			f.aim(at)
			f.set = nonzero(f.coef)
			p.admit(i, max(f.l1-f.mass*at.mix*max(f.recent[1]-at.lambda, 0), 0.8*f.l1))
			cost, _ := f.costs()
			moves += cost * float64(len(f.set))
		}
		for len(pending) > 0 {
			err := p.lim.Quiet().Sized(40*moves).Run(ctx, "", len(pending), func(_, task int) error { return solve(pending[task], step) })
			if err == nil {
				err = p.screen(ctx)
			}
			if err != nil {
				return false, err
			}
			pending = slices.DeleteFunc(pending, func(i int) bool { return p.admit(i, p.descents[i].l1*(1+tolerance)) == 0 })
		}
	}
	return !slices.Contains(converged, false), nil
}

// admit adds to fold i's working set the terms whose slope exceeds bound, and returns their number.
func (p *pursuit) admit(i int, bound float64) int {
	f := p.descents[i]
	before, next := len(f.set), 0
	for j, slope := range p.slopes.Row(i) {
		if next < before && f.set[next] == j {
			next++
		} else if math.Abs(slope) > bound && f.norms[j] > 0 {
			if f.set = append(f.set, j); p.columns[j] == nil {
				p.columns[j] = p.packed.column(j)
			}
		}
	}
	slices.Sort(f.set)
	return len(f.set) - before
}

// screen finds the slope of every term in every fold.
func (p *pursuit) screen(ctx context.Context) error {
	buf := scratch.Get(len(p.descents) * p.N)
	defer scratch.Put(buf)
	residuals := mat.NewDense(len(p.descents), p.N, *buf)
	for i, f := range p.descents {
		copy(residuals.Row(i), f.tracker.(*rowTracker).residual())
	}
	return p.packed.products(ctx, p.slopes, residuals)
}

// A packedDesign is zᵀ in the product kernel's layout. Its products are with a few
// vectors each, and packing it every time would take longer than they do.
type packedDesign struct {
	*design
	values []float64
}

func (d *design) pack(ctx context.Context) (*packedDesign, error) {
	q, depth := len(d.terms), panel.Depth(d.N)
	p := &packedDesign{d, panel.Zeros(8 * panel.Count(q) * depth)}
	values, stride := d.z.Raw()
	transposed := panel.RowMajor(values, d.N, q, stride).T()
	return p, d.lim.Quiet().Sized(40*float64(len(p.values))).Split(ctx, "", q, 128, func(_, lo, hi int) error {
		panel.Pack(panel.Rectangle(p.values, depth).From(lo/8, 0), depth, transposed.Block(lo, 0, hi-lo, d.N))
		return nil
	})
}

func (p *packedDesign) column(j int) []float64 {
	from, column := panel.Rectangle(p.values, panel.Depth(p.N)).Panel(j/8, 0, p.N), make([]float64, p.N)
	for i := range column {
		column[i] = from[8*i+j%8]
	}
	return column
}

// products sets dst to vectors·z. Neither has gaps between its rows.
func (p *packedDesign) products(ctx context.Context, dst, vectors *mat.Dense) error {
	count, q := dst.Dims()
	depth, width := panel.Depth(p.N), panel.Count(count)
	buf := scratch.Get(8 * width * depth)
	defer scratch.Put(buf)
	right := panel.Rectangle(*buf, depth)
	values, _ := vectors.Raw()
	panel.Pack(right, depth, panel.RowMajor(values, count, p.N, p.N))
	values, _ = dst.Raw()
	out := panel.RowMajor(values, count, q, q).T()
	const terms = 96
	return p.lim.Quiet().Sized(40*float64(len(p.values))).Split(ctx, "", q, terms, func(_, lo, hi int) error {
		sums := scratch.Get(terms * 8 * width)
		defer scratch.Put(sums)
		clear(*sums)
		tiles := panel.Rectangle(*sums, 8*width)
		panel.Update(tiles, panel.Rectangle(p.values, depth).From(lo/8, 0), right, panel.Count(hi-lo), width, depth, 1)
		panel.Unpack(out.Block(lo, 0, hi-lo, count), tiles)
		return nil
	})
}
