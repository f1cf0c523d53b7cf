package diagnose

import (
	"math"

	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
)

// compareCurve makes both comparisons of Assess, in y's own units, for one numeric
// column and single rows. A smoother is so fast on such data that the general way
// would take longer than it; this is three passes and no memory. It reports false
// for other data, and where a row is not held out or a sum would lose its digits.
func compareCurve(s *sample.Sample, u *units.Units, heldOut []float64) (versusMean, versusLine comparison, ok bool) {
	if s.P != 1 || s.Schema.Levels(0) > 0 || s.Constant(0) || !u.Single() {
		return versusMean, versusLine, false
	}
	xs, stride := s.X.Raw()
	var total, xMean, yMean, xx, xy float64
	for i, y := range s.Y {
		w := s.Weight(i)
		total, xMean, yMean = total+w, xMean+w*(xs[i*stride]-xs[0]), yMean+w*(y-s.Y[0])
	}
	xMean, yMean = xs[0]+xMean/total, s.Y[0]+yMean/total
	perWeight := 1 / total
	for i, y := range s.Y {
		w, x := s.Weight(i)*perWeight, xs[i*stride]-xMean
		xx, xy = xx+w*x*x, xy+w*x*(y-yMean)
	}
	slope, perX := xy/xx, 1/xx
	var model, mean, line float64
	var withMean, withLine pairing
	for i, y := range s.Y {
		w, x, e := s.Weight(i)*perWeight, xs[i*stride]-xMean, y-heldOut[i]
		rest := 1 - w - w*x*x*perX // one less the row's leverage
		if !(rest > 1e-3) {
			return versusMean, versusLine, false
		}
		both := 1 / ((1 - w) * rest) // one division for two
		fromMean, fromLine := (y-yMean)*rest*both, (y-yMean-slope*x)*(1-w)*both
		a, b, c := w*e*e, w*fromMean*fromMean, w*fromLine*fromLine
		model, mean, line = model+a, mean+b, line+c
		withMean, withLine = withMean.plus(a-b, w), withLine.plus(a-c, w)
	}
	ordinary := func(v float64) bool { return v > 1e-100 && v < 1e100 }
	ok = ordinary(xx) && ordinary(model) && ordinary(mean) && math.Sqrt(mean) > 1e-9*math.Abs(yMean)
	return withMean.comparison(model, mean), withLine.comparison(model, line), ok
}
