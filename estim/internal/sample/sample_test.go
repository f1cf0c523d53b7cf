package sample

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

var nan = math.NaN()

func mustSample(t *testing.T, data estim.Data) *Sample {
	t.Helper()
	s, err := New(t.Context(), work.Limits{}, data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func oneColumn(x ...float64) estim.Data { return estim.Data{X: mat.NewDense(len(x), 1, x), Y: x} }

func TestWeightlessRowsAreAbsentWhateverTheyHold(t *testing.T) {
	data := oneColumn(nan, 1, 1e9, 3, 2)
	data.Weights, data.Groups = []float64{0, 1, 0, 2, 1}, []int{5, 6, 7, 6, 8}
	s := mustSample(t, data)
	if lo, hi := s.Schema.Range(0); s.N != 3 || lo != 1 || hi != 3 || s.Weight(1) != 2 || s.Origin(1) != 3 {
		t.Errorf("got %+v, from %v to %v", s, lo, hi)
	}
	if units, _ := s.Units(t.Context()); !slices.Equal(units.Of, []int{0, 0, 1}) {
		t.Errorf("units are %v", units)
	}
	base := s.Base("test")
	base.HeldOut = s.ByGivenRow([]float64{10, 30, 20})
	if want := []float64{nan, 10, nan, 30, 20}; slices.Compare(base.HeldOut, want) != 0 {
		t.Errorf("held-out predictions are %v, want %v", base.HeldOut, want)
	}
	if got := base.Summary; got.Rows != 3 || got.Groups != 2 || got.Target != "y" || !slices.Equal(got.Columns, []string{"x1"}) {
		t.Errorf("summary is %#v", got)
	}
}

func TestBadValueIsFoundAnywhereAndNamedByTheCallersRow(t *testing.T) {
	for _, bad := range []float64{nan, math.Inf(1), math.Inf(-1)} {
		for row := 1; row < 5; row++ {
			for j, name := range []string{"x1", "x2", "y", "weights"} {
				data := estim.Data{X: mat.NewDense(5, 2, nil), Y: make([]float64, 5), Weights: []float64{0, 1, 1, 1, 1}}
				*[]*float64{&data.X.Row(row)[0], &data.X.Row(row)[1], &data.Y[row], &data.Weights[row]}[j] = bad
				_, err := New(t.Context(), work.Limits{}, data)
				if got, ok := errors.AsType[*estim.ValueError](err); !ok || got.Row != row || got.Column != name {
					t.Errorf("%v in row %d of %s: got %v", bad, row, name, err)
				}
			}
		}
	}
}

// Eleven columns reach both the vector kernel and its tail, and these rows make several bands.
func TestEveryColumnOfALongTableIsSummedAndChecked(t *testing.T) {
	const n, p = 20001, 11
	data := estim.Data{X: mat.NewDense(n, p, nil), Y: make([]float64, n)}
	unit := func(j int) float64 { return math.Ldexp(1, 180*(j-5)) }
	for i := range n {
		for j := range p {
			data.X.Set(i, j, float64(i)*unit(j))
		}
	}
	s := mustSample(t, data)
	mean, sd := s.Moments()
	for j := range p { // sums of integers under 2⁵³ are exact
		lo, hi := s.Schema.Range(j)
		if want := math.Sqrt(n * (n + 1) / 12.0); lo != 0 || hi != (n-1)*unit(j) || mean[j] != hi/2 || math.Abs(sd[j]/unit(j)-want) > 0x1p-49*want {
			t.Errorf("column %d is %v ± %v, from %v to %v", j, mean[j], sd[j], lo, hi)
		}
		for _, bad := range []float64{nan, math.Inf(1), math.Inf(-1)} {
			row := n - 1 - 1999*j
			good := data.X.At(row, j)
			data.X.Set(row, j, bad)
			_, err := New(t.Context(), work.Limits{}, data)
			if got, ok := errors.AsType[*estim.ValueError](err); !ok || got.Row != row || got.Column != s.Schema.Name(j) {
				t.Errorf("%v in row %d of column %d: got %v", bad, row, j, err)
			}
			data.X.Set(row, j, good)
		}
	}
}

func TestIndicatorKeepsItsVarianceBesideAnOverwhelmingWeight(t *testing.T) {
	data := oneColumn(2, 0, 2)
	data.Weights, data.Columns = []float64{1, 0x1p70, 1}, []estim.Column{{Levels: []string{"a", "b", "c"}}}
	levels, got := mustSample(t, data).Indicators(0)
	want := []Tally{{Hi: 1, Anchor: 1, Power: 1, Mean: -0x1p-69, Variance: 0x1p-69}, {Hi: 1, Power: 1, Mean: 0x1p-69, Variance: 0x1p-69}}
	if !slices.Equal(levels, []int{0, 2}) || !slices.Equal(got, want) {
		t.Errorf("levels %v have %+v", levels, got)
	}
}

func TestMoments(t *testing.T) {
	const huge = math.MaxFloat64
	for _, c := range []struct {
		name       string
		x, weights []float64
		mean, sd   float64
	}{
		{"plain", []float64{0, 1, 2}, nil, 1, 1},
		{"one row", []float64{7}, nil, 7, 0},
		{"constant", []float64{0.1, 0.1, 0.1}, nil, 0.1, 0},
		{"constant but for rounding", []float64{0.3, math.Nextafter(0.3, 1)}, nil, 0.3, 0},
		{"tiny", []float64{0, 1e-200, 2e-200}, nil, 1e-200, 1e-200},
		{"timestamps", []float64{1.7e9, 1.7e9 + 1, 1.7e9 + 2}, nil, 1.7e9 + 1, 1},
		{"a range past float64", []float64{-huge / 2, huge, huge / 4}, nil, huge / 4, huge / 4 * 3},
		{"weighted", []float64{0, 4}, []float64{3, 1}, 1, math.Sqrt(6)},
		{"weights whose sum overflows", []float64{0, 4}, []float64{huge, huge / 3}, 1, math.Sqrt(6)},
		{"subnormal weights", []float64{0, 4}, []float64{3 * 5e-324, 5e-324}, 1, math.Sqrt(6)},
	} {
		data := oneColumn(c.x...)
		data.Weights = c.weights
		s := mustSample(t, data)
		mean, sd := s.Moments()
		// A dozen roundings; the reciprocal of a huge range is subnormal, and loses two more bits.
		const tolerance = 48 * 0x1p-53
		if !(math.Abs(mean[0]-c.mean) <= tolerance*c.mean && math.Abs(sd[0]-c.sd) <= tolerance*c.sd) {
			t.Errorf("%s: got %v ± %v, want %v ± %v", c.name, mean[0], sd[0], c.mean, c.sd)
		}
		if s.Constant(0) != (c.sd == 0) {
			t.Errorf("%s: Constant is %v", c.name, s.Constant(0))
		}
		if yMean, ySD := s.TargetMoments(); yMean != mean[0] || c.sd > 0 && ySD != sd[0] {
			t.Errorf("%s: the same values as a target give %v ± %v", c.name, yMean, ySD)
		}
	}
}

func TestBandwidths(t *testing.T) {
	s := mustSample(t, estim.Data{
		X:       mat.NewDense(2, 3, []float64{1, 5, 0, 2, 5, 1}),
		Y:       []float64{1, 2},
		Columns: []estim.Column{{Name: "number"}, {Name: "constant"}, {Name: "category", Levels: []string{"a", "b"}}},
	})
	for _, c := range []struct{ given, want []float64 }{
		{[]float64{0.5}, []float64{0.5, 0, 0.5}},
		{[]float64{3, 0, 0}, []float64{3, 0, 0}},
		{[]float64{3, 9, 1}, []float64{3, 0, 1}},
		{nil, nil},
		{[]float64{1, 1}, nil},
		{[]float64{0, 1, 1}, nil},
		{[]float64{nan, 1, 1}, nil},
		{[]float64{math.Inf(1), 1, 1}, nil},
		{[]float64{1, -1, 1}, nil},
		{[]float64{1, 1, 1.5}, nil},
	} {
		got, err := s.Bandwidths(c.given)
		if _, refused := errors.AsType[*estim.ParamError](err); !slices.Equal(got, c.want) || refused != (c.want == nil) {
			t.Errorf("%v: got %v and %v, want %v", c.given, got, err, c.want)
		}
	}
}

func TestRowsAreNotCheckedAfterTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	data := estim.Data{X: mat.NewDense(2, 1, []float64{0, math.NaN()}), Y: []float64{1, 2}}
	if _, err := New(ctx, work.Limits{}, data); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
