package krr

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

// ripple returns n rows of two columns, with y = sin(3·x₁)·x₂ and noise of SD 0.1.
func ripple(n int, seed uint64) estim.Data {
	rng := rand.New(rand.NewPCG(seed, 9))
	data := estim.Data{X: mat.NewDense(n, 2, nil), Y: make([]float64, n)}
	for i := range n {
		x := data.X.Row(i)
		x[0], x[1] = 2*rng.Float64(), 2*rng.Float64()
		data.Y[i] = math.Sin(3*x[0])*x[1] + 0.1*rng.NormFloat64()
	}
	return data
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startOnline(t testing.TB, r Regressor, data estim.Data, window int) *Online {
	t.Helper()
	o, err := r.Online(t.Context(), data, window)
	noError(t, err)
	return o
}

func addRows(t testing.TB, o *Online, data estim.Data) {
	t.Helper()
	for i, y := range data.Y {
		noError(t, o.Add(data.X.Row(i), y))
	}
}

// agreeOn compares two predictors on the rows of x, to an absolute tolerance.
func agreeOn(t testing.TB, x *mat.Dense, got, want func([]float64) (float64, error), tol float64) {
	t.Helper()
	n, _ := x.Dims()
	for i := range n {
		a, err := got(x.Row(i))
		noError(t, err)
		b, err := want(x.Row(i))
		noError(t, err)
		if !(math.Abs(a-b) <= tol) {
			t.Fatalf("at %v: got %.12g, want %.12g ± %g", x.Row(i), a, b, tol)
		}
	}
}

func TestOnlineDoesNotDrift(t *testing.T) {
	const window = 32
	n := 100_000 + window
	if testing.Short() {
		n = 1000
	}
	data, r := ripple(n, 1), given(1e-4, 0.7)
	data.Y[n-window-1] = 1e12 // the last row to leave
	o := startOnline(t, r, rowRange(data, 0, window), window)
	addRows(t, o, rowRange(data, window, n))
	agreeOn(t, ripple(50, 2).X, o.Predict, fit(t, r, rowRange(data, n-window, n)).Predict, 1e-8)
}

func TestOnlineSeesAColumnThatStartsConstant(t *testing.T) {
	data, r := ripple(30, 1), given(0.1, 0.7)
	for _, start := range []estim.Data{rowRange(data, 0, 1), {Columns: make([]estim.Column, 2)}, {X: mat.NewDense(0, 2, nil)}} {
		o := startOnline(t, r, start, 40)
		addRows(t, o, rowRange(data, len(start.Y), 30))
		agreeOn(t, data.X, o.Predict, fit(t, r, data).Predict, 1e-11)
	}
}

func TestOnlineTunesOnItsFirstRows(t *testing.T) {
	data := ripple(40, 1)
	for _, r := range []Regressor{{}, {Kernel: kern.Polynomial{Degree: 2}}, {Bandwidth: []float64{1}}} {
		snapshot, err := startOnline(t, r, data, 50).Snapshot()
		noError(t, err)
		var loaded Model
		file, err := snapshot.MarshalBinary()
		noError(t, errors.Join(err, loaded.UnmarshalBinary(file)))
		agreeOn(t, data.X, loaded.Predict, fit(t, r, data).Predict, 1e-7)
	}
}

func TestOnlineKeepsItsWindowAfterAnError(t *testing.T) {
	data, r := dataA(), given(0, 1)
	o := startOnline(t, r, data, 4)
	if _, ok := errors.AsType[*SingularError](o.Add([]float64{2}, 5)); !ok {
		t.Error("a second row at x = 2 was not singular with lambda = 0")
	}
	for name, err := range map[string]error{
		"NaN":          o.Add([]float64{math.NaN()}, 1),
		"infinite y":   o.Add([]float64{7}, math.Inf(1)),
		"huge y":       o.Add([]float64{7}, 1e300),
		"a long row":   o.Add([]float64{7, 8}, 1),
		"weight of −1": o.AddWeighted([]float64{7}, 1, -1),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	noError(t, o.AddWeighted([]float64{math.NaN()}, 1, 0))
	agreeOn(t, dataB().X, o.Predict, fit(t, r, data).Predict, 1e-11)

	noError(t, o.Add([]float64{5}, 3))
	agreeOn(t, dataB().X, o.Predict, fit(t, r, curve([]float64{1, 2, 3, 5}, 2, 4, 9, 3)).Predict, 1e-11)
	for range 4 {
		noError(t, o.Drop())
	}
	_, predicted := o.Predict([]float64{1})
	_, taken := o.Snapshot()
	for _, err := range []error{o.Drop(), predicted, taken} {
		if !errors.Is(err, estim.ErrTooFewRows) {
			t.Errorf("an empty window gave %v", err)
		}
	}
}

func TestOnlineRefusesBadSettings(t *testing.T) {
	start := func(r Regressor, data estim.Data, window int) error {
		_, err := r.Online(t.Context(), data, window)
		return err
	}
	if err := start(given(1, 1), dataA(), 0); !errors.As(err, new(*estim.ParamError)) {
		t.Errorf("a window of 0: %v", err)
	}
	if err := start(given(1, 1), dataA(), math.MaxInt); !errors.As(err, new(*estim.MemoryError)) {
		t.Errorf("an endless window: %v", err)
	}
	if err := start(Regressor{}, estim.Data{Columns: make([]estim.Column, 1)}, 5); !errors.Is(err, estim.ErrTooFewRows) {
		t.Errorf("tuning on no rows: %v", err)
	}
	if err := start(given(1, 1), estim.Data{}, 5); !errors.Is(err, estim.ErrShape) {
		t.Errorf("no columns: %v", err)
	}
	if err := new(Online).Add([]float64{1}, 1); !errors.Is(err, estim.ErrNoModel) {
		t.Errorf("the zero Online: %v", err)
	}
}

func TestOnlineDoesNotAllocate(t *testing.T) {
	data := ripple(30, 1)
	o := startOnline(t, given(0.1, 0.7), data, 20)
	if allocs := testing.AllocsPerRun(20, func() {
		_, err := o.Predict(data.X.Row(0))
		noError(t, errors.Join(err, o.Add(data.X.Row(1), 1), o.Drop(), o.Add(data.X.Row(2), 0)))
	}); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// Every window fits a target that is a line exactly.
func TestOnlineConcurrentUpdatesAndReads(t *testing.T) {
	data := ripple(200, 1)
	for i := range data.Y {
		data.Y[i] = 3 + data.X.At(i, 0)
	}
	r := given(0.1, 0.7)
	r.Linear = []string{"x1"}
	o := startOnline(t, r, rowRange(data, 0, 10), 10)
	var wg sync.WaitGroup
	for part := range 2 {
		wg.Go(func() { addRows(t, o, rowRange(data, 100*part, 100*part+100)) })
		wg.Go(func() {
			for range 100 {
				live, err := o.Predict([]float64{1, 1})
				snapshot, err2 := o.Snapshot()
				if err != nil || err2 != nil || math.Abs(live-4) > 1e-9 || math.Abs(predict(t, snapshot, 1, 1)-4) > 1e-9 {
					t.Errorf("predicted %v, with errors %v and %v", live, err, err2)
					return
				}
			}
		})
	}
	wg.Wait()
}
