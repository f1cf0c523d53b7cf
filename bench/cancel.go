package main

import (
	"context"
	"fmt"
	"time"

	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
)

func init() {
	suite.Register(suite.Case{ID: "cancel", Work: "how long a fit runs on after its context ends (limit: 100 ms)", Run: measureCancellation})
}

// measureCancellation ends a fit at later and later times, until one finishes first.
func measureCancellation(b *suite.Bench) error {
	latest, growth := suite.Size(b, time.Second, 8*time.Second), suite.Size(b, 3.0, 1.5)
	var rows []string
	for _, c := range []struct {
		name string
		n, p int
		fit  estim.FitFunc
	}{
		{"krr, given", 12_000, ridgeColumns, estim.Adapt(givenRidge)},
		{"krr", 4000, 8, estim.Adapt(krr.Regressor{})},
		{"krr, low rank", 1_000_000, 8, estim.Adapt(krr.Regressor{})},
		{"nw", 20_000, 3, estim.Adapt(local.NadarayaWatson{})},
		{"local-linear", 1_000_000, 1, estim.Adapt(local.Polynomial{Degree: 1})},
		{"ols", 1_000_000, 20, estim.Adapt(linear.OLS{Diagnose: true})},
		{"ridge", 1_000_000, 20, estim.Adapt(linear.Ridge{})},
		{"lasso", 1000, 5000, estim.Adapt(linear.Lasso{})},
		{"best-subset", 500, 30, estim.Adapt(linear.BestSubset{})},
	} {
		if !b.Wants(c.name) {
			continue
		}
		data := smoothData(c.n, c.p, 1)
		var worst, when time.Duration
		for after, finished := 3*time.Millisecond, false; after < latest && !finished; after = time.Duration(growth * float64(after)) {
			ctx, cancel := context.WithTimeout(b.Ctx, after)
			start := time.Now()
			_, err := c.fit(ctx, data)
			if late := time.Since(start) - after; late > worst {
				worst, when = late, after
			}
			ended := ctx.Err()
			if cancel(); err != nil && (ended == nil || b.Ctx.Err() != nil) {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			finished = err == nil
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%s\t%s", c.name, c.n, c.p, suite.Duration(worst.Seconds()), suite.Duration(when.Seconds())))
	}
	b.Table("method\tn\tp\tlongest wait\tif ended after", rows...)
	return nil
}
