package linear

import (
	"context"
	"math"

	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/indices"
)

// refine corrects the slopes, and returns the corrected prediction at the anchor and
// at the origin. It solves RᵀR·δ = XᵀW(y − Xβ) with the right side taken from the raw
// data in twice the precision (Björck's corrected seminormal equations), which
// removes the rounding of centring and scaling along with that of the factors.
func (e *exactFit) refine(ctx context.Context, d *design, slopes []float64, level, intercept float64) (newLevel, newIntercept float64, err error) {
	terms, beta := indices.Pick(d.terms, e.kept), indices.Pick(slopes, e.kept)
	power := 1 / floats.Unit(d.targetScale())
	sums := make([][]wide, d.bands(len(terms)))
	err = d.inBands(ctx, len(terms), func(band, lo, hi int) {
		x, sum := make([]float64, len(terms)+1), make([]wide, len(terms)+1)
		x[len(terms)], sums[band] = 1, sum
		for i := lo; i < hi; i++ {
			row, residual := d.X.Row(i), wide{d.Y[i], 0}.plus(-1, intercept)
			for c, t := range terms {
				x[c] = t.of(row)
				residual = residual.plus(-beta[c], x[c])
			}
			r := residual.value() * power * (d.Weight(i) / d.MeanWeight)
			for c, v := range x {
				sum[c] = sum[c].plus(r, v)
			}
		}
	})
	if err != nil {
		return 0, 0, err
	}
	moments := sums[0]
	for _, sum := range sums[1:] {
		for c, s := range sum {
			moments[c] = moments[c].plus(1, s.high).plus(1, s.low)
		}
	}
	total := moments[len(terms)]
	step := make([]float64, len(e.kept))
	for c, k := range e.kept {
		centred := moments[c].plus(-d.anchor[k], total.high).plus(-d.anchor[k], total.low).plus(-d.offset[k], total.value())
		step[c] = centred.value() / d.scale[k] * e.shrink[k]
	}
	e.factor.SolveVec(step, step)
	atOrigin := wide{intercept, 0}.plus(float64(d.intercepts()), total.value()/float64(d.N)/power)
	atAnchor := atOrigin
	for c, k := range e.kept {
		step[c] *= e.shrink[k] / d.scale[k] / power
		atAnchor = atAnchor.plus(beta[c], d.anchor[k]).plus(-step[c], d.offset[k])
		atOrigin = atOrigin.plus(-step[c], d.anchor[k]).plus(-step[c], d.offset[k])
	}
	if math.IsNaN(atAnchor.value() + atOrigin.value()) { // products of values near the limits of float64
		return level, intercept, nil
	}
	for c, k := range e.kept {
		slopes[k] += step[c]
	}
	return atAnchor.value(), atOrigin.value(), nil
}

// A wide is a sum that carries its rounding errors along.
type wide struct{ high, low float64 }

// plus returns w + a·b.
func (w wide) plus(a, b float64) wide {
	product := float64(a * b) // the conversion forbids fusing it into the sum
	sum := w.high + product
	taken := sum - w.high
	return wide{sum, w.low + ((w.high - (sum - taken)) + (product - taken) + math.FMA(a, b, -product))}
}

func (w wide) value() float64 { return w.high + w.low }
