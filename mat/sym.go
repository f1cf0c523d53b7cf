package mat

import (
	"fmt"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/internal/work"
)

// Sym is a symmetric matrix in half storage: about 4n² bytes for n rows.
type Sym panel.Lower // whose diagonal tiles are kept symmetric

// SymValues returns the number of float64 values that a [Sym] of n rows takes.
// It is a float so that it can't overflow.
func SymValues(n int) float64 { return panel.LowerValues(n) }

// NewSym returns an n×n matrix of zeros, or a [*MemoryError] if that would pass [MaxMemory].
func NewSym(n int, opts ...Option) (*Sym, error) {
	if n < 0 {
		panic("mat: negative size")
	}
	if lim := work.Resolve(opts); 8*SymValues(n) > float64(lim.Memory()) {
		return nil, lim.Reserve(fmt.Sprintf("a symmetric matrix of %d rows", n), SymValues(n))
	}
	return (*Sym)(panel.NewLower(n)), nil
}

func (s *Sym) lower() *panel.Lower { return (*panel.Lower)(s) }
func (s *Sym) values() []float64   { return s.lower().Panels().Data }

// Size returns the number of rows, which is also the number of columns.
func (s *Sym) Size() int { return s.lower().Size() }

// At returns the element in row i and column j, counted from zero.
func (s *Sym) At(i, j int) float64 { return *s.lower().Element(max(i, j), min(i, j)) }

// Set changes the elements (i, j) and (j, i).
func (s *Sym) Set(i, j int, v float64) {
	*s.lower().Element(max(i, j), min(i, j)) = v
	if i/8 == j/8 {
		*s.lower().Element(min(i, j), max(i, j)) = v
	}
}

// AddDiag adds v to each element of the diagonal.
func (s *Sym) AddDiag(v float64) {
	for i := range s.Size() {
		*s.lower().Element(i, i) += v
	}
}

// Zero sets every element to zero.
func (s *Sym) Zero() {
	for i := range panel.Count(s.Size()) { // by panel, as one long clear can't be preempted
		clear(s.lower().Row(i))
	}
}

// Scale multiplies every element by v.
func (s *Sym) Scale(v float64) {
	asm.Scale(v, s.values())
	s.lower().ClearPadding()
}

// Add adds alpha·other, which has the same size.
func (s *Sym) Add(alpha float64, other *Sym) {
	s.checkSize("Add", other.Size(), other.Size())
	asm.Axpy(alpha, other.values(), s.values())
	s.lower().ClearPadding()
}

// CopyFrom overwrites s with src, which has the same size.
func (s *Sym) CopyFrom(src *Sym) {
	s.checkSize("CopyFrom", src.Size(), src.Size())
	for i := range panel.Count(s.Size()) {
		copy(s.lower().Row(i), src.lower().Row(i))
	}
}

// Clone returns a copy that shares no memory with s.
func (s *Sym) Clone() *Sym {
	c := (*Sym)(panel.UnclearedLower(s.Size()))
	c.CopyFrom(s)
	return c
}

// CopyTo writes both triangles of s into dst, which has the same size.
func (s *Sym) CopyTo(dst *Dense) {
	s.checkSize("CopyTo", dst.rows, dst.cols)
	for i := range panel.Count(s.Size()) {
		row := s.lower().Panels().From(i, 0)
		panel.Unpack(dst.strided().Block(8*i, 0, 8, 8*i+8), row)
		panel.Unpack(dst.strided().T().Block(8*i, 0, 8, 8*i), row)
	}
}

// SetLower overwrites s with the lower triangle of src, which has the same size.
func (s *Sym) SetLower(src *Dense) {
	s.checkSize("SetLower", src.rows, src.cols)
	for i := range panel.Count(s.Size()) {
		panel.Pack(s.lower().Panels().From(i, 0), 8*i+8, src.strided().Block(8*i, 0, 8, 8*i+8))
	}
	s.lower().Mirror()
}

func (s *Sym) checkSize(op string, rows, cols int) {
	if n := s.Size(); rows != n || cols != n {
		panic(fmt.Sprintf("mat: %s needs a %d×%d matrix, not %d×%d", op, n, n, rows, cols))
	}
}
