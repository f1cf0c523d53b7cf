package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kernreg/kernreg/bench/internal/suite"
)

func init() {
	suite.Register(suite.Case{ID: "footprint", Work: "what loading and predicting add to a binary (aims: 1 MB, 1 ms)", Run: measureFootprint})
}

// measureFootprint compares two programs in testdata, which differ only in using the library.
func measureFootprint(b *suite.Bench) error {
	model, err := givenRidge.Fit(b.Ctx, smoothData(1000, ridgeColumns, 1))
	if err != nil {
		return err
	}
	file, err := model.MarshalBinary()
	if err != nil {
		return err
	}
	saved := filepath.Join(b.Peers.Dir(), "footprint.model")
	if err := os.WriteFile(saved, file, 0o666); err != nil {
		return err
	}
	var rows []string
	for _, program := range []string{"bare", "embedded"} {
		row := program
		var binary string
		for _, flags := range []string{"-ldflags=", "-ldflags=-s -w"} {
			if binary, err = buildProgram(b, "bench/testdata/"+program, flags); err != nil {
				return err
			}
			info, err := os.Stat(binary)
			if err != nil {
				return err
			}
			row += fmt.Sprintf("\t%.0f kB", float64(info.Size())/1e3)
		}
		var inits, loads []float64
		for range 51 {
			initial, load, err := startUp(b, binary, saved)
			if err != nil {
				return err
			}
			inits, loads = append(inits, initial), append(loads, load)
		}
		rows = append(rows, row+"\t"+quantiles(inits, 0.5)+"\t"+quantiles(loads, 0.5))
	}
	b.Table(fmt.Sprintf("program\tsize\tstripped\tpackage initialisation\tloading %d kB and predicting", len(file)/1000), rows...)
	return nil
}

// startUp returns the seconds that a program's packages took to initialise, and those that it prints.
func startUp(b *suite.Bench, binary, model string) (initial, load float64, err error) {
	run := exec.CommandContext(b.Ctx, binary, model)
	run.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	out, err := run.CombinedOutput()
	if err != nil {
		return 0, 0, fmt.Errorf("%w: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		var name string
		var at, took float64
		if _, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock", &name, &at, &took); err == nil {
			initial += took / 1000
		} else if _, err := fmt.Sscan(line, &load); err != nil {
			return 0, 0, fmt.Errorf("%q: %w", line, err)
		}
	}
	return initial, load, nil
}
