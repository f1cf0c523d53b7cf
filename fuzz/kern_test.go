package fuzz

import (
	"math"
	"testing"

	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// cauchy is a kernel that has no assembly.
type cauchy struct{}

func (cauchy) Eval(x, z []float64) float64 {
	d := 1.0
	for j, v := range x {
		d += (v - z[j]) * (v - z[j])
	}
	return 1 / d
}

// The first six are smooth.
var everyKernel = []kern.Kernel{
	kern.Gaussian{}, kern.Matern32{}, kern.Matern52{}, kern.Laplacian{}, kern.Linear{}, kern.Polynomial{Degree: 3},
	kern.Epanechnikov{}, kern.Tricube{}, kern.Uniform{}, cauchy{},
}

// textbookKernel is each kernel as its documentation gives it.
func textbookKernel(k kern.Kernel, x, z, h []float64) float64 {
	var r2, r1, dot float64
	inside, epanechnikov, tricube := 1.0, 1.0, 1.0
	for j := range x {
		u := math.Abs(x[j]-z[j]) / h[j]
		r2, r1, dot = r2+u*u, r1+u, dot+x[j]/h[j]*(z[j]/h[j])
		epanechnikov, tricube = epanechnikov*max(1-u*u, 0), tricube*cubed(max(1-u*u*u, 0))
		if u >= 1 {
			inside = 0
		}
	}
	switch k := k.(type) {
	case kern.Gaussian:
		return math.Exp(-r2 / 2)
	case kern.Matern32:
		return (1 + math.Sqrt(3*r2)) * math.Exp(-math.Sqrt(3*r2))
	case kern.Matern52:
		return (1 + math.Sqrt(5*r2) + 5*r2/3) * math.Exp(-math.Sqrt(5*r2))
	case kern.Laplacian:
		return math.Exp(-r1)
	case kern.Linear:
		return dot
	case kern.Polynomial:
		return math.Pow(1+dot, float64(k.Degree))
	case kern.Epanechnikov:
		return epanechnikov
	case kern.Tricube:
		return tricube
	case kern.Uniform:
		return inside
	}
	return 1 / (1 + r2)
}

// A cloud is a set of points about a bandwidth apart, so that every kernel's values
// and slopes are of order 1.
type cloud struct {
	kernel     kern.Kernel
	n, p       int
	x, queries *mat.Dense
	h          []float64
}

// kernelTolerance is what package kern promises for a value of order 1.
const kernelTolerance = 1e-12

// cloud moves a few points far away if asked, which the fast paths must notice.
func (r rig) cloud(k kern.Kernel, n, p int, magnitude int8, outliers bool) cloud {
	c := cloud{k, n, p, r.dense(n, p), r.dense(1+r.IntN(70), p), r.guarded(p)}
	switch k.(type) {
	case kern.Linear, kern.Polynomial, cauchy:
		outliers = false // they see the points' places, not just their differences
	}
	for j := range p {
		unit := math.Ldexp(1+r.Float64(), int(magnitude)*(j%3-1))
		c.h[j] = unit * math.Sqrt(float64(p)) * (1 + r.Float64())
		for _, m := range []*mat.Dense{c.x, c.queries} {
			for i, _ := m.Dims(); i > 0; i-- {
				if m.Row(i - 1)[j] *= unit; outliers && j == 0 && i%5 == 0 {
					m.Row(i - 1)[j] += 1e9 * unit
				}
			}
		}
	}
	return c
}

func addCloudSeeds(f *testing.F, kernels int) {
	for k := range uint8(kernels) {
		f.Add(uint64(k), k, uint16(0), uint8(0), int8(0), false)
		f.Add(uint64(k), k, uint16(12), uint8(2), int8(100), k%2 == 0)
		f.Add(uint64(k+1), k, uint16(74), uint8(1), int8(-9), k%2 == 1)
		f.Add(uint64(k+2), k, uint16(57), 24+k, int8(3), k == 1)
	}
	f.Add(uint64(0), uint8(0), uint16(530), uint8(0), int8(0), false)
}

func FuzzKernelMatrix(f *testing.F) {
	addCloudSeeds(f, len(everyKernel))
	f.Fuzz(func(t *testing.T, seed uint64, kernel uint8, size uint16, cols uint8, magnitude int8, outliers bool) {
		onEachLevel(t, seed, func(r rig) {
			c := r.cloud(everyKernel[int(kernel)%len(everyKernel)], int(size%800)+1, int(cols)+1, magnitude, outliers)
			gram, err := kern.Matrix(t.Context(), c.kernel, c.x, c.h)
			r.must(err)
			r.eachElement(c.n, c.n, func(i, j int) {
				r.near("K", i*c.n+j, gram.At(i, j), textbookKernel(c.kernel, c.x.Row(i), c.x.Row(j), c.h), kernelTolerance)
			})

			coef := r.input(c.n, 0)
			e, err := kern.NewExpansion(c.kernel, c.x, c.h, coef)
			r.must(err)
			m, _ := c.queries.Dims()
			cross, batch := r.dense(m, c.n), r.guarded(m)
			r.must(e.Points().Rows(t.Context(), cross, c.queries))
			r.must(e.Batch(t.Context(), batch, c.queries))
			r.eachElement(m, c.n, func(q, i int) {
				r.near("Rows", q*c.n+i, cross.At(q, i), textbookKernel(c.kernel, c.queries.Row(q), c.x.Row(i), c.h), kernelTolerance)
			})
			for q, got := range batch {
				want, tol := naiveDot(cross.Row(q), coef).sum, float64(c.n)*kernelTolerance
				r.near("Batch", q, got, want, tol)
				r.near("At", q, e.At(c.queries.Row(q)), want, tol)
			}
		})
	})
}

// A central difference with a step of 1e-5 bandwidths errs by about 1e-10 in each
// term, from truncation and rounding alike.
func FuzzKernelGradients(f *testing.F) {
	addCloudSeeds(f, 6)
	f.Fuzz(func(t *testing.T, seed uint64, kernel uint8, size uint16, cols uint8, magnitude int8, outliers bool) {
		onEachLevel(t, seed, func(r rig) {
			const step, tol = 1e-5, 1e-8
			c := r.cloud(everyKernel[kernel%6], int(size%100)+1, int(cols)+1, magnitude, outliers)
			j := r.IntN(c.p)
			w, _ := r.symmetric(c.n)
			got := r.guarded(c.p)
			r.must(kern.BandwidthGradient(t.Context(), got, c.kernel, c.x, c.h, w))
			weighted := func(logFactor float64) (sum float64) {
				defer func(h float64) { c.h[j] = h }(c.h[j])
				c.h[j] *= math.Exp(logFactor)
				gram, err := kern.Matrix(t.Context(), c.kernel, c.x, c.h)
				r.must(err)
				for at := range c.n * c.n {
					sum += w.At(at/c.n, at%c.n) * gram.At(at/c.n, at%c.n)
				}
				return sum
			}
			r.near("by bandwidth", j, got[j], (weighted(step)-weighted(-step))/(2*step), tol*float64(c.n*c.n))

			coef, query := r.input(c.n, 0), c.queries.Row(0)
			e, err := kern.NewExpansion(c.kernel, c.x, c.h, coef)
			r.must(err)
			e.Gradient(got, query)
			var want float64
			for i, weight := range coef {
				moved := c.queries.Take([]int{0, 0})
				// Stop short of the point itself, where the Laplacian has a kink.
				move := min(step*c.h[j], math.Abs(query[j]-c.x.At(i, j))/2)
				moved.Row(0)[j] += move
				moved.Row(1)[j] -= move
				want += weight * (textbookKernel(c.kernel, moved.Row(0), c.x.Row(i), c.h) - textbookKernel(c.kernel, moved.Row(1), c.x.Row(i), c.h)) / (2 * move)
			}
			r.near("by query", j, got[j]*c.h[j], want*c.h[j], tol*float64(c.n))
		})
	})
}
