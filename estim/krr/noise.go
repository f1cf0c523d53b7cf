package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/modelfile"
)

// A noiseProfile says how large errors are at a row, relative to their average: a
// product of a few curves, each along one column or along the prediction.
type noiseProfile []noiseCurve

// A noiseCurve is linear between its knots and flat beyond them.
type noiseCurve struct {
	column        int // −1 for the prediction
	knots, values []float64
}

func (p noiseProfile) at(row []float64, prediction float64) float64 {
	scale := 1.0
	for _, c := range p {
		k, share := c.locate(c.input(row, prediction))
		scale *= (1-share)*c.values[k] + share*c.values[k+1]
	}
	return scale
}

func (c noiseCurve) input(row []float64, prediction float64) float64 {
	if c.column < 0 {
		return prediction
	}
	return row[c.column]
}

// locate returns the segment that holds v, and the share of it that lies below v.
func (c noiseCurve) locate(v float64) (k int, share float64) {
	for k < len(c.knots)-2 && v > c.knots[k+1] {
		k++
	}
	share = (v/2 - c.knots[k]/2) / (c.knots[k+1]/2 - c.knots[k]/2)
	if !(share > 0) {
		return k, 0
	}
	return k, min(share, 1)
}

const (
	maxCurves   = 3
	rowsPerKnot = 10
	priorRows   = 2 // each knot starts with as many rows of average size
)

// fitNoiseProfile adds curves for as long as one clearly helps to predict the sizes of
// held-out units' errors. It also returns each row's scale as found without its unit.
// It stops short if ctx ends.
func fitNoiseProfile(ctx context.Context, evidence []heldOutRow, sizes []float64, schema *estim.Schema) (profile noiseProfile, scales []float64) {
	n := len(evidence)
	scales = slices.Repeat([]float64{1}, n)
	inputs, left := make([]float64, n), make([]float64, n)
	// Held-out predictions for like rows differ by a part of their own residuals, which
	// knots closer than this would read back.
	gap := 0.0
	for _, e := range evidence {
		gap += math.Abs(e.residual) / float64(2*n)
	}
	choices := map[int][][]float64{}
	for len(profile) < maxCurves {
		total := 0.0
		for i, size := range sizes {
			left[i] = size / scales[i]
			total += left[i]
		}
		if !(total > 0) {
			break
		}
		for i := range left {
			left[i] *= float64(n) / total
		}
		var best noiseCurve
		var bestScales []float64
		bestGain := 0.0
		for column := -1; column < schema.Len() && ctx.Err() == nil; column++ {
			curve, chance := noiseCurve{column: column}, 1.0
			if column >= 0 { // the best of many columns gains something by luck
				chance = 1.5 + math.Log(float64(schema.Len()))
			}
			for i, e := range evidence {
				inputs[i] = curve.input(e.row, e.prediction)
			}
			if column >= 0 && !promising(inputs, left, schema.Len()) {
				continue
			}
			if _, found := choices[column]; !found {
				choices[column] = knotChoices(inputs, column, schema, gap)
			}
			for _, knots := range choices[column] {
				curve.knots = knots
				if heldOut, gain := curve.fit(evidence, inputs, left); gain-chance > bestGain {
					best, bestScales, bestGain = curve, heldOut, gain-chance
				}
			}
		}
		if bestScales == nil {
			break
		}
		profile = append(profile, best)
		for i, v := range bestScales {
			scales[i] *= v
		}
	}
	return profile, scales
}

// promising screens the columns of a wide table, cheaply, by their correlation with the sizes.
func promising(inputs, sizes []float64, columns int) bool {
	if columns <= 32 {
		return true
	}
	var x, xx, xs, ss float64
	for i, v := range inputs {
		d, s := v-inputs[0], sizes[i]-1
		x, xx, xs, ss = x+d, xx+d*d, xs+d*s, ss+s*s
	}
	n := float64(len(inputs))
	return n*xs*xs > 9*(xx-x*x/n)*ss // three standard errors
}

// knotChoices returns sets of at least two knots: ever more quantiles of the inputs, or
// the levels of a category. Those of the prediction are more than gap apart.
func knotChoices(inputs []float64, column int, schema *estim.Schema, gap float64) (choices [][]float64) {
	sorted := slices.Clone(inputs)
	slices.Sort(sorted)
	if column >= 0 && schema.Levels(column) > 0 && !schema.Ordered(column) {
		if levels := slices.Compact(sorted); len(levels) >= 2 && len(levels) <= 64 {
			return [][]float64{levels}
		}
		return nil
	}
	if column >= 0 {
		gap = 0
	}
	for count := 2; count <= 17 && count*rowsPerKnot <= len(sorted); count = 2*count - 1 {
		var knots []float64
		for k := range count {
			v := sorted[int((0.02+0.96*float64(k)/float64(count-1))*float64(len(sorted)-1)+0.5)]
			if k == 0 || v/2-knots[len(knots)-1]/2 > gap/2 {
				knots = append(knots, v)
			}
		}
		if len(knots) >= 2 {
			choices = append(choices, knots)
		}
	}
	return choices
}

// fit sets the curve's values to local means of sizes, whose mean is 1. It returns the
// curve at each row as fitted without the row's unit, and what that gains over a flat
// curve in the log likelihood of errors with a Laplace distribution.
func (c *noiseCurve) fit(evidence []heldOutRow, inputs, sizes []float64) (heldOut []float64, gain float64) {
	sums := slices.Repeat([]float64{priorRows}, len(c.knots))
	counts := slices.Clone(sums)
	segments, shares := make([]int, len(inputs)), make([]float64, len(inputs))
	for i, v := range inputs {
		segments[i], shares[i] = c.locate(v)
	}
	add := func(lo, hi int, sign float64) {
		for i := lo; i < hi; i++ {
			k, share := segments[i], shares[i]
			sums[k], counts[k] = sums[k]+sign*(1-share)*sizes[i], counts[k]+sign*(1-share)
			sums[k+1], counts[k+1] = sums[k+1]+sign*share*sizes[i], counts[k+1]+sign*share
		}
	}
	add(0, len(inputs), 1)
	c.values = make([]float64, len(sums))
	for k := range sums {
		c.values[k] = sums[k] / counts[k]
	}
	heldOut = make([]float64, len(inputs))
	for lo, hi := 0, 0; lo < len(inputs); lo = hi {
		for hi < len(inputs) && evidence[hi].unit == evidence[lo].unit {
			hi++
		}
		add(lo, hi, -1)
		for i := lo; i < hi; i++ {
			k, share := segments[i], shares[i]
			heldOut[i] = (1-share)*sums[k]/counts[k] + share*sums[k+1]/counts[k+1]
			gain += sizes[i] - sizes[i]/heldOut[i] - math.Log(heldOut[i])
		}
		add(lo, hi, 1)
	}
	return heldOut, gain
}

func (p *noiseProfile) code(c *modelfile.Codec, columns int) {
	modelfile.List(c, (*[]noiseCurve)(p), func(curve *noiseCurve) {
		c.Int(&curve.column)
		c.Floats(&curve.knots)
		c.Floats(&curve.values)
		c.Require(curve.column >= -1 && curve.column < columns && len(curve.knots) >= 2 && len(curve.values) == len(curve.knots) &&
			floats.AllFinite(curve.knots...) && allPositive(curve.values...), "its noise profile is inconsistent")
	})
}
