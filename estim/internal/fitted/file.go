package fitted

import (
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/mat"
)

// Code visits the schema and summary, with which every model file's body starts.
func (b *Base) Code(c *modelfile.Codec) {
	CodeSchema(c, &b.Schema)
	codeSummary(c, &b.Summary, b.Schema.Len())
}

// Columns returns a copy of the columns that a schema describes.
func Columns(s *estim.Schema) []estim.Column {
	columns := make([]estim.Column, s.Len())
	for j := range columns {
		columns[j] = estim.Column{Name: s.Name(j), Ordered: s.Ordered(j)}
		for code := range s.Levels(j) {
			columns[j].Levels = append(columns[j].Levels, s.Level(j, code))
		}
	}
	return columns
}

// CodeSchema visits a schema.
func CodeSchema(c *modelfile.Codec, schema **estim.Schema) {
	s := *schema
	columns, lo, hi := Columns(s), make([]float64, s.Len()), make([]float64, s.Len())
	for j := range columns {
		lo[j], hi[j] = s.Range(j)
	}
	modelfile.List(c, &columns, func(col *estim.Column) {
		c.String(&col.Name)
		modelfile.List(c, &col.Levels, c.String)
		c.Bool(&col.Ordered)
	})
	c.Floats(&lo)
	c.Floats(&hi)
	if c.Reading() {
		var err error
		*schema, err = estim.NewSchema(columns, lo, hi)
		// The ends of the ranges are used as values of a row, so they must be valid ones.
		valid := err == nil && len(columns) > 0 && (*schema).Check(lo) == nil && (*schema).Check(hi) == nil
		c.Require(valid && (*schema).InRange(lo), "its columns are inconsistent")
	}
}

// CodeDense visits a matrix: its number of columns, then its values row by row.
// After an error it reads an empty matrix.
func CodeDense(c *modelfile.Codec, m **mat.Dense) {
	var cols int
	var values []float64
	if !c.Reading() {
		_, cols = (*m).Dims()
		values, _ = (*m).Clone().Raw()
	}
	c.Int(&cols)
	c.Floats(&values)
	if c.Reading() {
		*m = mat.NewDense(0, 0, nil)
		if c.Require(cols > 0 && len(values)%cols == 0, "a matrix has a partial row") {
			*m = mat.NewDense(len(values)/cols, cols, values)
		}
	}
}

// CodeParam visits a number that may be unset.
func CodeParam(c *modelfile.Codec, p *estim.Param) {
	value, set := p.Get()
	if c.Bool(&set); set {
		if c.Float(&value); c.Reading() {
			*p = estim.Fixed(value)
		}
	}
}

func codeSummary(c *modelfile.Codec, s *estim.Summary, columns int) {
	c.String(&s.Method)
	c.String(&s.Kernel)
	c.String(&s.Target)
	c.Int64(&s.Rows)
	c.Int64(&s.Groups)
	modelfile.List(c, &s.Columns, c.String)
	c.Floats(&s.Bandwidth)
	CodeParam(c, &s.Lambda)
	CodeParam(c, &s.Intercept)
	modelfile.List(c, &s.Details, func(d *estim.Detail) {
		c.String(&d.Name)
		c.Float(&d.Value)
	})
	modelfile.List(c, &s.Tuned, c.String)
	CodeParam(c, &s.DegreesOfFreedom)
	c.Floats(&s.Relevance)
	estimate := func(e *estim.Estimate) {
		c.String(&e.Column)
		c.String(&e.Level)
		c.Float(&e.Value)
		CodeParam(c, &e.StdErr)
	}
	modelfile.List(c, &s.Coefficients, estimate)
	modelfile.List(c, &s.Effects, estimate)
	Optional(c, &s.Error, func(e *estim.ErrorEstimate) {
		c.String(&e.Scheme)
		c.Float(&e.RMSE)
		c.Float(&e.MeanRMSE)
		CodeParam(c, &e.LineRMSE)
	})
	Optional(c, &s.Path, func(p *estim.Path) {
		c.String(&p.Param)
		c.String(&p.Criterion)
		c.Floats(&p.Values)
		c.Floats(&p.Scores)
		c.Int(&p.Chosen)
		c.Require(len(p.Scores) == len(p.Values) && p.Chosen >= 0 && p.Chosen < len(p.Values), "its tuning path is inconsistent")
	})
	modelfile.List(c, &s.Notes, c.String)
	modelfile.List(c, &s.Warnings, func(w *estim.Warning) {
		c.String((*string)(&w.Code))
		c.String(&w.Column)
		c.String(&w.Text)
	})
	perColumn := func(values []float64) bool { return len(values) == 0 || len(values) == columns }
	c.Require(len(s.Columns) == columns && perColumn(s.Bandwidth) && perColumn(s.Relevance), "its summary is for other columns")
}

// Optional visits a flag that says whether *v is there, and then its fields if so.
func Optional[T any](c *modelfile.Codec, v **T, fields func(*T)) {
	present := *v != nil
	if c.Bool(&present); present {
		if c.Reading() {
			*v = new(T)
		}
		fields(*v)
	}
}
