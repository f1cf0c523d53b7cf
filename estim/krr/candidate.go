package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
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
	value               float64     // with the prior, on the last table tried
	trail               [][]float64 // where the race left theta on each rung since it entered
	precision           float64     // as the last gradient found it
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
	c.put(theta, atLambda, math.Log(share*c.diagonal*c.typicalWeight))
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
	d.trail = nil
	return &d
}

// lift raises a λ so small that the fit interpolates to where it begins to smooth. Few
// rows can't tell noise from signal, and let λ sink onto a plateau that has no slope to
// lead it back when there are more.
func (c *candidate) lift() {
	const unfitted = 0.1 // the share of the degrees of freedom that the residuals keep
	if c.precision > 0 {
		c.put(c.theta, atLambda, max(c.theta[atLambda], math.Log(unfitted/c.precision)))
	}
}

// split returns a copy of a candidate with a shared bandwidth that has one for each column.
func (c *candidate) split() *candidate {
	d := c.clone()
	d.lift()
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
	var pulled []int
	mean := 0.0
	for i := range theta {
		if c.free(i) && (i >= atBandwidths || c.anchor != nil) {
			pulled, mean = append(pulled, i), mean+theta[i]
		}
	}
	centre, total := c.anchor, 0.0
	if centre == nil {
		centre = slices.Repeat([]float64{mean / float64(len(pulled))}, len(theta))
	}
	for _, i := range pulled {
		z := theta[i] - centre[i]
		root := math.Sqrt(1 + z*z)
		if penalty, total = penalty+root-1, total+z/root; grad != nil {
			grad[i] += z / root
		}
	}
	if grad != nil && c.anchor == nil { // the mean moves too
		for _, i := range pulled {
			grad[i] -= total / float64(len(pulled))
		}
	}
	return penalty
}

// ownKernelStep is that of the differences which stand in for the derivatives of a caller's kernel.
const ownKernelStep = 1e-4

// at returns the candidate's criterion with its prior at theta.
func (c *candidate) at(ctx context.Context, s *scorer, theta []float64) (float64, error) {
	value, err := s.score(ctx, c.criterion, c.setting(theta), nil)
	return value + c.prior(theta, nil), err
}

// slopeAt is at, but also fills grad: with zeros, unless the result is below ceiling.
func (c *candidate) slopeAt(ctx context.Context, s *scorer, theta, grad []float64, ceiling float64) (float64, error) {
	prior := c.prior(theta, nil)
	g := gradient{ceiling: estim.Fixed(ceiling - prior)}
	_, builtin := kern.Name(c.kernel)
	if builtin && (c.perColumn() || c.free(atBandwidths)) {
		g.bandwidth = make([]float64, len(c.spread))
	}
	value, err := s.score(ctx, c.criterion, c.setting(theta), &g)
	if clear(grad); err != nil || !g.wanted(value) {
		return value + prior, err
	}
	c.precision = g.precision
	grad[atLambda], grad[atUnitVariance] = g.lambda, g.unitVariance
	for k := 0; g.bandwidth != nil && k < len(c.columns); k++ {
		for _, v := range g.bandwidth[c.columns[k].first:][:c.columns[k].width] {
			grad[c.coordinate(k)] += v
		}
	}
	for i := atBandwidths; !builtin && i < len(theta); i++ {
		if !c.free(i) {
			continue
		}
		moved := slices.Clone(theta)
		moved[i] -= ownKernelStep // narrower, so no nearer to singular
		below, err := s.score(ctx, c.criterion, c.setting(moved), nil)
		if err != nil {
			return 0, err
		}
		grad[i] = (value - below) / ownKernelStep
	}
	return value + c.prior(theta, grad), nil
}

// finest returns the narrowest bandwidth that can show anything on a table, as a share of
// the typical distance: its rows lie about n^(−1/p) of that apart.
func (c *candidate) finest(t *table) float64 {
	return min(math.Pow(float64(len(t.y)), -1/float64(max(len(c.columns), 1)))/4, 0.3)
}

// survey moves a new candidate to the best point of a coarse grid, from that share of the
// typical distance down, as a criterion may have a basin for each scale of the data.
func (c *candidate) survey(ctx context.Context, s *scorer, from float64, noises []float64) error {
	theta, typical := slices.Clone(c.theta), c.theta[atBandwidths]
	tried := map[[2]float64]bool{} // bounds make points coincide
	for width := from; width > c.finest(s.table); width /= 3 {
		for _, noise := range noises {
			c.put(theta, atBandwidths, typical+math.Log(width))
			c.putNoise(theta, noise)
			point := [2]float64{theta[atBandwidths], theta[atLambda]}
			if tried[point] {
				continue
			}
			tried[point] = true
			value, err := c.at(ctx, s, theta)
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

const (
	// valueTolPerRow ends a search when a step would change the error by about that share.
	valueTolPerRow = 3e-4

	// A search over few bandwidths soon knows its curvature, and may stop at gains that the
	// data can't tell from none: in nats, and for each row. Over many, small gains add up.
	fewBandwidths             = 12
	leastValueTol, leastTrust = 0.08, 0.001
)

// descend improves the candidate on s with at most about that many gradients.
func (c *candidate) descend(ctx context.Context, s *scorer, evals int) error {
	search := solve.LBFGS{
		Lower: c.lower, Upper: c.upper, MaxEvals: evals, MaxStep: 2, Memory: &c.curvature,
		GradTol: 1e-3, ValueTol: valueTolPerRow * float64(len(s.y)),
	}
	search.Trust = s.trust * float64(len(s.y))
	if c.short && len(c.theta)-atBandwidths <= fewBandwidths {
		search.ValueTol, search.Trust = max(search.ValueTol, leastValueTol), max(search.Trust, leastTrust*float64(len(s.y)))
	}
	if c.searched() == 0 {
		var err error
		c.value, err = c.at(ctx, s, c.theta)
		return err
	}
	for range 12 {
		least := math.Inf(1) // a step that does no better is rejected, whatever its gradient
		found, err := search.Minimize(func(theta, grad []float64) (float64, error) {
			value, err := c.slopeAt(ctx, s, theta, grad, least)
			least = min(least, value)
			return value, err
		}, c.theta)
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
