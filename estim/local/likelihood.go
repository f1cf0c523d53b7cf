package local

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/internal/work"
)

// Densities are tuned by the mean of −log(f + floor), with f the density at a row
// without its unit. The floor is a hundredth of one row, spread evenly over the
// data's box. Without it, a single outlier would widen the bandwidth to reach it.
const floorRows = 0.01

// softLog returns log(exp(logF) + exp(logFloor)), and f's share of that sum.
func softLog(logF, logFloor float64) (sum, share float64) {
	sum = max(logF, logFloor) + math.Log1p(math.Exp(-math.Abs(logF-logFloor)))
	return sum, math.Exp(logF - sum)
}

// meanLoss is a loss whose value is the weighted mean of what at returns for each
// row. at adds the derivatives of that, times the weight, to grad.
func meanLoss(ctx context.Context, lim work.Limits, s *smoother, rows []int32, grad []float64,
	at func(w *window, grad []float64, i int) float64,
) (float64, tally, error) {
	t, err := s.sum(ctx, lim, rows, grad, func(w *window, t *tally, grad []float64, i int) {
		w.aimAt(i, true)
		t.heldOut, t.weight = t.heldOut+s.w[i]*at(w, grad, i), t.weight+s.w[i]
	})
	asm.Scale(1/t.weight, grad)
	return t.heldOut / t.weight, t, err
}

// likeness returns, in w.b, the row's weight times the target's kernel,
// exp(−(y − yᵢ)²/(2h²)), for each row of a run; and the squares in it, in w.d.
func (w *window) likeness(r run, y, h float64) (likeness, squares []float64) {
	likeness, squares = w.b[:r.hi-r.lo], w.d[:r.hi-r.lo]
	asm.Shift(squares, r.of(w.s.y), y, 1/h)
	asm.Mul(squares, squares, squares)
	copy(likeness, squares)
	asm.Apply(asm.Gaussian, likeness)
	asm.Mul(likeness, likeness, r.of(w.pts.w))
	return likeness, squares
}

// conditionalLoss returns the loss of the density of t's targets given x. Their
// bandwidth is h, or if that is 0 the loss's one extra parameter.
func conditionalLoss(t *table, h float64) loss {
	y := t.y[:t.n]
	logFloor := math.Log(floorRows / float64(t.n) / (slices.Max(y) - slices.Min(y) + h))
	return func(ctx context.Context, lim work.Limits, s *smoother, rows []int32, extra, grad []float64) (float64, tally, error) {
		h := h
		if len(extra) > 0 {
			h = math.Exp(extra[0])
		}
		return meanLoss(ctx, lim, s, rows, grad, func(w *window, grad []float64, i int) float64 {
			if !w.fit(0) {
				return -logFloor
			}
			// near holds the derivatives of the numerator, times itself; far those of the denominator.
			near, far := w.sums(len(grad))
			sum := 0.0
			for _, r := range w.runs {
				pulls, squares := w.likeness(r, s.y[i], h)
				asm.Mul(pulls, pulls, w.kernel(r))
				if sum += asm.Dot(pulls, ones[:len(pulls)]); len(grad) == 0 {
					continue
				}
				if len(extra) > 0 {
					near[len(s.axes)] += asm.Dot(pulls, squares)
				}
				w.addWidening(near[:len(s.axes)], 1, pulls, r)
				asm.Mul(pulls, w.kernel(r), r.of(w.pts.w))
				w.addWidening(far[:len(s.axes)], 1, pulls, r)
			}
			logF, share := softLog(math.Log(sum/w.mass/h/shapes[0].area), logFloor)
			if len(grad) > 0 && share > 1e-100 {
				if len(extra) > 0 {
					far[len(s.axes)] = w.mass
				}
				asm.Axpy(-s.w[i]*share/sum, near, grad)
				asm.Axpy(s.w[i]*share/w.mass, far, grad)
			}
			return -logF
		})
	}
}

// sums returns two vectors of n zeros.
func (w *window) sums(n int) (a, b []float64) {
	w.spareSums = append(w.spareSums[:0], make([]float64, 2*n)...)
	return w.spareSums[:n], w.spareSums[n:]
}

// densityLoss is the loss of the density of the table's axes.
func densityLoss(ctx context.Context, lim work.Limits, s *smoother, rows []int32, _, grad []float64) (float64, tally, error) {
	logFloor := math.Log(floorRows / float64(s.n))
	for j, v := range s.box(0) {
		if j < s.numeric {
			logFloor -= math.Log(v.hi - v.lo)
		} else {
			logFloor -= math.Log(float64(s.axes[j].levels))
		}
	}
	// The derivatives of the log of the kernel's total.
	logLevels, growth := s.logLevels(s.scale), slices.Repeat([]float64{1}, len(grad))
	for j := s.numeric; j < len(grad); j++ {
		const step = 1e-7
		scale := slices.Clone(s.scale)
		scale[j] *= math.Exp(-step)
		growth[j] = (s.logLevels(scale) - logLevels) / step
	}
	return meanLoss(ctx, lim, s, rows, grad, func(w *window, grad []float64, i int) float64 {
		if !w.fit(0) {
			return -logFloor
		}
		others := max(s.weight-s.unitWeight(i), 1e-15*s.weight)
		logF, share := softLog(w.logMass()-logLevels-math.Log(others), logFloor)
		if len(grad) > 0 {
			for _, r := range w.runs {
				pulls := w.shares(r)
				asm.Mul(pulls, pulls, r.of(w.pts.w))
				w.addWidening(grad, -s.w[i]*share, pulls, r)
			}
			asm.Axpy(s.w[i]*share, growth, grad)
		}
		return -logF
	})
}

// logMass returns the log of Σ w·k for a fitted window, with k scaled to an integral
// of 1 over the numeric axes.
func (w *window) logMass() float64 {
	sum := math.Log(w.mass) - w.base/2
	for _, scale := range w.scale[:w.s.numeric] {
		sum += math.Log(scale / w.s.area)
	}
	return sum
}

// logLevels returns the log of the categories' kernel summed over all their levels,
// for the mean row.
func (t *table) logLevels(scale []float64) (sum float64) {
	totals := slices.Clone(t.w[:t.n])
	for j := t.numeric; j < len(t.axes); j++ {
		levels, lambda := t.axes[j].levels, math.Exp(-scale[j]*scale[j]/2)
		if !t.axes[j].ordered {
			sum += math.Log1p(float64(levels-1) * lambda)
			continue
		}
		side := make([]float64, levels) // λ + λ² + … + λˡ
		for l := 1; l < levels; l++ {
			side[l] = lambda * (1 + side[l-1])
		}
		for i, level := range t.x[j][:t.n] {
			totals[i] *= 1 + side[int(level)] + side[levels-1-int(level)]
		}
	}
	total := 0.0
	for _, v := range totals {
		total += v
	}
	return sum + math.Log(total/t.weight)
}
