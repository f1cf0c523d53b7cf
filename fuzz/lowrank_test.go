package fuzz

import (
	"encoding"
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// A largeCase is a random kernel ridge problem with given parameters. Its last column is a category.
type largeCase struct {
	krr.Regressor
	data estim.Data
}

func newLargeCase(r rig, n int, options uint8) largeCase {
	kernels := []kern.Kernel{kern.Gaussian{}, kern.Matern32{}, kern.Matern52{}, kern.Laplacian{}, kern.Linear{}, kern.Polynomial{Degree: 2}}
	p := 2 + r.IntN(3)
	c := largeCase{
		krr.Regressor{Kernel: kernels[r.IntN(len(kernels))], Lambda: estim.Fixed(math.Pow(10, -3*r.Float64())), NoIntercept: options&1 != 0},
		estim.Data{X: mat.NewDense(n, p, r.input(n*p, 0)).Clone(), Y: r.input(n, 0), Columns: make([]estim.Column, p)},
	}
	for range p - 1 {
		c.Bandwidth = append(c.Bandwidth, 0.5+2*r.Float64())
	}
	c.Bandwidth, c.data.Columns[p-1].Levels = append(c.Bandwidth, 0.5), []string{"a", "b", "c"}
	for i := range n {
		c.data.X.Set(i, p-1, float64(i%3))
		if options&2 != 0 {
			c.data.Weights = append(c.data.Weights, 0.5+r.Float64())
		}
	}
	if options&4 != 0 {
		c.Linear = []string{"x1"}
	}
	return c
}

// agree compares two fits of n rows, whose matrices differ by a share slack of their diagonal.
// That is at most 300 here, and ‖(K+λI)⁻¹‖ is at most 1/λ.
func (c largeCase) agree(r rig, got, want interface {
	Predict([]float64) (float64, error)
}, n int, slack float64,
) {
	r.Helper()
	lambda, _ := c.Lambda.Get()
	for i := range c.data.Y {
		a, err := got.Predict(c.data.X.Row(i))
		r.must(err)
		b, err := want.Predict(c.data.X.Row(i))
		r.must(err)
		r.near("prediction", i, a, b, 300*slack*float64(n)/lambda*(1+math.Abs(b)))
	}
}

func (c largeCase) fit(r rig, data estim.Data) *krr.Model {
	r.Helper()
	m, err := c.Fit(r.Context(), data)
	r.must(err)
	return m
}

func (c largeCase) rows(lo, hi int) estim.Data {
	rows := make([]int, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return c.data.Take(rows)
}

func largeBatch(data estim.Data) krr.Batches {
	return func(yield func(estim.Data, error) bool) { yield(data, nil) }
}

func largeSend(r rig, to encoding.BinaryUnmarshaler, from encoding.BinaryMarshaler) {
	r.Helper()
	file, err := from.MarshalBinary()
	r.must(err)
	r.must(to.UnmarshalBinary(file))
}

func largeSeeds(f *testing.F) {
	for seed := range uint8(8) {
		f.Add(uint64(seed), 11*seed, 5*seed)
	}
}

func FuzzLowRankAtFullRankIsExact(f *testing.F) {
	largeSeeds(f)
	f.Fuzz(func(t *testing.T, seed uint64, size, options uint8) {
		onEachLevel(t, seed, func(r rig) {
			n := 6 + int(size)
			c := newLargeCase(r, n, options)
			c.Diagnose = true
			exact := c.fit(r, c.data)
			c.Rank = n
			low := c.fit(r, c.data)
			const slack = 0x1p-42 // what the centres may leave of a row's k(x, x)
			c.agree(r, low, exact, n, slack)
			lambda, _ := c.Lambda.Get()
			want := exact.HeldOut()
			for i, got := range low.HeldOut() {
				r.near("held-out prediction", i, got, want[i], 300*slack*float64(n)/lambda*(1+math.Abs(want[i])))
			}
		})
	})
}

func FuzzLowRankShardsEqualOnePass(f *testing.F) {
	largeSeeds(f)
	f.Fuzz(func(t *testing.T, seed uint64, size, options uint8) {
		onEachLevel(t, seed, func(r rig) {
			n := 20 + 2*int(size)
			c := newLargeCase(r, n, options)
			c.Rank, c.Diagnose, c.Seed = 1+r.IntN(n/2), true, seed
			for i := 0; i < n && options&8 != 0; i++ {
				c.data.Groups = append(c.data.Groups, r.IntN(7))
			}
			made, err := c.Plan(r.Context(), largeBatch(c.data))
			r.must(err)
			var plan krr.Plan
			largeSend(r, &plan, made)
			cuts := []int{0, r.IntN(n), r.IntN(n), r.IntN(n), n}
			slices.Sort(cuts)
			var total krr.Sums
			for _, shard := range r.Perm(len(cuts) - 1) {
				sums, err := plan.Sum(r.Context(), largeBatch(c.rows(cuts[shard], cuts[shard+1])))
				r.must(err)
				var received krr.Sums
				largeSend(r, &received, sums)
				r.must(total.Merge(&received))
			}
			merged, err := made.Model(r.Context(), &total)
			r.must(err)
			whole := c.fit(r, c.data)
			c.agree(r, merged, whole, n, 64*ulp)
			got, want := merged.Summary(), whole.Summary()
			r.near("rows", 0, float64(got.Rows), float64(n), 0)
			r.near("error", 0, got.Error.RMSE, want.Error.RMSE, 1e-7*want.Error.RMSE)
		})
	})
}

func FuzzOnlineEqualsAFreshFit(f *testing.F) {
	largeSeeds(f)
	f.Fuzz(func(t *testing.T, seed uint64, size, options uint8) {
		onEachLevel(t, seed, func(r rig) {
			window := 4 + int(size)/2
			n := window + 5 + r.IntN(2*window)
			c := newLargeCase(r, n, options)
			start := r.IntN(n - 4)
			online, err := c.Online(r.Context(), c.rows(0, start), window)
			r.must(err)
			for i := start; i < n; i++ {
				if online.Len() > 4 && r.IntN(8) == 0 {
					r.must(online.Drop())
				}
				weight := 1.0
				if c.data.Weights != nil {
					weight = c.data.Weights[i]
				}
				r.must(online.AddWeighted(c.data.X.Row(i), c.data.Y[i], weight))
			}
			fresh := c.fit(r, c.rows(n-online.Len(), n))
			snapshot, err := online.Snapshot()
			r.must(err)
			c.agree(r, online, fresh, window, 64*ulp)
			c.agree(r, snapshot, fresh, window, 64*ulp)
		})
	})
}
