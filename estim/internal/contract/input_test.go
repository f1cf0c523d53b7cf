package contract

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

func is(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }

func names(row int, column string) func(error) bool {
	return func(err error) bool {
		bad, ok := errors.AsType[*estim.ValueError](err)
		return ok && bad.Row == row && bad.Column == column
	}
}

func TestBadDataGiveTypedErrors(t *testing.T) {
	type data = estim.Data
	forEach(t, func(t *testing.T, e entry) {
		for _, c := range []struct {
			name  string
			spoil func(*data)
			want  func(error) bool
		}{
			{"nothing", func(d *data) { *d = data{} }, is(estim.ErrTooFewRows)},
			{"no rows", func(d *data) { *d = d.Take(nil) }, is(estim.ErrTooFewRows)},
			{"no weight", func(d *data) { clear(d.Weights) }, is(estim.ErrTooFewRows)},
			{"no columns", func(d *data) { d.X, d.Columns = mat.NewDense(rows, 0, nil), nil }, is(estim.ErrShape)},
			{"short Y", func(d *data) { d.Y = d.Y[1:] }, is(estim.ErrShape)},
			{"short Weights", func(d *data) { d.Weights = d.Weights[1:] }, is(estim.ErrShape)},
			{"short Groups", func(d *data) { d.Groups = d.Groups[1:] }, is(estim.ErrShape)},
			{"short Columns", func(d *data) { d.Columns = d.Columns[1:] }, is(estim.ErrShape)},
			{"NaN in X", func(d *data) { d.X.Set(7, 1, math.NaN()) }, names(7, "größe")},
			{"infinite X", func(d *data) { d.X.Set(0, 0, math.Inf(-1)) }, names(0, "x1")},
			{"unknown level", func(d *data) { d.X.Set(3, 2, 3) }, names(3, "colour")},
			{"NaN in Y", func(d *data) { d.Y[rows-1] = math.NaN() }, names(rows-1, "price")},
			{"negative weight", func(d *data) { d.Weights[2] = -1 }, names(2, "weights")},
		} {
			d := mixed(rows)
			c.spoil(&d)
			if _, err := e.try(t.Context(), d); !c.want(err) {
				t.Errorf("%s: got %v", c.name, err)
			}
		}
	})
}

// each returns a change to every row.
func each(change func(i int, x []float64, y *float64)) func(*estim.Data) {
	return func(d *estim.Data) {
		for i := range d.Y {
			change(i, d.X.Row(i), &d.Y[i])
		}
	}
}

func scaled(xBy, yBy float64) func(*estim.Data) {
	return each(func(_ int, x []float64, y *float64) { x[0], x[1], *y = x[0]*xBy, x[1]*xBy, *y*yBy })
}

// awkward are valid data on which methods break down. Only some may be refused.
var awkward = []struct {
	name      string
	refusable bool
	change    func(*estim.Data)
}{
	{"one row", true, func(d *estim.Data) { *d = d.Take([]int{0}) }},
	{"two rows", true, func(d *estim.Data) { *d = d.Take([]int{0, 1}) }},
	{"as many rows as columns", true, func(d *estim.Data) { *d = d.Take([]int{0, 1, 2}) }},
	{"copies of one row", true, func(d *estim.Data) { *d = d.Take(make([]int, 8)) }},
	{"one group", true, func(d *estim.Data) { d.Groups = make([]int, len(d.Y)) }},
	{"two groups", true, func(d *estim.Data) { d.Groups = make([]int, len(d.Y)); d.Groups[0] = 1 }},
	{"every column constant", true, each(func(_ int, x []float64, _ *float64) { x[0], x[1], x[2] = 1, 0.1, 0 })},
	{"weights far apart", true, func(d *estim.Data) {
		for i := range d.Y {
			d.Weights = append(d.Weights, math.Pow10(i%3*300-300))
		}
	}},
	{"columns near the largest float", true, scaled(8e307, 1)},
	{"a target near the largest float", true, scaled(1, 3e307)},
	{"values near the smallest float", true, scaled(1e-305, 1e-305)},
	{"huge values", false, scaled(1e100, 1e100)},
	{"tiny values", false, scaled(1e-100, 1e-100)},
	{"a target of zeros", false, scaled(1, 0)},
	{"a constant target", false, each(func(_ int, _ []float64, y *float64) { *y = 0.1 })},
	{"an exact line", false, each(func(_ int, x []float64, y *float64) { *y = 2*x[0] + 1 })},
	{"a constant column", false, each(func(_ int, x []float64, _ *float64) { x[0] = 0.1 })},
	{"a column twice", false, each(func(_ int, x []float64, _ *float64) { x[2] = x[1] })},
	{"timestamps", false, each(func(i int, x []float64, _ *float64) { x[1] = 1.7e9 + float64(i) })},
	{"a far outlier", false, func(d *estim.Data) { d.X.Set(5, 1, 1e12) }},
	{"levels that occur once or never", false, func(d *estim.Data) {
		d.Columns = []estim.Column{{}, {}, {Levels: []string{"never", "once", "often", "never again"}, Ordered: true}}
		each(func(i int, x []float64, _ *float64) { x[2] = float64(1 + min(i, 1)) })(d)
	}},
}

func TestAwkwardDataGiveAnErrorOrAWholeModel(t *testing.T) {
	forEach(t, func(t *testing.T, e entry) {
		for _, c := range awkward {
			t.Run(c.name, func(t *testing.T) {
				data := plain(16)
				c.change(&data)
				model, err := e.try(t.Context(), data)
				if err != nil {
					if !c.refusable {
						t.Error(err)
					}
					return
				}
				if text := model.Summary().String(); strings.Contains(text, "NaN") {
					t.Errorf("the summary is\n%s", text)
				}
				loaded := e.empty()
				if err := loaded.UnmarshalBinary(save(t, model)); err != nil {
					t.Fatal(err)
				}
				if y, err := loaded.Predict(data.X.Row(0)); err != nil && !c.refusable || err == nil && y-y != 0 {
					t.Errorf("a training row's prediction is %v, %v", y, err)
				}
			})
		}
	})
}
