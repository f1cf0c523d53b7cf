package solve

import (
	"math"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/panel"
	"github.com/kernreg/kernreg/mat"
)

// householder overwrites x with the v for which I − v·vᵀ reflects x onto axis at,
// and returns where on that axis it lands. A negligible x gives v = 0, as its
// squares are not accurate enough for a reflection to be orthogonal.
func householder(x []float64, at int) float64 {
	head, norm := x[at], math.Sqrt(asm.Dot(x, x))
	if norm < negligible {
		clear(x)
		return head
	}
	x[at] += math.Copysign(norm, head)
	asm.Scale(1/math.Sqrt(norm*(norm+math.Abs(head))), x)
	return -math.Copysign(norm, head)
}

// reflect multiplies x by I − v·vᵀ.
func reflect(v, x []float64) { asm.Axpy(-asm.Dot(v, x), v, x) }

// reflectors is a product of reflections H₁·H₂⋯Hₖ = I − Vᵀ·U, packed for the
// product kernel. The rows of V are their vectors, and those of U follow from
// uᵢ = vᵢ − Σ (vᵢ·vⱼ)·uⱼ over j > i (Schreiber and Van Loan's compact form).
type reflectors struct {
	v, u          asm.Panels // V and Uᵀ
	count, length int        // both in panels
	buf           *[]float64
}

// packReflectors takes the vectors from the rows of v, whose length is a multiple
// of 8. The caller releases the result.
func packReflectors(v *mat.Dense) reflectors {
	k, n := v.Dims()
	r := reflectors{count: panel.Count(k), length: n / 8}
	size := 64 * r.count * r.length
	r.buf = scratch.Get(3*size + 2*64*r.count*r.count)
	buf := *r.buf
	r.v, r.u = panel.Rectangle(buf, n), panel.Rectangle(buf[size:], 8*r.count)
	vt := panel.Rectangle(buf[2*size:], 8*r.count)
	panel.Pack(r.v, n, strided(v))
	panel.Pack(vt, 8*r.count, strided(v).T())

	// U = T·V, where T is the inverse of I plus the strict upper triangle of V·Vᵀ.
	clear(buf[3*size:])
	inner, t := panel.Rectangle(buf[3*size:], 8*r.count), panel.Rectangle(buf[3*size+64*r.count*r.count:], 8*r.count)
	panel.UpdateLower(inner, r.v, r.v, r.count, n, 1)
	rows := mat.NewDense(k, k, nil)
	for i := k - 1; i >= 0; i-- {
		rows.Set(i, i, 1)
		for j := i + 1; j < k; j++ {
			asm.Axpy(-inner.Data[inner.Offset(j/8)+8*i+j%8], rows.Row(j), rows.Row(i))
		}
	}
	panel.Pack(t, 8*r.count, strided(rows))
	clear(buf[size : 2*size])
	panel.Update(r.u, vt, t, r.length, r.count, 8*r.count, 1)
	return r
}

func (r reflectors) release() { scratch.Put(r.buf) }

// apply multiplies m panels of rows by the reflections, from the right.
func (r reflectors) apply(rows asm.Panels, m int) {
	buf := scratch.Get(64 * m * r.count)
	defer scratch.Put(buf)
	clear(*buf)
	along := panel.Rectangle(*buf, 8*r.count)
	panel.Update(along, rows, r.v, m, r.count, 8*r.length, 1)
	panel.Update(rows, along, r.u, m, r.length, 8*r.count, -1)
}

func strided(m *mat.Dense) panel.Strided {
	rows, cols := m.Dims()
	values, stride := m.Raw()
	return panel.RowMajor(values, rows, cols, stride)
}
