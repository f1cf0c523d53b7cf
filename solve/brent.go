package solve

import "math"

// Brent returns a local minimum of f between lo and hi, to within about tol in x,
// by parabolic steps guarded by golden sections (Brent, 1973). The search begins at
// start, which lies in [lo, hi] and has the value fStart, and never returns a worse
// point. A NaN counts as +Inf. An error from f ends the search and is returned.
func Brent(f func(x float64) (float64, error), lo, hi, start, fStart, tol float64) (x, fx float64, err error) {
	const golden = 0.3819660112501051 // (3−√5)/2
	// x is the best point so far, w the second best, and v the one that w replaced.
	x, fx = start, nanToInf(fStart)
	w, fw, v, fv := x, fx, x, fx
	var step, earlier float64
	for {
		mid, least := lo/2+hi/2, max(tol/2, 0x1p-50*math.Abs(x), 0x1p-1000)
		if !(max(x-lo, hi-x) > 2*least) {
			return x, fx, nil
		}
		r, q := (x-w)*(fx-fv), (x-v)*(fx-fw)
		vertex := ((x-w)*r - (x-v)*q) / (2 * (q - r))
		// A parabolic step must halve the step before last, or it could crawl.
		if math.Abs(earlier) > least && math.Abs(vertex) < math.Abs(earlier)/2 && x+vertex > lo && x+vertex < hi {
			if earlier, step = step, vertex; min(x+step-lo, hi-x-step) < 2*least {
				step = math.Copysign(least, mid-x)
			}
		} else {
			if earlier = lo - x; x < mid {
				earlier = hi - x
			}
			step = golden * earlier
		}
		u := x + math.Copysign(max(math.Abs(step), least), step)
		fu, err := f(u)
		if err != nil {
			return x, fx, err
		}
		if fu = nanToInf(fu); fu < fx {
			if u < x {
				hi = x
			} else {
				lo = x
			}
			v, fv, w, fw, x, fx = w, fw, x, fx, u, fu
			continue
		}
		if u < x {
			lo = u
		} else {
			hi = u
		}
		if fu <= fw || w == x {
			v, fv, w, fw = w, fw, u, fu
		} else if fu <= fv || v == x || v == w {
			v, fv = u, fu
		}
	}
}

// Scan minimises an f that may have several basins: it tries that many evenly spaced
// points from lo to hi, at least two, and refines the best by [Brent]. Among equal
// values it takes the largest x.
func Scan(f func(x float64) (float64, error), lo, hi float64, points int, tol float64) (x, fx float64, err error) {
	step := (hi - lo) / float64(points-1)
	x, fx = hi, math.Inf(1)
	for i := range points {
		u := hi - step*float64(i)
		if i == points-1 {
			u = lo
		}
		fu, err := f(u)
		if err != nil {
			return x, fx, err
		}
		if fu < fx {
			x, fx = u, fu
		}
	}
	return Brent(f, max(lo, x-step), min(hi, x+step), x, fx, tol)
}

func nanToInf(v float64) float64 {
	if math.IsNaN(v) {
		return math.Inf(1)
	}
	return v
}
