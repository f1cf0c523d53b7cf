package solve

import (
	"math"
	"slices"

	"github.com/kernreg/kernreg/asm"
)

// An Objective returns its value at x and puts its gradient in grad. It returns
// +Inf or NaN where it is not defined, and an error to end the search.
type Objective func(x, grad []float64) (float64, error)

// LBFGS minimises a smooth function within a box by limited-memory BFGS steps on the
// variables that no bound holds (Nocedal and Wright, 2006, chapters 7 and 16).
// It is made for objectives that cost far more than its own arithmetic.
type LBFGS struct {
	Lower, Upper []float64 // a bound for each variable, or nil; equal bounds fix one

	MaxEvals int     // calls of the objective; default 200
	MaxStep  float64 // the most that a variable moves in one step; default no limit

	GradTol  float64 // stop once no free variable's derivative is larger
	ValueTol float64 // stop once a step gained no more, and the next promises no more

	// Trust ends a search with a step that is not evaluated, if the curvature known so far
	// promises it no more than this gain and it is within a quarter of MaxStep. The
	// minimum's value is then the one promised.
	Trust float64

	// Memory, if not nil, carries curvature from one search to the next, which
	// saves steps when their objectives are alike.
	Memory *Curvature
}

// A Minimum is where a search ended.
type Minimum struct {
	Value     float64 // +Inf if the objective is not defined at the start
	Evals     int
	Converged bool // false if it ran out of evaluations or could not start
}

// Curvature is what a search has learnt of its objective's second derivatives.
// The zero value knows nothing.
type Curvature struct {
	steps, changes [][]float64 // of x and of the gradient, oldest first
}

// remembered is the number of steps kept. Each is cheap beside an evaluation, so it
// is several times what is usual.
const remembered = 40

// Scale adapts c to an objective that is factor times as large.
func (c *Curvature) Scale(factor float64) {
	for _, change := range c.changes {
		asm.Scale(factor, change)
	}
}

// Minimize moves x, which is first clamped to the box, to a local minimum of f.
// After an error x is the best point so far.
func (o LBFGS) Minimize(f Objective, x []float64) (Minimum, error) {
	if o.MaxEvals <= 0 {
		o.MaxEvals = 200
	}
	if o.Memory == nil {
		o.Memory = new(Curvature)
	}
	o.clamp(x)
	s := descent{LBFGS: o, f: f, x: x, grad: make([]float64, len(x))}
	var err error
	if s.Value, err = s.eval(x, s.grad); err != nil || math.IsInf(s.Value, 1) {
		return s.Minimum, err
	}
	for gain := math.Inf(1); ; {
		free, steepest := s.free()
		direction := o.Memory.direction(s.grad, free)
		promise := -asm.Dot(direction, s.grad) / 2
		if steepest <= o.GradTol || max(gain, promise) <= o.ValueTol {
			s.Converged = true
			return s.Minimum, nil
		}
		if promise <= o.Trust && len(o.Memory.steps) > 0 && (o.MaxStep == 0 || longest(direction) <= o.MaxStep/4) {
			asm.Axpy(1, direction, x)
			o.clamp(x)
			s.Value, s.Converged = s.Value-promise, true
			return s.Minimum, nil
		}
		before := s.Value
		if err := s.advance(direction); err != nil || s.Evals >= o.MaxEvals {
			return s.Minimum, err
		}
		if gain = before - s.Value; gain > 0 {
			continue
		}
		if len(o.Memory.steps) == 0 { // not even the gradient leads down: only rounding is left
			s.Converged = true
			return s.Minimum, nil
		}
		*o.Memory = Curvature{}
	}
}

func (o *LBFGS) clamp(x []float64) {
	for i := range o.Lower {
		x[i] = max(x[i], o.Lower[i])
	}
	for i := range o.Upper {
		x[i] = min(x[i], o.Upper[i])
	}
}

type descent struct {
	LBFGS
	Minimum
	f       Objective
	x, grad []float64
}

// eval returns +Inf wherever the value or the gradient can't be used.
func (s *descent) eval(x, grad []float64) (float64, error) {
	s.Evals++
	value, err := s.f(x, grad)
	if !(math.Abs(value)+asm.Dot(grad, grad) <= math.MaxFloat64) {
		value = math.Inf(1)
	}
	return value, err
}

// free returns 1 for each variable that may move downhill and 0 for the others, and
// the largest derivative among the former.
func (s *descent) free() (mask []float64, steepest float64) {
	mask = make([]float64, len(s.x))
	for i, g := range s.grad {
		held := s.Lower != nil && s.x[i] <= s.Lower[i] && g >= 0 || s.Upper != nil && s.x[i] >= s.Upper[i] && g <= 0
		if !held {
			mask[i], steepest = 1, max(steepest, math.Abs(g))
		}
	}
	return mask, steepest
}

// advance backtracks along direction, bent at the bounds, until the value falls by a
// share of what the slope predicts. It leaves x alone if that never happens.
func (s *descent) advance(direction []float64) error {
	length := 1.0
	if s.MaxStep > 0 {
		length = min(1, s.MaxStep/longest(direction))
	}
	n := len(s.x)
	x, grad, step := make([]float64, n), make([]float64, n), make([]float64, n)
	for try := 0; try < 20 && s.Evals < s.MaxEvals; try++ {
		copy(x, s.x)
		asm.Axpy(length, direction, x)
		s.clamp(x)
		copy(step, x)
		asm.Axpy(-1, s.x, step)
		slope := asm.Dot(step, s.grad)
		if !(slope < 0) { // a bound has bent the step uphill, as it won't a shorter one
			length /= 4
			continue
		}
		value, err := s.eval(x, grad)
		if err != nil {
			return err
		}
		if value < s.Value && value <= s.Value+1e-4*slope {
			change := slices.Clone(grad)
			asm.Axpy(-1, s.grad, change)
			s.Memory.add(step, change)
			copy(s.x, x)
			s.Value, s.grad = value, grad
			return nil
		}
		if try > 0 && -slope <= s.ValueTol {
			break
		}
		// Go to the bottom of the parabola through both values with that slope.
		length *= min(max(-slope/(2*(value-s.Value-slope)), 0.1), 0.5)
	}
	return nil
}

func longest(v []float64) float64 { return max(slices.Max(v), -slices.Min(v)) }

func (c *Curvature) add(step, change []float64) {
	if !(asm.Dot(step, change) > 0) {
		// The objective bends down here. Halving what is known doubles the next
		// step, where keeping it would repeat a short one many times.
		c.Scale(0.5)
		return
	}
	drop := max(0, len(c.steps)+1-remembered)
	c.steps, c.changes = append(c.steps[drop:], step), append(c.changes[drop:], change)
}

// direction returns the quasi-Newton step in the free variables by the two-loop
// recursion. Without any curvature, it is the steepest descent of length 1.
func (c *Curvature) direction(grad, free []float64) []float64 {
	masked := func(v []float64) []float64 {
		dst := make([]float64, len(v))
		asm.Mul(dst, v, free)
		return dst
	}
	type pair struct {
		s, y      []float64
		sy, alpha float64
	}
	var pairs []pair // newest first
	d := masked(grad)
	asm.Scale(-1, d)
	for k, step := range slices.Backward(c.steps) {
		p := pair{s: masked(step), y: masked(c.changes[k])}
		if p.sy = asm.Dot(p.s, p.y); p.sy > 1e-10*math.Sqrt(asm.Dot(p.s, p.s)*asm.Dot(p.y, p.y)) {
			p.alpha = asm.Dot(p.s, d) / p.sy
			asm.Axpy(-p.alpha, p.y, d)
			pairs = append(pairs, p)
		}
	}
	if len(pairs) > 0 {
		asm.Scale(pairs[0].sy/asm.Dot(pairs[0].y, pairs[0].y), d)
	} else if norm := math.Sqrt(asm.Dot(d, d)); norm > 0 {
		asm.Scale(1/norm, d)
	}
	for _, p := range slices.Backward(pairs) {
		asm.Axpy(p.alpha-asm.Dot(p.y, d)/p.sy, p.s, d)
	}
	return d
}
