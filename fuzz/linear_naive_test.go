package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// The naive twins of package linear follow the textbooks, on lists of columns.

// A linearProblem is a random table and its settings.
type linearProblem struct {
	estim.Data
	noScale, noIntercept bool
}

// newLinearProblem draws a table. Each bit of features adds one complication.
func newLinearProblem(seed uint64, n, p int, features uint8) linearProblem {
	rng := rand.New(rand.NewPCG(seed, 1))
	has := func(bit int) bool { return features>>bit&1 == 1 }
	t := linearProblem{noScale: has(0), noIntercept: has(1)}
	t.X, t.Y, t.Columns = mat.NewDense(n, p, nil), make([]float64, n), make([]estim.Column, p)
	for i := range n {
		shared := rng.NormFloat64()
		t.Y[i] = 3 + rng.NormFloat64()
		for j := range p {
			v := (rng.NormFloat64()+shared/2)*float64(1+j%3) + float64(j%2)
			t.X.Set(i, j, v)
			t.Y[i] += v / float64(1+j*j)
		}
		if has(2) {
			t.Weights = append(t.Weights, 1+4*rng.Float64())
		}
		if has(3) {
			t.Groups = append(t.Groups, i%max(4, int(seed%uint64(n))))
		}
		if has(4) {
			t.Columns[p-1].Levels = []string{"a", "b", "c"}
			t.X.Set(i, p-1, float64(i/4%3))
			t.Y[i] += float64(i / 4 % 3 % 2)
		}
	}
	return t
}

func (t linearProblem) weight(i int) float64 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[i]
}

func (t linearProblem) rows() (all []int) {
	for i := range t.Y {
		all = append(all, i)
	}
	return all
}

func (t linearProblem) mean(column []float64, rows []int) float64 {
	var sum, mass float64
	for _, i := range rows {
		sum, mass = sum+t.weight(i)*column[i], mass+t.weight(i)
	}
	if t.noIntercept {
		return 0
	}
	return sum / mass
}

// spread returns a column's root mean square about its mean.
func (t linearProblem) spread(column []float64) float64 {
	var squares, mass float64
	mean := t.mean(column, t.rows())
	for i, v := range column {
		squares, mass = squares+t.weight(i)*(v-mean)*(v-mean), mass+t.weight(i)
	}
	return math.Sqrt(squares / mass)
}

// terms returns the scaled columns, with indicators for a category.
func (t linearProblem) terms(contrasts bool) (columns [][]float64) {
	byColumn := t.X.Transpose()
	for j, c := range t.Columns {
		if c.Levels == nil {
			columns = append(columns, byColumn.Row(j))
		}
		for level := range c.Levels {
			indicator := make([]float64, len(t.Y))
			for i, v := range byColumn.Row(j) {
				indicator[i] = 1 - min(1, math.Abs(v-float64(level)))
			}
			if level > 0 || !contrasts || t.noIntercept {
				columns = append(columns, indicator)
			}
		}
	}
	for k, column := range columns {
		if !t.noScale {
			columns[k] = linearSum(nil, 1/t.spread(column), column)
		}
	}
	return columns
}

// A linearTwin fits centred, weighted columns x to y. mass is the sum of the weights.
type linearTwin func(x [][]float64, y []float64, mass float64) []float64

// predict fits the twin without the rows held, and predicts every row.
func (t linearProblem) predict(columns [][]float64, held []int, twin linearTwin) []float64 {
	train := slices.DeleteFunc(t.rows(), func(i int) bool { return slices.Contains(held, i) })
	prepare := func(column []float64) (out []float64) {
		mean := t.mean(column, train)
		for _, i := range train {
			out = append(out, (column[i]-mean)*math.Sqrt(t.weight(i)))
		}
		return out
	}
	var x [][]float64
	for _, column := range columns {
		x = append(x, prepare(column))
	}
	var mass float64
	for _, i := range train {
		mass += t.weight(i)
	}
	predictions := slices.Repeat([]float64{t.mean(t.Y, train)}, len(t.Y))
	for j, b := range twin(x, prepare(t.Y), mass) {
		mean := t.mean(columns[j], train)
		for i, v := range columns[j] {
			predictions[i] += b * (v - mean)
		}
	}
	return predictions
}

func linearDot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// linearSum returns x + a·y, where x may be nil.
func linearSum(x []float64, a float64, y []float64) []float64 {
	sum := make([]float64, len(y))
	copy(sum, x)
	for i, v := range y {
		sum[i] += a * v
	}
	return sum
}

// linearMix returns Σ coef[j]·columns[j].
func linearMix(columns [][]float64, coef []float64) (sum []float64) {
	for j, b := range coef {
		sum = linearSum(sum, b, columns[j])
	}
	return sum
}

// linearRidge solves the normal equations by Gauss-Jordan elimination.
func linearRidge(x [][]float64, y []float64, lambda float64) (coef []float64) {
	system := make([][]float64, len(x))
	for j := range x {
		for k := range x {
			system[j] = append(system[j], linearDot(x[j], x[k]))
		}
		system[j] = append(system[j], linearDot(x[j], y))
		system[j][j] += lambda
	}
	for j := range x {
		for k := range x {
			if k != j {
				system[k] = linearSum(system[k], -system[k][j]/system[j][j], system[j])
			}
		}
	}
	for j, row := range system {
		coef = append(coef, row[len(x)]/row[j])
	}
	return coef
}

// linearAlong is least squares on the scores of some directions.
func linearAlong(x [][]float64, y []float64, directions [][]float64) []float64 {
	var scores [][]float64
	for _, direction := range directions {
		scores = append(scores, linearMix(x, direction))
	}
	return linearMix(directions, linearRidge(scores, y, 0))
}

// linearPCR finds the components by one-sided Jacobi rotations.
func linearPCR(x [][]float64, y []float64, count int) []float64 {
	n, both := len(y), make([][]float64, len(x)) // each a score and then its direction
	for j := range x {
		both[j] = slices.Concat(x[j], make([]float64, len(x)))
		both[j][n+j] = 1
	}
	inner := func(a, b []float64) float64 { return linearDot(a[:n], b[:n]) }
	for range 12 {
		for j := range both {
			for k := range j {
				a, b := both[j], both[k]
				sin, cos := math.Sincos(math.Atan(2*inner(a, b)/(inner(a, a)-inner(b, b)+1e-300)) / 2)
				both[j], both[k] = linearSum(linearSum(nil, cos, a), sin, b), linearSum(linearSum(nil, cos, b), -sin, a)
			}
		}
	}
	slices.SortFunc(both, func(a, b []float64) int { return int(math.Copysign(1, inner(b, b)-inner(a, a))) })
	for j := range both {
		both[j] = both[j][n:]
	}
	return linearAlong(x, y, both[:count])
}

// linearPLS is NIPALS, which deflates the columns by each score.
func linearPLS(x [][]float64, y []float64, count int) []float64 {
	rest := slices.Clone(x)
	var directions [][]float64
	for range count {
		var direction []float64
		for _, column := range rest {
			direction = append(direction, linearDot(column, y))
		}
		score := linearMix(rest, direction)
		for j, column := range rest {
			rest[j] = linearSum(column, -linearDot(column, score)/linearDot(score, score), score)
		}
		directions = append(directions, direction)
	}
	return linearAlong(x, y, directions)
}

// linearThreePass runs the three passes as Kelly and Pruitt set them out.
func linearThreePass(x [][]float64, y []float64, count int) (coef []float64) {
	proxies := [][]float64{y}
	for l := 1; l <= count; l++ {
		loadings := make([][]float64, l, l+1)
		for _, column := range x {
			for k, slope := range linearRidge(proxies, column, 0) {
				loadings[k] = append(loadings[k], slope)
			}
		}
		// A row's factors are linear in it, so the second pass is run on the unit rows.
		loadings = append(loadings, slices.Repeat([]float64{1}, len(x)))
		directions := make([][]float64, l)
		for j := range x {
			unit := make([]float64, len(x))
			unit[j] = 1
			for k, factor := range linearRidge(loadings, unit, 0)[:l] {
				directions[k] = append(directions[k], factor)
			}
		}
		coef = linearAlong(x, y, directions)
		proxies = append(proxies, linearSum(y, -1, linearMix(x, coef)))
	}
	return coef
}

// linearNet is plain coordinate descent, run until nothing moves.
func linearNet(x [][]float64, y []float64, l1, l2 float64) []float64 {
	coef, residual := make([]float64, len(x)), slices.Clone(y)
	for moved := 1.0; moved > 1e-12; {
		moved = 0
		for j, column := range x {
			norm := linearDot(column, column)
			pull := linearDot(column, residual) + norm*coef[j]
			step := math.Copysign(max(math.Abs(pull)-l1, 0), pull)/(norm+l2) - coef[j]
			for i, v := range column {
				residual[i] -= step * v
			}
			coef[j], moved = coef[j]+step, max(moved, math.Abs(step))
		}
	}
	return coef
}

// linearSubset is least squares on the columns of a mask.
func linearSubset(x [][]float64, y []float64, mask uint64) (coef []float64, rss float64) {
	var units [][]float64
	for j := range x {
		if mask>>j&1 == 1 {
			units = append(units, make([]float64, len(x)))
			units[len(units)-1][j] = 1
		}
	}
	coef = linearAlong(x, y, units)
	residual := linearSum(linearMix(x, coef), -1, y)
	return coef, linearDot(residual, residual)
}

// linearMasks lists the subsets of that size of p columns.
func linearMasks(p, size int) []uint64 {
	if size == 0 {
		return []uint64{0}
	}
	var masks []uint64
	for last := size - 1; last < p; last++ {
		for _, mask := range linearMasks(last, size-1) {
			masks = append(masks, mask|1<<last)
		}
	}
	return masks
}

// linearBestOf returns the mask with the least RSS.
func linearBestOf(x [][]float64, y []float64, masks []uint64) (best uint64, least float64) {
	least = math.Inf(1)
	for _, mask := range masks {
		if _, rss := linearSubset(x, y, mask); rss < least {
			best, least = mask, rss
		}
	}
	return best, least
}

// linearStep returns the best mask with one more column, or if bit is 1 with one fewer.
func linearStep(x [][]float64, y []float64, mask, bit uint64) (uint64, float64) {
	var masks []uint64
	for j := range x {
		if mask>>j&1 == bit {
			masks = append(masks, mask^1<<j)
		}
	}
	return linearBestOf(x, y, masks)
}

func linearForward(x [][]float64, y []float64, size int) []float64 {
	var mask uint64
	for range size {
		mask, _ = linearStep(x, y, mask, 0)
	}
	coef, _ := linearSubset(x, y, mask)
	return coef
}

func linearBackward(x [][]float64, y []float64, size int) []float64 {
	mask := uint64(1)<<len(x) - 1
	for range len(x) - size {
		mask, _ = linearStep(x, y, mask, 1)
	}
	coef, _ := linearSubset(x, y, mask)
	return coef
}

func linearStepwise(x [][]float64, y []float64, size int) []float64 {
	best, least := make([]uint64, len(x)+1), slices.Repeat([]float64{math.Inf(1)}, len(x)+1)
	var mask uint64
	for k := 0; k < min(size+2, len(x)); {
		var rss float64
		mask, rss = linearStep(x, y, mask, 0)
		if k++; rss < least[k] {
			best[k], least[k] = mask, rss
		}
		for ; k > 2; k-- {
			fewer, rss := linearStep(x, y, mask, 1)
			if rss >= least[k-1] {
				break
			}
			mask, best[k-1], least[k-1] = fewer, fewer, rss
		}
	}
	coef, _ := linearSubset(x, y, best[size])
	return coef
}

func linearBestSubset(x [][]float64, y []float64, size int) []float64 {
	mask, _ := linearBestOf(x, y, linearMasks(len(x), size))
	coef, _ := linearSubset(x, y, mask)
	return coef
}

func linearCSR(x [][]float64, y []float64, size int) (mean []float64) {
	masks := linearMasks(len(x), size)
	for _, mask := range masks {
		if coef, _ := linearSubset(x, y, mask); coef != nil {
			mean = linearSum(mean, 1/float64(len(masks)), coef)
		}
	}
	return mean
}
