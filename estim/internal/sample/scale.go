package sample

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// Constant reports whether the values of column j differ by no more than rounding.
// The test is relative, so a column of tiny values is not taken for constant.
func (s *Sample) Constant(j int) bool {
	lo, hi := s.Schema.Range(j)
	return hi-lo <= 0x1p-51*max(math.Abs(lo), math.Abs(hi))
}

// Moments returns each column's weighted mean and standard deviation. The
// variance divides by n−1 with the weights scaled to a mean of 1, and is 0 for a
// constant column.
func (s *Sample) Moments() (mean, sd []float64) {
	mean, sd = s.moments(s.X, s.Schema.Range)
	for j := range sd {
		if s.Constant(j) {
			sd[j] = 0
		}
	}
	return mean, sd
}

// TargetMoments is Moments for Y.
func (s *Sample) TargetMoments() (mean, sd float64) {
	means, sds := s.moments(mat.NewDense(s.N, 1, s.Y), func(int) (lo, hi float64) { return slices.Min(s.Y), slices.Max(s.Y) })
	return means[0], sds[0]
}

// moments works on values mapped to [−1, 1], whose squares neither overflow nor vanish.
func (s *Sample) moments(x *mat.Dense, span func(j int) (lo, hi float64)) (mean, sd []float64) {
	_, p := x.Dims()
	mean, sd = make([]float64, p), make([]float64, p)
	shift, inverse := make([]float64, p), make([]float64, p)
	for j := range p {
		lo, hi := span(j)
		mean[j], inverse[j] = lo/2+hi/2, 1/max(hi/2-lo/2, 0x1p-1000)
	}
	top, total := 1.0, 0.0
	if s.Weights != nil {
		top = slices.Max(s.Weights)
	}
	for i := range s.N {
		w := s.Weight(i) / top
		total += w
		for j, v := range x.Row(i) {
			shift[j] += w * ((v - mean[j]) * inverse[j])
		}
	}
	for j := range p {
		mean[j] += shift[j] / total / inverse[j]
	}
	for i := range s.N {
		w := s.Weight(i) / top
		for j, v := range x.Row(i) {
			d := (v/2 - mean[j]/2) * inverse[j] // halved, as the whole difference may overflow
			sd[j] += 4 * w * d * d
		}
	}
	for j := range p {
		sd[j] = math.Sqrt(sd[j]/total*float64(s.N)/float64(max(s.N-1, 1))) / inverse[j]
	}
	return mean, sd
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
			if h[j] = v; !(v >= 0x1p-1022 && finite(v)) {
				return nil, bad("%v for column %q; it must be finite and above 0", v, s.Schema.Name(j))
			}
		}
	}
	return h, nil
}
