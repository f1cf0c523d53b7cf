package kern

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
)

// The Gaussian kernel factors as exp(−‖q‖²/2)·exp(q·x)·exp(−‖x‖²/2), whose middle is
// much cheaper to sum. Its relative error is a few ε·‖q‖‖x‖, so it is used only where
// both squared norms are within factorNorm: the error is then under 1e-13.
const factorNorm = 64

func (e *Expansion) damp() []float64 {
	if e.frame.profile != asm.Gaussian {
		return nil
	}
	p, damped := len(e.frame.scale), make([]float64, len(e.coef))
	asm.Distances(asm.Squares, damped, e.strips, make([]float64, p), slices.Repeat([]float64{1}, p))
	for i, c := range e.coef {
		// The factors span e^±64, for which a coefficient must leave room.
		if size := math.Abs(c); !(damped[i] <= factorNorm && size < 1e250 && (size > 1e-250 || c == 0)) {
			return nil
		}
	}
	asm.Apply(asm.Gaussian, damped)
	asm.Mul(damped, damped, e.coef)
	return damped
}

// factored sets dst to f at one or two queries, or reports false if the factored form
// does not apply. buf has room for the queries.
func (e *Expansion) factored(dst, buf []float64, queries ...[]float64) bool {
	if e.damped == nil {
		return false
	}
	var norms [2]float64
	for q, query := range queries {
		centre, scale, norm := e.frame.centre[:len(query)], e.frame.scale[:len(query)], 0.0
		for j, v := range query {
			u := (v - centre[j]) * scale[j]
			buf[j*len(queries)+q], norm = u*math.Log2E, norm+u*u
		}
		if norms[q] = norm; !(norm <= factorNorm) {
			return false
		}
	}
	sums := asm.SumExp2(len(queries), e.strips, e.damped, buf)
	for q := range dst {
		dst[q] = math.Exp(-norms[q]/2) * sums[q]
	}
	return true
}

// eachRow is At for rows [lo, hi) of queries, two at a time where they can be factored.
func (e *Expansion) eachRow(dst []float64, queries *mat.Dense, lo, hi int) {
	e.points.checkPoint(queries.Row(lo))
	buf := scratch.Get(2 * len(e.frame.scale))
	defer scratch.Put(buf)
	for i := lo; i < hi; i++ {
		if i+1 < hi && e.factored(dst[i:i+2], *buf, queries.Row(i), queries.Row(i+1)) {
			i++
		} else {
			dst[i] = e.At(queries.Row(i))
		}
	}
}
