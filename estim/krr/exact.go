package krr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/diagnose"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A SingularError reports that K + λI is not positive definite to working precision.
// It wraps a [*solve.PivotError].
type SingularError struct {
	Lambda float64
	Row    int // of the data, counted from zero: the kernel can't tell it from other rows; −1 at low rank
	pivot  *solve.PivotError
}

func (e *SingularError) Error() string {
	if e.Row < 0 && floats.Finite(e.pivot.Pivot) {
		return fmt.Sprintf("the low-rank system is singular with lambda = %g; raise lambda, or leave it to be tuned", e.Lambda)
	} else if e.Row < 0 {
		return "the kernel's values overflow; widen the bandwidth"
	}
	if !floats.Finite(e.pivot.Pivot) {
		return fmt.Sprintf("the kernel is not finite at row %d; widen the bandwidth, or raise lambda from %g", e.Row, e.Lambda)
	}
	return fmt.Sprintf("the system is singular with lambda = %g, as the kernel can't tell row %d from the others; raise lambda, or leave it to be tuned", e.Lambda, e.Row)
}

func (e *SingularError) Unwrap() error { return e.pivot }

// exactValues returns how many float64 values an exact fit holds at its peak: the
// matrix, and a few copies of the features and terms.
func exactValues(rows int64, columns int) float64 {
	return mat.SymValues(int(min(rows, math.MaxInt))) + float64(rows)*4*float64(columns+4)
}

func (p *problem) exactValues(rows int64) float64 {
	return exactValues(rows, p.encoding.size())
}

func (p *problem) reserveExact(rows int64) error {
	return p.lim.Reserve(fmt.Sprintf("an exact fit of %d rows", rows), p.exactValues(rows))
}

// A solution is the exact fit of all rows.
type solution struct {
	*table
	*bordered
	rows       []int    // each row's place in the sample; nil if they are in its order
	gram       *mat.Sym // the memory that holds the factor
	lambda     float64  // for the table's noise
	trace      float64  // K's
	beta, coef []float64
}

func (s *solution) sampleRow(i int) int {
	if s.rows == nil {
		return i
	}
	return s.rows[i]
}

func (p *problem) fitExact(ctx context.Context, chosen parameters) (*Model, error) {
	s := new(solution)
	if p.Diagnose {
		s.rows = p.units().Order
	}
	s.table = p.table(s.rows)
	s.gram = (*mat.Sym)(panel.UnclearedLower(p.sample.N)) // reserveExact has allowed it
	var err error
	// What was tuned on a subset may be singular on all rows.
	for tries := 0; ; tries++ {
		if err = p.solveExact(ctx, s, chosen); !singular(err) || tries == 20 || !p.retreat(&chosen) {
			break
		}
	}
	if pivot, ok := errors.AsType[*solve.PivotError](err); ok {
		return nil, &SingularError{chosen.lambda, p.sample.Origin(s.sampleRow(pivot.Row)), pivot}
	} else if err != nil {
		return nil, err
	}
	m, err := p.newModel(chosen, s.x.Clone(), s.beta, s.coef)
	if err != nil {
		return nil, err
	}
	for k, t := range p.encoding.terms {
		if t.column >= 0 && s.r.At(k, k) == 0 {
			p.warnOfAlias(&m.base.Summary, t)
		}
	}
	if p.Diagnose {
		if err := p.diagnoseExact(ctx, m, s, chosen); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (p *problem) warnOfAlias(summary *estim.Summary, t term) {
	name := p.sample.Schema.Name(t.column)
	diagnose.Warn(summary, estim.WarnAliased, name, "A linear term of %q is a combination of the terms before it, so its coefficient is 0. Leave it out.", name)
}

func (p *problem) solveExact(ctx context.Context, s *solution, chosen parameters) (err error) {
	h := p.encoding.featureBandwidths(chosen.kernel, chosen.bandwidth)
	if err := kern.Fill(ctx, s.gram, chosen.kernel, s.x, h, p.lim.Part("fitting", 0, 0.1).Option()); err != nil {
		return err
	}
	s.lambda, s.trace = min(chosen.lambda/p.meanWeight, 1e200), 0
	for i := range s.y {
		s.trace += s.gram.At(i, i)
	}
	if s.bordered, err = factorize(ctx, p.lim.Part("fitting", 0.1, 1), s.gram, s.lambda, s.noise, s.trend); err == nil {
		s.beta, s.coef, _ = s.solve(s.y)
	}
	return err
}

// retreat moves a tuned parameter towards a better conditioned system, if there is one.
func (p *problem) retreat(chosen *parameters) bool {
	if slices.Contains(chosen.tuned, "lambda") {
		chosen.lambda *= 10
		return true
	}
	if !slices.Contains(chosen.tuned, "bandwidth") || isProduct(chosen.kernel) || p.units().Len() < p.sample.N && chosen.lambda == 0 && p.sample.Groups == nil {
		return false
	}
	for j, c := range p.encoding.columns {
		if c.levels == 0 {
			chosen.bandwidth[j] = max(chosen.bandwidth[j]/2, min(chosen.bandwidth[j], 0x1p-1022))
		}
	}
	return true
}
