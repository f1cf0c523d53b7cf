package krr

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// Online returns a fit of the latest window rows, which starts with the last rows of
// data. What is unset is tuned on all of data, and then stays as it is. With Bandwidth
// and Lambda given, data may have no rows: its Columns, or an X of no rows, then say
// what the columns are. The window takes 4·window² bytes, and loading it as much again.
func (r Regressor) Online(ctx context.Context, data estim.Data, window int) (*Online, error) {
	if window < 1 {
		return nil, &estim.ParamError{Param: "window", Problem: fmt.Sprintf("%d rows; it must hold at least 1", window)}
	}
	if r.Rank > 0 {
		return nil, &estim.ParamError{Param: "Rank", Problem: "an online fit is exact; leave Rank unset, and choose a smaller window"}
	}
	s, err := sample.New(ctx, r.limits(), data)
	if errors.Is(err, estim.ErrTooFewRows) {
		if _, given := r.Lambda.Get(); !given || len(r.Bandwidth) == 0 || r.Kernel == (kern.Polynomial{}) {
			return nil, fmt.Errorf("%w: there are none to tune on; start with some, or give the bandwidth, lambda and any polynomial's degree", estim.ErrTooFewRows)
		}
		s, err = nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	o := new(Online)
	if err := o.choose(ctx, r, data, s, window); err != nil {
		return nil, err
	}
	if err := o.allocate(window); err != nil {
		return nil, err
	}
	if s != nil {
		if err := o.load(ctx, s); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// choose settles the parameters and the encoding. s is nil if data have no rows.
func (o *Online) choose(ctx context.Context, r Regressor, data estim.Data, s *sample.Sample, window int) error {
	var start *problem
	var tuned parameters
	if s != nil {
		var err error
		if start, err = r.newProblem(s); err != nil {
			return err
		}
		if err := start.reserveWindow(window, min(window, s.N)); err != nil {
			return err
		}
		if tuned, err = start.choose(ctx); err != nil {
			return err
		}
		if r.Kernel, r.Lambda, r.SharedBandwidth = tuned.kernel, estim.Fixed(tuned.lambda), false; len(r.Bandwidth) == 0 {
			r.Bandwidth = tuned.bandwidth
		}
		data = s.Data
	}
	future, err := sample.New(ctx, r.limits(), anticipate(data, s, r.Bandwidth))
	if err != nil {
		return err
	}
	if o.problem, err = r.newProblem(future); err != nil {
		return err
	}
	if o.chosen, err = o.problem.choose(ctx); err != nil {
		return err
	}
	o.chosen.tuned = tuned.tuned
	if start == nil {
		return o.problem.reserveWindow(window, 0)
	}
	e := o.problem.encoding
	e.yCentre, e.yScale = start.encoding.yCentre, start.encoding.yScale
	for j := range e.columns {
		e.columns[j].centre = start.encoding.columns[j].centre
	}
	e.layOut(future.Schema)
	return nil
}

// anticipate returns made-up rows, near the last of s if that is not nil, that have
// every level and vary in every column with a bandwidth. An encoding of them ignores
// nothing for being constant so far.
func anticipate(data estim.Data, s *sample.Sample, bandwidth []float64) estim.Data {
	n, p := 2, len(data.Columns)
	if data.X != nil {
		_, p = data.X.Dims()
	}
	future := estim.Data{Columns: make([]estim.Column, max(p, len(data.Columns))), Target: data.Target}
	for j, col := range data.Columns {
		future.Columns[j], n = col, max(n, len(col.Levels))
	}
	future.X, future.Y = mat.NewDense(n, p, nil), make([]float64, n)
	for j := range p {
		var lo, hi float64
		if s != nil {
			lo, hi = s.Schema.Range(j)
		}
		if h := bandwidth[j%len(bandwidth)]; h != 0 && (s == nil || s.Constant(j)) {
			hi = lo - math.Copysign(max(math.Abs(lo)/1024, 1), lo)
		}
		for i := range n {
			future.X.Set(i, j, [2]float64{lo, hi}[i%2])
			if levels := len(future.Columns[j].Levels); levels > 0 {
				future.X.Set(i, j, float64(i%levels))
			}
		}
	}
	return future
}

func (p *problem) reserveWindow(window, loaded int) error {
	perRow := float64(2*(p.sample.P+p.encoding.width) + 2*len(p.encoding.terms) + 8)
	return p.lim.Reserve(fmt.Sprintf("a window of %d rows", window), solve.WindowValues(window, 0)+float64(window)*perRow+mat.SymValues(loaded))
}

func (o *Online) allocate(window int) (err error) {
	p, u := o.problem, &o.update
	e, terms := p.encoding, len(p.encoding.terms)
	h := e.featureBandwidths(o.chosen.kernel, o.chosen.bandwidth)
	if u.window, err = solve.NewWindow(window+1, terms+1, p.lim.Option()); err != nil {
		return err
	}
	if o.points, err = kern.NewPoints(o.chosen.kernel, mat.NewDense(window, e.width, nil), h); err != nil {
		return err
	}
	if u.self, err = kern.NewPoints(o.chosen.kernel, mat.NewDense(1, e.width, nil), h); err != nil {
		return err
	}
	_, builtin := kern.Name(o.chosen.kernel)
	u.delicate, u.normal = !builtin, mat.NewDense(terms, terms+1, nil)
	u.features, u.sides, u.origin = make([]float64, e.width), make([]float64, terms+1), make([]float64, terms)
	u.bySlot, u.byAge = make([]float64, window), make([]float64, window+1)
	o.rows, o.beta, o.coef = mat.NewDense(window, p.sample.P, nil), make([]float64, window), make([]float64, terms)
	return nil
}

// load fills the window with the last rows of s, by one blocked factorisation.
func (o *Online) load(ctx context.Context, s *sample.Sample) error {
	e, opt := o.problem.encoding, o.problem.lim.Option()
	first := max(s.N-len(o.beta), 0)
	x := s.X.Slice(first, s.N, 0, s.P)
	features, trend := e.features(x), e.trend(x)
	gram, err := kern.Matrix(ctx, o.chosen.kernel, features, e.featureBandwidths(o.chosen.kernel, o.chosen.bandwidth), opt)
	if err != nil {
		return err
	}
	o.used = s.N - first
	y := make([]float64, o.used)
	for i := range y {
		y[i] = e.scaled(s.Y[first+i])
		gram.Set(i, i, o.penalised(gram.At(i, i), s.Weight(first+i)))
		copy(o.rows.Row(i), x.Row(i))
		o.points.Set(i, features.Row(i))
	}
	factor, err := solve.Cholesky(ctx, gram, opt)
	if pivot, ok := errors.AsType[*solve.PivotError](err); ok {
		return &SingularError{o.chosen.lambda, s.Origin(first + pivot.Row), pivot}
	} else if err != nil {
		return err
	}
	var sides [][]float64
	for k := range e.terms {
		sides = append(sides, trend.Row(k))
	}
	o.update.window.Load(factor, append(sides, y)...)
	o.publish(false, nil)
	return nil
}
