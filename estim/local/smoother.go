package local

import (
	"math"
	"slices"
	"sync"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/kern"
)

// A shape is what smoothing needs to know of a kernel.
type shape struct {
	kern.Kernel
	metric asm.Metric
	area   float64 // its integral over one column
	width  float64 // the bandwidth that smooths as a Gaussian's of 1 does (Marron and Nolan, 1988)
}

var shapes = []shape{
	{kern.Gaussian{}, asm.Squares, math.Sqrt2 * math.SqrtPi, 1},
	{kern.Epanechnikov{}, asm.Epanechnikov, 4.0 / 3, 2.214},
	{kern.Tricube{}, asm.Tricube, 81.0 / 70, 2.610},
	{kern.Uniform{}, asm.Uniform, 2, 1.740},
}

func shapeNamed(name string) (shape, bool) {
	for _, s := range shapes {
		if s.name() == name {
			return s, true
		}
	}
	return shape{}, false
}

func (s shape) name() string {
	name, _ := kern.Name(s.Kernel)
	return name
}

func (s shape) compact() bool { return s.metric != asm.Squares }

// A smoother is a table with everything that defines the fit at a query.
//
// Its distance d between two rows is such that the Gaussian kernel is exp(−d/2).
// A category adds scale² to it for each step between two levels.
type smoother struct {
	*table
	shape
	degree    int
	scale     []float64 // for each axis; 1/h if it is numeric
	neighbors int       // if not 0, numeric bandwidths stretch until they reach that many rows
	pastTies  bool      // and further, where that many rows share a value, until they reach another
	accuracy  accuracy

	// A tuned bandwidth suits the training rows, and may leave a new row's window all
	// but singular. So its fits are guarded against straying far from the targets' range.
	guarded bool
	targets interval

	windows *sync.Pool // shared by the smoothers of one table and degree
}

// An accuracy bounds what the Gaussian's far rows and proxies may change in a fit.
type accuracy struct {
	tolerance float64 // relative to the targets' range
	reach     float64 // the distance d within which rows are tried first
	smooth    float64 // see window.smoothOver
	piece     float64 // the width of a sweep's pieces, in bandwidths
	tail      float64 // how far their interpolants must have converged
}

var (
	exact     = accuracy{1e-11, 64, 2, 0, 0}
	reporting = accuracy{1e-8, 50, 3.5, 0.8, 1e-6} // for a sweep whose fits are kept
	searching = accuracy{1e-5, 38, 5, 2, 3e-3}     // enough to rank bandwidths
)

const (
	// maxScale keeps squared distances finite. Narrower bandwidths change nothing.
	maxScale = 1e100
	// apart is the distance between the levels of a category whose bandwidth is 0.
	apart = 1e280
)

func newSmoother(t *table, k shape, degree int, scale []float64) smoother {
	return smoother{table: t, shape: k, degree: degree, scale: scale, accuracy: exact, windows: new(sync.Pool)}
}

// guard makes the smoother lower the degree of a wild fit.
func (s *smoother) guard() {
	if s.guarded = s.degree > 0; !s.guarded {
		return
	}
	s.targets = interval{asm.Min(s.y[:s.n]), s.y[0]}
	for _, y := range s.y[:s.n] {
		if y > s.targets.hi {
			s.targets.hi = y
		}
	}
}

// over returns the same smoother for a table of some of its rows.
func (s *smoother) over(t *table) *smoother {
	some := *s
	some.table, some.windows = t, new(sync.Pool)
	if s.neighbors > 0 {
		some.neighbors = max(int(int64(s.neighbors)*int64(t.n)/int64(s.n)), 1)
	}
	return &some
}

// scales converts a bandwidth for each of the caller's columns to a scale for each axis.
func (t *table) scales(bandwidth []float64) []float64 {
	scale := make([]float64, len(t.axes))
	for j, a := range t.axes {
		if h := bandwidth[a.column]; a.levels > 0 {
			scale[j] = math.Sqrt(min(math.Abs(2*math.Log(h)), apart))
		} else {
			if scale[j] = a.unit / h; scale[j]*(h/a.unit) < 1 { // a row exactly h away is outside a compact window
				scale[j] = math.Nextafter(scale[j], math.Inf(1))
			}
			scale[j] = min(max(scale[j], 1/maxScale), maxScale)
		}
	}
	return scale
}

// bandwidths is the inverse of scales, for p columns.
func (t *table) bandwidths(scale []float64, p int) []float64 {
	bandwidth := make([]float64, p)
	for j, a := range t.axes {
		if a.levels > 0 {
			bandwidth[a.column] = math.Exp(-scale[j] * scale[j] / 2)
		} else {
			bandwidth[a.column] = min(max(a.unit/scale[j], 0x1p-1022), math.MaxFloat64)
		}
	}
	return bandwidth
}

// open lends a window, to be given back with close.
func (s *smoother) open() *window {
	w, ok := s.windows.Get().(*window)
	if !ok {
		w = newWindow(s)
	}
	w.s = s
	return w
}

func (w *window) close() { w.s.windows.Put(w) }

// queryFlops is roughly the work of one query.
func (s *smoother) queryFlops() float64 {
	rows, terms := s.n, termCount(s.numeric, s.degree)
	if s.proxies != nil {
		rows = min(rows, 1024)
		if s.grouped {
			rows += int(2 * s.mateCount)
		}
	}
	m := float64(terms)
	return float64(rows+256)*(40+12*float64(len(s.axes))+4*m*m) + 4*m*m*m
}

// chunk is the most rows that the vector kernels take at once, so that the few
// arrays of one step stay in the first-level cache.
const chunk = 512

var ones = [chunk]float64(slices.Repeat([]float64{1}, chunk))
