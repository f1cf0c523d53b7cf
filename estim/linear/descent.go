package linear

import (
	"context"
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// A descent minimises ½·RSS + l1·‖b‖₁ + ½·l2·‖b‖² on one fold, over a working set
// of terms. It sweeps over single coordinates, and whenever the sweeps have cost as
// much as solving for all nonzero coefficients at once, it does that. Sweeps alone
// crawl when columns are correlated.
type descent struct {
	*fold
	tracker
	l1, l2 float64
	coef   []float64
	set    []int
	slopes []float64 // of all terms, if the tracker keeps them

	lengths []float64 // the roots of the fold's norms
	share   float64   // the penalty's part of the objective, when the gap was last found

	recent  [2]float64 // the last two λs, latest first; zero before there are any
	earlier []float64  // the coefficients at the earlier of them
}

func newDescent(f *fold, t tracker) *descent {
	q := len(f.terms)
	d := &descent{fold: f, tracker: t, share: 1, coef: make([]float64, q), earlier: make([]float64, q), lengths: make([]float64, q)}
	for j, norm := range f.norms {
		d.lengths[j] = math.Sqrt(norm)
	}
	return d
}

// aim sets the next penalty, and moves the coefficients to where they are heading:
// the LASSO's path is linear in λ until a term enters or leaves.
func (d *descent) aim(at penalty) {
	var onward float64
	if d.recent[1] > d.recent[0] && d.recent[0] > 0 {
		onward = min((d.recent[0]-at.lambda)/(d.recent[1]-d.recent[0]), 1)
	}
	for j, b := range d.coef {
		if next := b + onward*(b-d.earlier[j]); next*b > 0 {
			d.coef[j] = next
		}
		d.earlier[j] = b
	}
	d.l1, d.l2 = d.mass*at.lambda*at.mix, d.mass*at.lambda*(1-at.mix)/d.unit
	d.recent = [2]float64{at.lambda, d.recent[0]}
}

// minimise returns once the duality gap is within tolerance of the objective, and
// reports whether that was reached.
func (d *descent) minimise(ctx context.Context, tolerance float64) (converged bool, err error) {
	const patience = 100 // Newton steps; a hard problem takes a few, and one that rounding has made singular never ends
	moveCost, productCost := d.costs()
	d.restart(d.coef, d.set)
	var spent float64
	for steps := 0; steps < patience; {
		active, violation, err := d.sweep(ctx)
		if err != nil {
			return false, err
		}
		a := float64(active)
		spent += a*moveCost + 20*float64(len(d.set)+1)
		due := spent > a*a*(a/30+productCost)+5000
		if (due || d.near(violation, tolerance)) && d.closed(tolerance) {
			return true, nil
		}
		if due {
			if err := d.newton(ctx); err != nil {
				return false, err
			}
			spent, steps = 0, steps+1
		}
	}
	return false, nil
}

// awake returns the first place in the set, from i on, of a term that has a coefficient or
// may get one. Most have neither, and this passes them faster than the tracker could be asked.
func (d *descent) awake(i int) int {
	set, coef, slopes, l1 := d.set, d.coef, d.slopes, d.l1
	for slopes != nil && i < len(set) && coef[set[i]] == 0 && math.Abs(slopes[set[i]]) <= l1 {
		i++
	}
	return i
}

// sweep minimises along each coordinate in turn. It returns the number of nonzero
// coefficients, and the most by which one of them missed its condition of optimality.
func (d *descent) sweep(ctx context.Context) (active int, violation float64, err error) {
	for i, visits := d.awake(0), 0; i < len(d.set); i, visits = d.awake(i+1), visits+1 {
		if visits%256 == 0 && ctx.Err() != nil {
			return 0, 0, ctx.Err()
		}
		j := d.set[i]
		old, norm := d.coef[j], d.norms[j]
		if norm == 0 {
			continue
		}
		pull, fresh := d.slope(j)+norm*old, 0.0
		if excess := math.Abs(pull) - d.l1; excess > 1e-13*d.l1 { // less is a tie, as with a repeated column
			fresh = math.Copysign(excess, pull) / (norm + d.l2)
			active++
		}
		if fresh != old {
			d.coef[j] = fresh
			d.move(j, fresh-old)
			if miss := math.Abs(fresh-old) * (norm + d.l2); miss > violation {
				violation = miss
			}
		}
	}
	return active, violation, nil
}

// near reports whether the gap is worth finding. If slopes miss l1 by a fraction δ, it is
// about δ of the penalty and δ² of the rest.
func (d *descent) near(violation, tolerance float64) bool {
	return violation*d.share <= 4*tolerance*d.l1 && violation <= 2*math.Sqrt(tolerance)*d.l1
}

// closed reports whether the duality gap is small enough. The dual point is the
// residual, shrunk until no slope exceeds l1 by more than its rounding error.
func (d *descent) closed(tolerance float64) bool {
	size := math.Sqrt(d.total)
	for _, j := range d.set {
		size += math.Abs(d.coef[j]) * d.lengths[j]
	}
	rounding := 0x1p-49 * size
	shrink, rss := 1.0, max(d.rss(d.coef), 0)
	var penalty, aligned float64
	for i := d.awake(0); i < len(d.set); i = d.awake(i + 1) {
		j := d.set[i]
		if d.norms[j] == 0 {
			continue
		}
		b := d.coef[j]
		slope := d.slope(j) - d.l2*b
		if bound := d.l1 + rounding*d.lengths[j]; math.Abs(slope)*shrink > bound {
			shrink = bound / math.Abs(slope)
		}
		rss, penalty, aligned = rss+d.l2*b*b, penalty+d.l1*math.Abs(b), aligned+b*slope
	}
	gap := (1-shrink)*(1-shrink)*rss/2 + penalty - shrink*aligned
	d.share = penalty / max(rss/2+penalty, math.SmallestNonzeroFloat64)
	return gap <= tolerance*(rss/2+penalty)+rounding*size
}

// newton moves the nonzero coefficients towards the minimum for their present signs.
// One that reaches zero on the way stays there, and the rest go on without it.
func (d *descent) newton(ctx context.Context) error {
	active := slices.DeleteFunc(slices.Clone(d.set), func(j int) bool { return d.coef[j] == 0 })
	a := float64(len(active))
	if len(active) == 0 || d.reserve("", float64(len(d.cuts)+1)*(mat.SymValues(len(active))+a*float64(d.N))) != nil {
		return nil // the sweeps get there too
	}
	hessian, err := d.among(ctx, active)
	if err != nil {
		return err
	}
	step := make([]float64, len(active))
	for i, j := range active {
		// A little damping copes with dependent columns: the step along their null
		// direction is huge, and ends where one of them reaches zero.
		hessian.Set(i, i, d.norms[j]*(1+1e-12)+d.l2)
		step[i] = d.slope(j) - d.l2*d.coef[j] - math.Copysign(d.l1, d.coef[j])
	}
	factor, _ := solve.Cholesky(ctx, hessian, mat.Workers(1))
	if factor == nil {
		return ctx.Err()
	}
	factor.SolveVec(step, step)
	var stopped []int
	var responses [][]float64 // how the step changes to hold each of those still
	for ctx.Err() == nil && len(stopped) <= 16+len(active)/8 {
		reach, first := 1.0, -1
		for i, j := range active {
			if step[i]*d.coef[j] < 0 && -d.coef[j]/step[i] < reach {
				reach, first = -d.coef[j]/step[i], i
			}
		}
		for i, j := range active {
			if d.coef[j] != 0 {
				d.coef[j] += reach * step[i]
			}
		}
		if first < 0 {
			break
		}
		d.coef[active[first]] = 0
		response := make([]float64, len(active))
		response[first] = 1
		factor.SolveVec(response, response)
		for k, earlier := range responses {
			asm.Axpy(-response[stopped[k]]/earlier[stopped[k]], earlier, response)
		}
		if !(response[first] > 0) {
			break
		}
		asm.Scale(1-reach, step)
		asm.Axpy(-step[first]/response[first], response, step)
		stopped, responses = append(stopped, first), append(responses, response)
	}
	d.restart(d.coef, d.set)
	return ctx.Err()
}
