package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

func init() {
	suite.Register(suite.Case{ID: "peak", Work: "the dense routines' shares of the cores' multiply-add peak", Run: peakShares})
}

// fmaPeak returns the operations a second of all cores at once, at their best of a few tries.
func fmaPeak() (peak float64) {
	for range 10 {
		const calls = 1000
		var wg sync.WaitGroup
		start := time.Now()
		for range runtime.GOMAXPROCS(0) {
			wg.Go(func() {
				for range calls {
					asm.Spin()
				}
			})
		}
		wg.Wait()
		peak = max(peak, float64(calls*runtime.GOMAXPROCS(0))*asm.Spin()/time.Since(start).Seconds())
	}
	return peak
}

// A denseRoutine takes cubes·n³ operations.
type denseRoutine struct {
	name  string
	cubes float64
	suite.Go
}

func denseRoutines(b *suite.Bench, n int) ([]denseRoutine, error) {
	gram, err := kern.Matrix(b.Ctx, kern.Gaussian{}, normalMatrix(n, ridgeColumns, 1), typicalBandwidth(ridgeColumns))
	if err != nil {
		return nil, err
	}
	gram.AddDiag(ridgeLambda)
	kept, err := solve.Cholesky(b.Ctx, gram.Clone())
	a, c, diagonal, work := normalMatrix(n, n, 2), mat.NewDense(n, n, nil), make([]float64, n), gram.Clone()
	var spent *solve.Factor
	restore := func() { work.CopyFrom(gram) }
	factor := func() (err error) { spent, err = solve.Cholesky(b.Ctx, work); return err }
	return []denseRoutine{
		{"Cholesky", 1.0 / 3, suite.Go{Reset: restore, Run: factor}},
		{"inverse", 2.0 / 3, suite.Go{
			Reset: func() { restore(); _ = factor() }, // as kept was
			Run:   func() error { _, err := spent.Inverse(b.Ctx); return err },
		}},
		{"inverse's diagonal", 1.0 / 3, suite.Go{Run: func() error { return kept.InverseDiag(b.Ctx, diagonal) }}},
		{"symmetric product", 1, suite.Go{Reset: restore, Run: func() error { return work.AddGram(b.Ctx, 1, a) }}},
		{"general product", 2, suite.Go{Run: func() error { return mat.Mul(b.Ctx, c, a, a) }}},
		{"triangular solve", 1, suite.Go{
			Reset: func() { gram.CopyTo(c) },
			Run:   func() error { return kept.ForwardRows(b.Ctx, c) },
		}},
	}, err
}

func peakShares(b *suite.Bench) error {
	peak := fmaPeak()
	b.Printf("  peak: %.0f GFLOP/s on %d cores\n", peak/1e9, runtime.GOMAXPROCS(0))
	var header string
	var rows []string
	for _, n := range suite.Sizes(b, []int{200, 500, 1000}, []int{200, 500, 1000, 2000, 4000}) {
		routines, err := denseRoutines(b, n)
		if err != nil {
			return err
		}
		header = "n"
		row := fmt.Sprint(n)
		for _, r := range routines {
			seconds, err := b.Times(r.Go)
			if err != nil {
				return err
			}
			header += "\t" + r.name
			row += fmt.Sprintf("\t%.0f%%", 100*r.cubes*math.Pow(float64(n), 3)/seconds[0]/peak)
		}
		rows = append(rows, row)
	}
	b.Table(header, rows...)
	return nil
}
