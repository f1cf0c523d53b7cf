package shareddata

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
)

// A Table is a numeric data set whose last column is the target.
type Table struct {
	N, P   int       // rows and predictors
	X      []float64 // row-major, as mat.NewDense(N, P, X) takes it
	Y      []float64
	Names  []string // of the predictors
	Target string
	Fold   []int // the split, 0 to 9, in which each row is a test row; nil if the set has none
}

// Read returns the data set in name.csv, with its folds from name_test_fold.csv
// if there is such a file.
func Read(name string) (Table, error) {
	t, err := readCSV(name + ".csv")
	if err != nil {
		return Table{}, err
	}
	folds, err := readCSV(name + "_test_fold.csv")
	switch {
	case errors.Is(err, ErrAbsent):
		return t, nil
	case err != nil:
		return Table{}, err
	case folds.N != t.N:
		return Table{}, fmt.Errorf("%s has %d rows, and folds for %d", name, t.N, folds.N)
	}
	for _, fold := range folds.Y {
		t.Fold = append(t.Fold, int(fold))
	}
	return t, nil
}

// Load is [Read] for a test, which it skips if the data set is absent.
func Load(tb testing.TB, name string) Table {
	tb.Helper()
	t, err := Read(name)
	if errors.Is(err, ErrAbsent) {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	return t
}

// Split returns copies of the training rows and the test rows of one fold.
func (t Table) Split(fold int) (train, test Table) {
	train = Table{P: t.P, Names: t.Names, Target: t.Target}
	test = train
	for i, f := range t.Fold {
		part := &train
		if f == fold {
			part = &test
		}
		part.N++
		part.X, part.Y = append(part.X, t.X[i*t.P:][:t.P]...), append(part.Y, t.Y[i])
	}
	return train, test
}

func readCSV(name string) (Table, error) {
	path, err := Find(name)
	if err != nil {
		return Table{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return Table{}, err
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return Table{}, fmt.Errorf("%s: %w", name, err)
	}
	if len(records) < 2 {
		return Table{}, fmt.Errorf("%s has no rows", name)
	}
	p := len(records[0]) - 1
	t := Table{N: len(records) - 1, P: p, Names: records[0][:p], Target: records[0][p]}
	for i, record := range records[1:] {
		for j, cell := range record {
			v, err := strconv.ParseFloat(cell, 64)
			switch {
			case err != nil:
				return Table{}, fmt.Errorf("%s, line %d: %w", name, i+2, err)
			case j < p:
				t.X = append(t.X, v)
			default:
				t.Y = append(t.Y, v)
			}
		}
	}
	return t, nil
}
