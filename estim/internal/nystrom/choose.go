package nystrom

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A Kernel is a kernel function with its bandwidths.
type Kernel struct {
	Func      kern.Kernel
	Bandwidth []float64
}

// Centres are drawn from rounds of fresh candidates, so that the factor is needed
// for the centres alone and not for the whole pool.
const (
	roundCandidates = 256
	roundCentres    = 64
)

// RoundValues returns how many float64 values [Choose] takes for the candidates' kernel
// matrix, given a pool of n rows.
func RoundValues(n int64) float64 { return mat.SymValues(int(min(n, roundCandidates))) }

// spanned is the share of k(x, x) below which what the centres leave of it is
// rounding error. A copy of a centre is left with two jitters.
const spanned = 4 * leastJitter

// A Choice is a set of centres, with what choosing them showed.
type Choice struct {
	Centres *mat.Dense

	factor *solve.Factor // of their kernel matrix
	gains  []float64     // for each centre, its mean square as a whitened feature
}

// Choose picks up to rank rows of pool as centres, by randomly pivoted Cholesky (Chen,
// Epperly, Tropp and Webber): each is drawn with probability in proportion to its
// weight and to the part of k(x, x) that the earlier centres do not explain. It picks
// fewer if those already span the pool. weights may be nil. A kernel that overflows gives
// a [*solve.PivotError].
func Choose(ctx context.Context, lim work.Limits, k Kernel, pool *mat.Dense, weights []float64, rank int, seed uint64) (*Choice, error) {
	n, p := pool.Dims()
	rank = min(rank, n)
	factor, err := solve.NewFactor(rank, lim.Option())
	if err != nil {
		return nil, err
	}
	c := &chooser{
		factor: factor, kernel: k, pool: pool, weights: weights, rank: rank,
		rng:      rand.New(rand.NewPCG(seed, uint64(rank))),
		features: mat.NewDense(min(n, roundCandidates), rank, nil),
		centres:  mat.NewDense(rank, p, nil),
	}
	queue := c.rng.Perm(n)
	for len(queue) > 0 && factor.Size() < rank {
		size := min(len(queue), roundCandidates)
		again, err := c.round(ctx, lim.Quiet().Option(), queue[:size])
		if err != nil {
			return nil, err
		}
		queue = append(queue[size:], again...)
		lim.Report("choosing centres", math.Pow(float64(factor.Size())/float64(rank), 3))
	}
	if factor.Size() == 0 { // the kernel is 0, so any one row spans it
		return &Choice{Centres: pool.Take([]int{0}), factor: factor}, nil
	}
	return &Choice{c.centres.Slice(0, factor.Size(), 0, p), factor, c.gains}, nil
}

type chooser struct {
	factor   *solve.Factor
	gains    []float64
	kernel   Kernel
	pool     *mat.Dense
	weights  []float64
	rank     int
	rng      *rand.Rand
	features *mat.Dense // L⁻¹k for each candidate of a round
	centres  *mat.Dense
}

// round draws centres from some rows of the pool, and returns those still worth drawing.
func (c *chooser) round(ctx context.Context, opt mat.Option, rows []int) (again []int, err error) {
	x, first := c.pool.Take(rows), c.factor.Size()
	residual, err := kern.Matrix(ctx, c.kernel.Func, x, c.kernel.Bandwidth, opt)
	if err != nil {
		return nil, err
	}
	floor := make([]float64, len(rows))
	for i := range rows {
		if floor[i] = spanned * math.Abs(residual.At(i, i)); !(floor[i] <= math.MaxFloat64) {
			return nil, &solve.PivotError{Row: rows[i], Pivot: residual.At(i, i)}
		}
		residual.Set(i, i, residual.At(i, i)*(1+leastJitter))
	}
	if err := c.explain(ctx, opt, residual, x); err != nil {
		return nil, err
	}
	left, odds := make([]float64, len(rows)), make([]float64, len(rows))
	for i := range left {
		left[i] = residual.At(i, i)
	}
	setOdds := func() {
		for i, row := range rows {
			if odds[i] = 0; left[i] > floor[i] {
				odds[i] = left[i]
			}
			if c.weights != nil {
				odds[i] *= c.weights[row]
			}
		}
	}
	var columns [][]float64 // of the candidates' features, for this round's centres
	for setOdds(); len(columns) < min(roundCentres, c.rank-first); setOdds() {
		pick := draw(c.rng, odds)
		if pick < 0 {
			break
		}
		col := make([]float64, len(rows))
		for i := range col {
			col[i] = residual.At(i, pick)
		}
		for _, earlier := range columns {
			asm.Axpy(-earlier[pick], earlier, col)
		}
		col[pick] = left[pick]
		asm.Scale(1/math.Sqrt(left[pick]), col)
		m := c.factor.Size()
		for i, v := range col {
			c.features.Set(i, m, v)
			left[i] -= v * v
		}
		left[pick], columns = 0, append(columns, col)
		c.factor.AppendRow(c.features.Row(pick)[:m+1])
		copy(c.centres.Row(m), x.Row(pick))
		c.gains = append(c.gains, asm.Dot(col, col)/float64(len(col)))
	}
	for i, row := range rows {
		if odds[i] > 0 && len(columns) > 0 {
			again = append(again, row)
		}
	}
	return again, nil
}

// explain takes from the kernel matrix of x what the centres so far account for.
func (c *chooser) explain(ctx context.Context, opt mat.Option, gram *mat.Sym, x *mat.Dense) error {
	n, p := x.Dims()
	m := c.factor.Size()
	if m == 0 {
		return nil
	}
	points, err := kern.NewPoints(c.kernel.Func, c.centres.Slice(0, m, 0, p), c.kernel.Bandwidth)
	if err != nil {
		return err
	}
	features := c.features.Slice(0, n, 0, m)
	if err := points.Rows(ctx, features, x, opt); err != nil {
		return err
	}
	if err := c.factor.ForwardRows(ctx, features, opt); err != nil {
		return err
	}
	return gram.AddRowGram(ctx, -1, features, opt)
}

// draw returns an index with probability in proportion to its odds, or −1 if all are 0.
func draw(rng *rand.Rand, odds []float64) int {
	top, total := slices.Max(odds), 0.0
	if !(top > 0 && top <= math.MaxFloat64) {
		return -1
	}
	for _, v := range odds {
		total += v / top
	}
	pick, rest := -1, rng.Float64()*total
	for i, v := range odds {
		if v > 0 && rest >= 0 {
			pick, rest = i, rest-v/top
		}
	}
	return pick
}

// maxDistortion is the relative error that rounding in the sums may cause along
// the direction that the data determine least. Predictions change by far less.
const maxDistortion = 1e-5

// Head returns how many centres a [Basis] must whiten for its sums to be accurate.
// ridge is λ over the rows' total weight.
//
// Rounding perturbs the sum for features i and j by about 8ε·√(GᵢᵢGⱼⱼ). In whitened
// coordinates that has norm 8ε·Σ Gⱼⱼ·(K⁻¹)ⱼⱼ, over the features past the head, whose
// mean square is Σ Lⱼₖ²·gainₖ over the columns k past the head.
func (c *Choice) Head(ctx context.Context, lim work.Limits, ridge float64) (int, error) {
	m := c.factor.Size()
	if m <= roundCentres { // the kernel costs more than whitening does
		return m, nil
	}
	inverse := make([]float64, m)
	if err := c.factor.InverseDiag(ctx, inverse, lim.Quiet().Option()); err != nil {
		return 0, err
	}
	columns := make([]float64, m)
	for j := range m {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for k := range j + 1 {
			l := c.factor.At(j, k)
			columns[k] += inverse[j] * l * l
		}
	}
	budget := maxDistortion * (slices.Min(c.gains) + ridge) / (8 * 0x1p-52)
	for k := m - 1; k >= 0; k-- {
		if budget -= columns[k] * c.gains[k]; !(budget >= 0) {
			return min(m, k/8*8+8), nil
		}
	}
	return 0, nil
}
