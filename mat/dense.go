package mat

import (
	"fmt"
	"math"

	"github.com/kernreg/kernreg/internal/panel"
)

// Dense is a row-major matrix whose rows may lie further apart than they are long.
type Dense struct {
	rows, cols, stride int
	values             []float64
}

// NewDense returns a rows×cols matrix that wraps values, row after row, without
// copying them. With nil values it allocates zeros. It panics on any other length.
func NewDense(rows, cols int, values []float64) *Dense {
	if rows < 0 || cols < 0 || (cols > 0 && rows > math.MaxInt/cols) {
		panic(fmt.Sprintf("mat: no matrix can be %d×%d", rows, cols))
	}
	if values == nil {
		values = panel.Zeros(rows * cols)
	}
	if len(values) != rows*cols {
		panic(fmt.Sprintf("mat: a %d×%d matrix needs %d values, not %d", rows, cols, rows*cols, len(values)))
	}
	return &Dense{rows, cols, cols, values}
}

// Dims returns the numbers of rows and columns.
func (m *Dense) Dims() (rows, cols int) { return m.rows, m.cols }

// Row returns row i, which shares the matrix's memory.
func (m *Dense) Row(i int) []float64 {
	if uint(i) >= uint(m.rows) {
		panic("mat: row out of range")
	}
	start := i * m.stride
	return m.values[start : start+m.cols : start+m.cols]
}

// At returns the element in row i and column j, counted from zero.
func (m *Dense) At(i, j int) float64 { return m.Row(i)[j] }

// Set changes the element in row i and column j.
func (m *Dense) Set(i, j int, v float64) { m.Row(i)[j] = v }

// Raw returns the matrix's memory, in which element (i, j) is values[i*stride+j].
func (m *Dense) Raw() (values []float64, stride int) { return m.values, m.stride }

// Slice returns rows [i0, i1) and columns [j0, j1), sharing the matrix's memory.
func (m *Dense) Slice(i0, i1, j0, j1 int) *Dense {
	if i0 < 0 || i0 > i1 || i1 > m.rows || j0 < 0 || j0 > j1 || j1 > m.cols {
		panic(fmt.Sprintf("mat: [%d:%d, %d:%d] is outside a %d×%d matrix", i0, i1, j0, j1, m.rows, m.cols))
	}
	if i0 == i1 || j0 == j1 {
		return &Dense{rows: i1 - i0, cols: j1 - j0}
	}
	return &Dense{i1 - i0, j1 - j0, m.stride, m.values[i0*m.stride+j0 : (i1-1)*m.stride+j1]}
}

// Clone returns a copy that shares no memory with m and has no gaps between rows.
func (m *Dense) Clone() *Dense {
	c := NewDense(m.rows, m.cols, nil)
	for i := range m.rows {
		copy(c.Row(i), m.Row(i))
	}
	return c
}

// Take returns a new matrix that holds the given rows of m, in that order.
func (m *Dense) Take(rows []int) *Dense {
	c := NewDense(len(rows), m.cols, nil)
	for i, row := range rows {
		copy(c.Row(i), m.Row(row))
	}
	return c
}
