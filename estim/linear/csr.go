package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/indices"
	"github.com/kernreg/kernreg/internal/work"
	"github.com/kernreg/kernreg/mat"
)

// CSR is the complete subset regressions of Elliott, Gargano and Timmermann: the mean
// of the least-squares fits on all subsets of one size. If there are more than
// Subsets of them it draws that many, in whole rounds that use every term equally often.
type CSR struct {
	Size        int // by default, the one with the least cross-validated error
	MaxSize     int // the most to try; by default 400, or 100 with more columns than rows
	Subsets     int // by default 1,000
	NoIntercept bool

	Diagnose  bool
	Seed      uint64
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
}

// Fit fits the model to data.
func (c CSR) Fit(ctx context.Context, data estim.Data) (*Model, error) {
	if err := errors.Join(checkCount("Size", c.Size), checkCount("MaxSize", c.MaxSize), checkCount("Subsets", c.Subsets)); err != nil {
		return nil, err
	}
	c.Subsets = cmp.Or(c.Subsets, 1000)
	return settings{
		method: "csr", noIntercept: c.NoIntercept, contrasts: true,
		holdOut: c.Diagnose || c.Size == 0, folds: foldCount, seed: c.Seed,
		lim: work.Limits{Workers: c.Workers, MaxMemory: c.MaxMemory, Progress: c.Progress},
	}.fit(ctx, data, c.solve)
}

func (c CSR) solve(ctx context.Context, d *design) (*solution, error) {
	q := len(d.terms)
	most := 400
	if d.wide() {
		most = 100
	}
	sol, size, err := ladder{
		param: "size", form: d.selectionForm(), fixed: c.Size, first: 16, most: cmp.Or(c.MaxSize, most), climb: c.climb,
		space: func(top int) float64 { return 2 * float64(max(top, csrBlock)) * float64(2*d.N+6*top+2*csrBlock) },
	}.solve(ctx, d)
	if err != nil {
		return nil, err
	}
	count := subsets(q, size)
	if count > float64(max(c.Subsets, q)) {
		count = float64(c.rounds(q) * q)
		sol.note("The fit is the mean over %.0f random subsets, as there are too many to take all.", count)
	}
	sol.detail("subsets", count)
	return sol, nil
}

// subsets returns the number of ways to choose k of n.
func subsets(n, k int) float64 {
	count := 1.0
	for i := range min(k, n-k) {
		count = count * float64(n-i) / float64(i+1)
	}
	return count
}

func (c CSR) rounds(terms int) int { return (c.Subsets-1)/terms + 1 }

// csrBudget is the most vector operations that all folds may take: some minutes' worth.
const csrBudget = 2e12

// steps returns the operations in one fold's fits up to size top.
func (c CSR) steps(terms, top int) float64 {
	q, most := float64(terms), float64(max(c.Subsets, terms))
	var listed, drawn float64
	for size := max(min(c.Size, top), 1); size <= top; size++ {
		k, count := float64(size), subsets(terms, size)
		if count > q && count <= most {
			listed += 2 * count * (k + 4) * (q + 100)
		} else {
			drawn = max(drawn, min(count, most)*k*(3*k+400))
		}
	}
	return listed + drawn
}

// csrBlock is the least number of terms that are shuffled together, if there are that many.
const csrBlock = 128

// climb returns the mean fit of each size. A round shuffles the terms and cuts them into
// blocks, and its subsets are the runs of neighbours in a block, taken as a ring.
func (c CSR) climb(ctx context.Context, lim work.Limits, f *fold, top int) (*mat.Dense, error) {
	q := len(f.terms)
	if steps := c.steps(q, top) * float64(max(len(f.cuts), 1)); steps > csrBudget {
		return nil, fmt.Errorf("%w: %d subsets of up to %d terms would take about %.0e operations; give fewer or a smaller size, or use ridge",
			ErrSearchTooLarge, max(c.Subsets, q), top, steps)
	}
	sums := mat.NewDense(top+1, q, nil)
	var drawn []int
	for size := 1; size <= top; size++ {
		switch count := subsets(q, size); {
		case c.Size > 0 && size < top:
		case count > float64(q) && count <= float64(c.Subsets):
			addAllSubsets(ctx, sums.Row(size), f.newSweep(), size, 0, 1/count)
		default:
			drawn = append(drawn, size)
		}
	}
	rounds := 0
	for _, size := range drawn {
		if rounds = max(rounds, 1); subsets(q, size) > float64(q) { // or one round holds them all
			rounds = c.rounds(q)
		}
	}
	rng, blocks := rand.New(rand.NewPCG(c.Seed, 1)), max(q/max(csrBlock, top), 1)
	for range rounds {
		order := rng.Perm(q)
		for b := range blocks {
			block := order[b*q/blocks : (b+1)*q/blocks]
			if err := f.addRuns(ctx, lim, sums, block, drawn, 1/float64(rounds*q)); err != nil {
				return nil, err
			}
		}
	}
	return sums, ctx.Err()
}

// addAllSubsets adds to sum a share of each fit that extends the sweep's by more terms, from one on.
func addAllSubsets(ctx context.Context, sum []float64, s *sweep, more, from int, share float64) {
	if more == 0 {
		for _, j := range s.subset {
			sum[j] += share * s.toward[j]
		}
		return
	}
	for j := from; j+more <= len(sum) && ctx.Err() == nil; j++ {
		added := s.fits(j)
		if added {
			s.add(j)
		}
		if addAllSubsets(ctx, sum, s, more-1, j+1, share); added {
			s.drop(j)
		}
	}
}

// addRuns adds to sums, for each of the sizes, a share of the fit on every run of that
// many terms of the ring block.
//
// It is a lattice filter. For each run it keeps two combinations of its terms: what the
// others leave of the last (ahead) and of the first (behind). Those of a run one longer
// follow from its two parts', so a fit of k terms takes O(k) steps.
func (f *fold) addRuns(ctx context.Context, lim work.Limits, sums *mat.Dense, block, sizes []int, share float64) error {
	m, top := len(block), slices.Max(sizes)
	band, err := f.band(ctx, lim, block, top)
	if err != nil {
		return err
	}
	type run struct {
		ahead, behind, coef   []float64
		aheadNorm, behindNorm float64 // squared
	}
	ring := slices.Concat(block, block)
	cov, runs, total := indices.Pick(f.cov, ring), make([]run, m+1), make([]float64, 2*m+8)
	cov = append(cov, make([]float64, 8)...)
	space := mat.NewDense(3*(m+1), top+8, nil)
	for s := range runs {
		runs[s] = run{space.Row(3 * s), space.Row(3*s + 1), space.Row(3*s + 2), f.norms[ring[s]], f.norms[ring[s]]}
		runs[s].ahead[0], runs[s].behind[0] = 1, 1
	}
	over := func(v, norm float64, j int) float64 { // a term that depends on the others takes no part
		if norm <= independent*f.norms[j] || f.norms[j] == 0 {
			return 0
		}
		return v / norm
	}
	for k := 1; k <= top && ctx.Err() == nil; k++ {
		width := (k + 7) &^ 7 // whole vectors are quicker, and the rest is zeros
		for s, r := range runs[:m] {
			step := over(asm.Dot(r.ahead[:width], cov[s:s+width]), r.aheadNorm, ring[s+k-1])
			asm.Axpy(step, r.ahead[:width], r.coef[:width])
		}
		if slices.Contains(sizes, k) {
			clear(total)
			for s, r := range runs[:m] {
				asm.Axpy(share, r.coef[:width], total[s:s+width])
			}
			for i, j := range ring {
				sums.Row(k)[j] += total[i]
			}
		}
		copy(runs[m].ahead, runs[0].ahead)
		runs[m].aheadNorm = runs[0].aheadNorm
		for s := 0; s < m && k < top; s++ {
			r, next := &runs[s], &runs[s+1]
			overlap := asm.Dot(band.Row(s)[1:width+1], next.ahead[:width])
			back, forth := over(overlap, r.behindNorm, ring[s]), over(overlap, next.aheadNorm, ring[s+k])
			r.ahead[0] = 0
			copy(r.ahead[1:], next.ahead[:width])
			asm.Axpy(-back, r.behind[:width], r.ahead[:width])
			asm.Axpy(-forth, next.ahead[:width], r.behind[1:width+1])
			r.aheadNorm, r.behindNorm = next.aheadNorm-back*overlap, r.behindNorm-forth*overlap
		}
	}
	return ctx.Err()
}

// band returns in row s the inner products of term s of a ring with the top terms from
// it on, and then 8 zeros.
func (f *fold) band(ctx context.Context, lim work.Limits, block []int, top int) (*mat.Dense, error) {
	m, products, at := len(block), f.inner, slices.Concat(block, block)
	if f.form != primal {
		buf := scratch.Get(f.N * m)
		defer scratch.Put(buf)
		columns := mat.NewDense(f.N, m, *buf)
		for i, root := range f.root {
			from, to := f.z.Row(i), columns.Row(i)
			for a, j := range block {
				to[a] = from[j] - root*f.mean[j]
			}
		}
		clear((*buf)[f.lo*m : f.hi*m])
		var err error
		if products, err = mat.NewSym(m, lim.Option()); err != nil {
			return nil, err
		}
		if err := products.AddGram(ctx, 1, columns, lim.Option()); err != nil {
			return nil, err
		}
		at = slices.Concat(indices.Sequence[int](m), indices.Sequence[int](m))
	}
	band := mat.NewDense(m, top+8, nil)
	for s := range m {
		for k, j := range at[s : s+top] {
			band.Row(s)[k] = products.At(at[s], j)
		}
	}
	return band, nil
}
