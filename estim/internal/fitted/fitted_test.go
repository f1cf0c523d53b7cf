package fitted

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/mat"
)

// fill gives every field under v a value of its own, in place, so that a field
// added to Summary and forgotten in the codec or the clone fails a test.
func fill(v reflect.Value, next *int) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[estim.Param]():
		v.Set(reflect.ValueOf(estim.Fixed(float64(*next))))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, next)
		}
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem(), next)
	case v.Kind() == reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	default: // a number, or the string of that rune
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func fullBase(t *testing.T) *Base {
	schema, err := estim.NewSchema([]estim.Column{{Name: "age"}, {Name: "size", Levels: []string{"S", "M"}, Ordered: true}}, []float64{18, 0}, []float64{65, 1})
	if err != nil {
		t.Fatal(err)
	}
	b := &Base{Schema: schema}
	fill(reflect.ValueOf(&b.Summary).Elem(), new(int))
	b.Summary.Path.Chosen = 1
	return b
}

func TestEveryFieldIsSaved(t *testing.T) {
	full := fullBase(t)
	for _, want := range []*Base{full, {Schema: full.Schema, Summary: estim.Summary{Columns: []string{"age", "size"}}}} {
		file, err := modelfile.Marshal("test", want.Code)
		if err != nil {
			t.Fatal(err)
		}
		got := new(Base)
		if err := modelfile.Unmarshal(file, "test", got.Code); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v and %v, want %#v", got, err, want)
		}
	}
}

func TestClonedSummarySharesNothing(t *testing.T) {
	b := fullBase(t)
	clone := b.CloneSummary()
	if !reflect.DeepEqual(clone, b.Summary) {
		t.Errorf("got %#v, want %#v", clone, b.Summary)
	}
	fill(reflect.ValueOf(&clone).Elem(), new(1000))
	if !reflect.DeepEqual(b, fullBase(t)) {
		t.Errorf("changing the clone left the model with %#v", b.Summary)
	}
}

func TestInconsistentSummaryIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*estim.Summary){
		"columns":    func(s *estim.Summary) { s.Columns = s.Columns[:1] },
		"bandwidths": func(s *estim.Summary) { s.Bandwidth = s.Bandwidth[:1] },
		"relevance":  func(s *estim.Summary) { s.Relevance = s.Relevance[:1] },
		"scores":     func(s *estim.Summary) { s.Path.Scores = nil },
		"choice":     func(s *estim.Summary) { s.Path.Chosen = 2 },
	} {
		b := fullBase(t)
		spoil(&b.Summary)
		if _, err := modelfile.Marshal("test", b.Code); !errors.Is(err, estim.ErrDamagedFile) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMatrixIsSavedWithoutItsGaps(t *testing.T) {
	view := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}).Slice(0, 2, 1, 3)
	file, _ := modelfile.Marshal("test", func(c *modelfile.Codec) { CodeDense(c, &view) })
	var got *mat.Dense
	err := modelfile.Unmarshal(file, "test", func(c *modelfile.Codec) { CodeDense(c, &got) })
	if want := mat.NewDense(2, 2, []float64{2, 3, 5, 6}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	for _, cols := range []int{-1, 0, 2} {
		file, _ := modelfile.Marshal("test", func(c *modelfile.Codec) { c.Int(&cols); c.Floats(&[]float64{1, 2, 3}) })
		err := modelfile.Unmarshal(file, "test", func(c *modelfile.Codec) { CodeDense(c, &got) })
		if rows, _ := got.Dims(); rows != 0 || !errors.Is(err, estim.ErrDamagedFile) {
			t.Errorf("3 values in %d columns: got %v and %v", cols, got, err)
		}
	}
}

func TestOnlyFinitePredictionsAndOpenProbabilitiesPass(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if _, err := Finite(v); !errors.Is(err, estim.ErrOverflow) {
			t.Errorf("prediction %v: got %v", v, err)
		}
	}
	for level, ok := range map[float64]bool{0.9: true, 0: false, 1: false, 90: false, math.NaN(): false} {
		if err := CheckLevel("level", level); (err == nil) != ok {
			t.Errorf("level %v: got %v", level, err)
		}
	}
}
