package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
)

// A sweep is the least-squares fit of a fold on a subset of its terms, to which one
// can be added or dropped in O(subset × terms) steps. It is the sweep operator on the
// inner products, of which it keeps only the subset's rows.
type sweep struct {
	*fold
	subset []int

	// Row i has, for a term outside, its coefficient on subset[i], and for a term
	// inside, minus that element of the inverse of the subset's inner products.
	rows [][]float64

	// For a term outside, what the subset leaves of its squares and of its product with
	// the target. For one inside, minus its element of that inverse, and its coefficient.
	left, toward []float64

	rss float64
}

// independent is the least share of a term's squares that the subset must leave for it
// to be added. Inner products can't tell much less from rounding.
const independent = 1e-12

func (f *fold) newSweep() *sweep {
	return &sweep{fold: f, left: slices.Clone(f.norms), toward: slices.Clone(f.cov), rss: f.total}
}

// products returns the inner products of term j with all terms.
func (f *fold) products(j int) []float64 {
	row := make([]float64, len(f.terms))
	if f.inner == nil {
		for i, root := range f.root {
			if i < f.lo || i >= f.hi {
				asm.Axpy(f.z.At(i, j)-root*f.mean[j], f.z.Row(i), row)
			}
		}
		return row
	}
	for k := range row {
		row[k] = f.inner.At(j, k)
	}
	if f.form == byColumns {
		for i := f.lo; i < f.hi; i++ {
			asm.Axpy(-f.z.At(i, j), f.z.Row(i), row)
		}
		asm.Axpy(-f.mass*f.mean[j], f.mean, row)
	}
	return row
}

// shareProducts gives folds in the form byColumns the whole design's inner products,
// if they fit beside that much other space and are quicker than top rows for each fold.
// A row found alone waits on memory, and takes as long as 24 do in one product.
func shareProducts(ctx context.Context, folds []*fold, top int, space float64) error {
	whole := folds[0]
	if q := len(whole.terms); whole.inner != nil || 24*top*len(folds) < q || whole.reserve("", 2*space+mat.SymValues(q)) != nil {
		return nil
	}
	inner, err := whole.gram(ctx, false)
	for _, f := range folds {
		f.inner = inner
	}
	return err
}

// change returns how much the RSS falls if term j is added, or rises if it is dropped.
func (s *sweep) change(j int) float64 { return s.toward[j] * s.toward[j] / math.Abs(s.left[j]) }

// fits reports whether term j can be added.
func (s *sweep) fits(j int) bool { return s.norms[j] > 0 && s.left[j] > independent*s.norms[j] }

// strongest returns the term whose addition helps most, or −1 if none can be added.
// Of terms that tie to rounding, it takes the first.
func (s *sweep) strongest() int {
	best, gain := -1, -1.0
	for j := range s.left {
		if s.fits(j) && s.change(j) > gain*(1+1e-9) {
			best, gain = j, s.change(j)
		}
	}
	return best
}

// weakest returns the term of the subset whose loss hurts least.
func (s *sweep) weakest() int {
	best := s.subset[0]
	for _, j := range s.subset {
		if s.change(j) < s.change(best) {
			best = j
		}
	}
	return best
}

func (s *sweep) add(j int) {
	products := s.products(j)
	row := slices.Clone(products)
	for i, k := range s.subset {
		asm.Axpy(-products[k], s.rows[i], row)
	}
	for i, k := range s.subset {
		row[k] = s.rows[i][j]
	}
	s.pivot(j, row, 1)
	s.subset, s.rows = append(s.subset, j), append(s.rows, row)
}

func (s *sweep) drop(j int) {
	i := slices.Index(s.subset, j)
	row := s.rows[i]
	s.subset, s.rows = slices.Delete(s.subset, i, i+1), slices.Delete(s.rows, i, i+1)
	s.pivot(j, row, -1)
}

// pivot sweeps term j in, or for a sign of −1 out, given its row of the whole matrix.
func (s *sweep) pivot(j int, row []float64, sign float64) {
	pivot, toward := s.left[j], s.toward[j]
	for _, other := range s.rows {
		share := other[j] / pivot
		asm.Axpy(-share, row, other)
		other[j] = sign * share
	}
	for k, v := range row {
		s.left[k] -= v * v / pivot
	}
	asm.Axpy(-toward/pivot, row, s.toward)
	asm.Scale(sign/pivot, row)
	row[j], s.left[j], s.toward[j] = -1/pivot, -1/pivot, sign*toward/pivot
	s.rss -= toward * toward / pivot
}

// records holds the best fit yet seen of each size.
type records struct {
	coefs *mat.Dense
	rss   []float64 // infinite for a size that has none
	slack float64   // the least gain that is more than rounding
}

func (f *fold) newRecords(top int) *records {
	r := &records{mat.NewDense(top+1, len(f.terms), nil), slices.Repeat([]float64{math.Inf(1)}, top+1), exactShare * f.total}
	r.rss[0] = f.total
	return r
}

// copyFrom takes the records of as many sizes as r has.
func (r *records) copyFrom(more *records) {
	for size := range copy(r.rss, more.rss) {
		copy(r.coefs.Row(size), more.coefs.Row(size))
	}
}

// beaten reports whether a fit of that size and RSS would set a record.
func (r *records) beaten(size int, rss float64) bool {
	return size < len(r.rss) && max(rss, 0) < r.rss[size]-r.slack
}

// offer keeps the sweep's fit if it sets a record.
func (r *records) offer(s *sweep) {
	if size := len(s.subset); r.beaten(size, s.rss) {
		r.rss[size] = s.rss
		clear(r.coefs.Row(size))
		for _, j := range s.subset {
			r.coefs.Set(size, j, s.toward[j])
		}
	}
}

// fits returns the coefficients of the sizes that were reached.
func (r *records) fits() *mat.Dense {
	sizes, terms := r.coefs.Dims()
	if missing := slices.Index(r.rss, math.Inf(1)); missing >= 0 {
		sizes = missing
	}
	return r.coefs.Slice(0, sizes, 0, terms)
}
