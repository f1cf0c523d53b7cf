package krr

import (
	"context"
	"hash/fnv"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/estim/internal/sample"
	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/modelfile"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// Plans and sums are saved in the model file's frame, as these kinds.
const (
	kindPlan = "krr-plan"
	kindSums = "krr-sums"
)

// MarshalBinary returns the plan as a file, which holds the sample's rows as they were
// given. A plan with a kernel of your own gives [estim.ErrOwnKernel].
func (plan *Plan) MarshalBinary() ([]byte, error) {
	if plan.problem == nil {
		return nil, errNoPlan
	}
	if _, builtin := kern.Name(plan.chosen.kernel); !builtin {
		return nil, estim.ErrOwnKernel
	}
	return modelfile.Marshal(kindPlan, plan.code)
}

// UnmarshalBinary replaces the plan by the one in file. After an error it is unchanged.
func (plan *Plan) UnmarshalBinary(file []byte) error {
	read := Plan{problem: new(problem), id: fingerprint(file)}
	if err := modelfile.Unmarshal(file, kindPlan, read.code); err != nil {
		return err
	}
	*plan = read
	return nil
}

// identify sets the id that a copy read from a file will have.
func (plan *Plan) identify() error {
	file, err := modelfile.Marshal(kindPlan, plan.code)
	plan.id = fingerprint(file)
	return err
}

func fingerprint(file []byte) uint64 {
	h := fnv.New64a()
	h.Write(file)
	return h.Sum64()
}

func (plan *Plan) code(c *modelfile.Codec) {
	p := plan.problem
	if codeSample(c, &p.sample); p.sample == nil {
		return
	}
	c.Bool(&p.NoIntercept)
	c.Bool(&p.Diagnose)
	c.Int(&p.Rank)
	c.Float(&p.meanWeight)
	codeEncoding(c, &p.encoding, p.sample.Schema)
	plan.chosen.code(c, p.sample.P)
	c.Int(&plan.random)
	c.Int64(&plan.rows)
	c.Int64(&plan.groups)
	fitted.CodeParam(c, &plan.exactRMSE)
	modelfile.List(c, &plan.terms, func(k *int) {
		c.Int(k)
		c.Require(*k >= 0 && *k < len(p.encoding.terms), "a term is out of range")
	})
	c.Int(&plan.rank)
	fitted.CodeDense(c, &plan.centres)
	c.Int(&plan.head)
	c.Float(&plan.jitter)
	rank, width := plan.centres.Dims()
	c.Require(rank > 0 && width == p.encoding.width && plan.head >= 0 && plan.head <= rank &&
		plan.random > 0 && plan.random <= p.sample.N && plan.rows >= int64(plan.random), "its sizes disagree")
	if c.Require(allPositive(p.meanWeight, plan.jitter), "a scale is out of range") && c.Reading() {
		_, p.sd = p.sample.Moments()
	}
}

func codeSample(c *modelfile.Codec, s **sample.Sample) {
	var data estim.Data
	var schema *estim.Schema
	if !c.Reading() {
		data, schema = (*s).Data, (*s).Schema
	}
	fitted.CodeSchema(c, &schema)
	c.String(&data.Target)
	fitted.CodeDense(c, &data.X)
	c.Floats(&data.Y)
	c.Floats(&data.Weights)
	modelfile.List(c, &data.Groups, c.Int)
	if c.Reading() && c.Require(schema != nil, "it has no columns") {
		data.Columns = fitted.Columns(schema)
		var err error
		*s, err = sample.New(context.Background(), work.Limits{Workers: 1}, data)
		c.Require(err == nil, "its sample is inconsistent")
	}
}

func (chosen *parameters) code(c *modelfile.Codec, columns int) {
	kernel := chosen.kernel
	if _, builtin := kern.Name(kernel); !builtin && !c.Reading() {
		kernel = kern.Gaussian{} // only for a fingerprint
	}
	if codeKernel(c, &kernel); c.Reading() {
		chosen.kernel = kernel
	}
	c.Floats(&chosen.bandwidth)
	c.Float(&chosen.lambda)
	modelfile.List(c, &chosen.tuned, c.String)
	c.Int(&chosen.searched)
	modelfile.List(c, &chosen.edges, func(e *edge) {
		c.String((*string)(&e.code))
		c.Int(&e.column)
		c.Require(e.column < columns, "a warning is for another column")
	})
	c.Require(len(chosen.bandwidth) == columns && floats.AllFinite(chosen.bandwidth...) && chosen.searched >= 0 &&
		chosen.lambda >= 0 && chosen.lambda <= math.MaxFloat64, "its parameters are out of range")
}

// MarshalBinary returns the sums as a file.
func (s *Sums) MarshalBinary() ([]byte, error) { return modelfile.Marshal(kindSums, s.code) }

// UnmarshalBinary replaces s by the sums in file. After an error s is unchanged.
func (s *Sums) UnmarshalBinary(file []byte) error {
	var read Sums
	if err := modelfile.Unmarshal(file, kindSums, read.code); err != nil {
		return err
	}
	*s = read
	return nil
}

func (s *Sums) code(c *modelfile.Codec) {
	c.Uint64(&s.plan)
	c.Int64(&s.tally.Rows)
	c.Floats(&s.tally.Lo)
	c.Floats(&s.tally.Hi)
	c.Floats(&s.weightAt)
	modelfile.List(c, &s.differs, c.Bool)
	modelfile.List(c, &s.folds, func(fold **mat.Sym) { codeSym(c, fold) })
	c.Require(s.tally.Rows >= 0 && (s.tally.Rows > 0) == (len(s.tally.Lo) > 0) && len(s.tally.Lo) == len(s.tally.Hi) &&
		len(s.weightAt) == len(s.differs) && (s.folds != nil || s.tally.Rows == 0) &&
		!slices.ContainsFunc(s.folds, func(fold *mat.Sym) bool { return fold == nil || s.folds[0] == nil || fold.Size() != s.folds[0].Size() }),
		"its sizes disagree")
}

// codeSym visits a symmetric matrix: its size, then its lower triangle row by row.
func codeSym(c *modelfile.Codec, s **mat.Sym) {
	var size int
	if !c.Reading() {
		size = (*s).Size()
	}
	if c.Int(&size); c.Reading() {
		if !c.Require(size > 0 && 4*float64(size)*(float64(size)+1) <= float64(c.Left()), "a matrix is larger than the file") {
			return
		}
		var err error
		if *s, err = mat.NewSym(size, mat.MaxMemory(math.MaxInt64)); !c.Require(err == nil, "a matrix is too large for this system") {
			return
		}
	}
	for i := range size {
		for j := range i + 1 {
			v := (*s).At(i, j)
			if c.Float(&v); c.Reading() {
				(*s).Set(i, j, v)
			}
		}
	}
}
