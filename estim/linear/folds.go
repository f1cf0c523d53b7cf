package linear

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A form is the way in which the folds' problems are posed.
type form int

const (
	byColumns form = iota // inner products of columns are found as they are needed
	primal                // each fold has the inner products of all columns
	dual                  // the folds share those of all rows, and a coefficient stands for a row
)

// A fold is the design without rows [lo, hi), centred again on the rest. Its columns
// keep the scales of the whole design, which say nothing about the target.
type fold struct {
	*design
	lo, hi int

	basis *mat.Dense // z·zᵀ in the dual form; otherwise nil, and the basis that coefficients multiply is z
	mass  float64    // the training rows' weight
	mean  []float64  // of the basis's columns; zero with no intercept
	level float64    // of the target, likewise

	target []float64 // centred, and zero in the rows held out; the primal form has no use for it
	total  float64   // the sum of its squares
	cov    []float64 // zᵀ·target, unless dual
	norms  []float64 // the squares of each centred term; zero for one that is constant here, and if dual
	inner  *mat.Sym  // of the centred columns if primal; of the whole design's rows if dual; see also shareProducts
	form   form
	space  []float64 // if primal, for inner and then spare; its contents are arbitrary
}

// newFolds returns the whole design as a fold, and then the folds, if rows are held out.
// In the primal form, each gets that many spare values.
func (d *design) newFolds(ctx context.Context, form form, spare int) ([]*fold, error) {
	folds := []*fold{{design: d, form: form}}
	for k := 1; k < len(d.cuts); k++ {
		folds = append(folds, &fold{design: d, lo: d.cuts[k-1], hi: d.cuts[k], form: form})
	}
	whole, held := folds[0], folds[1:]
	err := d.reserve("the folds", d.foldSpace(form))
	if err == nil && !d.streams(form) {
		err = d.store(ctx)
	}
	if err != nil {
		return nil, err
	}
	if form == primal { // in one block, so that it gets huge pages
		each := int(mat.SymValues(len(d.terms))) + 8*panel.Count(spare)
		block := d.borrow(&foldBlocks, len(folds)*each)
		for k, f := range folds {
			f.space = block[k*each:][:each]
		}
	}
	if form == dual || form == primal && len(held) == 0 {
		if whole.inner, err = d.gram(ctx, form == dual); err != nil {
			return nil, err
		}
	}
	size := len(d.terms)
	if form == dual {
		size, whole.basis = d.N, mat.NewDense(d.N, d.N, nil)
		whole.inner.CopyTo(whole.basis)
	}

	// Each row is visited once, for the sums over its own fold. A fold's problem is the total less those.
	lim := d.lim.Sized(float64(d.N) * float64(size) * float64(size+40))
	err = lim.Run(ctx, "forming the folds", len(held), func(_, k int) (err error) {
		f := held[k]
		if form != primal {
			f.basis, f.inner = whole.basis, whole.inner
			f.sum(f.lo, f.hi)
			return nil
		}
		f.inner, f.norms = (*mat.Sym)(panel.LowerIn(f.space, size)), make([]float64, size)
		f.mean, f.cov, err = d.subtractProducts(ctx, share(lim, len(held)), f.inner, f.lo, f.hi)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(held) == 0 && form != dual {
		whole.sum(0, d.N)
	} else {
		whole.cov, whole.norms = make([]float64, size), make([]float64, size)
	}
	if form == primal && len(held) > 0 {
		whole.inner = (*mat.Sym)(panel.LowerIn(whole.space, size))
	}
	for _, f := range held {
		asm.Axpy(1, f.norms, whole.norms)
		if asm.Axpy(1, f.cov, whole.cov); form == primal {
			whole.inner.Add(-1, f.inner)
		}
	}
	for j := 0; j < size && form == primal; j++ {
		whole.norms[j] = whole.inner.At(j, j)
	}
	whole.mean, whole.mass, whole.target, whole.total = make([]float64, size), float64(d.N), d.y, asm.Dot(d.y, d.y)
	return folds, lim.Quiet().Run(ctx, "", len(held), func(_, k int) error {
		held[k].subtractFrom(whole)
		return nil
	})
}

// streams reports whether folds of that form do without the stored columns.
func (d *design) streams(form form) bool { return form == primal && d.holdOut }

// foldSpace returns the number of values that newFolds allocates.
func (d *design) foldSpace(form form) float64 {
	count, n := float64(max(len(d.cuts), 1)), float64(d.N)
	q := float64(len(d.terms))
	space := count * (n + 3*q)
	if d.z == nil && d.streams(form) {
		space += q * min(n, count*float64(d.blockRows()))
	} else if d.z == nil {
		space += q * n
	}
	switch form {
	case primal:
		space += count * mat.SymValues(len(d.terms))
	case dual:
		space += mat.SymValues(d.N) + n*n
	}
	return space
}

// share returns the limits for each of some tasks that run at once.
func share(lim work.Limits, tasks int) work.Limits {
	lim.Workers = max(lim.Goroutines()/tasks, 1)
	return lim.Quiet()
}

// held gives do the rows of the basis that are held out, a block at a time.
func (f *fold) held(ctx context.Context, do func(first int, rows *mat.Dense) error) error {
	if f.form == dual {
		return do(f.lo, f.basis.Slice(f.lo, f.hi, 0, f.N))
	}
	return f.inBlocks(ctx, f.lo, f.hi, do)
}

// sum sets mean, cov and norms to sums over rows [lo, hi) of a basis that is stored.
func (f *fold) sum(lo, hi int) {
	rows := cmp.Or(f.basis, f.z)
	_, size := rows.Dims()
	f.mean, f.cov, f.norms = make([]float64, size), make([]float64, size), make([]float64, size)
	squares := make([]float64, size)
	for i := lo; i < hi; i++ {
		asm.Axpy(f.root[i], rows.Row(i), f.mean)
		asm.Axpy(f.y[i], rows.Row(i), f.cov)
		if f.form == byColumns {
			asm.Mul(squares, rows.Row(i), rows.Row(i))
			asm.Axpy(1, squares, f.norms)
		}
	}
}

// subtractFrom turns sums over the rows held out into the problem on the others.
func (f *fold) subtractFrom(whole *fold) {
	f.mass = asm.Dot(f.root[:f.lo], f.root[:f.lo]) + asm.Dot(f.root[f.hi:], f.root[f.hi:])
	buf := scratch.Get(f.N)
	defer scratch.Put(buf)
	target := *buf
	copy(target, f.y)
	f.level = f.centre(target)
	if f.total = asm.Dot(target, target); f.form != primal {
		f.target = slices.Clone(target)
	}
	asm.Scale(-float64(f.intercepts())/f.mass, f.mean) // as the whole design's sums are zero
	asm.Scale(-1, f.cov)
	asm.Axpy(1, whole.cov, f.cov)
	asm.Axpy(-f.mass*f.level, f.mean, f.cov)
	for j, all := range whole.norms {
		if f.form == primal {
			f.norms[j] = -f.inner.At(j, j)
		}
		if f.norms[j] = all - f.norms[j] - f.mass*f.mean[j]*f.mean[j]; f.norms[j] < leastShare*all {
			f.norms[j] = 0
		}
	}
	if f.form == primal {
		f.inner.Add(1, whole.inner)
		f.inner.AddOuter(-f.mass, f.mean, f.mean)
	}
}

// warnSwamped warns of a column that a fold takes for constant although it is not: values
// held out dwarf the rest, which rounding then loses from the total less their own.
func warnSwamped(sol *solution, folds []*fold) {
	for _, f := range folds[1:] {
		for k, t := range f.terms {
			if f.form != dual && t.level < 0 && f.norms[k] == 0 && f.varies(t) {
				lo, hi := f.Schema.Range(t.column)
				diagnose.Warn(&sol.report, estim.WarnIllConditioned, f.Schema.Name(t.column),
					"The %s runs from %.4g to %.4g, and a few rows hold nearly all its variance, so the error estimate can't be trusted. Look for codes for missing values, or extreme weights.", f.name(k), lo, hi)
				return
			}
		}
	}
}

// varies reports whether a term has two values in the training rows.
func (f *fold) varies(t term) bool {
	first := t.of(f.X.Row(f.order[f.hi%f.N]))
	differs := func(row int) bool { return t.of(f.X.Row(row)) != first }
	return slices.ContainsFunc(f.order[:f.lo], differs) || slices.ContainsFunc(f.order[f.hi:], differs)
}

// centre zeroes a column in the rows held out, takes its mean from the others, and returns that.
func (f *fold) centre(v []float64) (mean float64) {
	clear(v[f.lo:f.hi])
	mean = float64(f.intercepts()) * asm.Dot(f.root, v) / f.mass
	asm.Axpy(-mean, f.root, v)
	clear(v[f.lo:f.hi])
	return mean
}

// rank returns the most independent terms that the fold can have.
func (f *fold) rank() int { return min(len(f.terms), f.rows()-f.intercepts()) }

func (f *fold) rows() int { return f.N - (f.hi - f.lo) }

// heldOut returns every row's residual by the coefficients of the fold that left it out.
func heldOut(ctx context.Context, folds []*fold, coef func(k int) []float64) ([]float64, error) {
	d := folds[0].design
	if !d.holdOut {
		return nil, nil
	}
	residuals := make([]float64, d.N)
	return residuals, d.lim.Quiet().Sized(10*float64(d.N)*float64(len(d.terms))).Run(ctx, "", len(folds)-1, func(_, k int) error {
		f, b := folds[k+1], coef(k+1)
		return f.held(ctx, func(first int, rows *mat.Dense) error {
			count, _ := rows.Dims()
			rows.MulVec(residuals[first:first+count], b)
			f.finish(residuals[first:first+count], first, b)
			return nil
		})
	})
}

// finish turns the products of coef with rows of the basis, from lo on, into residuals.
func (f *fold) finish(products []float64, lo int, coef []float64) {
	asm.Scale(-1, products)
	asm.Axpy(1, f.y[lo:lo+len(products)], products)
	asm.Axpy(asm.Dot(f.mean, coef)-f.level, f.root[lo:lo+len(products)], products)
}

// score returns the sum of squared held-out residuals for each row of coefs.
func (f *fold) score(ctx context.Context, coefs *mat.Dense) ([]float64, error) {
	const step = 480
	fits, size := coefs.Dims()
	squares, products := make([]float64, fits), mat.NewDense(fits, min(step, f.hi-f.lo), nil)
	return squares, f.held(ctx, func(first int, rows *mat.Dense) error {
		count, _ := rows.Dims()
		for lo := 0; lo < count; lo += step {
			hi := min(count, lo+step)
			part := products.Slice(0, fits, 0, hi-lo)
			if err := mulT(ctx, part, coefs, rows.Slice(lo, hi, 0, size)); err != nil {
				return err
			}
			for k := range fits {
				f.finish(part.Row(k), first+lo, coefs.Row(k))
				squares[k] += asm.Dot(part.Row(k), part.Row(k))
			}
		}
		return nil
	})
}
