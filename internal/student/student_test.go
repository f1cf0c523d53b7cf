package student

import (
	"math"
	"testing"
)

func TestMatchesSciPy(t *testing.T) {
	for _, c := range []struct {
		t    float64
		df   int
		want float64 // scipy.stats.t.sf(t, df)
	}{
		{0.5, 1, 0.35241638234956674},
		{-1.3, 2, 0.8383764840919798},
		{2.1, 3, 0.0632826012748423},
		{2.5, 10, 0.01572342211830441},
		{3.3, 501, 0.0005178575038137301},
		{math.Inf(1), 4, 0},
	} {
		if got := Tail(c.t, c.df); !(math.Abs(got-c.want) <= float64(c.df+4)*0x1p-52) {
			t.Errorf("Tail(%g, %d) = %v, want %v", c.t, c.df, got, c.want)
		}
	}
	const want = 1.8945786050900062 // scipy.stats.t.ppf(0.95, 7)
	if got := HalfWidth(0.9, 7); !(math.Abs(got-want) <= 1e-10) {
		t.Errorf("HalfWidth(0.9, 7) = %v, want %v", got, want)
	}
}

func TestHalfWidthForManyDegreesOfFreedom(t *testing.T) {
	for _, c := range []struct {
		level float64
		df    int
		want  float64 // scipy.stats.t.isf((1-level)/2, df)
	}{
		{0.9, 1001, 1.6463772921994684},
		{0.999999, 1001, 4.922258736457859},
		{0.9, math.MaxInt32, 1.6448536276610328},
	} {
		if got := HalfWidth(c.level, c.df); !(math.Abs(got-c.want) <= 1e-10) {
			t.Errorf("HalfWidth(%v, %d) = %v, want %v", c.level, c.df, got, c.want)
		}
	}
}
