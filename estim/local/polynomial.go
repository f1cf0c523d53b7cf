package local

import (
	"math"

	"github.com/kernreg/kernreg/asm"
)

// A polynomial is a weighted least-squares fit in a window. Its terms z are 1, the
// numeric axes' offsets from the centre, and for degree 2 their products.
type polynomial struct {
	factors [][2]int  // the axes multiplied in each term, −1 for none
	basis   []float64 // each term's values for one run, a chunk apart

	moments []float64 // M = Σ k·w·zzᵀ, and then its Cholesky factor; lower triangle by rows
	own     []float64 // M's diagonal
	coef    []float64 // β = M⁻¹ Σ k·w·y·z
	dual    []float64 // a = M⁻¹z(query), so that a row's share of the value is k·w·aᵀz

	terms    int     // those in use: fewer than all if the degree was lowered
	mass     float64 // Σ k·w
	value    float64 // βᵀz(query)
	leverage float64 // aᵀz(query): the share of a row at the query with k·w = 1
}

func termCount(numeric, degree int) int {
	return [...]int{1, 1 + numeric, (1 + numeric) * (2 + numeric) / 2}[degree]
}

func newPolynomial(numeric, degree int) polynomial {
	factors := [][2]int{{-1, -1}}
	for j := 0; j < numeric && degree >= 1; j++ {
		factors = append(factors, [2]int{j, -1})
	}
	for j := 0; j < numeric && degree >= 2; j++ {
		for l := range j + 1 {
			factors = append(factors, [2]int{j, l})
		}
	}
	m := len(factors)
	p := polynomial{factors: factors, basis: make([]float64, m*chunk), moments: make([]float64, m*(m+1)/2)}
	p.own, p.coef, p.dual = make([]float64, m), make([]float64, m), make([]float64, m)
	copy(p.basis, ones[:])
	return p
}

func (p *polynomial) row(t int) []float64 { return p.moments[t*(t+1)/2:][:t+1] }

func (p *polynomial) term(t int, r run) []float64 { return p.basis[t*chunk:][:r.hi-r.lo] }

// lowered reports whether the fit was singular at the smoother's degree.
func (p *polynomial) lowered() bool { return p.terms < len(p.factors) }

// expand fills the basis with the first terms for a run.
func (w *window) expand(r run, terms int) {
	for t := 1; t < terms; t++ {
		if f := w.factors[t]; f[1] < 0 {
			asm.Shift(w.term(t, r), r.of(w.pts.x[f[0]]), w.origin[f[0]], 1)
		} else {
			asm.Mul(w.term(t, r), w.term(1+f[0], r), w.term(1+f[1], r))
		}
	}
}

// accumulate sums the normal equations over the rows in view.
func (w *window) accumulate() {
	clear(w.moments)
	clear(w.coef)
	for _, r := range w.runs {
		k := w.kernel(r)
		w.moments[0] += asm.Dot(k, r.of(w.pts.w))
		w.coef[0] += asm.Dot(k, r.of(w.pts.wy))
		if len(w.factors) == 1 {
			continue
		}
		w.expand(r, len(w.factors))
		kz, kwz := w.a[:len(k)], w.b[:len(k)]
		for t := 1; t < len(w.factors); t++ {
			asm.Mul(kz, k, w.term(t, r))
			asm.Mul(kwz, kz, r.of(w.pts.w))
			w.coef[t] += asm.Dot(kz, r.of(w.pts.wy))
			for u, row := 0, w.row(t); u <= t; u++ {
				row[u] += asm.Dot(kwz, w.term(u, r))
			}
		}
	}
}

// aliased is the share of a term's moment below which what the earlier terms leave
// of it is mostly rounding error.
const aliased = 1e-11

// solve fits the polynomial to the rows in view, and reports false if they have no weight.
//
// A term that the earlier ones determine is left out if they determine it at the
// query too, as with a column of zeros and ones and its square: every solution then
// has the same value. Otherwise the degree is lowered.
func (w *window) solve() bool { return w.solveFirst(len(w.factors)) }

// solveFirst is solve with only that many terms.
func (w *window) solveFirst(terms int) bool {
	w.accumulate()
	if w.mass = w.moments[0]; !(w.mass > 1e-250) {
		return false
	}
	w.terms = terms
	for t := 0; t < w.terms; t++ {
		row, z := w.row(t), 1.0
		for _, j := range w.factors[t] {
			if j >= 0 {
				z *= w.query[j] - w.centre[j]
			}
		}
		w.own[t] = row[t]
		for u := range t {
			row[u] = w.reduce(u, row[u], row)
		}
		row[t] -= dot(row[:t], row)
		if row[t] > aliased*w.own[t] && row[t] > 1e-280 {
			row[t] = math.Sqrt(row[t])
		} else if row[t] = 0; !(math.Abs(z-dot(row[:t], w.dual)) <= 1e-5*math.Sqrt(w.own[t]/w.mass)) {
			w.terms = termCount(w.s.numeric, min(w.factors[t][1], 0)+1)
		}
		w.coef[t], w.dual[t] = w.reduce(t, w.coef[t], w.coef), w.reduce(t, z, w.dual)
	}
	dual, coef := w.dual[:w.terms], w.coef[:w.terms]
	w.value, w.leverage = dot(dual, coef), dot(dual, dual)
	w.backward(dual)
	w.backward(coef)
	return true
}

// reduce is step t of a forward substitution whose earlier results are in solved.
func (p *polynomial) reduce(t int, v float64, solved []float64) float64 {
	row := p.row(t)
	if row[t] == 0 {
		return 0
	}
	return (v - dot(row[:t], solved)) / row[t]
}

func (p *polynomial) backward(x []float64) {
	for t := len(x) - 1; t >= 0; t-- {
		if row := p.row(t); row[t] != 0 {
			x[t] /= row[t]
			for u, l := range row[:t] {
				x[u] -= l * x[t]
			}
		}
	}
}

// dot is asm.Dot for the few values of a factor's row. y may be longer than x.
func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// firm reports whether the fit lost so few digits to cancellation or underflow
// that a better centre would not help.
func (w *window) firm() bool {
	for t := range w.terms {
		if pivot := w.row(t)[t]; pivot != 0 && pivot*pivot < 1e-16/w.s.accuracy.tolerance*w.own[t] {
			return false
		}
	}
	return !w.lowered() && w.mass > 1e-150
}

// tight reports whether the rows out of view, each with a weight below
// exp(−reach/2), are too light to matter to any term.
func (w *window) tight(reach float64, needs need) bool {
	if !w.pruned {
		return true
	}
	if w.lowered() {
		return false
	}
	lost, radius := float64(w.s.n)*math.Exp(-reach/2), math.Sqrt(reach)
	for t, factors := range w.factors {
		size := 1.0 // of the term at the edge of the view; an axis is at most 2 long
		for _, j := range factors {
			if j >= 0 {
				size *= min(radius/w.scale[j], 2) + math.Abs(w.query[j]-w.centre[j])
			}
		}
		pivot := w.row(t)[t]
		if (pivot != 0 || needs&needSlopes != 0) && lost*size*size > w.s.accuracy.tolerance*pivot*pivot {
			return false
		}
	}
	return true
}

// combine sets dst to Σ coef[t]·z[t] for a run that has been expanded.
func (w *window) combine(dst, coef []float64, r run) {
	clear(dst)
	for t, c := range coef[:w.terms] {
		asm.Axpy(c, w.term(t, r), dst)
	}
}

// shares returns, in w.c, k·aᵀz for each row of a run: times w, its share of the value.
func (w *window) shares(r run) []float64 {
	shares := w.c[:r.hi-r.lo]
	if w.terms == 1 {
		asm.Shift(shares, w.kernel(r), 0, w.dual[0])
		return shares
	}
	w.expand(r, w.terms)
	w.combine(shares, w.dual, r)
	asm.Mul(shares, shares, w.kernel(r))
	return shares
}

// pulls returns, in w.c, the derivative of the value by the logarithm of each row's
// kernel: the row's share times its residual. All other derivatives follow from it.
func (w *window) pulls(r run) []float64 {
	pulls, residuals := w.shares(r), w.b[:r.hi-r.lo]
	if w.terms == 1 {
		asm.Shift(residuals, r.of(w.pts.w), 0, -w.coef[0])
	} else {
		w.combine(residuals, w.coef, r)
		asm.Mul(residuals, residuals, r.of(w.pts.w))
		asm.Scale(-1, residuals)
	}
	asm.Axpy(1, r.of(w.pts.wy), residuals)
	asm.Mul(pulls, pulls, residuals)
	return pulls
}

// addWidening adds to grad, for each axis, factor·Σ pulls·∂log k/∂log h over a run, for
// the Gaussian kernel. A category's h is 1/scale too.
func (w *window) addWidening(grad []float64, factor float64, pulls []float64, r run) {
	for j := range grad {
		if j < w.s.numeric {
			grad[j] += factor * asm.Dot(pulls, w.squares(j, r))
		} else {
			grad[j] += factor * w.scale[j] * w.scale[j] * asm.Dot(pulls, w.levelGaps(j, r))
		}
	}
}
