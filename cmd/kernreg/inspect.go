package main

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/estim/local"
	"github.com/kernreg/kernreg/internal/layout"
)

type inspectCommand struct {
	Model string `arg:"" help:"A file that fit --out wrote."`
	JSON  bool   `help:"Print the description as JSON."`
}

func (*inspectCommand) Help() string {
	return "Examples:\n\n\tkernreg inspect price.model\n\tkernreg inspect price.model --json"
}

// columnJSON says what predict expects of a column.
type columnJSON struct {
	Name    string   `json:"name"`
	Min     *number  `json:"min,omitempty"`
	Max     *number  `json:"max,omitempty"`
	Levels  []string `json:"levels,omitempty"`
	Ordered bool     `json:"ordered,omitempty"`
}

func (c *inspectCommand) Run(s *session) error {
	model, err := s.loadModel(c.Model)
	if err != nil {
		return err
	}
	schema, result := model.Schema(), newSummaryJSON(model.Summary())
	rows := [][]string{{"Column", "Values in training"}}
	for j := range schema.Len() {
		col := columnJSON{Name: schema.Name(j), Levels: dataset.Levels(schema, j), Ordered: schema.Ordered(j)}
		values := table.List(col.Levels)
		if lo, hi := schema.Range(j); col.Levels == nil {
			col.Min, col.Max = new(number(lo)), new(number(hi))
			values = layout.Number(lo, 6) + " to " + layout.Number(hi, 6)
		} else if col.Ordered {
			values += ", in that order"
		}
		result.Schema, rows = append(result.Schema, col), append(rows, []string{col.Name, values})
	}
	if c.JSON {
		return s.printJSON(result)
	}
	return s.print(model.Summary().String() + "\n\n" + layout.Table("ll", rows))
}

// loadModel reads the model file at path, or on standard input if path is "-".
func (s *session) loadModel(path string) (estim.Model, error) {
	source := s.stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		source = f
	}
	// The first bytes tell a table, which may be huge, from a model.
	var file bytes.Buffer
	if _, err := file.ReadFrom(io.LimitReader(source, 64)); err != nil {
		return nil, err
	}
	if _, err := estim.FileKind(file.Bytes()); errors.Is(err, estim.ErrNotModelFile) {
		return nil, fmt.Errorf("%s: %w; name the one that fit --out wrote, before any table", path, err)
	}
	if _, err := file.ReadFrom(source); err != nil {
		return nil, err
	}

	kind, err := estim.FileKind(file.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	model, known := map[estim.Kind]interface {
		estim.Model
		encoding.BinaryUnmarshaler
	}{estim.KindKRR: new(krr.Model), estim.KindLocal: new(local.Model), estim.KindLinear: new(linear.Model)}[kind]
	if !known {
		return nil, fmt.Errorf("%s: %w, %q, which this command does not read", path, estim.ErrFileKind, kind)
	}
	if err := model.UnmarshalBinary(file.Bytes()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

type versionCommand struct{}

func (versionCommand) Run(s *session) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return s.print(fmt.Sprintf("kernreg %s, %s, %s/%s\ninstruction set: %v", version, runtime.Version(), runtime.GOOS, runtime.GOARCH, asm.ISA()))
}
