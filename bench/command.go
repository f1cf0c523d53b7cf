package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/mat"
)

func init() {
	suite.Register(suite.Case{
		ID: "S16", Work: "kernreg predict, file to file", Peer: "pandas + scikit-learn", Floor: 8, Goal: 20, Run: comparePredictCommand,
	})
	suite.Register(suite.Case{
		ID: "S16", Work: "reading a CSV", Peer: "pandas.read_csv", Floor: 1, Least: 1, Goal: 3, Run: compareReading,
	})
}

func comparePredictCommand(b *suite.Bench) error {
	const n = 2000
	rows := suite.Size(b, 100_000, 1_000_000)
	name := fmt.Sprintf("n=%d rows=%d", n, rows)
	if !b.Wants(name) {
		return nil
	}
	data := smoothData(n, ridgeColumns, 1)
	model, err := givenRidge.Fit(b.Ctx, data)
	if err != nil {
		return err
	}
	ours, table, err := predictCommand(b, model, csvText(normalMatrix(rows, ridgeColumns, 2), -1, ""))
	if err != nil {
		return err
	}
	args := peer.Args{"x": data.X, "y": data.Y, "path": table, "bandwidth": givenRidge.Bandwidth[0], "ridge": ridgeLambda}
	return b.Compare(suite.Trial{Name: name, Ours: ours, Peers: suite.Python("command.predict", args), Check: suite.Agree(1e-9)})
}

// compareReading times the whole command with a linear model, which it loads, applies and
// writes out, against read_csv alone. The reader by itself is faster than the ratio says.
func compareReading(b *suite.Bench) error {
	cells := suite.Size(b, 2_000_000, 8_000_000)
	for _, form := range []struct {
		name            string
		columns, digits int
		quote           string
	}{{"17 digits", 8, -1, ""}, {"5 digits", 8, 5, ""}, {"quoted", 8, 5, `"`}, {"wide", 1000, 5, ""}} {
		rows := cells / form.columns
		name := fmt.Sprintf("%d×%d, %s", rows, form.columns, form.name)
		if !b.Wants(name) {
			continue
		}
		model, err := linear.Ridge{Lambda: estim.Fixed(1)}.Fit(b.Ctx, smoothData(50, form.columns, 1))
		if err != nil {
			return err
		}
		ours, table, err := predictCommand(b, model, csvText(normalMatrix(rows, form.columns, 2), form.digits, form.quote))
		if err != nil {
			return err
		}
		var slopes []float64
		for _, c := range model.Summary().Coefficients {
			slopes = append(slopes, c.Value)
		}
		intercept, _ := model.Summary().Intercept.Get()
		peers := suite.Python("command.read", peer.Args{"path": table, "slopes": slopes, "intercept": intercept})
		if err := b.Compare(suite.Trial{Name: name, Ours: ours, Peers: peers, Check: suite.Agree(1e-9)}); err != nil {
			return err
		}
	}
	return nil
}

// predictCommand builds the command and saves its inputs. It returns the side that runs
// it, start-up included, and the table's path.
func predictCommand(b *suite.Bench, model estim.Model, text []byte) (side suite.Go, table string, err error) {
	path := func(name string) string { return filepath.Join(b.Peers.Dir(), name) }
	saved, table, output := path("command.model"), path("command.csv"), path("ours.csv")
	binary, err := buildProgram(b, "cmd/kernreg")
	if err != nil {
		return side, "", err
	}
	file, err := model.MarshalBinary()
	if err == nil {
		err = os.WriteFile(saved, file, 0o666)
	}
	if err == nil {
		err = os.WriteFile(table, text, 0o666)
	}
	side.Run = func() error {
		out, err := os.Create(output)
		if err != nil {
			return err
		}
		defer out.Close()
		predict := exec.CommandContext(b.Ctx, binary, "predict", saved, table)
		predict.Stdout = out
		return predict.Run()
	}
	side.Answer = func() ([]float64, error) { return readColumn(output) }
	return side, table, err
}

// buildProgram builds the program in that folder of the checkout, and returns its path.
func buildProgram(b *suite.Bench, folder string, flags ...string) (string, error) {
	root, err := exec.CommandContext(b.Ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/kernreg/kernreg").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	binary := filepath.Join(b.Peers.Dir(), filepath.Base(folder)+".exe")
	build := exec.CommandContext(b.Ctx, "go", append([]string{"build", "-o", binary}, flags...)...)
	build.Dir = filepath.Join(strings.TrimSpace(string(root)), folder)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w: %s", folder, err, out)
	}
	return binary, nil
}

// csvText writes x under the names x1, x2, …, with that many digits or, for −1, exactly.
func csvText(x *mat.Dense, digits int, quote string) []byte {
	rows, p := x.Dims()
	var text []byte
	for j := range p {
		text = fmt.Appendf(text, "x%d,", j+1)
	}
	text[len(text)-1] = '\n'
	for i := range rows {
		for _, v := range x.Row(i) {
			text = append(append(strconv.AppendFloat(append(text, quote...), v, 'g', digits, 64), quote...), ',')
		}
		text[len(text)-1] = '\n'
	}
	return text
}

// readColumn returns the numbers of a file that has a header and one column.
func readColumn(path string) ([]float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	_, body, _ := strings.Cut(string(text), "\n")
	var values []float64
	for cell := range strings.FieldsSeq(body) {
		v, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}
