// Package work holds what all long computations share: the caller's limits on
// goroutines and memory, progress reports, and the scheduling of tasks.
package work

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
)

// Progress says how far a long computation has come.
type Progress struct {
	Stage    string  // what is being done, such as "tuning"
	Fraction float64 // the share of that stage that is done, from 0 to 1
}

// Limits are the resources that one call may use. The zero value means the defaults.
type Limits struct {
	Workers   int            // at most this many goroutines; GOMAXPROCS if not positive
	MaxMemory int64          // bytes; DefaultMemory if not positive
	Progress  func(Progress) // called on the caller's goroutine only; may be nil
}

// An Option changes one of the limits.
type Option func(*Limits)

// Resolve applies options to the default limits.
func Resolve(opts []Option) Limits {
	if len(opts) == 0 {
		return Limits{} // the options make l escape, so return before it is allocated
	}
	var l Limits
	for _, opt := range opts {
		opt(&l)
	}
	return l
}

// Option returns the option that passes all of l to a lower layer.
func (l Limits) Option() Option { return func(dst *Limits) { *dst = l } }

// Quiet returns l without its progress callback, for a step too small to report.
func (l Limits) Quiet() Limits {
	l.Progress = nil
	return l
}

// Part returns limits for a step that makes up the share from..to of a stage:
// whatever the step reports reaches the caller as progress of that stage.
func (l Limits) Part(stage string, from, to float64) Limits {
	if report := l.Progress; report != nil {
		l.Progress = func(p Progress) { report(Progress{stage, from + (to-from)*p.Fraction}) }
	}
	return l
}

// Report calls the progress callback, if there is one.
func (l Limits) Report(stage string, fraction float64) {
	if l.Progress != nil {
		l.Progress(Progress{stage, fraction})
	}
}

// Goroutines returns the number of goroutines that may run, the caller's included.
func (l Limits) Goroutines() int {
	if l.Workers > 0 {
		return l.Workers
	}
	return runtime.GOMAXPROCS(0)
}

// DefaultMemory is 2 GiB, or 512 MiB where addresses have 32 bits.
const DefaultMemory int64 = 512 << 20 << (bits.UintSize/32*2 - 2)

// addressable is the most that one call can hope to get from the Go heap.
const addressable int64 = min(math.MaxInt/4*3, 1<<46)

// Memory returns the limit on memory in bytes.
func (l Limits) Memory() int64 {
	if l.MaxMemory > 0 {
		return min(l.MaxMemory, addressable)
	}
	return DefaultMemory
}

// Reserve returns a *MemoryError if what, which takes that many float64 values,
// is over the limit. The count is a float so that products of sizes can't overflow.
func (l Limits) Reserve(what string, values float64) error {
	if need := 8 * values; need > float64(l.Memory()) {
		return &MemoryError{What: what, Need: int64(min(need, 1<<62)), Limit: l.Memory()}
	}
	return nil
}

// A MemoryError reports work that was refused before its memory was allocated.
type MemoryError struct {
	What  string // what the memory was for
	Need  int64  // bytes
	Limit int64  // bytes
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s needs %d bytes (%s), over the memory limit of %s; raise the limit or use less data",
		e.What, e.Need, FormatBytes(float64(e.Need)), FormatBytes(float64(e.Limit)))
}

// FormatBytes writes a size in the unit that suits it.
func FormatBytes(size float64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return fmt.Sprintf("%.4g %s", size, units[0])
}
