package local

import "slices"

// A partition says which of a table's rows are held out together.
type partition struct {
	unit    []int32 // each row's label, below the sample's count of rows; nil if all stand alone
	units   int
	grouped bool // some unit has rows that differ, and so is not just copies

	// The rows labelled u are members[starts[u]:starts[u+1]], ascending.
	members, starts []int32
	unitWeights     []float64
	mateCount       float64 // the size of the mean row's unit
}

// link derives the rest of the partition from unit.
func (t *table) link() {
	if t.units, t.mateCount = t.n, 1; t.unit == nil {
		return
	}
	labels := int(slices.Max(t.unit)) + 1
	t.members, t.unitWeights = make([]int32, t.n), make([]float64, labels)
	ends := make([]int32, labels+2)
	for i, u := range t.unit {
		ends[u+2]++
		t.unitWeights[u] += t.w[i]
	}
	t.units, t.mateCount = 0, 0
	for u, size := range ends[2:] {
		t.units, t.mateCount = t.units+int(min(size, 1)), t.mateCount+float64(size)*float64(size)/float64(t.n)
		ends[u+2] += ends[u+1]
	}
	for i, u := range t.unit {
		t.members[ends[u+1]] = int32(i)
		ends[u+1]++
	}
	t.starts = ends[:labels+1]
	for i := 0; i < t.n && !t.grouped; i++ {
		first := t.mates(i)[0]
		t.grouped = t.y[i] != t.y[first] || slices.ContainsFunc(t.x, func(x []float64) bool { return x[i] != x[first] })
	}
}

// mates returns the rows of row i's unit, which the caller must not change. There must be labels.
func (p *partition) mates(i int) []int32 {
	return p.members[p.starts[p.unit[i]]:p.starts[p.unit[i]+1]]
}

// unitWeight returns the weight of row i and those held out with it.
func (t *table) unitWeight(i int) float64 {
	if t.unit == nil {
		return t.w[i]
	}
	return t.unitWeights[t.unit[i]]
}

// hasCopies reports whether, in one sorted column, the rows at some x all have one target.
func (t *table) hasCopies() bool {
	x, first, agree := t.x[0], 0, true
	for i := 1; i < t.n; i++ {
		switch {
		case x[i] == x[first]:
			agree = agree && t.y[i] == t.y[first]
		case agree && i-first > 1:
			return true
		default:
			first, agree = i, true
		}
	}
	return agree && t.n-first > 1
}
