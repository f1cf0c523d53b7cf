package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/solve"
)

func init() {
	suite.Register(suite.Case{ID: "cliffs", Work: "jumps in time between neighbouring sizes, kernels and bandwidths", Run: findCliffs})
}

// cliff is how much more than its work explains a step must cost to be reported.
const cliff = 1.3

// A problem is one point of a sweep.
type problem struct {
	n, p   int
	kernel kern.Kernel
	shrink float64 // the bandwidth is typicalBandwidth over this
}

func (q problem) String() string {
	return fmt.Sprintf("n=%d p=%d %v h/%g", q.n, q.p, q.kernel, q.shrink)
}

func (q problem) bandwidth() []float64 { return []float64{typicalBandwidth(q.p)[0] / q.shrink} }

// A routine's work grows no faster than n^order·p, and does not depend on p unless wide.
type routine struct {
	name    string
	order   float64
	wide    bool
	prepare func(b *suite.Bench, q problem) (suite.Go, error)
}

var routines = []routine{
	{"matrix", 2, true, prepareMatrix},
	{"cholesky", 3, false, prepareCholesky},
	{"1,000 predictions", 1, true, prepareSum(false)},
	{"a batch of 1,000", 1, true, prepareSum(true)},
}

// A sweep changes one thing about a problem, in small steps.
type sweep struct {
	name     string
	problems []problem
	slack    float64 // on top of cliff, where neighbours do differ in their work
}

func sweeps(b *suite.Bench) []sweep {
	base := problem{1000, ridgeColumns, kern.Gaussian{}, 1}
	vary := func(name string, count int, set func(q *problem, i int)) sweep {
		s := sweep{name, slices.Repeat([]problem{base}, count), 1}
		for i := range s.problems {
			set(&s.problems[i], i)
		}
		return s
	}
	ns := suite.Sizes(b, pastEdges(32, 512), append([]int{20}, pastEdges(24, 16384)...))
	ps := suite.Sizes(b, []int{1, 2, 8, 9, 16, 17, 23, 24, 32, 33}, slices.Concat([]int{1, 2, 3, 4, 5, 6}, pastEdges(8, 768), []int{1000}))
	// Past 1/10, the Gaussian's values and then the factor's products underflow.
	shrinks := suite.Sizes(b, []float64{1, 10, 20, 30, 1e4}, []float64{1, 3, 6, 10, 14, 20, 27, 38, 60, 100, 300, 600, 1e3, 1e4, 1e8})
	// In order of their work, so that neighbours are alike.
	kernels := []kern.Kernel{kern.Linear{}, kern.Polynomial{Degree: 3}, kern.Gaussian{}, kern.Matern32{}, kern.Matern52{}, kern.Laplacian{}}
	all := []sweep{
		vary("n", len(ns), func(q *problem, i int) { q.n = ns[i] }),
		vary("p", len(ps), func(q *problem, i int) { q.p = ps[i] }),
	}
	for _, p := range []int{ridgeColumns, 128} {
		s := vary(fmt.Sprintf("kernel, p=%d", p), len(kernels), func(q *problem, i int) { q.p, q.kernel = p, kernels[i] })
		s.slack = 1.5 // a square root, or no exponential
		all = append(all, s)
	}
	for _, k := range suite.Sizes(b, kernels[2:3], kernels[2:]) {
		for _, p := range suite.Sizes(b, []int{ridgeColumns}, []int{1, ridgeColumns, 128}) {
			name := fmt.Sprintf("bandwidth, %v, p=%d", k, p)
			all = append(all, vary(name, len(shrinks), func(q *problem, i int) { q.p, q.kernel, q.shrink = p, k, shrinks[i] }))
		}
	}
	return all
}

// pastEdges returns the sizes 2ᵏ and 3·2ᵏ in a range, at which tiles and blocks
// end, each between its two neighbours.
func pastEdges(lo, hi int) (sizes []int) {
	for power := 8; power <= hi; power *= 2 {
		for _, edge := range []int{power, power / 2 * 3} {
			if edge >= lo && edge <= hi {
				sizes = append(sizes, edge-1, edge, edge+1)
			}
		}
	}
	return sizes
}

func findCliffs(b *suite.Bench) error {
	for _, s := range sweeps(b) {
		for _, r := range routines {
			name := r.name + " over " + s.name
			if !b.Wants(name) || !r.wide && s.name == "p" {
				continue
			}
			if err := r.walk(b, name, s); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// walk times each problem once, and a suspect step again with its two ends in turns.
func (r routine) walk(b *suite.Bench, name string, s sweep) error {
	var before suite.Go
	var cliffs []string
	var seconds []float64
	worst := 1.0
	for i, q := range s.problems {
		side, err := r.prepare(b, q)
		if err != nil {
			return err
		}
		pair, err := b.Times(side)
		if err != nil {
			return err
		}
		if seconds = append(seconds, pair[0]); i > 0 {
			from := s.problems[i-1]
			excess := r.excess(from, q, seconds[i]/seconds[i-1])
			if excess > cliff*s.slack {
				if pair, err = b.Times(before, side); err != nil {
					return err
				}
				if excess = r.excess(from, q, pair[1]/pair[0]); excess > cliff*s.slack {
					cliffs = append(cliffs, fmt.Sprintf("%v (%s) to %v (%s)", from, suite.Duration(pair[0]), q, suite.Duration(pair[1])))
				}
			}
			worst = max(worst, excess)
		}
		before = side
	}
	b.Printf("  %-52s %2d points, %8s to %8s, worst step %.2f×\n", name, len(seconds),
		suite.Duration(slices.Min(seconds)), suite.Duration(slices.Max(seconds)), worst)
	for _, c := range cliffs {
		b.Printf("    CLIFF %s\n", c)
	}
	return nil
}

// excess returns the factor by which a step's ratio of times lies outside the
// range from 1 to the ratio of work. A larger problem that is faster is a cliff too.
func (r routine) excess(from, to problem, ratio float64) float64 {
	work := math.Pow(float64(to.n)/float64(from.n), r.order) * float64(to.p) / float64(from.p)
	return max(ratio/work, 1/ratio)
}

func prepareMatrix(b *suite.Bench, q problem) (suite.Go, error) {
	x, h := normalMatrix(q.n, q.p, 1), q.bandwidth()
	gram, err := kern.Matrix(b.Ctx, q.kernel, x, h)
	return suite.Go{Run: func() error { return kern.Fill(b.Ctx, gram, q.kernel, x, h) }}, err
}

func prepareCholesky(b *suite.Bench, q problem) (suite.Go, error) {
	gram, err := kern.Matrix(b.Ctx, q.kernel, normalMatrix(q.n, q.p, 1), q.bandwidth())
	if err != nil {
		return suite.Go{}, err
	}
	gram.AddDiag(ridgeLambda)
	work := gram.Clone()
	return suite.Go{
		Reset: func() { work.CopyFrom(gram) },
		Run:   func() error { _, err := solve.Cholesky(b.Ctx, work); return err },
	}, nil
}

func prepareSum(batch bool) func(*suite.Bench, problem) (suite.Go, error) {
	return func(b *suite.Bench, q problem) (suite.Go, error) {
		data := smoothData(q.n, q.p, 1)
		sum, err := kern.NewExpansion(q.kernel, data.X, q.bandwidth(), data.Y)
		const rows = 1000
		queries, dst := normalMatrix(rows, q.p, 2), make([]float64, rows)
		return suite.Go{Run: func() error {
			if batch {
				return sum.Batch(b.Ctx, dst, queries)
			}
			for i := range dst {
				dst[i] = sum.At(queries.Row(i))
			}
			return nil
		}}, err
	}
}
