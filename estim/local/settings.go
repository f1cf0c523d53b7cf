package local

import (
	"context"
	"fmt"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/kern"
)

// Polynomial predicts by fitting a polynomial to the rows around each query. Where
// they do not determine one, it lowers the degree.
type Polynomial struct {
	// Degree is 0 for a local mean, which is [NadarayaWatson]; 1 for a local line;
	// or 2 for a local quadratic, with all products of two numeric columns.
	Degree int

	// Kernel is kern.Gaussian, the default, or kern.Epanechnikov, kern.Tricube or kern.Uniform.
	Kernel kern.Kernel

	// Bandwidth has one value for all columns or one for each, in the column's units.
	// A category's is the kernel between two levels (neighbours, if ordered), from 0
	// to 1. If it is empty, each column's is tuned.
	Bandwidth []float64

	// Neighbors, if above 0, makes the bandwidth adaptive: at each query the numeric
	// columns' bandwidths are scaled together to reach that many rows.
	Neighbors int

	// Adaptive asks for an adaptive bandwidth with Neighbors tuned, unless it is given.
	Adaptive bool

	// Criterion is what tuning minimises; by default LeaveOneOut.
	Criterion Criterion

	// TargetBandwidth is the standard deviation of the normal kernel on the target in
	// [Model.Distribution]. If it is 0, it is tuned when the distribution is asked for.
	TargetBandwidth float64

	// The fields that all estimators have; see package estim.
	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// NadarayaWatson predicts the kernel-weighted mean of the targets,
// Σ wᵢK(x, xᵢ)yᵢ / Σ wᵢK(x, xᵢ). Its fields are those of [Polynomial].
type NadarayaWatson struct {
	Kernel          kern.Kernel
	Bandwidth       []float64
	Neighbors       int
	Adaptive        bool
	Criterion       Criterion
	TargetBandwidth float64

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Fit tunes what is unset and returns the model.
func (e NadarayaWatson) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	return Polynomial{
		Kernel: e.Kernel, Bandwidth: e.Bandwidth, Neighbors: e.Neighbors, Adaptive: e.Adaptive,
		Criterion: e.Criterion, TargetBandwidth: e.TargetBandwidth,
		Diagnose: e.Diagnose, Seed: e.Seed, Workers: e.Workers, MaxMemory: e.MaxMemory, Progress: e.Progress,
	}.Fit(ctx, data)
}

// methods names the degrees as the command does.
var methods = [...]string{"nw", "local-linear", "local-quadratic"}

// maxTerms is the most coefficients of a local polynomial. Each prediction solves for them.
const maxTerms = 300

func badParam(param, format string, args ...any) error {
	return &estim.ParamError{Param: param, Problem: fmt.Sprintf(format, args...)}
}

// check returns the kernel, or what is wrong with the settings for that sample.
func (e *Polynomial) check(s *sample.Sample) (shape, error) {
	kernel, known := shapes[0], true
	name := kernel.name()
	if e.Kernel != nil {
		name, _ = kern.Name(e.Kernel)
		kernel, known = shapeNamed(name)
	}
	var err error
	switch {
	case !known:
		err = badParam("Kernel", "local smoothing has no %s kernel; use gaussian, epanechnikov, tricube or uniform", name)
	case e.Degree < 0 || e.Degree >= len(methods):
		err = badParam("Degree", "%d is not 0 (a local mean), 1 (a line) or 2 (a quadratic)", e.Degree)
	case e.Neighbors < 0 || e.Neighbors > s.N:
		err = badParam("Neighbors", "%d is not from 1 to %d, the number of rows", e.Neighbors, s.N)
	case e.Criterion != "" && e.Criterion != LeaveOneOut && e.Criterion != AICc:
		err = badParam("Criterion", "local smoothing has no criterion %q; use %q or %q", e.Criterion, LeaveOneOut, AICc)
	case e.Criterion == AICc && s.Groups != nil:
		err = badParam("Criterion", "%q takes rows to be independent, and these have groups; use %q", AICc, LeaveOneOut)
	case !(e.TargetBandwidth >= 0 && e.TargetBandwidth <= math.MaxFloat64):
		err = badParam("TargetBandwidth", "%v is not finite and above 0, nor 0 to have it tuned", e.TargetBandwidth)
	}
	return kernel, err
}
