// Regularization fits US investment on GDP by regularization networks with hand-picked
// parameters, and sets them beside fits that tune themselves. Run it from the root of
// the repository:
//
//	go run ./examples/regularization
package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/kern"
	"github.com/kernreg/kernreg/mat"
)

func main() {
	if err := run(context.Background(), os.Stdout, "examples/investment.csv"); err != nil {
		log.Fatal(err)
	}
}

// network is a regularization network with the kernel exp(−d²/(2σ²)).
func network(sigmaSquared, lambda float64) estim.FitFunc {
	return estim.Adapt(krr.Regressor{
		Kernel:    kern.Gaussian{},
		Bandwidth: []float64{math.Sqrt(sigmaSquared)},
		Lambda:    estim.Fixed(lambda),
		Diagnose:  true,
	})
}

func run(ctx context.Context, out io.Writer, path string) error {
	data, err := read(path)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fit\town RMSE\tLOO RMSE\tat gdp 12000\twarnings")
	var baselines *estim.ErrorEstimate
	for _, method := range []struct {
		name string
		fit  estim.FitFunc
	}{
		{"σ² = 1000, λ = 0", network(1000, 0)},
		{"σ² = 1000, λ = 0.1", network(1000, 0.1)},
		{"σ² = 1e7, λ = 0.0001", network(1e7, 0.0001)},
		{"tuned kernel ridge", estim.Adapt(krr.Regressor{})},
		{"tuned Nadaraya-Watson", estim.Adapt(local.NadarayaWatson{})},
	} {
		model, err := method.fit(ctx, data)
		if err != nil {
			return err
		}
		own, err := ownRMSE(ctx, model, data)
		if err != nil {
			return err
		}
		beyond, err := model.Predict([]float64{12000})
		if err != nil {
			return err
		}
		summary := model.Summary()
		var codes []estim.WarningCode
		for _, w := range summary.Warnings {
			codes = append(codes, w.Code)
		}
		baselines = summary.Error
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%v\n", method.name, own, summary.Error.RMSE, beyond, codes)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	line, _ := baselines.LineRMSE.Get()
	_, err = fmt.Fprintf(out, "A straight line has LOO RMSE %.0f, and the mean %.0f.\n", line, baselines.MeanRMSE)
	return err
}

// ownRMSE returns a model's error on the rows that it was fitted to.
func ownRMSE(ctx context.Context, model estim.Model, data estim.Data) (float64, error) {
	fitted := make([]float64, len(data.Y))
	err := model.PredictBatch(ctx, fitted, data.X)
	sum := 0.0
	for i, y := range data.Y {
		sum += (y - fitted[i]) * (y - fitted[i])
	}
	return math.Sqrt(sum / float64(len(fitted))), err
}

// read returns the file's third column, investment, against its second, GDP.
func read(path string) (data estim.Data, err error) {
	file, err := os.Open(path)
	if err != nil {
		return data, err
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return data, err
	}
	n := len(records) - 1
	data = estim.Data{X: mat.NewDense(n, 1, nil), Y: make([]float64, n), Columns: []estim.Column{{Name: "gdp"}}}
	for i, record := range records[1:] {
		if data.X.Row(i)[0], err = strconv.ParseFloat(record[1], 64); err != nil {
			return data, err
		}
		if data.Y[i], err = strconv.ParseFloat(record[2], 64); err != nil {
			return data, err
		}
	}
	return data, nil
}
