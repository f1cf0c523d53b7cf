package local

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/internal/fitted"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// KernelDensity estimates the density of x or of (x, y), with bandwidths tuned by
// likelihood cross-validation. Its fields are those of [Polynomial]. But a tuned count of
// neighbours is at least √n, and near a value that so many rows share, an adaptive
// bandwidth is at least the gap to the next distinct value.
type KernelDensity struct {
	Kernel    kern.Kernel
	Bandwidth []float64
	Neighbors int
	Adaptive  bool

	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// A Density is a kernel density estimate. It integrates to 1 over the numeric columns
// and sums to 1 over the categories' levels, unless its bandwidth is adaptive. Constant
// columns are ignored. It is immutable and safe for concurrent use.
type Density struct {
	model     *Model
	logFactor float64 // turns window.logMass into the density
}

// Fit returns the density of data.X. If data.Y is not empty, it is one more column, the last.
func (e KernelDensity) Fit(ctx context.Context, data estim.Data) (*Density, error) {
	f := newFitting(ctx, Polynomial{
		Kernel: e.Kernel, Bandwidth: e.Bandwidth, Neighbors: e.Neighbors, Adaptive: e.Adaptive,
		Seed: e.Seed, Workers: e.Workers, MaxMemory: e.MaxMemory, Progress: e.Progress,
	})
	if err := f.prepare(joined(data)); err != nil {
		return nil, err
	}
	s := f.model.smoother
	// A window of no width has no bound on its density. And the likelihood rewards a
	// small count for an integral above 1, so the search stops at the classical √n.
	s.pastTies, f.fewestNeighbors = true, int(math.Ceil(math.Sqrt(float64(s.n))))
	if s.numeric == 0 && data.Groups == nil { // equal rows are then counts, and not copies
		s.partition = partition{}
		s.link()
	}
	if err := f.tune(densityLoss, true); err != nil {
		return nil, err
	}
	f.describe()
	d := &Density{f.model, -s.logLevels(s.scale) - math.Log(s.weight)}
	for _, a := range s.axes {
		d.logFactor -= math.Log(a.unit)
	}
	return d, nil
}

// joined returns data with its target, if it has one, as a column, and zeros in its place.
func joined(data estim.Data) estim.Data {
	if data.X == nil {
		return data
	}
	n, p := data.X.Dims()
	if len(data.Y) == n {
		x := mat.NewDense(n, p+1, nil)
		for i, y := range data.Y {
			x.Row(i)[copy(x.Row(i), data.X.Row(i))] = y
		}
		if len(data.Columns) == 0 {
			data.Columns = make([]estim.Column, p)
		}
		if data.Target == "" {
			data.Target = "y"
		}
		data.X, data.Columns = x, append(slices.Clip(data.Columns), estim.Column{Name: data.Target})
	}
	if len(data.Y) == n || len(data.Y) == 0 {
		data.Y = make([]float64, n)
	}
	return data
}

// Schema describes the columns that a point must have.
func (d *Density) Schema() *estim.Schema { return d.model.base.Schema }

// Bandwidth returns each column's bandwidth, in its own units.
func (d *Density) Bandwidth() []float64 { return slices.Clone(d.model.base.Summary.Bandwidth) }

// Neighbors returns the number of rows that an adaptive bandwidth reaches, or 0.
func (d *Density) Neighbors() int { return d.model.smoother.neighbors }

// At returns the density at a point.
func (d *Density) At(point []float64) (float64, error) {
	log, err := d.LogAt(point)
	if err != nil {
		return 0, err
	}
	return fitted.Finite(math.Exp(log))
}

// LogAt returns the logarithm of the density, which is −Inf where a compact kernel reaches no row.
func (d *Density) LogAt(point []float64) (float64, error) {
	if err := d.Schema().Check(point); err != nil {
		return 0, err
	}
	w := d.model.smoother.open()
	defer w.close()
	w.aim(point)
	return d.logIn(w), nil
}

// Batch puts the density at each row of x in dst, in parallel.
func (d *Density) Batch(ctx context.Context, dst []float64, x *mat.Dense, opts ...mat.Option) error {
	if err := d.model.base.CheckBatch(ctx, opts, x, dst); err != nil {
		return err
	}
	return d.model.smoother.batch(ctx, work.Resolve(opts), "estimating the density", x, 1, func(w *window, i int) (err error) {
		dst[i], err = fitted.Finite(math.Exp(d.logIn(w)))
		return err
	})
}

func (d *Density) logIn(w *window) float64 {
	if !w.fit(0) {
		return math.Inf(-1)
	}
	return w.logMass() + d.logFactor
}
