package fuzz

import (
	"context"
	"math"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/internal/units"
)

// fuzzLinear runs check on tables of 12 to 60 rows and 2 to 30 columns.
func fuzzLinear(f *testing.F, check func(t *testing.T, problem linearProblem, pick int)) {
	for seed, features := range []uint8{0, 1, 2, 4, 8, 16, 13, 30, 28} {
		f.Add(uint64(seed), uint8(14+seed), uint8(2+seed%4), features)
		if !testing.Short() || seed%4 == 0 {
			f.Add(uint64(seed), uint8(seed%3), uint8(12+seed%5), features)
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, cols, features uint8) {
		check(t, newLinearProblem(seed, 12+int(rows)%49, 2+int(cols)%29, features), int(seed%1000))
	})
}

// agree fits the estimator, and compares its predictions and its held-out predictions
// with the twin's. The twins square a condition number of up to 10⁴, hence the tolerance.
func (p linearProblem) agree(t *testing.T, e estim.Estimator[*linear.Model], contrasts bool, folds int, twin func(estim.Summary) linearTwin) {
	t.Helper()
	model, err := e.Fit(t.Context(), p.Data)
	if err != nil {
		t.Fatal(err)
	}
	summary, columns := model.Summary(), p.terms(contrasts)
	near := func(what string, i int, got, want float64) {
		t.Helper()
		if !(math.Abs(got-want) <= 1e-6*(1+math.Abs(want))) {
			t.Fatalf("%s, %s of row %d: got %.12g, want %.12g", summary.Method, what, i, got, want)
		}
	}
	for i, want := range p.predict(columns, nil, twin(summary)) {
		got, _ := model.Predict(p.X.Row(i))
		near("prediction", i, got, want)
		got, _ = summary.Intercept.Get()
		for k, c := range summary.Coefficients {
			j, _ := model.Schema().Index(c.Column)
			if c.Level == "" {
				got += c.Value * p.X.At(i, j)
			} else if float64(k-j+1) == p.X.At(i, j) {
				got += c.Value
			}
		}
		near("sum of the coefficients", i, got, want)
	}
	heldOut := model.HeldOut()
	if heldOut == nil {
		return
	}
	sets, _ := units.Find(context.Background(), p.X.Row, p.Y, p.Groups)
	for _, held := range sets.Folds(folds, 0) {
		want := p.predict(columns, held, twin(summary))
		for _, i := range held {
			near("held-out prediction", i, heldOut[i], want[i])
		}
	}
}

// tall reports whether least squares on any fold of p is well conditioned.
func (p linearProblem) tall() bool { return len(p.Y) >= 2*len(p.Columns)+12 }

func FuzzOLS(f *testing.F) {
	fuzzLinear(f, func(t *testing.T, p linearProblem, _ int) {
		if !p.tall() {
			return
		}
		p.agree(t, linear.OLS{NoIntercept: p.noIntercept, Diagnose: true}, true, len(p.Y), func(estim.Summary) linearTwin {
			return func(x [][]float64, y []float64, _ float64) []float64 { return linearRidge(x, y, 0) }
		})
	})
}

func FuzzLinearRidge(f *testing.F) {
	fuzzLinear(f, func(t *testing.T, p linearProblem, pick int) {
		for _, lambda := range []estim.Param{estim.Fixed(0.01 + float64(pick)), {}} {
			ridge := linear.Ridge{Lambda: lambda, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true}
			if model, err := ridge.Fit(t.Context(), p.Data); err == nil {
				if tuned, _ := model.Summary().Lambda.Get(); tuned < 1e-4 {
					continue // beyond the twin
				}
			}
			p.agree(t, ridge, false, len(p.Y), func(s estim.Summary) linearTwin {
				lambda, _ := s.Lambda.Get()
				return func(x [][]float64, y []float64, _ float64) []float64 { return linearRidge(x, y, lambda) }
			})
		}
	})
}

// counted returns the twin with the count that the fit reports as its detail.
func counted(detail string, twin func(x [][]float64, y []float64, count int) []float64) func(estim.Summary) linearTwin {
	return func(s estim.Summary) linearTwin {
		count, _ := s.Detail(detail)
		return func(x [][]float64, y []float64, _ float64) []float64 { return twin(x, y, int(count)) }
	}
}

func FuzzComponents(f *testing.F) {
	fuzzLinear(f, func(t *testing.T, p linearProblem, pick int) {
		most := min(len(p.Columns)-1, 4)
		e := linear.PCR{Components: pick % (most + 1), MaxComponents: most, NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true}
		p.agree(t, e, false, 10, counted("components", linearPCR))
		p.agree(t, linear.PLS(e), false, 10, counted("components", linearPLS))
		p.agree(t, linear.ThreePass(e), false, 10, counted("components", linearThreePass))
	})
}

func FuzzElasticNet(f *testing.F) {
	fuzzLinear(f, func(t *testing.T, p linearProblem, pick int) {
		if p.Columns[len(p.Columns)-1].Levels != nil && pick%2 == 0 {
			pick++ // the LASSO's solution is not unique on indicators that sum to 1
		}
		mix := []float64{1, 0.4}[pick%2]
		e := linear.ElasticNet{Mix: estim.Fixed(mix), NoScale: p.noScale, NoIntercept: p.noIntercept, Diagnose: true}
		if pick%3 > 0 || !p.tall() {
			e.Lambda = estim.Fixed(0.05 * float64(1+pick%7))
		}
		p.agree(t, e, false, 10, func(s estim.Summary) linearTwin {
			lambda, _ := s.Lambda.Get()
			return func(x [][]float64, y []float64, mass float64) []float64 {
				return linearNet(x, y, mass*lambda*mix, mass*lambda*(1-mix)/p.spread(p.Y))
			}
		})
	})
}

func FuzzSubsets(f *testing.F) {
	fuzzLinear(f, func(t *testing.T, p linearProblem, pick int) {
		most := 2
		if len(p.Columns) < 10 {
			most = min(len(p.Columns), 5)
		}
		e := linear.Forward{Size: pick % (most + 1), MaxSize: most, NoIntercept: p.noIntercept, Diagnose: true}
		p.agree(t, e, true, 10, counted("size", linearForward))
		p.agree(t, linear.BestSubset(e), true, 10, counted("size", linearBestSubset))
		p.agree(t, linear.CSR{Size: e.Size, MaxSize: most, NoIntercept: p.noIntercept, Diagnose: true}, true, 10, counted("size", linearCSR))
		if p.tall() {
			p.agree(t, linear.Backward(e), true, 10, counted("size", linearBackward))
		}
		if e.Size > 0 {
			p.agree(t, linear.Stepwise(e), true, 10, counted("size", linearStepwise))
		}
	})
}

// On columns that nearly cancel, greedy searches go wrong and the bounds are put to work.
func FuzzBestSubsetOfEachSize(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed, uint8(seed))
	}
	f.Fuzz(func(t *testing.T, seed uint64, kind uint8) {
		const n, q = 14, 8
		p := newLinearProblem(seed, n, q, 0)
		for i := range n {
			row := p.X.Row(i)
			p.Y[i] = math.Sin(100*p.Y[i]) + row[0] - row[3]
			for j := range q - 1 {
				row[j] += float64(kind%4) * row[q-1]
			}
			if kind%3 == 2 {
				row[2], row[6], row[5] = row[0]-row[1], row[3]+row[1]+row[4], 2*row[3]
			}
		}
		model, err := linear.BestSubset{Criterion: linear.AIC}.Fit(t.Context(), p.Data)
		if err != nil {
			t.Fatal(err)
		}
		for size, got := range model.Summary().Path.Scores {
			p.predict(p.terms(true), nil, func(x [][]float64, y []float64, _ float64) []float64 {
				_, rss := linearBestOf(x, y, linearMasks(q, size))
				if want := n*math.Log(rss/n) + 2*float64(size+1); !(math.Abs(got-want) <= 1e-6) {
					t.Errorf("size %d: AIC %.10g, want %.10g", size, got, want)
				}
				return nil
			})
		}
	})
}
