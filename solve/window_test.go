package solve_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/mat"
	"github.com/kernreg/kernreg/solve"
)

// series is a Gaussian kernel matrix, plus lambda·I, over a changing list of points.
type series struct {
	rng               *rand.Rand
	bandwidth, lambda float64
	x, y              []float64
}

func (s *series) at(i, j int) float64 {
	if i == j {
		return 1 + s.lambda
	}
	u := (s.x[i] - s.x[j]) / s.bandwidth
	return math.Exp(-u * u / 2)
}

// push adds a point, and returns its row and target.
func (s *series) push() (row []float64, y float64) {
	s.x, s.y = append(s.x, s.rng.Float64()), append(s.y, s.rng.NormFloat64())
	last := len(s.x) - 1
	for j := range s.x {
		row = append(row, s.at(last, j))
	}
	return row, s.y[last]
}

func (s *series) pop() { s.x, s.y = s.x[1:], s.y[1:] }

// check holds w's solution to the backward error of a stable method, after as many
// updates as a row lives through: a small multiple of n·ε·‖A‖·‖x‖.
func (s *series) check(t *testing.T, w *solve.Window) {
	t.Helper()
	n := len(s.x)
	x := make([]float64, n)
	w.Solve(x, 1, -2)
	scale := 2.0
	for _, v := range x {
		scale += math.Abs(v) * (1 + s.lambda)
	}
	for i := range n {
		residual := s.y[i] - 2
		for j, v := range x {
			residual -= s.at(i, j) * v
		}
		if tol := 4 * float64(n+2) * 0x1p-52 * scale; !(math.Abs(residual) <= tol) {
			t.Fatalf("h=%g, lambda=%g, n=%d: residual %g in row %d, over %g", s.bandwidth, s.lambda, n, residual, i, tol)
		}
	}
}

func newWindow(t testing.TB, capacity int) *solve.Window {
	t.Helper()
	w, err := solve.NewWindow(capacity, 2)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (s *series) append(t testing.TB, w *solve.Window) {
	t.Helper()
	row, y := s.push()
	if err := w.Append(row, y, 1); err != nil {
		t.Fatal(err)
	}
}

func (s *series) slide(t testing.TB, w *solve.Window) {
	t.Helper()
	s.pop()
	row, y := s.push()
	if err := w.Slide(row, y, 1); err != nil {
		t.Fatal(err)
	}
}

func TestWindowSolvesAfterAnySequenceOfUpdates(t *testing.T) {
	for _, c := range [][2]float64{{0.2, 1}, {0.2, 1e-10}, {0.001, 1e-3}, {50, 1e-9}} {
		for _, capacity := range []int{1, 2, 27} {
			s, w := &series{rng: rand.New(rand.NewPCG(1, 2)), bandwidth: c[0], lambda: c[1]}, newWindow(t, capacity)
			for range 150 {
				switch op := s.rng.IntN(5); {
				case w.Size() == 0 || op < 3 && w.Size() < capacity:
					s.append(t, w)
				case op == 3:
					s.pop()
					w.Drop()
				default:
					s.slide(t, w)
				}
				s.check(t, w)
			}
		}
	}
}

func TestWindowDoesNotDrift(t *testing.T) {
	s, w := &series{rng: rand.New(rand.NewPCG(3, 4)), bandwidth: 0.3, lambda: 1e-8}, newWindow(t, 12)
	for range 12 {
		s.append(t, w)
	}
	slides := 100_000
	if testing.Short() {
		slides = 2000
	}
	for range slides {
		s.slide(t, w)
	}
	s.check(t, w)
}

func TestWindowForgetsAnOutlierAsItLeaves(t *testing.T) {
	s, w := &series{rng: rand.New(rand.NewPCG(3, 4)), bandwidth: 0.3, lambda: 0.1}, newWindow(t, 9)
	row, _ := s.push()
	if err := w.Append(row, 1e30, 1); err != nil {
		t.Fatal(err)
	}
	for range 8 {
		s.append(t, w)
	}
	s.slide(t, w)
	s.check(t, w)
}

func TestWindowLoadsAFactor(t *testing.T) {
	const n = 21
	s := &series{rng: rand.New(rand.NewPCG(5, 6)), bandwidth: 0.1, lambda: 0.01}
	a, _ := mat.NewSym(n)
	for i := range n {
		row, _ := s.push()
		for j, v := range row {
			a.Set(i, j, v)
		}
	}
	f, err := solve.Cholesky(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	w, ones := newWindow(t, n+3), slices.Repeat([]float64{1}, n)
	w.Load(f, s.y, ones)
	s.check(t, w)

	x, sum, scale := make([]float64, n), 0.0, 0.0
	f.SolveVec(x, s.y)
	for _, v := range x {
		sum, scale = sum+v, scale+math.Abs(v)
	}
	if got := w.Product(0, 1); !(math.Abs(got-sum) <= n/s.lambda*0x1p-52*scale) { // the condition number is under n/λ
		t.Errorf("1ᵀA⁻¹y = %v, want %v", got, sum)
	}
	s.append(t, w)
	s.slide(t, w)
	s.check(t, w)
}

func TestWindowRefusesARowAndStaysUsable(t *testing.T) {
	s, w := &series{rng: rand.New(rand.NewPCG(7, 8)), bandwidth: 0.01}, newWindow(t, 3)
	s.append(t, w)
	for _, row := range [][]float64{{1, 1}, {2, 1}, {math.NaN(), 1}, {0, math.Inf(1)}} {
		if _, ok := errors.AsType[*solve.PivotError](w.Append(row, 0, 1)); !ok || w.Size() != 1 {
			t.Errorf("the row %v was not refused", row)
		}
	}
	s.append(t, w)
	s.check(t, w)
	if _, err := solve.NewWindow(1<<20, 1); !errors.As(err, new(*mat.MemoryError)) {
		t.Errorf("a window of 4 TB gave %v", err)
	}
}

func BenchmarkWindowSlide(b *testing.B) {
	const n = 2000
	s, w := &series{rng: rand.New(rand.NewPCG(1, 2)), bandwidth: 0.05, lambda: 0.1}, newWindow(b, n)
	for range n {
		s.append(b, w)
	}
	x := make([]float64, n)
	for b.Loop() {
		s.slide(b, w)
		w.Solve(x, 1, 0)
	}
}
