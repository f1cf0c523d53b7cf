// Package suite times kernreg beside its peers, checks their answers against each
// other, and prints the ratios.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/internal/shareddata"
)

// A Case is a row of the speed table or, if it has no Floor, a study.
type Case struct {
	ID   string // "S1", or a study's name; cases that share one run together
	Work string // what is measured
	Peer string // and against what

	// Floor and Goal are for the geometric mean of the trials' ratios, peer's time
	// over ours. Least, if set, is a floor for each of them.
	Floor, Least, Goal float64

	Run func(b *Bench) error
}

var cases []Case

// Register adds a case. Each file of the command calls it from init.
func Register(c Case) { cases = append(cases, c) }

// number returns a speed case's place in the table. Studies come after them all.
func (c Case) number() int {
	if n, err := strconv.Atoi(strings.TrimPrefix(c.ID, "S")); err == nil {
		return n
	}
	return 1 << 20
}

// Select returns the cases with the given IDs: for none the speed table, and for "all" all.
func Select(ids []string) ([]Case, error) {
	slices.SortStableFunc(cases, func(a, b Case) int { return cmp.Compare(a.number(), b.number()) })
	if len(ids) == 0 {
		return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.Floor == 0 }), nil
	}
	var chosen []Case
	for _, id := range ids {
		before := len(chosen)
		for _, c := range cases {
			if id == "all" || strings.EqualFold(id, c.ID) {
				chosen = append(chosen, c)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("there is no case %q; -list names them", id)
		}
	}
	return chosen, nil
}

// A Bench is what a case runs in.
type Bench struct {
	Ctx   context.Context
	Out   io.Writer
	Peers *peer.Pool
	Quick bool   // take few and small sizes, and few runs of each
	Only  string // take only the trials whose names contain this

	ratios  []float64 // of the running case
	skipped []string
}

// Sizes is [Size] for lists.
func Sizes[T any](b *Bench, quick, full []T) []T { return Size(b, quick, full) }

// Size returns quick in a quick run, and otherwise full.
func Size[T any](b *Bench, quick, full T) T {
	if b.Quick {
		return quick
	}
	return full
}

// Printf writes to the output.
func (b *Bench) Printf(format string, args ...any) { _, _ = fmt.Fprintf(b.Out, format, args...) }

// Skip records something that was left out, for the list at the end.
func (b *Bench) Skip(why string) {
	if !slices.Contains(b.skipped, why) {
		b.skipped = append(b.skipped, why)
	}
}

// Wants reports whether the trial of that name is to run. [Bench.Compare] asks it
// too; a case need only do so to save a costly set-up.
func (b *Bench) Wants(name string) bool { return strings.Contains(name, b.Only) }

// absent reports whether err only says that this machine lacks a peer or a data set.
func absent(err error) bool {
	return errors.Is(err, peer.ErrUnavailable) || errors.Is(err, shareddata.ErrAbsent)
}
