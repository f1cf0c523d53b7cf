package diagnose

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// An Effect is an average marginal effect to report: the mean slope along a column,
// or, if Level is set, the mean change as the column goes from From to To.
type Effect struct {
	Column   int
	Level    string
	From, To float64
}

// maxContrasts is the most levels of one category that get an effect. A column with
// more is a list of names, whose contrasts nobody reads and each cost a pass over the data.
const maxContrasts = 64

// Effects lists the effects of the columns that vary: contrasts for a category, from
// the first level that occurs to each other, and for a 0/1 column; slopes otherwise.
func Effects(s *sample.Sample) (effects []Effect) {
	for j := range s.P {
		switch lo, hi := s.Schema.Range(j); {
		case s.Constant(j):
		case s.Schema.Levels(j) > 0:
			occurs := make([]bool, s.Schema.Levels(j))
			for i := range s.N {
				occurs[int(s.X.At(i, j))] = true
			}
			var contrasts []Effect
			for code := int(lo) + 1; code < len(occurs); code++ {
				if occurs[code] {
					contrasts = append(contrasts, Effect{j, s.Schema.Level(j, code), lo, float64(code)})
				}
			}
			if len(contrasts) <= maxContrasts {
				effects = append(effects, contrasts...)
			}
		case lo == 0 && hi == 1 && binary(s, j):
			effects = append(effects, Effect{j, "1", 0, 1})
		default:
			effects = append(effects, Effect{Column: j})
		}
	}
	return effects
}

func binary(s *sample.Sample, j int) bool {
	for i := range s.N {
		if v := s.X.At(i, j); v != 0 && v != 1 {
			return false
		}
	}
	return true
}

// Contrast reports whether e is a change between two values rather than a slope.
func (e Effect) Contrast() bool { return e.From != e.To }

// Ends returns copies of x with a contrast's column set to From and to To.
func (e Effect) Ends(x *mat.Dense) (from, to *mat.Dense) {
	return withColumn(x, e.Column, func(int) float64 { return e.From }), withColumn(x, e.Column, func(int) float64 { return e.To })
}

// StdErr returns the standard error of an estimate Σ loadings[i]·y[i], given each
// row's held-out residual or NaN. It is the jackknife over units, and so holds for
// unequal noise and for rows that are correlated within a unit.
func StdErr(u *units.Units, loadings, residuals []float64) float64 {
	shifts, largest := make([]float64, u.Len()), 0.0
	for i, r := range residuals {
		if !math.IsNaN(r) {
			shifts[u.Of[i]] += loadings[i] * r
		}
	}
	for _, shift := range shifts {
		largest = max(largest, math.Abs(shift))
	}
	if largest == 0 {
		return 0
	}
	sum := 0.0
	for _, shift := range shifts {
		sum += (shift / largest) * (shift / largest)
	}
	return largest * math.Sqrt(sum*float64(u.Len()-1)/float64(u.Len()))
}

// A Predictor is a model, as far as [Relevance] needs one.
type Predictor interface {
	PredictBatch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error
	Gradient(dst, row []float64) error
}

// maxSwapped is the most columns for which Relevance predicts anew for each.
const maxSwapped = 32

// Relevance returns each column's share of the prediction's variation: the mean squared
// change when its value is swapped for another row's (Jansen's total effect), over at
// most that many rows, scaled to a sum of 1. With many columns, a number's change is
// taken from the gradient.
func Relevance(ctx context.Context, lim work.Limits, s *sample.Sample, model Predictor, rows int) ([]float64, error) {
	picks := Spaced(s.N, rows)
	x, n := s.X.Take(picks), len(picks)
	before, after := make([]float64, n), make([]float64, n)
	if err := model.PredictBatch(ctx, before, x, lim.Quiet().Option()); err != nil {
		return nil, err
	}
	changes := mat.NewDense(n, s.P, nil)
	if s.P > maxSwapped {
		err := lim.Quiet().Run(ctx, "", n, func(_, i int) error { return model.Gradient(changes.Row(i), x.Row(i)) })
		if err != nil {
			return nil, err
		}
	}
	donor := rand.New(rand.NewPCG(0, 0)).Perm(n)
	_, sd := s.Moments()
	for j := range s.P {
		if sd[j] == 0 || s.P > maxSwapped && s.Schema.Levels(j) == 0 {
			for i := range n {
				changes.Row(i)[j] *= math.Sqrt2 * sd[j]
			}
			continue
		}
		swapped := withColumn(x, j, func(i int) float64 { return x.At(donor[i], j) })
		if err := model.PredictBatch(ctx, after, swapped, lim.Quiet().Option()); err != nil {
			return nil, err
		}
		for i := range n {
			changes.Set(i, j, after[i]-before[i])
		}
	}
	return shares(s, picks, changes), nil
}

// shares returns each column's part of the weighted sum of squares of changes.
func shares(s *sample.Sample, picks []int, changes *mat.Dense) []float64 {
	values, _ := changes.Raw()
	largest, heaviest := max(slices.Max(values), -slices.Min(values)), 0.0
	for _, row := range picks {
		heaviest = max(heaviest, s.Weight(row))
	}
	share, total := make([]float64, s.P), 0.0
	for i, row := range picks {
		for j, change := range changes.Row(i) {
			square := s.Weight(row) / heaviest * (change / largest) * (change / largest)
			share[j], total = share[j]+square, total+square
		}
	}
	for j := range share {
		if share[j] /= total; math.IsNaN(share[j]) { // the prediction is flat
			share[j] = 0
		}
	}
	return share
}

// Estimate returns the effect as a summary lists it.
func (e Effect) Estimate(s *sample.Sample, value, stdErr float64) estim.Estimate {
	return estim.Estimate{Column: s.Schema.Name(e.Column), Level: e.Level, Value: value, StdErr: estim.Fixed(stdErr)}
}
