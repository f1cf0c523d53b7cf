package main

import (
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{
		ID: "S3", Work: "Gaussian kernel matrix", Peer: "rbf_kernel", Floor: 6, Goal: 15, Run: compareKernelMatrix,
	})
}

// compareKernelMatrix has both sides allocate their result, and answer with its row sums.
func compareKernelMatrix(b *suite.Bench) error {
	const n = 4000
	for _, p := range []int{1, 8, 128} {
		x, h := normalMatrix(n, p, 1), typicalBandwidth(p)
		var gram *mat.Sym
		err := b.Compare(suite.Trial{
			Name: fmt.Sprintf("n=%d p=%d", n, p),
			Ours: suite.Go{
				Run: func() (err error) { gram, err = kern.Matrix(b.Ctx, kern.Gaussian{}, x, h); return err },
				Answer: func() ([]float64, error) {
					sums := make([]float64, n)
					gram.MulVec(sums, slices.Repeat([]float64{1}, n))
					return sums, nil
				},
			},
			Peers: suite.Python("ridge.matrix", peer.Args{"x": x, "bandwidth": h[0]}),
			Check: suite.Agree(1e-12),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
