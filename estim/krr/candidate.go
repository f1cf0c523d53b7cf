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
	curvature           solve.Curvature
	value               float64 // with the prior, on the last table tried
}

func (c *candidate) score() float64  { return c.value + c.handicap }
func (c *candidate) perColumn() bool { return len(c.theta) > atBandwidths+1 }

// fix keeps coordinate i at v.
func (c *candidate) fix(i int, v float64) { c.theta[i], c.lower[i], c.upper[i] = v, v, v }

func (c *candidate) free(i int) bool { return c.lower[i] < c.upper[i] }

// put sets coordinate i to v, or to the nearest value that it may take.
func (c *candidate) put(theta []float64, i int, v float64) {
	theta[i] = min(max(v, c.lower[i]), c.upper[i])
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

// prior returns the penalty that pulls the log bandwidths to their mean, and adds its
// gradient to grad unless that is nil.
func (c *candidate) prior(theta, grad []float64) (penalty float64) {
	logs, mean := theta[atBandwidths:], 0.0
	for _, v := range logs {
		mean += v / float64(len(logs))
	}
	sd := xPriorSD[c.criterion]
	slopes, total := make([]float64, len(logs)), 0.0
	for k, v := range logs {
		z := (v - mean) / sd
		root := math.Sqrt(1 + z*z/xKnee)
		penalty += xKnee * (root - 1)
		slopes[k] = z / root / sd
		total += slopes[k]
	}
	for k := 0; grad != nil && k < len(logs); k++ {
		grad[atBandwidths+k] += slopes[k] - total/float64(len(logs))
	}
	return penalty
}

var xPriorSD = [2]float64{1, 0.5}
var xKnee = 1e4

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

// try moves the candidate to theta if that is better than c.value, and reports whether it was.
func (c *candidate) try(ctx context.Context, s *scorer, theta []float64) (bool, error) {
	value, err := c.at(ctx, s, theta, nil)
	better := err == nil && value < c.value
	if better {
		c.value, c.theta, c.curvature = value, slices.Clone(theta), solve.Curvature{}
	}
	return better, err
}

// survey moves a candidate with a shared bandwidth to the best point of a coarse grid,
// as a criterion may have a basin for each scale at which the data vary.
func (c *candidate) survey(ctx context.Context, s *scorer, narrowings, lambdas []float64) error {
	theta := slices.Clone(c.theta)
	tried := map[[2]float64]bool{} // bounds make points coincide
	for _, narrowing := range narrowings {
		for _, lambda := range lambdas {
			c.put(theta, atBandwidths, c.typical(c.kernel)-math.Log(narrowing))
			c.put(theta, atLambda, math.Log(lambda))
			c.put(theta, atUnitVariance, math.Log(lambda)-1)
			if point := [2]float64{theta[atBandwidths], theta[atLambda]}; !tried[point] {
				tried[point] = true
				if _, err := c.try(ctx, s, theta); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// descend improves the candidate on s with at most about that many gradients.
func (c *candidate) descend(ctx context.Context, s *scorer, evals int) error {
	search := solve.LBFGS{
		Lower: c.lower, Upper: c.upper, MaxEvals: evals, MaxStep: 2, Memory: &c.curvature,
		GradTol: 1e-3, ValueTol: xTol * float64(len(s.y)),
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

var xTol = 1e-4
var xCount = func(int, *candidate) {}
