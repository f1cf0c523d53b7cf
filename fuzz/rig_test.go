package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

// ulp is the gap between 1 and the next float64, twice the error of one rounding.
const ulp = 0x1p-52

// A rig supplies one run of a fuzz target with operands, and checks its results.
type rig struct {
	*testing.T
	*rand.Rand
	atEnd bool // operands end at a guard page, or else start at one
}

// onEachLevel runs a check on every instruction set that this CPU has, with the same
// random numbers each time. The seed's last bit picks the side of the guard pages.
func onEachLevel(t *testing.T, seed uint64, check func(r rig)) {
	for _, level := range asm.Levels() {
		t.Run(level.String(), func(t *testing.T) {
			defer asm.Use(level)()
			check(rig{t, rand.New(rand.NewPCG(seed, 1)), seed%2 == 0})
		})
	}
}

// guarded returns n normal values that touch a guard page on one side. On the other
// lie sentinels, which spoil any result that reads them and must outlive the test.
func (r rig) guarded(n int) []float64 {
	const sentinel = 0x7ff8dead0000beef // a NaN
	all := fenced(r.T, n)
	values, rest := all[:n:n], all[n:min(len(all), n+64)]
	if cut := len(all) - n; r.atEnd {
		values, rest = all[cut:], all[max(cut-64, 0):cut]
	}
	for i := range values {
		values[i] = 2*r.Float64() - 1
	}
	for i := range rest {
		rest[i] = math.Float64frombits(sentinel)
	}
	r.Cleanup(func() {
		if slices.ContainsFunc(rest, func(v float64) bool { return math.Float64bits(v) != sentinel }) {
			r.Errorf("a value beside an operand of length %d was overwritten", n)
		}
	})
	return values
}

// input is guarded for an operand that must not change. Its values are scaled by 2^exponent.
func (r rig) input(n, exponent int) []float64 {
	values := r.guarded(n)
	for i := range values {
		values[i] *= math.Ldexp(1, exponent)
	}
	r.freeze(values)
	return values
}

// freeze fails the test if values have changed by its end.
func (r rig) freeze(values []float64) {
	before := slices.Clone(values)
	r.Cleanup(func() {
		if !slices.Equal(values, before) {
			r.Errorf("an input of length %d was changed", len(values))
		}
	})
}

// near stops the test unless got is want to within tol. NaN is near only NaN.
func (r rig) near(what string, i int, got, want, tol float64) {
	if got != want && !(math.Abs(got-want) <= tol) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		r.Helper()
		r.Fatalf("%s[%d] is %v, want %v ± %.2g", what, i, got, want, tol)
	}
}

// A tally is a naive sum that knows its error bound.
type tally struct{ sum, size, terms float64 }

func (s *tally) add(v float64) { s.sum, s.size, s.terms = s.sum+v, s.size+math.Abs(v), s.terms+1 }

// nearSum compares got with a sum of terms that each took a few roundings. In any
// order, n terms err by at most n·(ulp/2)·Σ|term|, and two such sums are compared.
func (r rig) nearSum(what string, i int, got float64, want tally) {
	if tol := (want.terms + 4) * ulp * want.size; !(math.Abs(got-want.sum) <= tol) {
		r.Helper()
		r.near(what, i, got, want.sum, tol)
	}
}
