package kern

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/mat"
)

// ErrParameter is wrapped by the error for a kernel or bandwidth that can't be used.
var ErrParameter = errors.New("bad kernel parameter")

// A space is a kernel with its bandwidths.
type space struct {
	form
	scale []float64 // 1/h for each column
}

func newSpace(k Kernel, x *mat.Dense, bandwidth []float64) (space, error) {
	_, p := x.Dims()
	s := space{formOf(k), make([]float64, p)}
	switch {
	case k == nil:
		return s, fmt.Errorf("%w: the kernel is nil", ErrParameter)
	case s.profile == asm.Power && (s.degree < 1 || s.degree > MaxDegree):
		return s, fmt.Errorf("%w: the degree is %d; it must be from 1 to %d", ErrParameter, s.degree, MaxDegree)
	case p == 0:
		return s, fmt.Errorf("%w: the points have no columns", ErrParameter)
	case len(bandwidth) != 1 && len(bandwidth) != p:
		return s, fmt.Errorf("%w: %d bandwidths for %d columns; give one for all, or one each", ErrParameter, len(bandwidth), p)
	}
	for j := range s.scale {
		h := bandwidth[j%len(bandwidth)]
		if s.scale[j] = 1 / h; !(h > 0 && floats.Finite(s.scale[j])) {
			return s, fmt.Errorf("%w: the bandwidth of column %d is %v; it must be above 0", ErrParameter, j, h)
		}
		if s.compact() && h*s.scale[j] < 1 { // as for h = 49, which would let in a point on the edge
			s.scale[j] = math.Nextafter(s.scale[j], math.MaxFloat64)
		}
	}
	return s, nil
}

func (s *space) checkPoint(point []float64) {
	if len(point) != len(s.scale) {
		panic(fmt.Sprintf("kern: a point has %d columns, not %d", len(point), len(s.scale)))
	}
}

// farthest is how many bandwidths from their centre points may lie and still be
// scaled ahead of time. Scaling rounds a coordinate u by ε·|u|, which a difference
// then keeps; up to here that is 2e-13. Beyond it, differences are taken first.
const farthest = 1024

// A frame maps points to centred, scaled coordinates, as the fused kernels take them.
type frame struct {
	space
	centre []float64
	near   bool // the points that it was made for lose no accuracy in it
}

func (s *space) frame(x *mat.Dense) frame {
	f := frame{*s, make([]float64, len(s.scale)), s.smooth()}
	n, _ := x.Dims()
	if !s.smooth() || s.metric == asm.Products || n == 0 { // products depend on the origin
		return f
	}
	lo, hi := slices.Clone(x.Row(0)), slices.Clone(x.Row(0))
	for i := range n {
		for j, v := range x.Row(i) {
			if v < lo[j] {
				lo[j] = v
			}
			if v > hi[j] {
				hi[j] = v
			}
		}
	}
	for j, scale := range s.scale {
		if scale > 0 {
			f.centre[j] = lo[j]/2 + hi[j]/2
			f.near = f.near && (hi[j]-f.centre[j])*scale <= farthest
		}
	}
	return f
}

// place writes a point's coordinates to every step-th element of dst.
func (f *frame) place(dst []float64, step int, point []float64) {
	centre, scale := f.centre[:len(point)], f.scale[:len(point)]
	for j, v := range point {
		dst[j*step] = (v - centre[j]) * scale[j]
	}
}

// panels returns the coordinates of x's rows as consecutive panels.
func (f *frame) panels(x *mat.Dense) []float64 {
	n, p := x.Dims()
	data := make([]float64, 8*panel.Count(n)*p)
	for i := range n {
		f.place(data[i/8*8*p+i%8:], 8, x.Row(i))
	}
	return data
}

// exact returns a frame that rounds no coordinate, however far out, as it only scales
// by powers of two. Its differences are the true ones once multiplied by rest.
func (s *space) exact() (f frame, rest []float64) {
	p := len(s.scale)
	f, rest = frame{space: space{s.form, make([]float64, p)}, centre: make([]float64, p)}, make([]float64, p)
	for j, scale := range s.scale {
		if fraction, exponent := math.Frexp(scale); scale > 0 {
			f.scale[j], rest[j] = math.Ldexp(1, exponent-1), 2*fraction
		}
	}
	return f, rest
}

// pairFlops is what a pair of points costs, for sizing parallel work.
func (s *space) pairFlops() float64 {
	flops := float64(4*len(s.scale) + 40)
	if s.own != nil {
		return 40 * flops
	}
	return flops
}

// rowsPerTask returns how many rows of that many pairs make a task of about 0.1 ms.
func (s *space) rowsPerTask(pairs int) int {
	return max(1, int(math.Min(1e7/s.pairFlops()/float64(pairs+asm.Strip), 4096)))
}
