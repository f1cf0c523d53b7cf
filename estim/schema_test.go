package estim_test

import (
	"errors"
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
)

func ageAndSize(t *testing.T) *estim.Schema {
	columns := []estim.Column{{Ordered: true}, {Name: "size", Levels: []string{"S", "M", "L"}, Ordered: true}}
	schema, err := estim.NewSchema(columns, []float64{18, 0}, []float64{65, 2})
	if err != nil {
		t.Fatal(err)
	}
	columns[1].Levels[1] = "changed by the caller"
	return schema
}

func TestSchemaDescribesItsColumns(t *testing.T) {
	s := ageAndSize(t)
	if s.Len() != 2 || s.Name(0) != "x1" || s.Levels(0) != 0 || s.Ordered(0) || s.Levels(1) != 3 || !s.Ordered(1) || s.Level(1, 1) != "M" {
		t.Errorf("got %+v", s)
	}
	if j, ok := s.Index("size"); j != 1 || !ok {
		t.Errorf("size is at %d, %v", j, ok)
	}
	if _, ok := s.Index("Size"); ok {
		t.Error("found a column that is not there")
	}
	if code, err := s.Code(1, "L"); code != 2 || err != nil {
		t.Errorf("L is %v, %v", code, err)
	}
	_, err := s.Code(1, "XL")
	if bad, ok := errors.AsType[*estim.LevelError](err); !ok || *bad != (estim.LevelError{Column: "size", Level: "XL"}) {
		t.Errorf("an unseen level gave %v", err)
	}
}

func TestSchemaChecksRows(t *testing.T) {
	s := ageAndSize(t)
	for _, c := range []struct {
		row     []float64
		inRange bool
		bad     string // the column that Check names
	}{
		{[]float64{18, 0}, true, ""},
		{[]float64{65, 2}, true, ""},
		{[]float64{65.5, 2}, false, ""},
		{[]float64{math.NaN(), 0}, false, "x1"},
		{[]float64{math.Inf(-1), 0}, false, "x1"},
		{[]float64{20, 3}, false, "size"},
		{[]float64{20, -1}, false, "size"},
		{[]float64{20, 0.5}, true, "size"},
	} {
		var named string
		if bad, ok := errors.AsType[*estim.ValueError](s.Check(c.row)); ok {
			named = bad.Column
		}
		if named != c.bad || s.InRange(c.row) != c.inRange {
			t.Errorf("%v: Check gives %v, and InRange %v", c.row, s.Check(c.row), s.InRange(c.row))
		}
	}
	if short := []float64{20}; !errors.Is(s.Check(short), estim.ErrShape) || s.InRange(short) {
		t.Errorf("a short row gave %v", s.Check(short))
	}
}

func TestSchemaDoesNotAllocate(t *testing.T) {
	s := ageAndSize(t)
	allocations := testing.AllocsPerRun(10, func() {
		row := [2]float64{20}
		j, _ := s.Index("size")
		row[j], _ = s.Code(j, "M")
		if s.Check(row[:]) != nil || !s.InRange(row[:]) {
			t.Error("a good row is refused")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSchemaRefusesAmbiguousNames(t *testing.T) {
	for _, columns := range [][]estim.Column{
		{{Name: "a"}, {Name: "a"}},
		{{Name: "x2"}, {}},
		{{}, {Levels: []string{"S", "M", "S"}}},
	} {
		_, err := estim.NewSchema(columns, make([]float64, 2), make([]float64, 2))
		if _, ok := errors.AsType[*estim.ParamError](err); !ok {
			t.Errorf("%v: got %v", columns, err)
		}
	}
}

func TestNilSchemaHasNoColumns(t *testing.T) {
	var s *estim.Schema
	if _, found := s.Index("x1"); found || s.Len() != 0 || s.InRange(nil) || !errors.Is(s.Check(nil), estim.ErrNoModel) {
		t.Error("a nil schema answers as if it had columns")
	}
}
