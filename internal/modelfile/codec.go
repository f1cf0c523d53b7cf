package modelfile

import (
	"encoding/binary"
	"math"
)

// A Codec visits a model's fields in order, to write them or to read them, so
// one function describes the format in both directions. Writing never stores
// through the pointers. After an error, reads give zeros.
type Codec struct {
	buf     []byte // written so far, or left to read
	reading bool
	err     error
}

// Reading reports whether fields are being filled from a file.
func (c *Codec) Reading() bool { return c.reading }

// Left returns the number of bytes that remain to be read.
func (c *Codec) Left() int { return len(c.buf) }

// Require marks the file as damaged, for the reason given, unless ok. It reports
// whether all is well so far: only then may what was read be used as a size or index.
func (c *Codec) Require(ok bool, why string) bool {
	if !ok && c.err == nil {
		c.err = damaged(why)
	}
	return c.err == nil
}

// Uint64 visits eight bytes.
func (c *Codec) Uint64(v *uint64) {
	if !c.reading {
		c.buf = binary.LittleEndian.AppendUint64(c.buf, *v)
		return
	}
	*v = 0
	if c.Require(len(c.buf) >= 8, "it ends inside the model") {
		*v, c.buf = binary.LittleEndian.Uint64(c.buf), c.buf[8:]
	}
}

// Float visits an IEEE 754 double.
func (c *Codec) Float(v *float64) {
	bits := math.Float64bits(*v)
	if c.Uint64(&bits); c.reading {
		*v = math.Float64frombits(bits)
	}
}

// Int64 visits a signed integer.
func (c *Codec) Int64(v *int64) {
	bits := uint64(*v)
	if c.Uint64(&bits); c.reading {
		*v = int64(bits)
	}
}

// Int visits a signed integer, stored in eight bytes on every architecture.
func (c *Codec) Int(v *int) {
	wide := int64(*v)
	if c.Int64(&wide); c.reading && c.Require(int64(int(wide)) == wide, "a number is too large for this system") {
		*v = int(wide)
	}
}

// Bool visits a truth value, stored as the integer 0 or 1.
func (c *Codec) Bool(v *bool) {
	var bits uint64
	if *v {
		bits = 1
	}
	if c.Uint64(&bits); c.reading && c.Require(bits <= 1, "a flag is neither 0 nor 1") {
		*v = bits == 1
	}
}

// length visits the length of a list whose items take at least size bytes each.
// Bounding it by the bytes left keeps a bad file from asking for a huge allocation.
func (c *Codec) length(n, size int) int {
	c.Int(&n)
	if c.reading && !c.Require(n >= 0 && n <= len(c.buf)/size, "a list is longer than the file") {
		return 0
	}
	return n
}

// String visits a length and that many bytes.
func (c *Codec) String(v *string) {
	n := c.length(len(*v), 1)
	if c.reading {
		*v, c.buf = string(c.buf[:n]), c.buf[n:]
	} else {
		c.buf = append(c.buf, *v...)
	}
}

// Floats visits a length and that many doubles.
func (c *Codec) Floats(v *[]float64) { List(c, v, c.Float) }

// List visits a length and then each item, which must take at least eight bytes.
// An empty list is read as nil.
func List[T any](c *Codec, list *[]T, item func(*T)) {
	n := c.length(len(*list), 8)
	if c.reading {
		*list = nil
		if n > 0 {
			*list = make([]T, n)
		}
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
