package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/solve"
)

// The coordinates of a search, which are logarithms. The bandwidths, one for all columns
// or one for each, are multiples of the columns' spreads.
const (
	atLambda = iota
	atUnitVariance
	atBandwidths
)

// A candidate is one way to model the data, and the best point found for it so far.
type candidate struct {
	*searchSpace
	kernel    kern.Kernel
	criterion criterion
	handicap  float64 // what its value must gain, in nats, to be preferred

	theta, lower, upper []float64
	anchor              []float64 // if not nil, the prior pulls towards it
	diagonal            float64   // the size of the kernel's values, which λ is measured against
	curvature           solve.Curvature
	value               float64 // with the prior, on the last table tried
}

func (c *candidate) perColumn() bool { return len(c.theta) > atBandwidths+1 }

// fix keeps coordinate i at v.
func (c *candidate) fix(i int, v float64) { c.theta[i], c.lower[i], c.upper[i] = v, v, v }

func (c *candidate) free(i int) bool { return c.lower[i] < c.upper[i] }

// put sets coordinate i to v, or to the nearest value that it may take.
func (c *candidate) put(theta []float64, i int, v float64) {
	theta[i] = min(max(v, c.lower[i]), c.upper[i])
}

// putNoise sets λ, and with it the units' variance, to that share of the kernel's size.
func (c *candidate) putNoise(theta []float64, share float64) {
	c.put(theta, atLambda, math.Log(share*c.diagonal))
	c.put(theta, atUnitVariance, math.Log(share*c.diagonal)-1)
}

// searched returns the number of coordinates that are free.
func (c *candidate) searched() (count int) {
	for i := range c.theta {
		if c.free(i) {
			count++
		}
	}
	return count
}

func (c *candidate) clone() *candidate {
	d := *c
	d.theta, d.lower, d.upper, d.curvature = slices.Clone(c.theta), slices.Clone(c.lower), slices.Clone(c.upper), solve.Curvature{}
	return &d
}

// split returns a copy of a candidate with a shared bandwidth that has one for each column.
func (c *candidate) split() *candidate {
	d := c.clone()
	for range len(c.columns) - 1 {
		d.theta, d.lower, d.upper = append(d.theta, c.theta[atBandwidths]), append(d.lower, c.lower[atBandwidths]), append(d.upper, c.upper[atBandwidths])
	}
	return d
}

// coordinate returns where theta holds the bandwidth of the k-th column that is searched.
func (c *candidate) coordinate(k int) int { return atBandwidths + k%(len(c.theta)-atBandwidths) }

func (c *candidate) setting(theta []float64) setting {
	at := setting{kernel: c.kernel, bandwidth: slices.Clone(c.spread), lambda: math.Exp(theta[atLambda])}
	if c.givenLambda >= 0 {
		at.lambda = c.givenLambda
	}
	if c.grouped && c.criterion == likelihood {
		at.unitVariance = math.Exp(theta[atUnitVariance])
	}
	for k, col := range c.columns {
		factor := math.Exp(theta[c.coordinate(k)])
		for f := col.first; f < col.first+col.width; f++ {
			at.bandwidth[f] = min(max(at.bandwidth[f]*factor, 0x1p-1022), math.MaxFloat64)
		}
	}
	return at
}

// prior returns a penalty that pulls the log bandwidths to their mean, or else every
// coordinate to the anchor, and adds its gradient to grad unless that is nil. For each
// offset z it is √(1+z²) − 1: a standard normal's near 0, but gentle enough far out to
// let a few columns matter among many that don't.
func (c *candidate) prior(theta, grad []float64) (penalty float64) {
	centre, first := c.anchor, 0
	logs := theta[atBandwidths:]
	if centre == nil {
		mean := 0.0
		for _, v := range logs {
			mean += v / float64(len(logs))
		}
		centre, first = slices.Repeat([]float64{mean}, len(theta)), atBandwidths
	}
	total := 0.0
	for i := first; i < len(theta); i++ {
		z := theta[i] - centre[i]
		root := math.Sqrt(1 + z*z)
		if penalty, total = penalty+root-1, total+z/root; grad != nil {
			grad[i] += z / root
		}
	}
	for i := first; grad != nil && c.anchor == nil && i < len(theta); i++ {
		grad[i] -= total / float64(len(logs)) // the mean moves too
	}
	return penalty
}

// at returns the candidate's criterion with its prior at theta, and fills grad unless that is nil.
func (c *candidate) at(ctx context.Context, s *scorer, theta, grad []float64) (float64, error) {
	if grad == nil {
		value, err := s.score(ctx, c.criterion, c.setting(theta), nil)
		return value + c.prior(theta, nil), err
	}
	var g gradient
	_, builtin := kern.Name(c.kernel)
	if builtin && c.free(atBandwidths) {
		g.bandwidth = make([]float64, len(c.spread))
	}
	value, err := s.score(ctx, c.criterion, c.setting(theta), &g)
	if err != nil || math.IsInf(value, 1) {
		return value, err
	}
	clear(grad)
	grad[atLambda], grad[atUnitVariance] = g.lambda, g.unitVariance
	for k := 0; g.bandwidth != nil && k < len(c.columns); k++ {
		for _, v := range g.bandwidth[c.columns[k].first:][:c.columns[k].width] {
			grad[c.coordinate(k)] += v
		}
	}
	for i := atBandwidths; !builtin && i < len(theta) && c.free(i); i++ {
		const step = 1e-4
		moved := slices.Clone(theta)
		moved[i] -= step // narrower, so no nearer to singular
		below, err := s.score(ctx, c.criterion, c.setting(moved), nil)
		if err != nil {
			return 0, err
		}
		grad[i] = (value - below) / step
	}
	return value + c.prior(theta, grad), nil
}

// survey moves a new candidate to the best point of a coarse grid, as a criterion may
// have a basin for each scale at which the data vary.
func (c *candidate) survey(ctx context.Context, s *scorer) error {
	theta, typical := slices.Clone(c.theta), c.theta[atBandwidths]
	// Rows lie about n^(−1/p) of the typical distance apart; nothing much finer can show.
	finest := math.Pow(float64(len(s.y)), -1/float64(max(len(c.columns), 1))) / 2
	tried := map[[2]float64]bool{} // bounds make points coincide
	for width := 3.0; width > finest/2 || width > 0.3; width /= 3 {
		for _, noise := range []float64{1, 0.02} {
			c.put(theta, atBandwidths, typical+math.Log(width))
			c.putNoise(theta, noise)
			point := [2]float64{theta[atBandwidths], theta[atLambda]}
			if tried[point] {
				continue
			}
			tried[point] = true
			value, err := c.at(ctx, s, theta, nil)
			if err != nil {
				return err
			}
			if value < c.value {
				c.value, c.theta = value, slices.Clone(theta)
			}
		}
	}
	return nil
}

// valueTolPerRow ends a search when a step would change the error by about that share.
const valueTolPerRow = 3e-4

// descend improves the candidate on s with at most about that many gradients.
func (c *candidate) descend(ctx context.Context, s *scorer, evals int) error {
	search := solve.LBFGS{
		Lower: c.lower, Upper: c.upper, MaxEvals: evals, MaxStep: 2, Memory: &c.curvature,
		GradTol: 1e-3, ValueTol: valueTolPerRow * float64(len(s.y)),
	}
	if c.searched() == 0 {
		var err error
		c.value, err = c.at(ctx, s, c.theta, nil)
		return err
	}
	for range 12 {
		found, err := search.Minimize(func(theta, grad []float64) (float64, error) { xCount(len(s.y), c); return c.at(ctx, s, theta, grad) }, c.theta)
		if c.value = found.Value; err != nil || !math.IsInf(c.value, 1) {
			return err
		}
		// The start is singular on these rows: back away.
		c.put(c.theta, atLambda, c.theta[atLambda]+2)
		for i := atBandwidths; i < len(c.theta) && !c.free(atLambda); i++ {
			c.put(c.theta, i, c.theta[i]-0.5)
		}
	}
	return nil
}

var xCount = func(int, *candidate) {}
