package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A result is a group of predict's output columns. Its compute fills dst, which has
// a row for each name and a column for each row of x, and is safe for concurrent use.
type result struct {
	names   []string
	compute func(ctx context.Context, dst, x *mat.Dense) error
}

// results returns what the flags ask for, in the order of the output.
func (c *predictCommand) results(s *session, model estim.Model) ([]result, error) {
	smoother, isLocal := model.(*local.Model)
	for flag, given := range map[string]bool{"--quantiles": len(c.Quantiles) > 0, "--slopes": c.Slopes, "--band": c.Band > 0} {
		if given && !isLocal {
			return nil, fmt.Errorf("%s needs a model of nw, local-linear or local-quadratic, and this is one of %s; it has --interval and --gradient",
				flag, model.Summary().Method)
		}
	}
	opts := []mat.Option{mat.MaxMemory(int64(c.Memory)), mat.OnProgress(s.progress)}

	results := []result{{[]string{"prediction"}, func(ctx context.Context, dst, x *mat.Dense) error {
		return model.PredictBatch(ctx, dst.Row(0), x)
	}}}
	if c.Interval > 0 {
		intervals, err := model.(estim.IntervalModel).Intervals(s.ctx, opts...)
		if err != nil {
			return nil, fmt.Errorf("--interval: %w", err)
		}
		results = append(results, result{[]string{"lower", "upper"}, func(ctx context.Context, dst, x *mat.Dense) error {
			return intervals.IntervalBatch(ctx, dst.Row(0), dst.Row(1), x, float64(c.Interval))
		}})
	}
	if len(c.Quantiles) > 0 {
		distribution, err := smoother.Distribution(s.ctx, opts...)
		if err != nil {
			return nil, fmt.Errorf("--quantiles: %w", err)
		}
		results = append(results, quantiles(distribution, c.Quantiles))
	}
	if c.Gradient {
		results = append(results, byColumn("d_", model.Schema(), model.(estim.GradientModel).Gradient))
	}
	if c.Slopes {
		results = append(results, byColumn("slope_", model.Schema(), smoother.Slopes))
	}
	if c.Band > 0 {
		results = append(results, result{[]string{"band_lower", "band_upper"}, func(ctx context.Context, dst, x *mat.Dense) error {
			lower, upper, err := smoother.Band(ctx, x, local.Bootstrap{Level: float64(c.Band), Seed: c.Seed})
			copy(dst.Row(0), lower)
			copy(dst.Row(1), upper)
			return err
		}})
	}
	return results, nil
}

func quantiles(distribution *local.Distribution, given []probability) result {
	var names []string
	var levels []float64
	for _, level := range given {
		names, levels = append(names, string(table.AppendNumber([]byte("q"), float64(level)))), append(levels, float64(level))
	}
	return result{names, func(ctx context.Context, dst, x *mat.Dense) error {
		byRow := dst.Transpose()
		err := distribution.QuantilesBatch(ctx, byRow, x, levels)
		for k := range levels {
			for i := range dst.Row(k) {
				dst.Set(k, i, byRow.At(i, k))
			}
		}
		return err
	}}
}

// byColumn is the result of a method that gives, for one row, a value for each column.
func byColumn(prefix string, schema *estim.Schema, method func(dst, row []float64) error) result {
	var names []string
	for j := range schema.Len() {
		names = append(names, prefix+schema.Name(j))
	}
	return result{names, func(ctx context.Context, dst, x *mat.Dense) error {
		rows, p := x.Dims()
		return work.Limits{}.Split(ctx, "", rows, 64, func(_, lo, hi int) error {
			values := make([]float64, p)
			for i := lo; i < hi; i++ {
				if err := method(values, x.Row(i)); errors.Is(err, local.ErrEmptyWindow) {
					values = slices.Repeat([]float64{math.NaN()}, p)
				} else if err != nil {
					return err
				}
				for j, v := range values {
					dst.Set(j, i, v)
				}
			}
			return nil
		})
	}}
}
