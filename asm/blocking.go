package asm

// Blocking is how products are cut to fit the caches.
type Blocking struct {
	KC int // columns of A and B in one pass over a row of tiles
	NC int // tiles in such a row
}

// Blocks returns the block sizes for the level in use and this CPU's caches.
func Blocks() Blocking { return Blocking{KC: 256, NC: 24} }
