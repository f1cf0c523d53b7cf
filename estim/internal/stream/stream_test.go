package stream

import (
	"errors"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

func batchesOf(parts ...estim.Data) iter.Seq2[estim.Data, error] {
	return func(yield func(estim.Data, error) bool) {
		for _, part := range parts {
			if !yield(part, nil) {
				return
			}
		}
	}
}

func take(t *testing.T, size int, parts ...estim.Data) (*Survey, error) {
	t.Helper()
	return Take(t.Context(), batchesOf(parts...), func(int) int { return size }, 0)
}

// sorted has a rising column, a column that is 0 but for one row, and a category with a rare level.
func sorted(lo, hi int) estim.Data {
	d := estim.Data{X: mat.NewDense(hi-lo, 3, nil), Columns: []estim.Column{{}, {}, {Levels: []string{"usual", "rare"}}}}
	for i := lo; i < hi; i++ {
		d.X.Set(i-lo, 0, float64(i))
		d.Y = append(d.Y, float64(i))
		if i == 1234 || i == 4321 {
			d.X.Set(i-lo, 1+i%2, 1)
		}
	}
	return d
}

func TestSurveyOfSortedRowsIsUniformAndMissesNothing(t *testing.T) {
	const n, size = 10_000, 100
	v, err := take(t, size, sorted(0, n))
	if err != nil {
		t.Fatal(err)
	}
	if v.Rows != n || v.Random != size || v.Hi[0] != n-1 || !slices.Equal(v.Places[size:], []int64{1234, 4321}) {
		t.Errorf("%d rows, %d drawn, up to %v, and then rows %v", v.Rows, v.Random, v.Hi[0], v.Places[size:])
	}
	for i, place := range v.Places[:size] { // Kolmogorov's bound at a level of 0.001
		if math.Abs(float64(place)/n-float64(i)/size) > 1.95/math.Sqrt(size) || v.Sample.Y[i] != float64(place) {
			t.Fatalf("row %d of the sample is row %d, with y = %v", i, place, v.Sample.Y[i])
		}
	}
	cut, err := take(t, size, sorted(0, 7), estim.Data{}, sorted(7, 5000), sorted(5000, n))
	if err != nil || !slices.Equal(cut.Places, v.Places) {
		t.Errorf("other batches gave another sample, or %v", err)
	}
}

func TestBadBatchesAreNamed(t *testing.T) {
	changed := func(change func(*estim.Data)) error {
		d := sorted(10, 20)
		change(&d)
		_, err := take(t, 5, sorted(0, 10), d)
		return err
	}
	if bad, ok := errors.AsType[*estim.ValueError](changed(func(d *estim.Data) { d.Y[3] = math.NaN() })); !ok || bad.Row != 13 {
		t.Errorf("NaN in row 13 gave %v", bad)
	}
	for name, change := range map[string]func(*estim.Data){
		"fewer columns": func(d *estim.Data) { d.X, d.Columns = d.X.Slice(0, 10, 0, 2), d.Columns[:2] },
		"another name":  func(d *estim.Data) { d.Columns[0].Name = "t" },
		"other levels":  func(d *estim.Data) { slices.Reverse(d.Columns[2].Levels) },
		"no levels":     func(d *estim.Data) { d.Columns[2].Levels = nil },
		"groups":        func(d *estim.Data) { d.Groups = make([]int, 10) },
	} {
		if err := changed(change); !errors.Is(err, estim.ErrShape) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, change := range map[string]func(*estim.Data){
		"a new level": func(d *estim.Data) { d.Columns[2].Levels = []string{"usual", "rare", "new"} },
		"no Columns":  func(d *estim.Data) { d.Columns = nil },
		"no weight":   func(d *estim.Data) { d.Weights = make([]float64, 10) },
	} {
		if err := changed(change); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := take(t, 5); !errors.Is(err, estim.ErrTooFewRows) {
		t.Errorf("no batches: %v", err)
	}
}
