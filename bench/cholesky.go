package main

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

func init() {
	quick, full := []int{200, 501, 2000}, []int{200, 333, 500, 1000, 1537, 2000, 4000, 8000}
	suite.Register(suite.Case{
		ID: "S1", Work: "Cholesky", Peer: "LAPACK's dpotrf", Floor: 1, Least: 0.85, Goal: 1.3,
		Run: func(b *suite.Bench) error {
			return compareCholesky(b, suite.Sizes(b, quick, full), lapackCholesky(peer.MKL, peer.OpenBLAS))
		},
	})
	suite.Register(suite.Case{
		ID: "S2", Work: "Cholesky held to AVX2", Peer: "LAPACK held to AVX2", Floor: 1, Goal: 1.3,
		Run: heldToAVX2(func(b *suite.Bench) error {
			return compareCholesky(b, suite.Sizes(b, quick, full), lapackCholesky(peer.MKLAVX2, peer.OpenBLASAVX2))
		}),
	})
	suite.Register(suite.Case{
		ID: "S2", Work: "Cholesky held to AVX2", Peer: "gonum v0.17.0", Floor: 12, Goal: 20,
		Run: heldToAVX2(func(b *suite.Bench) error {
			return compareCholesky(b, suite.Sizes(b, []int{200, 1000}, full[:7]), gonumCholesky)
		}),
	})
}

func heldToAVX2(run func(*suite.Bench) error) func(*suite.Bench) error {
	return func(b *suite.Bench) error {
		if !slices.Contains(asm.Levels(), asm.AVX2) {
			return fmt.Errorf("AVX2 is %w", peer.ErrUnavailable)
		}
		defer asm.Use(asm.AVX2)()
		return run(b)
	}
}

// choleskyPeers returns the sides that factor gram, which is the kernel matrix of x plus λI.
type choleskyPeers func(x *mat.Dense, gram *mat.Sym) []suite.Side

// compareCholesky has each side factor in place, and answer with the last row of
// L, which depends on every other.
func compareCholesky(b *suite.Bench, sizes []int, peers choleskyPeers) error {
	for _, n := range sizes {
		name := fmt.Sprintf("n=%d", n)
		if !b.Wants(name) {
			continue
		}
		x := normalMatrix(n, ridgeColumns, 1)
		gram, err := kern.Matrix(b.Ctx, kern.Gaussian{}, x, typicalBandwidth(ridgeColumns))
		if err != nil {
			return err
		}
		gram.AddDiag(ridgeLambda)
		work := gram.Clone()
		var factor *solve.Factor
		ours := suite.Go{
			Reset:  func() { work.CopyFrom(gram) },
			Run:    func() (err error) { factor, err = solve.Cholesky(b.Ctx, work); return err },
			Answer: func() ([]float64, error) { return lastRow(n, factor.At), nil },
		}
		flops := float64(n) * float64(n) * float64(n) / 3
		if err := b.Compare(suite.Trial{Name: name, Ours: ours, Peers: peers(x, gram), Check: suite.Agree(1e-9), Flops: flops}); err != nil {
			return err
		}
	}
	return nil
}

func lapackCholesky(envs ...peer.Env) choleskyPeers {
	return func(x *mat.Dense, _ *mat.Sym) (sides []suite.Side) {
		args := peer.Args{"x": x, "bandwidth": typicalBandwidth(ridgeColumns)[0], "ridge": ridgeLambda}
		for _, env := range envs {
			sides = append(sides, suite.Script{Env: env, Func: "ridge.cholesky", Args: args})
		}
		return sides
	}
}

// gonumCholesky factors the upper triangle, as gonum's own mat.Cholesky does.
func gonumCholesky(_ *mat.Dense, gram *mat.Sym) []suite.Side {
	n := gram.Size()
	work := mat.NewDense(n, n, nil)
	values, stride := work.Raw()
	return []suite.Side{suite.Go{
		Name:  "gonum",
		Reset: func() { gram.CopyTo(work) },
		Run: func() error {
			if !(gonum.Implementation{}).Dpotrf(blas.Upper, n, values, stride) {
				return errors.New("gonum finds the matrix not positive definite")
			}
			return nil
		},
		Answer: func() ([]float64, error) { return lastRow(n, func(i, j int) float64 { return work.At(j, i) }), nil },
	}}
}

func lastRow(n int, at func(i, j int) float64) []float64 {
	row := make([]float64, n)
	for j := range row {
		row[j] = at(n-1, j)
	}
	return row
}
