package krr

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/mat"
)

// A calibration turns the model's variance at a row into the half width of an interval.
// The variance and the noise profile give the width its shape, and held-out residuals its
// size: it is the quantile of their ratios to that shape, as in conformal prediction.
type calibration struct {
	lambda  float64
	profile noiseProfile
	ratios  []float64 // ascending

	// The centres' noise and trend give the variance. Without them it is taken to be 0.
	noise []float64
	trend *mat.Dense
}

// A heldOutRow is the evidence of one row, on the scale that systems are solved on.
type heldOutRow struct {
	row                  []float64
	unit                 int
	prediction, residual float64
	variance             float64 // of the prediction, in the units of λ
	noise                float64 // 1/w
}

func (p *problem) calibrate(ctx context.Context, s *solution, residuals, variances []float64, chosen parameters) (*calibration, error) {
	var evidence []heldOutRow
	for i, r := range residuals {
		if row := p.sample.X.Row(s.sampleRow(i)); !math.IsNaN(r) {
			variance := max(variances[i]-s.lambda*s.noise[i], 0)
			evidence = append(evidence, heldOutRow{row, p.units().Of[s.sampleRow(i)], s.y[i] - r, r, variance, s.noise[i]})
		}
	}
	c := p.newCalibration(ctx, evidence, s.lambda, chosen)
	c.noise, c.trend = s.noise, s.trend
	return c, ctx.Err()
}

// newCalibration takes evidence of at least one row, unit after unit. The result is of no
// use if ctx has ended.
func (p *problem) newCalibration(ctx context.Context, evidence []heldOutRow, lambda float64, chosen parameters) *calibration {
	c := &calibration{lambda: lambda, ratios: make([]float64, len(evidence))}
	for i, e := range evidence {
		c.ratios[i] = math.Abs(e.residual) / c.shape(1, e.variance, e.noise)
	}
	var scales []float64
	c.profile, scales = fitNoiseProfile(ctx, evidence, c.ratios, p.sample.Schema)
	// Tuning has fitted these residuals a little, as that many coefficients would.
	units := 1.0
	for i, e := range evidence[1:] {
		if e.unit != evidence[i].unit {
			units++
		}
	}
	optimism := 1 + min(float64(chosen.searched)/units, 1.5)
	for i, e := range evidence {
		c.ratios[i] = math.Abs(e.residual) / c.shape(scales[i], e.variance, e.noise) * optimism
	}
	slices.Sort(c.ratios)
	return c
}

// shape returns the expected size of an error, up to a constant, where the noise profile
// has that scale. As the variance nears 1, its value far from all data, a profile below
// average loses its say.
func (c *calibration) shape(scale, variance, noise float64) float64 {
	unseen := min(variance, 1)
	square := scale*scale*(c.lambda*noise+variance) + max(1-scale*scale, 0)*unseen*unseen*variance
	return math.Sqrt(max(square, 0x1p-1000))
}

// multiplier returns the factor on the shape that covers a new row with that probability.
func (c *calibration) multiplier(level float64) float64 { return fitted.ErrorBound(c.ratios, level) }

func (c *calibration) code(codec *modelfile.Codec, m *Model) {
	codec.Float(&c.lambda)
	c.profile.code(codec, m.base.Schema.Len())
	codec.Floats(&c.ratios)
	codec.Require(c.lambda >= 0 && c.lambda <= 1e200 && len(c.ratios) > 0 && c.ratios[0] >= 0 && floats.AllFinite(c.ratios...) && slices.IsSorted(c.ratios), "its calibration is inconsistent")
	if codec.Floats(&c.noise); c.noise == nil {
		return
	}
	fitted.CodeDense(codec, &c.trend)
	terms, n := c.trend.Dims()
	values, _ := c.trend.Raw()
	codec.Require(len(c.noise) == len(m.beta) && n == len(m.beta) && terms == len(m.coef) && allPositive(c.noise...) && floats.AllFinite(values...), "its calibration is for other rows")
}
