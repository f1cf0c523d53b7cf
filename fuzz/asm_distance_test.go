package fuzz

import (
	"math"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/asm"
)

// naiveProfile returns a profile's value at d, and a bound on the error of any way
// to compute it from a d that is off by slack. An exponent s carries a few roundings
// into exp(−s), which magnifies them s times.
func naiveProfile(p asm.Profile, degree int, d, slack float64) (value, tol float64) {
	switch p {
	case asm.Identity:
		return d, slack
	case asm.Power:
		bound := math.Pow(1+math.Abs(d)+slack, float64(degree))
		return math.Pow(1+d, float64(degree)), float64(degree) * (2*ulp + slack) * bound
	}
	s, factor := d, 1.0
	switch p {
	case asm.Gaussian:
		s = d / 2
	case asm.Matern32, asm.Slope32:
		s = math.Sqrt(3 * d)
		factor = map[bool]float64{true: 1 + s, false: 3}[p == asm.Matern32]
	case asm.Matern52, asm.Slope52:
		s = math.Sqrt(5 * d)
		factor = map[bool]float64{true: 1 + s + s*s/3, false: 5 * (1 + s) / 3}[p == asm.Matern52]
	}
	if s > 708.4 {
		return 0, 0
	}
	value, tol = factor*math.Exp(-s), (6+3*math.Abs(s))*ulp
	if slack > 0 {
		tol += (1 + s) * slack / d
	}
	if s > 708.39 { // where rounding decides whether it is flushed
		tol = 1
	}
	return value, value * tol
}

func cubed(v float64) float64 { return v * v * v }

// naiveMetric returns the metric over differences or products of scaled coordinates.
func naiveMetric(m asm.Metric, p int, point func(j int) (x, z, scale float64)) (d, slack float64) {
	var sum tally
	product := 1.0
	for j := range p {
		x, z, scale := point(j)
		t := math.Abs((x - z) * scale)
		sum.add([]float64{t * t, t, x * scale * z * scale}[min(m, asm.Products)])
		if t >= 1 {
			product = 0
		} else if m >= asm.Epanechnikov {
			product *= []float64{1 - t*t, cubed(1 - t*t*t), 1}[m-asm.Epanechnikov]
		}
	}
	if m >= asm.Epanechnikov {
		return product, 8 * ulp * float64(p) // each factor is at most 1, and off by a few ulp
	}
	return sum.sum, (sum.terms + 4) * ulp * sum.size
}

func FuzzProfiles(f *testing.F) {
	for profile := range uint8(8) {
		for i, reach := range []float64{1e-9, 1, 40, 1500, 2e5} {
			f.Add(uint64(i), profile, uint16(61+17*i), reach)
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, profile uint8, n uint16, reach float64) {
		onEachLevel(t, seed, func(r rig) {
			p, degree, d := asm.Profile(profile%8), r.IntN(5), r.guarded(int(n))
			for i, v := range d {
				if d[i] = math.Abs(v * reach); p == asm.Power {
					d[i] = v
				}
			}
			before := slices.Clone(d)
			asm.ApplyDegree(p, degree, d)
			for i, got := range d {
				want, tol := naiveProfile(p, degree, before[i], 0)
				r.near("value", i, got, want, tol)
			}
		})
	})
}

// C31.
func TestExponentialsNeverGoSubnormal(t *testing.T) {
	onEachLevel(t, 0, func(r rig) {
		d := []float64{0, 708, math.Inf(1), math.MaxFloat64, math.NaN(), -700}
		for x := 700.0; x <= 750; x += 1.0 / 64 {
			d = append(d, x)
		}
		before := slices.Clone(d)
		asm.Apply(asm.Decay, d)
		for i, want := range []float64{1, 3.307553004e-308, 0, 0, math.NaN(), 1.014232055e304} {
			r.near("exp", i, d[i], want, 1e-9*want)
		}
		for i, x := range before[6:] {
			if got := d[6+i]; (got == 0) != (x > 708.3964185) || got != 0 && got < 0x1p-1022 {
				r.Errorf("exp(−%v) = %v", x, got)
			}
		}
		for p := asm.Gaussian; p <= asm.Slope52; p++ {
			d := []float64{0, -1e-15, math.Inf(1), 1e300, math.NaN()}
			peak, _ := naiveProfile(p, 0, 0, 0)
			asm.Apply(p, d)
			for i, want := range []float64{peak, peak, 0, 0, math.NaN()} {
				r.near("profile", i, d[i], want, 0)
			}
		}
	})
}

func addDistanceSeeds(f *testing.F, kinds uint8) {
	for kind := range kinds {
		f.Add(uint64(kind), kind, uint16(0), uint8(0), int8(0))
		f.Add(uint64(kind), kind, uint16(1), uint8(0), int8(5))
		f.Add(uint64(kind+1), kind, uint16(131), uint8(2), int8(-1))
		f.Add(uint64(kind), kind, uint16(192), uint8(10), int8(1))
	}
}

func stripIndex(i, j, p int) int { return (i/asm.Strip*p+j)*asm.Strip + i%asm.Strip }

func FuzzDistances(f *testing.F) {
	addDistanceSeeds(f, 6)
	f.Fuzz(func(t *testing.T, seed uint64, metric uint8, length uint16, cols uint8, magnitude int8) {
		onEachLevel(t, seed, func(r rig) {
			m, n, p := asm.Metric(metric%6), int(length%2048), int(cols)+1
			strips, query := r.input((n+asm.Strip-1)/asm.Strip*asm.Strip*p, int(magnitude)), r.input(p, int(magnitude))
			scale, dst := r.input(p, -int(magnitude)), r.guarded(n)
			asm.Distances(m, dst, strips, query, scale)
			for i, got := range dst {
				want, tol := naiveMetric(m, p, func(j int) (x, z, s float64) { return strips[stripIndex(i, j, p)], query[j], scale[j] })
				r.near("distance", i, got, want, tol)
			}
		})
	})
}

func FuzzFusedSum(f *testing.F) {
	addDistanceSeeds(f, 6)
	f.Fuzz(func(t *testing.T, seed uint64, profile uint8, length uint16, cols uint8, magnitude int8) {
		onEachLevel(t, seed, func(r rig) {
			k, n, p, degree := asm.Profile(profile%6), (int(length%2048)+63)/asm.Strip*asm.Strip, int(cols)+1, r.IntN(4)
			strips, query, coef := r.input(n*p, int(magnitude)), r.input(p, int(magnitude)), r.input(n, 0)
			var want tally
			tol := 0x1p-1022
			for i, c := range coef {
				d, slack := naiveMetric(k.Metric(), p, func(j int) (x, z, s float64) { return strips[stripIndex(i, j, p)], query[j], 1 })
				value, slack := naiveProfile(k, degree, d, slack)
				want.add(c * value)
				tol += slack
			}
			r.near("sum", 0, asm.Sum(k, degree, strips, coef, query), want.sum, tol+want.terms*ulp*want.size)
		})
	})
}

func FuzzSumExp2(f *testing.F) {
	for seed := range uint8(6) {
		f.Add(uint64(seed), seed/2, 3*seed, 50*seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64, count, cols, reach uint8) {
		onEachLevel(t, seed, func(r rig) {
			n, p := int(count%32)*asm.Strip, int(cols)+1
			strips, query, coef := r.input(n*p, 0), r.guarded(p), r.input(n, 0)
			asm.Scale(3.9*float64(reach)/float64(p), query)
			var want tally
			var tol float64
			for i, c := range coef {
				d, slack := naiveMetric(asm.Products, p, func(j int) (x, z, s float64) { return strips[stripIndex(i, j, p)], query[j], 1 })
				want.add(c * math.Exp2(d))
				tol += (2*slack + 6*ulp) * math.Exp2(d)
			}
			got := asm.SumExp2(1, strips, coef, query)[0]
			r.near("sum", 0, got, want.sum, tol+want.terms*ulp*want.size)
			for q := range 2 {
				pair := r.guarded(2 * p)
				for j, v := range query {
					pair[2*j+q] = v
				}
				r.near("sum of a pair", q, asm.SumExp2(2, strips, coef, pair)[q], got, 0)
			}
		})
	})
}

func FuzzFusedTiles(f *testing.F) {
	addDistanceSeeds(f, 8)
	f.Fuzz(func(t *testing.T, seed uint64, profile uint8, length uint16, cols uint8, magnitude int8) {
		onEachLevel(t, seed, func(r rig) {
			k, n, p, degree := asm.Profile(profile%8), int(length%7), int(cols)+1, r.IntN(4)
			a, b, weights := r.input(8*p, int(magnitude)), r.input(8*n*p, int(magnitude)), r.input(64*n, 0)
			dst, sums := r.guarded(64*n), r.guarded(8*p)
			wantSums := make([]tally, len(sums))
			for i, v := range sums {
				wantSums[i].add(v)
			}
			asm.KernelTiles(k, degree, dst, a, b)
			asm.Spread(k.Metric(), sums, weights, a, b)
			for at, got := range dst {
				point := func(j int) (x, z, s float64) { return a[8*j+at%8], b[8*(at/64*p+j)+at/8%8], 1 }
				d, slack := naiveMetric(k.Metric(), p, point)
				want, tol := naiveProfile(k, degree, d, slack)
				r.near("tile", at, got, want, tol)
				for j := range p {
					term, _ := naiveMetric(k.Metric(), 1, func(int) (x, z, s float64) { return point(j) })
					wantSums[8*j+at%8].add(weights[at] * term)
				}
			}
			for i, want := range wantSums {
				r.nearSum("spread", i, sums[i], want)
			}
		})
	})
}
