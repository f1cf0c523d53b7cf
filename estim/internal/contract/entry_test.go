package contract

import (
	"context"
	"encoding"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

type traits int

const (
	leading   traits = 1 << iota // it stands for its package under -short
	searching                    // under -short it is too slow for all but the checks on goroutines
	inUnits                      // its settings are in the data's units, so other units give another fit
)

type loadable interface {
	estim.Model
	encoding.BinaryUnmarshaler
}

// An entry is an estimator with its type hidden.
type entry struct {
	name   string
	traits traits
	with   func(settings) estim.FitFunc
	empty  func() loadable
}

// settings are the fields that package estim says estimators have in common.
type settings struct {
	Workers   int
	MaxMemory int64
	Progress  func(estim.Progress)
	Diagnose  bool
}

func enter[M loadable](name string, estimator estim.Estimator[M], traits traits) entry {
	with := func(s settings) estim.FitFunc {
		copied := reflect.New(reflect.TypeOf(estimator)).Elem()
		copied.Set(reflect.ValueOf(estimator))
		for field, value := range reflect.ValueOf(s).Fields() {
			if !value.IsZero() {
				copied.FieldByName(field.Name).Set(value)
			}
		}
		return estim.Adapt(copied.Interface().(estim.Estimator[M]))
	}
	empty := func() loadable { return reflect.New(reflect.TypeFor[M]().Elem()).Interface().(M) }
	return entry{name, traits, with, empty}
}

// forEach runs a check on every estimator.
func forEach(t *testing.T, check func(t *testing.T, e entry)) { forEachOf(t, leading, check) }

// forEachOf is forEach, with the traits of those that run under -short.
func forEachOf(t *testing.T, short traits, check func(t *testing.T, e entry)) {
	for _, e := range estimators {
		if e.traits&short != 0 || !testing.Short() {
			t.Run(e.name, func(t *testing.T) { check(t, e) })
		}
	}
}

// forEachModel runs a check on every estimator's fit to plain data, and to data with every option.
func forEachModel(t *testing.T, check func(t *testing.T, e entry, data estim.Data, model estim.Model)) {
	forEach(t, func(t *testing.T, e entry) {
		for _, data := range []estim.Data{plain(rows), mixed(rows)} {
			key := e.name + data.Target
			if models[key] == nil {
				models[key] = e.fit(t, data)
			}
			check(t, e, data, models[key])
		}
	})
}

var models = map[string]estim.Model{}

func (e entry) try(ctx context.Context, data estim.Data) (estim.Model, error) {
	return e.with(settings{Diagnose: true})(ctx, data)
}

func (e entry) fit(tb testing.TB, data estim.Data) estim.Model {
	tb.Helper()
	model, err := e.try(tb.Context(), data)
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

const rows, columns = 36, 3

// plain returns a smooth function of three numbers, with noise.
func plain(n int) estim.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	data := estim.Data{X: mat.NewDense(n, columns, nil), Y: make([]float64, n)}
	for i := range n {
		x := data.X.Row(i)
		x[0], x[1], x[2] = 2*rng.Float64(), 2*rng.Float64(), 2*rng.Float64()
		data.Y[i] = x[0] + math.Sin(2*x[1]) + 0.3*x[2]*x[2] + 0.2*rng.NormFloat64()
	}
	return data
}

// mixed is plain with weights, groups of one and two rows, and a category for its last column.
func mixed(n int) estim.Data {
	data := plain(n)
	data.Target = "price"
	data.Columns = []estim.Column{{}, {Name: "größe"}, {Name: "colour", Levels: []string{"red", "green", "blue"}}}
	for i := range n {
		data.X.Set(i, 2, math.Floor(1.5*data.X.At(i, 2)))
		data.Weights, data.Groups = append(data.Weights, 0.5+float64(i%4)/2), append(data.Groups, 2*i/3)
	}
	return data
}

func clone(data estim.Data) estim.Data {
	data.X, data.Y = data.X.Clone(), slices.Clone(data.Y)
	data.Weights, data.Groups, data.Columns = slices.Clone(data.Weights), slices.Clone(data.Groups), slices.Clone(data.Columns)
	for j := range data.Columns {
		data.Columns[j].Levels = slices.Clone(data.Columns[j].Levels)
	}
	return data
}

// queries returns rows that lie among those of plain and mixed, and are valid for both.
func queries() *mat.Dense {
	return mat.NewDense(5, columns, []float64{1, 1, 1, 0.6, 1.3, 0, 1.4, 0.7, 2, 0.8, 0.55, 1, 1.25, 1.45, 2})
}

func predict(tb testing.TB, model estim.Model, x *mat.Dense) []float64 {
	tb.Helper()
	n, _ := x.Dims()
	predictions := make([]float64, n)
	for i := range n {
		var err error
		if predictions[i], err = model.Predict(x.Row(i)); err != nil {
			tb.Fatal(err)
		}
	}
	return predictions
}

func save(tb testing.TB, model estim.Model) []byte {
	tb.Helper()
	file, err := model.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return file
}

// within reports whether two lists of values of order 1 agree.
func within(tolerance float64, a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= tolerance })
}

// identical is equality of bits, but for the sign of zero and the kind of NaN.
func identical(a, b []float64) bool { return slices.Compare(a, b) == 0 }
