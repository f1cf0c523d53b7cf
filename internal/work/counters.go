package work

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Counters let the tasks of one Run wait for each other. A task may wait only for
// earlier ones, which have all started, so no number of workers can deadlock.
type Counters struct {
	counts   []counter
	aborted  atomic.Bool
	sleepers atomic.Int32
	mu       sync.Mutex
	changed  sync.Cond
}

type counter struct {
	atomic.Int64
	_ [56]byte // a cache line each
}

// NewCounters returns n counters at zero.
func NewCounters(n int) *Counters {
	c := &Counters{counts: make([]counter, n)}
	c.changed.L = &c.mu
	return c
}

// Set raises counter i to v.
func (c *Counters) Set(i, v int) {
	c.counts[i].Store(int64(v))
	c.wake()
}

// Add raises counter i by n.
func (c *Counters) Add(i, n int) {
	c.counts[i].Add(int64(n))
	c.wake()
}

// Abort ends all waiting, now and later. A task that fails must call it.
func (c *Counters) Abort() {
	c.aborted.Store(true)
	c.wake()
}

func (c *Counters) wake() {
	if c.sleepers.Load() > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	}
}

// Await returns true once counter i is at least v, or false after Abort.
func (c *Counters) Await(i, v int) bool {
	pending := func() bool { return c.counts[i].Load() < int64(v) && !c.aborted.Load() }
	// Most waits are shorter than putting a thread to sleep and waking it, so
	// first yield for about a hundred microseconds.
	for spin := 0; spin < 1000 && pending(); spin++ {
		runtime.Gosched()
	}
	if pending() {
		c.sleepers.Add(1)
		c.mu.Lock()
		for pending() {
			c.changed.Wait()
		}
		c.mu.Unlock()
		c.sleepers.Add(-1)
	}
	return !c.aborted.Load()
}
