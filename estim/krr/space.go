package krr

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/kern"
)

// A searchSpace says what the coordinates of a search mean, and how far they may go.
type searchSpace struct {
	columns []column  // whose bandwidths are searched
	places  []int     // their places in a row
	spread  []float64 // by feature: its bandwidth at a coordinate of 0

	givenLambda float64 // −1 if λ is searched
	leastLambda float64

	// short says that even the last rung is cheap. On a longer ladder, what a search leaves
	// undone on a low rung costs far more to make up.
	short bool

	typicalWeight float64 // the median, as a share of the mean

	// grouped gives each unit a variance that its weight does not lessen. Without it the
	// likelihood would take the rows of a group, or a very heavy row, for nearly exact.
	grouped bool
}

const (
	// Bandwidths range over these multiples of the typical distance between rows.
	// At the widest, the Gaussian kernel fits a straight line.
	narrowest, widest = 1e-4, 300

	// unevenWeights is the ratio of the heaviest row to the median from which it may mislead.
	unevenWeights = 5

	// greatestLambda leaves the kernel no say in the fit.
	greatestLambda = 1e6

	// leastLambdaPerRow bounds the condition number, which is at most n/λ, by 10¹².
	leastLambdaPerRow = 1e-12
)

func (p *problem) newSearchSpace() *searchSpace {
	sp := &searchSpace{givenLambda: -1, leastLambda: leastLambdaPerRow * float64(p.sample.N), grouped: p.sample.Groups != nil && !p.units().Single()}
	sp.typicalWeight = 1
	if weights := slices.Sorted(slices.Values(p.sample.Weights)); weights != nil {
		sp.typicalWeight = max(weights[len(weights)/2]/p.meanWeight, 1/maxNoise)
		sp.leastLambda *= min(sp.typicalWeight, 1)
		sp.grouped = sp.grouped || weights[len(weights)-1]/unevenWeights > weights[len(weights)/2]
	}
	if lambda, given := p.Lambda.Get(); given {
		sp.givenLambda = min(lambda/p.meanWeight, 1e200)
	}
	if p.Bandwidth != nil {
		sp.spread = p.encoding.featureBandwidths(p.Kernel, p.Bandwidth)
		return sp
	}
	for j, c := range p.encoding.columns {
		spread := math.Inf(1)
		if !c.unseen {
			sp.columns, sp.places, spread = append(sp.columns, c), append(sp.places, j), p.spread(j)
		}
		for range c.width {
			sp.spread = append(sp.spread, spread)
		}
	}
	p.spreads = sp.spread
	return sp
}

// spread returns the scale of column j: its standard deviation, unless a few far values
// make that so large that the other rows would look alike, or a few heavy rows so small
// that they would all lie apart.
func (p *problem) spread(j int) float64 {
	if p.encoding.columns[j].width > 1 {
		return 1
	}
	s := p.sample
	var values []float64
	for _, i := range diagnose.Spaced(s.N, 4096) {
		values = append(values, s.X.At(i, j))
	}
	slices.Sort(values)
	tail := len(values) / 10
	if bulk := values[len(values)-1-tail] - values[tail]; bulk >= leastSpread && !isProduct(p.Kernel) {
		return min(max(p.sd[j], bulk/8), bulk)
	}
	return min(p.sd[j], math.MaxFloat64)
}

// typical returns the coordinate of a bandwidth near the distance between two rows.
func (sp *searchSpace) typical(k kern.Kernel) float64 {
	logColumns := math.Log(float64(max(len(sp.columns), 1)))
	if k == (kern.Laplacian{}) { // its distance adds over columns, not in quadrature
		return logColumns
	}
	return logColumns / 2
}

// newCandidate returns a candidate for the likelihood with a shared bandwidth. It takes
// the size of the kernel's values from some of a table's rows.
func (sp *searchSpace) newCandidate(k kern.Kernel, t *table) *candidate {
	h := sp.typical(k)
	c := &candidate{searchSpace: sp, kernel: k, value: math.Inf(1), theta: []float64{0, 0, h}}
	bandwidth := t.held(c.setting(c.theta).bandwidth)
	point := make([]float64, len(bandwidth))
	rows := diagnose.Spaced(len(t.y), 32)
	for _, i := range rows {
		c.diagonal += selfKernel(k, point, t.x.Row(i), bandwidth) / float64(len(rows))
	}
	if !(c.diagonal > 1e-100 && c.diagonal < 1e100) {
		c.diagonal = 1
	}
	least, greatest := math.Log(sp.leastLambda*c.diagonal), math.Log(greatestLambda*c.diagonal)
	c.lower = []float64{least, least, h + math.Log(narrowest)}
	c.upper = []float64{greatest, greatest + 5, h + math.Log(widest)}
	if sp.givenLambda >= 0 {
		c.fix(atLambda, 0)
	} else if isProduct(k) { // narrowing it mostly scales it up, which λ can do as well
		c.lower[atBandwidths] = h - 4
	}
	if !sp.grouped {
		c.fix(atUnitVariance, 0)
	}
	if len(sp.columns) == 0 {
		c.fix(atBandwidths, 0)
	}
	c.putNoise(c.theta, 1)
	return c
}

// selfKernel returns k(x, x), using scaled as scratch space.
func selfKernel(k kern.Kernel, scaled, x, bandwidth []float64) float64 {
	for f, v := range x {
		scaled[f] = min(max(v/bandwidth[f], -1e150), 1e150)
	}
	return k.Eval(scaled, scaled)
}

// parameters returns what the candidate stands for.
func (p *problem) parameters(c *candidate) parameters {
	at := c.setting(c.theta)
	chosen := parameters{kernel: c.kernel, tuned: p.unset(), bandwidth: make([]float64, p.sample.P)}
	chosen.searched, chosen.perColumn = c.searched()+int(c.choices()), c.perColumn()
	if p.Kernel == nil {
		chosen.searched++
	}
	var given bool
	if chosen.lambda, given = p.Lambda.Get(); !given {
		chosen.lambda = min(max(at.lambda*p.meanWeight, math.SmallestNonzeroFloat64), math.MaxFloat64)
	}
	if p.Bandwidth != nil {
		chosen.bandwidth = p.encoding.seenOnly(p.Bandwidth)
	}
	for k, col := range c.columns {
		j, i := c.places[k], c.coordinate(k)
		if chosen.bandwidth[j] = at.bandwidth[col.first]; col.levels > 0 {
			chosen.bandwidth[j] = col.likeness(c.kernel, chosen.bandwidth[j])
		} else if c.free(i) && c.theta[i] == c.lower[i] && !isProduct(c.kernel) && (c.perColumn() || chosen.edges == nil) {
			chosen.edges = append(chosen.edges, edge{estim.WarnLowerEdge, j})
		}
	}
	if !given && c.theta[atLambda] == c.upper[atLambda] {
		chosen.edges = append(chosen.edges, edge{estim.WarnUpperEdge, -1})
	}
	if !given && c.theta[atLambda] == c.lower[atLambda] && c.free(atLambda) {
		chosen.edges = append(chosen.edges, edge{estim.WarnLowerEdge, -1})
	}
	return chosen
}
