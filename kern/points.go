package kern

import (
	"context"
	"fmt"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// Points is a set of points to evaluate a kernel against. Its methods are safe
// for concurrent use, except [Points.Set].
type Points struct {
	space
	n int

	// For a built-in kernel, the points as given, in strips. For the caller's own,
	// the points divided by their bandwidths, row after row.
	values []float64
}

var scratch work.Scratch

// NewPoints returns a copy of x's rows, for kernel k with the given bandwidths.
func NewPoints(k Kernel, x *mat.Dense, bandwidth []float64) (*Points, error) {
	s, err := newSpace(k, x, bandwidth)
	if err != nil {
		return nil, err
	}
	return s.points(x), nil
}

func (s *space) points(x *mat.Dense) *Points {
	n, p := x.Dims()
	ps := &Points{*s, n, make([]float64, asm.WholeStrips(n)*p)}
	for i := range n {
		ps.Set(i, x.Row(i))
	}
	return ps
}

// stripAt returns where point i starts among strips of p columns.
func stripAt(i, p int) int { return i/asm.Strip*asm.Strip*p + i%asm.Strip }

// Len returns the number of points.
func (ps *Points) Len() int { return ps.n }

// Set replaces point i. It does not allocate.
func (ps *Points) Set(i int, point []float64) {
	ps.checkPoint(point)
	if uint(i) >= uint(ps.n) {
		panic("kern: point out of range")
	}
	if ps.own != nil {
		asm.Mul(ps.values[i*len(point):][:len(point)], point, ps.scale)
		return
	}
	dst := ps.values[stripAt(i, len(point)):]
	for j, v := range point {
		dst[j*asm.Strip] = v
	}
}

// get copies point i of a built-in kernel to dst.
func (ps *Points) get(dst []float64, i int) {
	src := ps.values[stripAt(i, len(dst)):]
	for j := range dst {
		dst[j] = src[j*asm.Strip]
	}
}

// Row sets dst[i] to the kernel between query and point i. A dst shorter than Len
// takes the first points only. Row does not allocate.
func (ps *Points) Row(dst, query []float64) {
	ps.checkPoint(query)
	if len(dst) > ps.n {
		panic(fmt.Sprintf("kern: a row of %d values for %d points", len(dst), ps.n))
	}
	ps.row(ps.form, dst, 0, query)
}

// row is Row, under form f, for the points from first on, a multiple of asm.Strip.
func (ps *Points) row(f form, dst []float64, first int, query []float64) {
	p := len(query)
	values := ps.values[first*p:]
	if f.own == nil {
		asm.Distances(f.metric, dst, values, query, ps.scale)
		asm.ApplyDegree(f.profile, f.degree, dst)
		return
	}
	scaled := scratch.Get(p)
	defer scratch.Put(scaled)
	asm.Mul(*scaled, query, ps.scale)
	for i := range dst {
		dst[i] = f.own.Eval(*scaled, values[i*p:(i+1)*p:(i+1)*p])
	}
}

// Rows is [Points.Row] for each row of queries, in parallel. dst has a row for each
// query and a column for each point.
func (ps *Points) Rows(ctx context.Context, dst, queries *mat.Dense, opts ...mat.Option) error {
	m, _ := queries.Dims()
	if rows, cols := dst.Dims(); rows != m || cols != ps.n {
		panic(fmt.Sprintf("kern: %d queries and %d points don't fill a %d×%d matrix", m, ps.n, rows, cols))
	}
	return ps.eachBlock(ctx, opts, queries, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			ps.Row(dst.Row(i), queries.Row(i))
		}
	}, func(query, first int, values []float64) {
		copy(dst.Row(query)[first:], values)
	})
}

// eachBlock shares the queries among workers. It calls direct for a range of them,
// unless their kernel values come faster from a matrix product: then it gives visit
// each query's values, in runs that start at point first.
func (ps *Points) eachBlock(ctx context.Context, opts []mat.Option, queries *mat.Dense,
	direct func(lo, hi int), visit func(query, first int, values []float64),
) error {
	m, _ := queries.Dims()
	lim := work.Resolve(opts).Sized(float64(m) * float64(ps.n+asm.Strip) * ps.pairFlops())
	w, size := ps.wide(m), ps.rowsPerTask(ps.n)
	if w != nil {
		size = wideQueries
	}
	return lim.Split(ctx, "evaluating the kernel", m, size, func(_, lo, hi int) error {
		if w != nil {
			if done, err := w.cross(ctx, queries, lo, hi, visit); done {
				return err
			}
		}
		for step := ps.rowsPerTask(ps.n); lo < hi && ctx.Err() == nil; lo += step {
			direct(lo, min(hi, lo+step))
		}
		return ctx.Err()
	})
}
