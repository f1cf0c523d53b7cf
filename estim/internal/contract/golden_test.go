package contract

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/modelfile"
)

var update = flag.Bool("update", false, "write the golden files of the current format, which must not have been released")

// golden are the estimators whose files use, between them, every part of the format.
var golden = []string{"krr", "krr partly linear", "krr polynomial", "krr low rank", "nw", "local-quadratic adaptive", "ols", "lasso"}

// An answer is what a golden model said when it was written.
type answer struct {
	Columns     []string
	Bandwidth   []float64
	RMSE        float64
	Predictions []float64
}

func answerOf(t *testing.T, model estim.Model) answer {
	s := model.Summary()
	return answer{s.Columns, s.Bandwidth, s.Error.RMSE, predict(t, model, queries())}
}

func named(name string) entry {
	return estimators[slices.IndexFunc(estimators, func(e entry) bool { return e.name == name })]
}

// The files of a released version never change: they stand for those that users keep.
func TestGoldenFilesOfEveryVersionOpen(t *testing.T) {
	for version := 1; version <= modelfile.Version; version++ {
		for _, name := range golden {
			stem := filepath.Join("testdata", fmt.Sprint("v", version), strings.ReplaceAll(name, " ", "-"))
			t.Run(stem, func(t *testing.T) {
				if *update && version == modelfile.Version {
					writeGolden(t, stem, name)
				}
				var want answer
				model := named(name).empty()
				file, err1 := os.ReadFile(stem + ".model")
				text, err2 := os.ReadFile(stem + ".json")
				if err := errors.Join(err1, err2, json.Unmarshal(text, &want), model.UnmarshalBinary(file)); err != nil {
					t.Fatal(err)
				}
				got := answerOf(t, model)
				if !slices.Equal(got.Columns, want.Columns) || !identical(got.Bandwidth, want.Bandwidth) || got.RMSE != want.RMSE ||
					!within(rounding, got.Predictions, want.Predictions) {
					t.Errorf("got %v, want %v", got, want)
				}
				if !testing.Short() {
					bounds(t, model, 0.9)
				}
			})
		}
	}
}

func writeGolden(t *testing.T, stem, name string) {
	model := named(name).fit(t, mixed(rows))
	text, err := json.Marshal(answerOf(t, model))
	err = errors.Join(err, os.MkdirAll(filepath.Dir(stem), 0o777),
		os.WriteFile(stem+".model", save(t, model), 0o666), os.WriteFile(stem+".json", append(text, '\n'), 0o666))
	if err != nil {
		t.Fatal(err)
	}
}
