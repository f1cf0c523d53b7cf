package asm

import "math"

// Strip is the number of points in a strip, which stores them column after column.
// Column j of point i of p columns is at (i/Strip)·Strip·p + j·Strip + i%Strip.
const Strip = 64

// WholeStrips rounds a number of points up to whole strips.
func WholeStrips(n int) int { return (n + Strip - 1) / Strip * Strip }

// A Metric combines two points' coordinates x and z, column by column, into one
// number. Below, t is (x−z)·scale.
type Metric uint8

// The metrics. The last three are whole kernels, and are 0 unless every |t| < 1.
const (
	Squares      Metric = iota // Σ t²
	Absolutes                  // Σ |t|
	Products                   // Σ (x·scale)(z·scale)
	Epanechnikov               // Π (1−t²)
	Tricube                    // Π (1−|t|³)³
	Uniform                    // 1
)

// stripsPerCall returns how many strips of p columns one call may take. A
// profile costs about as much as 8 columns.
func stripsPerCall(p int) int { return max(1, 4*span/Strip/(p+8)) }

// Distances sets dst[i] to the metric between query and point i of strips, for
// each element of dst. The last strip must be whole.
func Distances(m Metric, dst, strips, query, scale []float64) {
	p := len(query)
	require(p > 0 && len(scale) == p && WholeStrips(len(dst))*p <= len(strips))
	for len(dst) >= Strip {
		n := min(len(dst)/Strip, stripsPerCall(p))
		distances(m, dst, strips, query, scale, n, p)
		dst, strips = dst[n*Strip:], strips[n*Strip*p:]
	}
	if len(dst) > 0 {
		var last [Strip]float64
		distances(m, last[:], strips, query, scale, 1, p)
		copy(dst, last[:])
	}
}

func distancesGo(m Metric, dst, strips, query, scale []float64, n, p int) {
	for s := range n {
		d := dst[s*Strip:][:Strip]
		m.start(d)
		for j, z := range query[:p] {
			m.fold(d, strips[(s*p+j)*Strip:], z, scale[j])
		}
	}
}

func (m Metric) start(d []float64) {
	clear(d)
	if m >= Epanechnikov {
		for i := range d {
			d[i] = 1
		}
	}
}

// fold takes one more column into the distances d.
func (m Metric) fold(d, column []float64, z, scale float64) {
	column = column[:len(d)]
	switch m {
	case Squares:
		for i, x := range column {
			t := (x - z) * scale
			d[i] += t * t
		}
	case Absolutes:
		for i, x := range column {
			d[i] += math.Abs((x - z) * scale)
		}
	case Products:
		for i, x := range column {
			d[i] += (x * scale) * (z * scale)
		}
	default:
		for i, x := range column {
			d[i] *= m.window(math.Abs((x - z) * scale))
		}
	}
}

func (m Metric) window(t float64) float64 {
	switch {
	case t >= 1:
		return 0
	case m == Epanechnikov:
		return 1 - t*t
	case m == Tricube:
		c := 1 - t*t*t
		return c * c * c
	}
	return max(1, t) // so that NaN stays NaN
}

// Pair returns the profile of the metric between two points that are already scaled.
func Pair(m Metric, k Profile, degree int, x, z []float64) float64 {
	require(len(x) == len(z))
	var d [1]float64
	m.start(d[:])
	for j, v := range z {
		m.fold(d[:], x[j:], v, 1)
	}
	return k.at(d[0], degree)
}
