package work

import (
	"sync"

	"github.com/kernreg/kernreg/internal/panel"
)

// A Scratch lends buffers to calls that must not allocate in steady state and
// need more room than the stack should give. The zero value is ready to use.
type Scratch struct{ pool sync.Pool }

// Get returns a buffer of n values with arbitrary contents, to be given back with Put.
func (s *Scratch) Get(n int) *[]float64 {
	buf, ok := s.pool.Get().(*[]float64)
	if !ok {
		buf = new([]float64)
	}
	if cap(*buf) < n {
		*buf = panel.Uncleared(n)
	}
	*buf = (*buf)[:n]
	return buf
}

// Put takes back a buffer from Get.
func (s *Scratch) Put(buf *[]float64) { s.pool.Put(buf) }
