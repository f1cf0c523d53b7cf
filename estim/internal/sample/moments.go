package sample

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Tally sums up a column. Its moments are weighted, and are those of (v − Anchor)·Power.
type Tally struct {
	Lo, Hi float64

	// Anchor is the value in the heaviest row, and so is exact and within √n standard
	// deviations of the mean. A rounded mean would leave timestamps off centre.
	Anchor float64

	// Power is the power of two that takes the column to a size near 1 without rounding,
	// where squares neither overflow nor vanish.
	Power float64

	Mean, Variance float64
}

// Tally returns that of column j, or for j = P of the target.
func (s *Sample) Tally(j int) Tally { return s.tallies[j] }

// Indicators returns the levels of category j that occur, and the tally of each one's 0/1 column.
func (s *Sample) Indicators(j int) (levels []int, tallies []Tally) {
	shares, seen := make([]float64, s.Schema.Levels(j)), make([]bool, s.Schema.Levels(j))
	anchor, top := int(s.X.At(s.Heaviest, j)), s.Weight(s.Heaviest)
	var others float64 // summed for itself, as 1 less the anchor's share could be all rounding
	for i := range s.N {
		level, w := int(s.X.At(i, j)), s.Weight(i)/top
		if shares[level], seen[level] = shares[level]+w, true; level != anchor {
			others += w
		}
	}
	for level, share := range shares {
		t := Tally{Hi: 1, Power: 1, Mean: share / s.mass}
		if level == anchor {
			t.Anchor, t.Mean = 1, -others/s.mass
		}
		if t.Variance = math.Abs(t.Mean) - t.Mean*t.Mean; seen[level] {
			levels, tallies = append(levels, level), append(tallies, t)
		}
	}
	return levels, tallies
}

// Moments returns each column's weighted mean and standard deviation. The
// variance divides by n−1 with the weights scaled to a mean of 1, and is 0 for a
// constant column.
func (s *Sample) Moments() (mean, sd []float64) {
	mean, sd = make([]float64, s.P), make([]float64, s.P)
	for j := range s.P {
		if mean[j], sd[j] = s.moments(j); s.Constant(j) {
			sd[j] = 0
		}
	}
	return mean, sd
}

// TargetMoments is Moments for Y.
func (s *Sample) TargetMoments() (mean, sd float64) { return s.moments(s.P) }

func (s *Sample) moments(j int) (mean, sd float64) {
	t := s.tallies[j]
	return (t.Anchor*t.Power + t.Mean) / t.Power, math.Sqrt(t.Variance*float64(s.N)/float64(max(s.N-1, 1))) / t.Power
}

// tally sums up the columns of x, and reports whether every value is finite. That takes
// one pass, or two if some column is so large or small that its Power must come first.
func (s *Sample) tally(ctx context.Context, lim work.Limits, x *mat.Dense) (tallies []Tally, finite bool, err error) {
	for _, v := range x.Row(s.Heaviest) {
		tallies = append(tallies, Tally{Anchor: v, Power: 1})
	}
	if err := s.pass(ctx, lim, x, tallies); err != nil {
		return nil, false, err
	}
	again := false
	for j := range tallies {
		t := &tallies[j]
		t.Power = 1 / floats.Unit(max(-t.Lo, t.Hi))
		t.Mean, t.Variance = t.Mean*t.Power, t.Variance*t.Power*t.Power
		again = again || t.Power < 0x1p-200 || t.Power > 0x1p200
	}
	if again {
		err = s.pass(ctx, lim, x, tallies)
	}
	return tallies, !slices.ContainsFunc(tallies, func(t Tally) bool { return !floats.Finite(t.Mean) }), err
}

// pass finds the ranges and moments for the tallies' anchors and powers. Its bands do not
// depend on the workers, and so neither does its rounding.
func (s *Sample) pass(ctx context.Context, lim work.Limits, x *mat.Dense, tallies []Tally) error {
	p, band := len(tallies), min(max(1<<19/(len(tallies)+1), 64), 4096)
	start := make([]asm.Tally, (p+7)/8)
	for j, t := range tallies {
		s, lane := &start[j/8], j%8
		s.Scale[lane], s.Origin[lane], s.Lo[lane], s.Hi[lane] = t.Power, t.Anchor*t.Power, t.Anchor, t.Anchor
	}
	values, stride := x.Raw()
	bands := make([][]asm.Tally, (s.N+band-1)/band)
	spaces := make([][]float64, lim.Goroutines())
	err := lim.Quiet().Sized(20*float64(s.N)*float64(p+4)).Split(ctx, "", s.N, band, func(worker, lo, hi int) error {
		if spaces[worker] == nil {
			spaces[worker] = slices.Repeat([]float64{1}, min(band, s.N))
		}
		weights := spaces[worker][:hi-lo]
		for i := 0; i < len(weights) && s.Weights != nil; i++ {
			weights[i] = s.Weights[lo+i] / s.Weights[s.Heaviest]
		}
		bands[lo/band] = slices.Clone(start)
		asm.TallyRows(bands[lo/band], p, values[lo*stride:], stride, weights)
		return nil
	})
	if err != nil {
		return err
	}
	for j := range tallies {
		t, lane := &tallies[j], j%8
		t.Lo, t.Hi = t.Anchor, t.Anchor
		var sum, squares float64
		for _, band := range bands {
			b := &band[j/8]
			t.Lo, t.Hi, sum, squares = min(t.Lo, b.Lo[lane]), max(t.Hi, b.Hi[lane]), sum+b.Sum[lane], squares+b.Squares[lane]
		}
		t.Mean = sum / s.mass
		t.Variance = max(squares/s.mass-t.Mean*t.Mean, 0)
	}
	return nil
}
