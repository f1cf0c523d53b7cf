package asm

// Panels is a matrix, or a corner of one, stored as panels of 8 rows. Within a
// panel the element in row r and column k is at 8k+r, so 8 columns make a tile of
// 64 consecutive values.
type Panels struct {
	Data   []float64 // from the first panel's first column on
	Stride int       // from the first panel to the second
	Grow   int       // what each later stride adds: 64 in a triangle, 0 in a rectangle
}

// Offset returns where panel i starts in Data.
func (p Panels) Offset(i int) int { return i*p.Stride + p.Grow/2*i*(i-1) }

// From returns the corner that starts at panel i and column k.
func (p Panels) From(i, k int) Panels {
	return Panels{p.Data[p.Offset(i)+8*k:], p.Stride + p.Grow*i, p.Grow}
}

// Panel returns columns [k0, k1) of panel i.
func (p Panels) Panel(i, k0, k1 int) []float64 {
	start := p.Offset(i)
	return p.Data[start+8*k0 : start+8*k1]
}

// holds reports whether p reaches to that many panels and columns.
func (p Panels) holds(panels, cols int) bool {
	return panels > 0 && cols >= 0 && p.Stride >= 0 && p.Grow >= 0 && p.Offset(panels-1)+8*cols <= len(p.Data)
}

// PanelMul adds to sum the product of a panel and x, whose length is a multiple of 8.
func PanelMul(sum *[8]float64, panel, x []float64) {
	require(len(x)%8 == 0 && len(panel) == 8*len(x))
	for len(x) > 0 {
		n := min(len(x), span/8)
		panelMul(sum[:], panel, x, n)
		panel, x = panel[8*n:], x[n:]
	}
}

func panelMulGo(sum, panel, x []float64, n int) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for k, v := range x[:n] {
		c := (*[8]float64)(panel[8*k:])
		s0, s1, s2, s3 = s0+c[0]*v, s1+c[1]*v, s2+c[2]*v, s3+c[3]*v
		s4, s5, s6, s7 = s4+c[4]*v, s5+c[5]*v, s6+c[6]*v, s7+c[7]*v
	}
	for r, s := range [8]float64{s0, s1, s2, s3, s4, s5, s6, s7} {
		sum[r] += s
	}
}

// PanelTMul adds to y, whose length is a multiple of 8, the product of a panel's
// transpose and x.
func PanelTMul(y, panel []float64, x *[8]float64) {
	require(len(y)%8 == 0 && len(panel) == 8*len(y))
	for len(y) > 0 {
		n := min(len(y), span/8)
		panelTMul(y, panel, x[:], n)
		panel, y = panel[8*n:], y[n:]
	}
}

func panelTMulGo(y, panel, x []float64, n int) {
	v := (*[8]float64)(x)
	for k := range y[:n] {
		c := (*[8]float64)(panel[8*k:])
		y[k] += c[0]*v[0] + c[1]*v[1] + c[2]*v[2] + c[3]*v[3] + (c[4]*v[4] + c[5]*v[5] + c[6]*v[6] + c[7]*v[7])
	}
}

// Tiles is a sequence of 8×8 tiles, each made of 8 lines of 8 consecutive values.
type Tiles struct {
	Data []float64
	Line int // from one line of a tile to the next
	Step int // from one tile to the next
}

func (t Tiles) holds(n int) bool {
	return t.Line >= 0 && t.Step >= 0 && (n-1)*t.Step+7*t.Line+8 <= len(t.Data)
}

// A Motion is what happens to a tile as it is moved.
type Motion uint8

// The motions.
const (
	Copied Motion = iota
	Transposed
)

// Move stores n tiles of src in dst, which must not overlap them.
func Move(how Motion, dst, src Tiles, n int) {
	require(n == 0 || dst.holds(n) && src.holds(n))
	for t := 0; t < n; t += span / 64 {
		move(how, dst.Data[t*dst.Step:], dst.Line, dst.Step, src.Data[t*src.Step:], src.Line, src.Step, min(n-t, span/64))
	}
}

func moveGo(how Motion, dst []float64, dstLine, dstStep int, src []float64, srcLine, srcStep, n int) {
	down, across := dstLine, 1
	if how == Transposed {
		down, across = 1, dstLine
	}
	for t := range n {
		for i := range 8 {
			for j, v := range src[t*srcStep+i*srcLine:][:8] {
				dst[t*dstStep+i*down+j*across] = v
			}
		}
	}
}
