package mat

import "github.com/kernreg/kernreg/internal/work"

// An Option limits the resources of one call, here or in the packages above.
type Option = work.Option

// Progress says how far a long computation has come: Stage names what is being
// done, and Fraction is the share of it that is done, from 0 to 1.
type Progress = work.Progress

// A MemoryError reports work that was refused before its memory was allocated:
// What needed Need bytes, and the limit was Limit.
type MemoryError = work.MemoryError

// Workers limits a call to n goroutines, the caller's included. The default is
// GOMAXPROCS. Results do not depend on n.
func Workers(n int) Option { return func(l *work.Limits) { l.Workers = n } }

// MaxMemory limits the matrices that a call may allocate. The default is 2 GiB, or
// 512 MiB on 32-bit systems. A call that needs more returns a [*MemoryError]. Here and
// in kern and solve, packed copies of the operands do not count.
func MaxMemory(bytes int64) Option { return func(l *work.Limits) { l.MaxMemory = bytes } }

// OnProgress has report called, on the caller's goroutine, as a call advances.
func OnProgress(report func(Progress)) Option {
	return func(l *work.Limits) { l.Progress = report }
}
