package solve

import (
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/mat"
)

// NewFactor returns a factor of no rows that [Factor.AppendRow] can grow to
// capacity, or a [*mat.MemoryError] if that would pass [mat.MaxMemory]. It suits
// methods that choose each row in the light of the factor so far.
func NewFactor(capacity int, opts ...mat.Option) (*Factor, error) {
	room, err := mat.NewSym(capacity, opts...)
	if err != nil {
		return nil, err
	}
	f := &Factor{l: (*panel.Lower)(room), inverse: make([]float64, 0, 8*panel.Count(capacity))}
	f.l.Resize(0)
	return f, nil
}

// AppendRow adds a last row to the L of a factor from [NewFactor]. The row has
// Size+1 values, and the last is positive. No other method may run meanwhile.
func (f *Factor) AppendRow(row []float64) {
	n := f.Size()
	f.checkLen(len(row) - 1)
	f.l.Resize(n + 1)
	dst := f.l.Row(n / 8)[n%8:]
	for j, v := range row {
		dst[8*j] = v
	}
	f.inverse = f.inverse[:8*panel.Count(n+1)]
	f.inverse[n] = 1 / row[n]
}
