package main

import (
	"fmt"
	"math"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A rank is a flag that is a number of centres, or the word exact.
type rank int

func (r *rank) UnmarshalText(text []byte) error {
	n := count(krr.Exact)
	if string(text) != "exact" && n.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is neither a whole number from 1 up nor the word exact", text)
	}
	*r = rank(n)
	return nil
}

// streams reports whether kernel ridge is to read the table in batches rather than hold
// it: it is large beside the memory limit, and too long for an exact fit.
func streams(settings settings, set *dataset.Set) bool {
	bytes := 8 * float64(set.Rows) * float64(len(set.Columns)+1)
	return bytes > min(float64(settings.limits().Memory())/8, 64<<20) && (settings.Rank > 0 || reserveExact(settings, set) != nil)
}

func (s settings) limits() work.Limits { return work.Limits{MaxMemory: s.MaxMemory} }

func reserveExact(settings settings, set *dataset.Set) error {
	values := mat.SymValues(int(min(set.Rows, math.MaxInt)))
	return settings.limits().Reserve(fmt.Sprintf("the matrix of an exact fit of %d rows", set.Rows), values)
}

// fitStream fits kernel ridge in two more passes over the file.
func fitStream(s *session, settings settings, set *dataset.Set) (estim.Model, error) {
	if settings.Rank == krr.Exact {
		return nil, reserveExact(settings, set) // the rows are counted, so no pass is needed to know
	}
	var read int64
	model, err := settings.krr().FitStream(s.ctx, func(yield func(estim.Data, error) bool) {
		for batch, err := range set.Batches(s.ctx) {
			if read += int64(len(batch.Y)); read <= set.Rows { // the second pass reports for itself
				s.progress(estim.Progress{Stage: "sampling", Fraction: float64(read) / float64(set.Rows)})
			}
			if !yield(batch, err) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return model, nil
}
