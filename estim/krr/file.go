package krr

import (
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/kern"
)

// MarshalBinary returns the model file. A model with a kernel of your own gives
// [estim.ErrOwnKernel].
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.base.Schema == nil {
		return nil, estim.ErrNoModel
	}
	if _, builtin := kern.Name(m.kernel); !builtin {
		return nil, estim.ErrOwnKernel
	}
	return modelfile.Marshal(string(estim.KindKRR), m.code)
}

// UnmarshalBinary replaces m by the model in file. After an error m is unchanged.
func (m *Model) UnmarshalBinary(file []byte) error {
	var read Model
	if err := modelfile.Unmarshal(file, string(estim.KindKRR), read.code); err != nil {
		return err
	}
	*m = read
	return nil
}

func (m *Model) code(c *modelfile.Codec) {
	m.base.Code(c)
	codeEncoding(c, &m.encoding, m.base.Schema)
	codeKernel(c, &m.kernel)
	c.Floats(&m.bandwidth)
	fitted.CodeDense(c, &m.centres)
	c.Floats(&m.beta)
	c.Floats(&m.coef)
	n, width := m.centres.Dims()
	fitted.Optional(c, &m.calibration, func(cal *calibration) { cal.code(c, m) })
	if !c.Reading() {
		return
	}
	centres, _ := m.centres.Raw()
	if c.Require(n > 0 && width == m.encoding.width && len(m.bandwidth) == width && len(m.beta) == n && len(m.coef) == len(m.encoding.terms), "its sizes disagree") &&
		c.Require(floats.AllFinite(centres...) && floats.AllFinite(m.beta...) && floats.AllFinite(m.coef...), "a coefficient is not finite") {
		var err error
		m.sum, err = kern.NewExpansion(m.kernel, m.centres, m.bandwidth, m.beta)
		c.Require(err == nil, "its bandwidths or degree are out of range")
	}
}

func codeKernel(c *modelfile.Codec, k *kern.Kernel) {
	name, _ := kern.Name(*k)
	degree := degreeOf(*k)
	c.String(&name)
	if c.Int(&degree); c.Reading() {
		var known bool
		*k, known = kern.Named(name, degree)
		c.Require(known && !kern.Compact(*k), "its kernel is unknown")
	}
}

// codeEncoding visits the encoding of rows with that schema.
func codeEncoding(c *modelfile.Codec, enc **encoding, schema *estim.Schema) {
	if c.Reading() {
		*enc = new(encoding)
	}
	e := *enc
	modelfile.List(c, &e.columns, func(col *column) {
		c.Bool(&col.unseen)
		c.Float(&col.centre)
		c.Require(floats.Finite(col.centre), "a column's centre is not finite")
	})
	modelfile.List(c, &e.terms, func(t *term) {
		c.Int(&t.column)
		c.Int(&t.level)
		c.Float(&t.centre)
		c.Float(&t.scale)
		c.Require(t.column >= -1 && t.column < schema.Len() && floats.Finite(t.centre) && allPositive(t.scale), "a linear term is out of range")
	})
	c.Float(&e.yCentre)
	c.Float(&e.yScale)
	if c.Require(len(e.columns) == schema.Len() && floats.Finite(e.yCentre) && allPositive(e.yScale), "its encoding is inconsistent") && c.Reading() {
		e.layOut(schema)
	}
}

func allPositive(values ...float64) bool {
	return floats.AllFinite(values...) && !slices.ContainsFunc(values, func(v float64) bool { return v <= 0 })
}
