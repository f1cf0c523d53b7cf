package krr_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/mat"
)

// sineRows yields y = sin x for x from lo to hi, in batches of 1,000 rows that reuse their memory.
func sineRows(lo, hi int) krr.Batches {
	return func(yield func(estim.Data, error) bool) {
		batch := estim.Data{X: mat.NewDense(1000, 1, nil), Y: make([]float64, 1000)}
		for start := lo; start < hi; start++ {
			for i := range batch.Y {
				x := float64(start) + float64(i)/1000
				batch.X.Set(i, 0, x)
				batch.Y[i] = math.Sin(x)
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleRegressor_FitStream() {
	r := krr.Regressor{Bandwidth: []float64{1}, Lambda: estim.Fixed(0.001), Rank: 15}
	model := orExit(r.FitStream(context.Background(), sineRows(0, 6)))
	fmt.Printf("%d rows, f(2) = %.3f\n", model.Summary().Rows, orExit(model.Predict([]float64{2})))
	// Output: 6000 rows, f(2) = 0.909
}

func ExamplePlan() {
	ctx := context.Background()
	r := krr.Regressor{Bandwidth: []float64{1}, Lambda: estim.Fixed(0.001), Rank: 15}
	plan := orExit(r.Plan(ctx, sineRows(0, 6)))
	planFile := orExit(plan.MarshalBinary())

	// What each machine of a batch system runs.
	sumShard := func(shard krr.Batches) []byte {
		var plan krr.Plan
		if err := plan.UnmarshalBinary(planFile); err != nil {
			log.Fatal(err)
		}
		return orExit(orExit(plan.Sum(ctx, shard)).MarshalBinary())
	}

	var total krr.Sums
	for _, file := range [][]byte{sumShard(sineRows(0, 3)), sumShard(sineRows(3, 6))} {
		var sums krr.Sums
		if err := sums.UnmarshalBinary(file); err != nil {
			log.Fatal(err)
		}
		if err := total.Merge(&sums); err != nil {
			log.Fatal(err)
		}
	}
	model := orExit(plan.Model(ctx, &total))
	fmt.Printf("%d rows, f(2) = %.3f\n", total.Rows(), orExit(model.Predict([]float64{2})))
	// Output: 6000 rows, f(2) = 0.909
}

func ExampleOnline() {
	r := krr.Regressor{Bandwidth: []float64{2}, Lambda: estim.Fixed(0.001)}
	online := orExit(r.Online(context.Background(), estim.Data{Columns: []estim.Column{{Name: "hour"}}}, 24))
	for day, level := range []float64{10, 15} {
		for hour := range 24 {
			if err := online.Add([]float64{float64(hour)}, level+math.Sin(math.Pi*float64(hour)/12)); err != nil {
				log.Fatal(err)
			}
		}
		fmt.Printf("day %d: %.1f at 06:00\n", day, orExit(online.Predict([]float64{6})))
	}
	// Output:
	// day 0: 11.0 at 06:00
	// day 1: 16.0 at 06:00
}
