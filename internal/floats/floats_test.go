package floats

import (
	"math"
	"testing"
)

func TestEndsOfTheRange(t *testing.T) {
	for size, want := range map[float64]float64{0: 1, 0.75: 1, 1: 2, 3: 4, 5e-324: 0x1p-1000, math.MaxFloat64: 0x1p1022, math.Inf(1): 0x1p1022} {
		if got := Unit(size); got != want {
			t.Errorf("Unit(%v) = %v, want %v", size, got, want)
		}
	}
	if !AllFinite(0, -math.MaxFloat64) || AllFinite(0, math.NaN()) || AllFinite(math.Inf(-1)) {
		t.Error("AllFinite misjudges the largest number, NaN or an infinity")
	}
	if got := Largest([]float64{1, math.NaN(), -3, 2}); got != 3 {
		t.Errorf("Largest = %v, want 3", got)
	}
}
