package solve

import (
	"fmt"
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// A Window is the factor of a positive definite matrix A that gains rows at its
// end and loses them at its start, each in O(n²) operations and with no allocation.
// It carries a fixed number of right-hand sides along, so that a solve is one pass
// over the factor. It is not safe for concurrent use.
//
// Rounding errors do not build up: an element of A is perturbed only by the updates
// made while its row is in the window, and leaves with that row.
type Window struct {
	size, capacity int

	// A = L·D·Lᵀ with ones on L's diagonal, a form whose update is two Axpys a column.
	columns []float64 // each column of L below its diagonal, with room to grow
	pivots  []float64 // D
	sides   []side

	dropped, added []float64 // scratch for the first column and the last row
}

// A side is a right-hand side y, with z = L⁻¹y.
type side struct {
	y, z    []float64
	peak    float64 // the largest |y| since z was solved for
	carried float64 // during a drop, what the dropped column holds of it
}

// WindowValues returns the number of float64 values that a [Window] takes.
// It is a float so that it can't overflow.
func WindowValues(capacity, sides int) float64 {
	return float64(capacity) * (float64(capacity-1)/2 + float64(2*sides+3))
}

// NewWindow returns an empty window for up to capacity rows, with that many
// right-hand sides, or a [*mat.MemoryError] if that would pass [mat.MaxMemory].
func NewWindow(capacity, sides int, opts ...mat.Option) (*Window, error) {
	if capacity < 1 || sides < 0 {
		panic(fmt.Sprintf("solve: no window has %d rows and %d right-hand sides", capacity, sides))
	}
	if err := work.Resolve(opts).Reserve(fmt.Sprintf("a window of %d rows", capacity), WindowValues(capacity, sides)); err != nil {
		return nil, err
	}
	vector := func() []float64 { return make([]float64, capacity) }
	w := &Window{capacity: capacity, pivots: vector(), dropped: vector(), added: vector()}
	w.columns = make([]float64, w.offset(capacity))
	for range sides {
		w.sides = append(w.sides, side{y: vector(), z: vector()})
	}
	return w, nil
}

func (w *Window) offset(j int) int { return j*(w.capacity-1) - j*(j-1)/2 }

// column returns rows j+1 to end−1 of column j.
func (w *Window) column(j, end int) []float64 { return w.columns[w.offset(j):][:end-j-1] }

// Size returns the number of rows in the window.
func (w *Window) Size() int { return w.size }

// Load replaces the window's contents by the matrix that f factors and its right-hand sides.
func (w *Window) Load(f *Factor, sides ...[]float64) {
	n := f.Size()
	w.check(n <= w.capacity && len(sides) == len(w.sides))
	w.size = n
	for top := 0; top < n; top += 8 {
		rows, panel := min(8, n-top), f.l.Row(top/8)
		for j := range top + rows {
			col := w.column(j, n)
			for i := max(top, j+1); i < top+rows; i++ {
				col[i-j-1] = panel[8*j+i-top] * f.inverse[j]
			}
		}
	}
	for j := range n {
		w.pivots[j] = f.At(j, j) * f.At(j, j)
	}
	for s, y := range sides {
		w.SetSide(s, y)
	}
}

// SetSide replaces right-hand side s by y, which has Size values.
func (w *Window) SetSide(s int, y []float64) {
	w.check(len(y) == w.size)
	copy(w.sides[s].y, y)
	w.forward(&w.sides[s])
}

// forward solves for z afresh.
func (w *Window) forward(s *side) {
	z := s.z[:w.size]
	copy(z, s.y)
	s.peak = floats.Largest(z)
	for j := range z {
		asm.Axpy(-z[j], w.column(j, w.size), z[j+1:])
	}
}

// Append adds a last row to A, and a last value to each right-hand side. row has
// Size+1 values and ends on the diagonal. If A would not be positive definite, Append
// returns a [*PivotError] and changes nothing.
func (w *Window) Append(row []float64, sides ...float64) error {
	w.check(w.size < w.capacity && len(row) == w.size+1 && len(sides) == len(w.sides))
	copy(w.added, row)
	tiny := negligible * row[w.size]
	for j := range w.size {
		w.eliminate(j, w.size, tiny)
	}
	return w.finishRow(row[w.size], sides)
}

// Drop removes the first row and column of A, and the first value of each right-hand side.
func (w *Window) Drop() { w.drop(func(int) {}) }

// Slide is Drop and then Append, in one pass over the factor. row has Size values,
// none of them for the dropped row. After an error the first row is gone all the same.
func (w *Window) Slide(row []float64, sides ...float64) error {
	last := w.size - 1
	w.check(last >= 0 && len(row) == w.size && len(sides) == len(w.sides))
	copy(w.added, row)
	w.drop(func(j int) { w.eliminate(j, last, negligible*row[last]) })
	return w.finishRow(row[last], sides)
}

// eliminate is step j of solving L·u = added, where L has n rows. It stores
// uⱼ/Dⱼ in the place for row n, which is not yet part of the window.
func (w *Window) eliminate(j, n int, tiny float64) {
	if math.Abs(w.added[j]) < tiny {
		w.added[j] = 0
	}
	col, u := w.column(j, n+1), w.added[j]
	col[n-j-1] = u / w.pivots[j]
	if u != 0 {
		asm.Axpy(-u, col[:n-j-1], w.added[j+1:n])
	}
}

// finishRow takes the row that has been eliminated into the window.
func (w *Window) finishRow(diagonal float64, sides []float64) error {
	n := w.size
	u, l := w.added[:n], w.dropped[:n]
	for j, v := range u {
		l[j] = v / w.pivots[j]
	}
	pivot := diagonal - asm.Dot(l, u)
	if !(pivot > leastPivot(diagonal, n) && pivot <= math.MaxFloat64) { // negated so that NaN fails
		return &PivotError{n, pivot}
	}
	w.pivots[n] = pivot
	for i, y := range sides {
		s := &w.sides[i]
		s.y[n], s.z[n], s.peak = y, y-asm.Dot(l, s.z[:n]), max(s.peak, math.Abs(y))
	}
	w.size++
	return nil
}

// drop moves each column one place up and left, and calls moved while it is in cache.
//
// With v the first column and α its pivot, what remains of A is L₂·D₂·L₂ᵀ + α·v·vᵀ.
// That update is method C1 of Gill, Golub, Murray and Saunders (1974). A right-hand
// side is one more row of L·D, whose element of α·v is carried.
func (w *Window) drop(moved func(j int)) {
	w.check(w.size > 0)
	n, alpha := w.size, w.pivots[0]
	v := w.dropped[:n-1]
	copy(v, w.column(0, n))
	for i := range w.sides {
		w.sides[i].carried = w.sides[i].z[0]
	}
	for j := range n - 1 {
		p, old := v[j], w.pivots[j+1]
		if math.Abs(p) < negligible {
			p = 0
		}
		pivot := old + alpha*p*p
		beta, kept := alpha*p/pivot, old/pivot
		dst, src, rest := w.column(j, n-1), w.column(j+1, n), v[j+1:]
		copy(dst, src)
		switch {
		case p == 0:
		case kept > 0.25:
			asm.Axpy(-p, src, rest)
			asm.Axpy(beta, rest, dst)
		default: // the pivot grows so much that the form above would cancel
			asm.Scale(kept, dst)
			asm.Axpy(beta, rest, dst)
			asm.Axpy(-p, src, rest)
		}
		for i := range w.sides {
			s := &w.sides[i]
			s.z[j], s.carried = s.z[j+1]+p*s.carried, kept*s.carried-beta*s.z[j+1]
		}
		w.pivots[j], alpha = pivot, alpha*kept
		moved(j)
	}
	w.size--
	for i := range w.sides {
		s := &w.sides[i]
		copy(s.y, s.y[1:n])
		if !(s.peak <= 1024*floats.Largest(s.y[:w.size])) { // an outlier has left, and its rounding error must too
			w.forward(s)
		}
	}
}

// Product returns yₛᵀ·A⁻¹·yₜ for the right-hand sides s and t, in O(n) operations.
func (w *Window) Product(s, t int) (sum float64) {
	for j, d := range w.pivots[:w.size] {
		sum += w.sides[s].z[j] / d * w.sides[t].z[j]
	}
	return sum
}

// Solve sets dst to A⁻¹·Σ mixₛ·yₛ, over the right-hand sides yₛ.
func (w *Window) Solve(dst []float64, mix ...float64) {
	w.check(len(dst) == w.size && len(mix) == len(w.sides))
	clear(dst)
	for i, s := range w.sides {
		asm.Axpy(mix[i], s.z[:w.size], dst)
	}
	for j := w.size - 1; j >= 0; j-- {
		dst[j] = dst[j]/w.pivots[j] - asm.Dot(w.column(j, w.size), dst[j+1:])
	}
}

func (w *Window) check(ok bool) {
	if !ok {
		panic(fmt.Sprintf("solve: the call does not suit a window with %d of %d rows and %d right-hand sides",
			w.size, w.capacity, len(w.sides)))
	}
}
