package asm

import (
	"cmp"

	"github.com/klauspost/cpuid/v2"
)

// Blocking is how products are cut to fit the caches.
type Blocking struct {
	KC int // columns of A and B in one pass over a row of tiles
	NC int // tiles in such a row
}

// Where cpuid does not know the caches, as on Linux for arm64, take a Neoverse N1's least.
var blocks = blockingFor(cmp.Or(max(cpuid.CPU.Cache.L1D, 0), 64<<10), cmp.Or(max(cpuid.CPU.Cache.L2, 0), 512<<10))

// Blocks returns the block sizes for this CPU's caches.
func Blocks() Blocking { return blocks }

// blockingFor fills L1 with the MR panels of A and one of B, and half of L2 with
// the NC panels of B. The limits keep a call within maxRow, and the square blocks
// of parallel work, whose side is at most NC, small enough to share out.
func blockingFor(l1, l2 int) Blocking {
	const column = 64 // bytes in a panel
	kc := min(max(l1/(MR+1)/column, 96), 256) &^ 7
	return Blocking{KC: kc, NC: min(max(l2/2/(kc*column), 12), 30) / MR * MR}
}
