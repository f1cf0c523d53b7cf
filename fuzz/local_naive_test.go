package fuzz

import (
	"math"
	"math/big"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
)

// A localTwin is local smoothing by its definition: every row is weighed for every query.
type localTwin struct {
	local.Polynomial
	estim.Data
}

func (tw localTwin) numeric(j int) bool { return len(tw.Columns[j].Levels) == 0 }

// bandwidthAt returns the bandwidths at q, which an adaptive fit stretches to its last neighbour.
func (tw localTwin) bandwidthAt(q []float64) []float64 {
	h := slices.Clone(tw.Bandwidth)
	if tw.Neighbors == 0 {
		return h
	}
	radii := make([]float64, len(tw.Y))
	for i := range radii {
		for j, x := range tw.X.Row(i) {
			if u := math.Abs(x-q[j]) / h[j]; tw.numeric(j) && kern.Compact(tw.Kernel) {
				radii[i] = max(radii[i], u)
			} else if tw.numeric(j) {
				radii[i] = math.Hypot(radii[i], u)
			}
		}
	}
	slices.Sort(radii)
	for j := range h {
		if tw.numeric(j) {
			h[j] *= max(radii[min(tw.Neighbors, len(radii))-1]*(1+0x1p-40), 1e-90)
		}
	}
	return h
}

// weights returns each row's weight at q over the largest, and the log of the largest.
func (tw localTwin) weights(q []float64) (w []float64, top float64) {
	h := tw.bandwidthAt(q)
	w = make([]float64, len(tw.Y))
	for i := range w {
		w[i] = math.Log(tw.Weights[i])
		for j, x := range tw.X.Row(i) {
			switch u := (x - q[j]) / h[j]; {
			case tw.numeric(j) && kern.Compact(tw.Kernel):
				w[i] += math.Log(tw.Kernel.Eval([]float64{u}, []float64{0}))
			case tw.numeric(j):
				w[i] -= u * u / 2
			case tw.Columns[j].Ordered:
				w[i] += math.Log(math.Pow(h[j], math.Abs(x-q[j])))
			case x != q[j]:
				w[i] += math.Log(h[j])
			}
		}
	}
	top = slices.Max(w)
	for i := range w {
		w[i] = math.Exp(w[i] - top)
	}
	return w, top
}

// terms returns the polynomial's terms at x, about the centre.
func (tw localTwin) terms(x, centre []float64) []float64 {
	var offsets []float64
	for j := range x {
		if tw.numeric(j) && tw.Degree > 0 {
			offsets = append(offsets, x[j]-centre[j])
		}
	}
	z := append([]float64{1}, offsets...)
	for j := 0; j < len(offsets) && tw.Degree == 2; j++ {
		for _, other := range offsets[:j+1] {
			z = append(z, offsets[j]*other)
		}
	}
	return z
}

// predict returns the fit at q, NaN if no row has weight, and the factor by which it
// magnifies errors in its sums: infinite if the polynomial is not determined.
func (tw localTwin) predict(q []float64) (value, condition float64) {
	w, top := tw.weights(q)
	if math.IsInf(top, -1) {
		return math.NaN(), 1
	}
	centre := tw.X.Row(slices.Index(w, 1))
	at := tw.terms(q, centre)
	m := len(at)
	// The normal equations, bordered by y and by the query's terms, so that
	// elimination leaves minus the value in the corner.
	sums := make([]float64, (m+1)*(m+1))
	copy(sums[m*(m+1):], at)
	for i, y := range tw.Y {
		z := append(tw.terms(tw.X.Row(i), centre), y)
		for r := range m {
			for c := range z {
				sums[r*(m+1)+c] += w[i] * z[r] * z[c]
			}
		}
	}
	a := make([]*big.Float, len(sums))
	for i, v := range sums {
		a[i] = big.NewFloat(v).SetPrec(200)
	}
	condition = 1
	for k := range m {
		pivot, _ := a[k*(m+2)].Float64()
		if !(pivot > 1e-200) {
			return 0, math.Inf(1)
		}
		reach, _ := a[m*(m+1)+k].Float64()
		condition = max(condition, sums[k*(m+2)]/pivot*(1+math.Abs(reach)*math.Sqrt(sums[0]/pivot)))
		for r := k + 1; r <= m; r++ {
			factor := new(big.Float).Quo(a[r*(m+1)+k], a[k*(m+2)])
			for c := k; c <= m; c++ {
				a[r*(m+1)+c].Sub(a[r*(m+1)+c], new(big.Float).Mul(factor, a[k*(m+1)+c]))
			}
		}
	}
	value, _ = a[len(a)-1].Float64()
	return -value, condition
}

// without returns the twin of the rows that are not in row i's group.
func (tw localTwin) without(i int) localTwin {
	var rest []int
	for k, group := range tw.Groups {
		if group != tw.Groups[i] {
			rest = append(rest, k)
		}
	}
	tw.Data = tw.Take(rest)
	return tw
}

// conditional returns the density and the CDF of y at q.
func (tw localTwin) conditional(q []float64, y float64) (density, cdf float64) {
	w, _ := tw.weights(q)
	total := 0.0
	for i, target := range tw.Y {
		z := (y - target) / tw.TargetBandwidth
		density += w[i] * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) / tw.TargetBandwidth
		cdf += w[i] * math.Erfc(-z/math.Sqrt2) / 2
		total += w[i]
	}
	return density / total, cdf / total
}
