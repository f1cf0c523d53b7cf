package diagnose

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

func newSample(t *testing.T, data estim.Data) *sample.Sample {
	t.Helper()
	s, err := sample.New(t.Context(), work.Limits{}, data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// noisyLine has y = x₁ plus noise of SD 0.1, and p columns.
func noisyLine(n, p int) estim.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	for i := range n {
		for j := range p {
			data.X.Set(i, j, rng.NormFloat64())
		}
		data.Y[i] = data.X.At(i, 0) + 0.1*rng.NormFloat64()
	}
	return data
}

func unitsOf(t *testing.T, s *sample.Sample) *units.Units {
	t.Helper()
	u, err := s.Units(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func assess(t *testing.T, data estim.Data, heldOut []float64) (summary estim.Summary) {
	t.Helper()
	s := newSample(t, data)
	if err := Assess(t.Context(), work.Limits{}, &summary, s, unitsOf(t, s), heldOut); err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestBaselinesMatchRefits(t *testing.T) {
	data := noisyLine(12, 1)
	data.Groups = []int{0, 1, 2, 0, 3, 1, 0, 4, 0, 5, 0, 2} // of one row, of as many as the line has terms, and of more
	data.Weights = []float64{1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4}
	heldOut := slices.Clone(data.Y)
	heldOut[4] = math.NaN()
	var mean, line, weight float64
	for i, y := range data.Y {
		var w, x, xx, xy, ys float64
		for k, v := range data.Weights {
			if u := data.X.At(k, 0); data.Groups[k] != data.Groups[i] {
				w, x, xx, xy, ys = w+v, x+v*u, xx+v*u*u, xy+v*u*data.Y[k], ys+v*data.Y[k]
			}
		}
		if slope, v := (xy-x*ys/w)/(xx-x*x/w), data.Weights[i]; i != 4 {
			a, b := y-ys/w, y-ys/w-slope*(data.X.At(i, 0)-x/w)
			mean, line, weight = mean+v*a*a, line+v*b*b, weight+v
		}
	}
	e := assess(t, data, heldOut).Error
	got, _ := e.LineRMSE.Get()
	if math.Abs(e.MeanRMSE-math.Sqrt(mean/weight)) > 1e-14 || math.Abs(got-math.Sqrt(line/weight)) > 100*lineRidge {
		t.Errorf("got %+v, want %v and %v", e, math.Sqrt(mean/weight), math.Sqrt(line/weight))
	}
}

func TestLineNeedsRowsToSpare(t *testing.T) {
	data := noisyLine(5, 4)
	if _, set := assess(t, data, data.Y).Error.LineRMSE.Get(); set {
		t.Error("five terms were fitted to four rows")
	}
}

func TestWarningsFollowTheBaselines(t *testing.T) {
	data := noisyLine(50, 1)
	for slope, want := range map[float64][2]bool{1: {false, false}, 0.5: {false, true}, -0.1: {true, true}} {
		heldOut := make([]float64, 50)
		data.X.MulVec(heldOut, []float64{slope})
		if s := assess(t, data, heldOut); [2]bool{s.Warned(estim.WarnNoSkill), s.Warned(estim.WarnWorseThanLine)} != want {
			t.Errorf("slope %v: %v", slope, s.Warnings)
		}
	}
}

func TestNarrowLooksPastARowsOwnUnit(t *testing.T) {
	data := estim.Data{X: mat.NewDense(6, 1, []float64{0, 0.1, 10, 10.1, 20, 20.1}), Y: []float64{1, 2, 3, 4, 5, 6}}
	for _, data.Groups = range [][]int{nil, {0, 0, 1, 1, 2, 2}} {
		s, summary := newSample(t, data), estim.Summary{Bandwidth: []float64{1}}
		if err := Narrow(t.Context(), &summary, s, unitsOf(t, s), 3); err != nil || summary.Warned(estim.WarnNarrow) != (data.Groups != nil) {
			t.Errorf("groups %v: %v, %v", data.Groups, summary.Warnings, err)
		}
	}
}

func TestEffectsAreContrastsForLevelsAndIndicators(t *testing.T) {
	s := newSample(t, estim.Data{
		X:       mat.NewDense(3, 4, []float64{0, 0, 7, 1, 0.5, 1, 7, 3, 1, 1, 7, 1}),
		Y:       []float64{1, 2, 3},
		Columns: []estim.Column{3: {Levels: []string{"a", "b", "c", "d"}}},
	})
	if got, want := Effects(s), []Effect{{Column: 0}, {1, "1", 0, 1}, {3, "d", 1, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A plane is a model with those slopes.
type plane []float64

func (p plane) PredictBatch(_ context.Context, dst []float64, x *mat.Dense, _ ...mat.Option) error {
	x.MulVec(dst, p)
	return nil
}

func (p plane) Gradient(dst, _ []float64) error {
	copy(dst, p)
	return nil
}

func TestRelevanceIsTheShareOfVariance(t *testing.T) {
	for _, p := range []int{3, maxSwapped + 1} {
		model := make(plane, p)
		model[0], model[1] = 1, -2
		got, err := Relevance(t.Context(), work.Limits{}, newSample(t, noisyLine(400, p)), model, 400)
		if err != nil || math.Abs(got[0]-0.2) > 0.06 || math.Abs(got[1]-0.8) > 0.06 || got[2] != 0 { // three standard errors
			t.Errorf("%d columns: %v, %v", p, got, err)
		}
	}
}
