// Picture draws docs/investment.svg: the README's first fit, as --report shows it.
// Run it from the module's root:
//
//	go run ./cmd/kernreg/internal/picture
package main

import (
	"context"
	"log"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/output"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/report"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/internal/work"
)

func main() {
	if err := draw(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func draw(ctx context.Context) error {
	file, err := table.Open(ctx, "examples/investment.csv", nil, table.Options{})
	if err != nil {
		return err
	}
	defer file.Close()
	set, err := dataset.Open(ctx, file, dataset.Choice{Columns: []string{"gdp"}}, work.Limits{})
	if err != nil {
		return err
	}
	data, err := set.Load(ctx)
	if err != nil {
		return err
	}
	model, err := krr.Regressor{}.Fit(ctx, data)
	if err != nil {
		return err
	}
	curve, err := report.Fit{Model: model, Data: data}.Curve(ctx)
	if err != nil {
		return err
	}
	curve.Width, curve.Height = 720, 320
	curve.X.Label, curve.Y.Label = "US GDP, 1980 to 2001, in billions of 2005 dollars", "Private investment"
	return output.WriteFile(ctx, "docs/investment.svg", curve.Write)
}
