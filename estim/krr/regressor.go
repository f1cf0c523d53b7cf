package krr

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/units"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
)

// A Regressor holds the settings of kernel ridge regression. What is left unset is tuned.
type Regressor struct {
	// Kernel is any positive definite kernel. If it is nil, a given Bandwidth means
	// the Gaussian. A [kern.Polynomial] of Degree 0 has its degree tuned.
	Kernel kern.Kernel

	// Bandwidth has one value for all columns or one for each, in the column's own
	// units. A category's is the kernel's value for two different levels (neighbours,
	// if they are ordered): 0 parts them and 1 pools them.
	Bandwidth []float64

	// SharedBandwidth tunes a single bandwidth, as a multiple of each column's spread,
	// instead of one for each column.
	SharedBandwidth bool

	// Lambda is the penalty, zero or more. Zero interpolates.
	Lambda estim.Param

	// NoIntercept leaves out the unpenalised constant.
	NoIntercept bool

	// Linear names the columns that also get an unpenalised slope, so that their trend
	// carries on beyond the data. A category gets a coefficient for each level.
	Linear []string

	// LinearOnly keeps the Linear columns out of the kernel: a partially linear model.
	LinearOnly bool

	// Diagnose adds the leave-one-out error, warnings, effects and the calibration of
	// intervals, which take about as long again as the fit. Tuning implies it.
	Diagnose bool

	// Rank, if positive, asks for a low-rank fit, on at most that many of the rows as centres.
	// Its memory does not grow with the rows, and Predict takes time in proportion to Rank.
	// At 0 the fit is exact unless that would pass MaxMemory. [Exact] makes that an error.
	Rank int

	Seed      uint64               // chooses the subsets on which a long table is tuned
	Workers   int                  // at most this many goroutines; default GOMAXPROCS
	MaxMemory int64                // in bytes; default 2 GiB, or 512 MiB on 32-bit systems
	Progress  func(estim.Progress) // called on Fit's own goroutine
}

// Fit returns the model of data. A system that is singular at the given Lambda gives
// a [*SingularError].
func (r Regressor) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	s, err := sample.New(ctx, r.limits(), data)
	if err != nil {
		return nil, err
	}
	if r.lowRank(s.N, s.P) { // already, so spare a long table the passes of newProblem
		return r.fitLowRank(ctx, data)
	}
	p, err := r.newProblem(s)
	if err != nil {
		return nil, err
	}
	if r.lowRank(s.N, p.encoding.size()) {
		return r.fitLowRank(ctx, data)
	}
	return p.fit(ctx)
}

// fit returns the exact fit of the sample.
func (p *problem) fit(ctx context.Context) (*Model, error) {
	if err := p.reserveExact(int64(p.sample.N)); err != nil {
		return nil, err
	}
	p.exact = true
	chosen, err := p.choose(ctx)
	if err != nil {
		return nil, err
	}
	return p.fitExact(ctx, chosen)
}

// A problem is checked settings with the sample that they apply to.
type problem struct {
	Regressor // with Kernel nil only if it is to be chosen, and Bandwidth nil or by column
	sample    *sample.Sample
	lim       work.Limits
	encoding  *encoding
	sd        []float64 // of each column

	// meanWeight divides the weights, and so λ, wherever a system is solved.
	meanWeight float64

	exact      bool      // every row of the sample is to be a centre
	perColumn  bool      // tuning must end with a bandwidth for each column
	spreads    []float64 // by feature, once bandwidths have been searched
	foundUnits *units.Units
}

// parameters are what a fit needs besides its rows, as a summary reports them.
type parameters struct {
	kernel    kern.Kernel
	bandwidth []float64 // by column; 0 for a number that the kernel does not see
	lambda    float64
	tuned     []string
	searched  int  // how many numbers were tuned
	perColumn bool // the bandwidths were tuned one by one
	edges     []edge
}

// An edge is a parameter whose search ended at a bound that may have harmed the fit.
type edge struct {
	code   estim.WarningCode
	column int // −1 for λ
}

func (r Regressor) limits() work.Limits {
	return work.Limits{Workers: r.Workers, MaxMemory: r.MaxMemory, Progress: r.Progress}
}

func (r Regressor) newProblem(s *sample.Sample) (p *problem, err error) {
	p = &problem{Regressor: r, sample: s, lim: r.limits(), meanWeight: s.MeanWeight}
	if err := r.check(); err != nil {
		return nil, err
	}
	linear, err := linearColumns(s.Schema, r.Linear)
	if err != nil {
		return nil, err
	}
	if p.Bandwidth = nil; len(r.Bandwidth) > 0 {
		given := slices.Clone(r.Bandwidth)
		for _, j := range linear {
			if r.LinearOnly && len(given) == s.P && given[j] == 0 { // as a summary has it
				given[j] = 1
			}
		}
		if p.Bandwidth, err = s.Bandwidths(given); err != nil {
			return nil, err
		}
		if p.Kernel == nil {
			p.Kernel = kern.Gaussian{}
		}
	}
	var mean []float64
	mean, p.sd = s.Moments()
	p.encoding = p.newEncoding(mean, linear)
	p.Diagnose = r.Diagnose || len(p.unset()) > 0
	for j, sd := range p.sd {
		if lo, _ := s.Schema.Range(j); p.Diagnose && sd < leastSpread && !s.Constant(j) {
			return nil, &estim.ValueError{Row: -1, Column: s.Schema.Name(j), Value: lo, Want: "rescaled, as its spread is too small for a bandwidth or a slope"}
		}
	}
	return p, nil
}

// leastSpread, about 10⁻³⁰³, leaves room in a float64 for a column's slopes.
const leastSpread = 0x1p-1006

func (r Regressor) check() error {
	bad := func(param, format string, args ...any) error {
		return &estim.ParamError{Param: param, Problem: fmt.Sprintf(format, args...)}
	}
	lambda, _ := r.Lambda.Get()
	switch degree := degreeOf(r.Kernel); {
	case !(lambda >= 0 && lambda <= math.MaxFloat64):
		return bad("Lambda", "%v; it must be finite, and zero or more", lambda)
	case r.Kernel != nil && kern.Compact(r.Kernel):
		return bad("Kernel", "%v is not positive definite; use it for local smoothing, or choose gaussian, matern32, matern52, laplacian, polynomial or linear", r.Kernel)
	case degree < 0 || degree > kern.MaxDegree:
		return bad("Kernel", "the degree is %d; give one from 1 to %d, or 0 to tune it", degree, kern.MaxDegree)
	case r.SharedBandwidth && len(r.Bandwidth) > 0:
		return bad("SharedBandwidth", "it tunes the bandwidth, and Bandwidth gives it; set only one")
	case r.Rank < Exact:
		return bad("Rank", "%d; give a number of centres, 0 to have it chosen, or krr.Exact", r.Rank)
	case r.LinearOnly && len(r.Linear) == 0:
		return bad("LinearOnly", "Linear names no column")
	}
	return nil
}

// linearColumns returns the places of the named columns, in order and each once.
func linearColumns(schema *estim.Schema, names []string) ([]int, error) {
	columns := make([]int, len(names))
	for k, name := range names {
		var ok bool
		if columns[k], ok = schema.Index(name); !ok {
			return nil, &estim.ParamError{Param: "Linear", Problem: fmt.Sprintf("no predictor is named %q", name)}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns), nil
}

// unset returns the names of the parameters to tune.
func (p *problem) unset() (names []string) {
	switch p.Kernel {
	case nil:
		names = append(names, "kernel")
	case kern.Polynomial{}:
		names = append(names, "degree")
	}
	if p.Bandwidth == nil {
		names = append(names, "bandwidth")
	}
	if _, given := p.Lambda.Get(); !given {
		names = append(names, "lambda")
	}
	return names
}

// choose returns the parameters: those given, and the rest tuned on subsets of the sample.
func (p *problem) choose(ctx context.Context) (parameters, error) {
	if len(p.unset()) > 0 {
		return p.tune(ctx)
	}
	lambda, _ := p.Lambda.Get()
	return parameters{kernel: p.Kernel, bandwidth: p.encoding.seenOnly(p.Bandwidth), lambda: lambda}, nil
}

// units returns the sets of rows that are held out together.
func (p *problem) units() *units.Units {
	if p.foundUnits == nil {
		p.foundUnits, _ = p.sample.Units(context.Background()) // at most the rows of an exact fit or a survey
		if p.sample.Groups == nil && p.fillsItsCells(p.foundUnits.Len()) {
			p.foundUnits = units.Singles(p.sample.N)
		}
	}
	return p.foundUnits
}

// fillsItsCells reports whether every column is a category or has two values, and the rows
// are that many sets of copies, which take most combinations several times over. New rows
// will then repeat them too: the copies show a target without noise, and not a table that
// was pasted twice. Held out together, they would leave only the mean to predict.
func (p *problem) fillsItsCells(distinct int) bool {
	s, cells := p.sample, 1.0
	if 3*distinct > s.N {
		return false
	}
	for j := range s.P {
		values := map[float64]bool{}
		for i := range s.N {
			if values[s.X.At(i, j)] = true; len(values) > 2 && s.Schema.Levels(j) == 0 {
				return false
			}
		}
		cells *= float64(len(values))
	}
	return distinct > 1 && cells <= 2*float64(distinct)
}

// degreeOf returns the degree of a polynomial kernel, and 0 for any other.
func degreeOf(k kern.Kernel) int {
	polynomial, _ := k.(kern.Polynomial)
	return polynomial.Degree
}

// isProduct reports whether k is a function of an inner product, not of a distance.
func isProduct(k kern.Kernel) bool {
	switch k.(type) {
	case kern.Linear, kern.Polynomial:
		return true
	}
	return false
}
