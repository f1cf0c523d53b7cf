package forecast

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// nested is a least-squares fit that grows by one column at a time, by modified
// Gram-Schmidt, so that every order of a model costs no more than the highest.
//
// A column holds n standardised values and then the query's. Inner products take
// the first n only, and the query's value rides along, which yields the prediction
// without solving for coefficients.
type nested struct {
	basis    [][]float64
	residual []float64 // its last value is minus the prediction
}

// newNested returns the fit of the centred y by a constant.
func newNested(y []float64) *nested {
	return &nested{residual: append(slices.Clip(y), 0)}
}

// fork returns a fit that can grow apart from f.
func (f *nested) fork() *nested {
	return &nested{slices.Clip(f.basis), slices.Clone(f.residual)}
}

// add includes a column and returns its t statistic. A column that the others
// span is left out.
func (f *nested) add(column []float64) (t float64) {
	n, q := len(f.residual)-1, slices.Clone(column)
	for _, b := range f.basis {
		asm.Axpy(-asm.Dot(b[:n], q[:n]), b, q)
	}
	norm := math.Sqrt(asm.Dot(q[:n], q[:n]))
	if norm <= 1e-7*math.Sqrt(float64(n)) {
		return 0
	}
	asm.Scale(1/norm, q)
	coefficient := asm.Dot(q[:n], f.residual[:n])
	asm.Axpy(-coefficient, q, f.residual)
	f.basis = append(f.basis, q)
	return coefficient / math.Sqrt(f.rss()/float64(n-len(f.basis)-1))
}

// rss is kept above rounding error, so that an exact fit gains nothing from more columns.
func (f *nested) rss() float64 {
	e := f.residual[:len(f.residual)-1]
	return max(asm.Dot(e, e), 1e-20*float64(len(e)))
}

func (f *nested) prediction() float64 { return -f.residual[len(f.residual)-1] }

func (f *nested) bic() float64 {
	n := float64(len(f.residual) - 1)
	return n*math.Log(f.rss()/n) + float64(len(f.basis))*math.Log(n)
}
