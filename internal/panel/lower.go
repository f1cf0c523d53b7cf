// Package panel holds matrices in the layout that the micro-kernels read, and the
// serial blocked products and solves on them. Sizes named m and n count panels
// (or tiles) of 8; depths and columns count elements.
package panel

import "github.com/kernreg/kernreg/asm"

// Count returns the number of panels that hold n rows.
func Count(n int) int { return (n + 7) / 8 }

// Lower is the lower triangle of a square matrix: panel i has i+1 tiles, the last
// of which lies on the diagonal. Rows and columns past Size hold zeros.
type Lower struct {
	size int
	data []float64
}

// LowerValues returns the number of values in a Lower of that size.
func LowerValues(size int) float64 {
	panels := float64(size/8 + min(size%8, 1))
	return 32 * panels * (panels + 1)
}

// NewLower returns a Lower of zeros.
func NewLower(size int) *Lower { return &Lower{size, Zeros(int(LowerValues(size)))} }

// UnclearedLower is NewLower for a caller who will write every tile.
func UnclearedLower(size int) *Lower { return &Lower{size, Uncleared(int(LowerValues(size)))} }

// LowerIn is NewLower in the first values of space.
func LowerIn(space []float64, size int) *Lower {
	values := int(LowerValues(size))
	clear(space[:values])
	return &Lower{size, space[:values:values]}
}

// Size returns the number of rows.
func (l *Lower) Size() int { return l.size }

// Resize changes the number of rows, up to the number that l was made with. A
// leading block of the triangle is a prefix of its memory, so nothing moves.
func (l *Lower) Resize(size int) { l.size, l.data = size, l.data[:int(LowerValues(size))] }

// Panels returns the matrix's memory.
func (l *Lower) Panels() asm.Panels { return Triangle(l.data) }

// Row returns all of panel i.
func (l *Lower) Row(i int) []float64 { return l.Panels().Panel(i, 0, 8*i+8) }

// Diagonal returns the tile on the diagonal in panel i.
func (l *Lower) Diagonal(i int) *[64]float64 { return (*[64]float64)(l.Row(i)[64*i:]) }

// Element returns the place of row i and column j, which must be on or below the
// diagonal tiles.
func (l *Lower) Element(i, j int) *float64 {
	if uint(i) >= uint(l.size) || uint(j) >= uint(l.size) {
		panic("mat: index out of range")
	}
	return &l.data[32*(i/8)*(i/8+1)+8*j+i%8]
}

// ClearPadding zeroes the rows and columns past Size, after whole tiles were written.
func (l *Lower) ClearPadding() {
	if used := l.size % 8; used > 0 {
		last := l.Row(l.size / 8)
		for k := range l.size {
			clear(last[8*k+used : 8*k+8])
		}
		clear(last[8*l.size:])
	}
}

// Triangle lays data out as the panels of a lower triangle.
func Triangle(data []float64) asm.Panels { return asm.Panels{Data: data, Stride: 64, Grow: 64} }

// Rectangle lays data out as panels of cols columns.
func Rectangle(data []float64, cols int) asm.Panels { return asm.Panels{Data: data, Stride: 8 * cols} }

// Mirror makes the diagonal tiles symmetric, from their lower triangles.
func (l *Lower) Mirror() {
	for i := range Count(l.size) {
		tile := l.Diagonal(i)
		for c := range 8 {
			for r := range c {
				tile[8*c+r] = tile[8*r+c]
			}
		}
	}
}
