package sample

import (
	"fmt"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/floats"
)

// Constant reports whether the values of column j differ by no more than rounding.
// The test is relative, so a column of tiny values is not taken for constant.
func (s *Sample) Constant(j int) bool {
	lo, hi := s.Schema.Range(j)
	return hi-lo <= 0x1p-51*max(math.Abs(lo), math.Abs(hi))
}

// Bandwidths checks the bandwidths that a caller gave, one for all columns or one
// for each, and returns one for each. A constant column's is 0, whatever was given.
func (s *Sample) Bandwidths(given []float64) ([]float64, error) {
	bad := func(format string, args ...any) error {
		return &estim.ParamError{Param: "Bandwidth", Problem: fmt.Sprintf(format, args...)}
	}
	if len(given) != 1 && len(given) != s.P {
		return nil, bad("%d values for %d columns; give one for all, or one each", len(given), s.P)
	}
	h := make([]float64, s.P)
	for j := range h {
		v := given[j%len(given)]
		switch {
		case s.Constant(j) && v >= 0:
		case s.Schema.Levels(j) > 0:
			if h[j] = v; !(v >= 0 && v <= 1) {
				return nil, bad("%v for the category %q; it must be from 0 (levels apart) to 1 (pooled)", v, s.Schema.Name(j))
			}
		default:
			if h[j] = v; !(v >= 0x1p-1022 && floats.Finite(v)) {
				return nil, bad("%v for column %q; it must be finite and above 0", v, s.Schema.Name(j))
			}
		}
	}
	return h, nil
}
