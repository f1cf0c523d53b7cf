package diagnose

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/internal/work"
)

func TestCurveComparisonsMatchTheGeneralOnes(t *testing.T) {
	data := noisyLine(50, 1)
	heldOut, model := make([]float64, 50), make([]float64, 50)
	for i := range heldOut {
		heldOut[i] = math.Tanh(data.X.At(i, 0))
		data.Weights = append(data.Weights, float64(1+i%3))
	}
	s := newSample(t, data)
	versusMean, versusLine, ok := compareCurve(s, unitsOf(t, s), heldOut)

	general := newTarget(s, unitsOf(t, s))
	for i, y := range data.Y {
		model[i] = (y - heldOut[i]) / general.scale
		general.scored += general.w[i]
	}
	line, err := general.lineResiduals(t.Context(), work.Limits{}, s)
	if !ok || err != nil {
		t.Fatal(ok, err)
	}
	for got, want := range map[comparison]comparison{
		versusMean: general.compare(model, general.meanResiduals()),
		versusLine: general.compare(model, line),
	} {
		near := func(a, b float64) bool { return math.Abs(a/b/general.scale/general.scale-1) < 100*lineRidge }
		if !near(got.model, want.model) || !near(got.baseline, want.baseline) || !near(got.stdErr, want.stdErr) {
			t.Errorf("got %+v, want %+v times %v²", got, want, general.scale)
		}
	}
}
