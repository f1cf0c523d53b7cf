package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/kernreg/kernreg/asm"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/krr"
	"github.com/kernreg/kernreg/internal/layout"
)

type fitCommand struct {
	Path   string   `arg:"" name:"data" help:"The table, or - for standard input."`
	Method string   `default:"krr" placeholder:"M" help:"One of ${methods} (default: krr)."`
	Out    string   `placeholder:"MODEL" help:"Save the model to this file."`
	Report string   `placeholder:"PAGE" help:"Write a page of charts to this HTML file."`
	JSON   bool     `help:"Print the summary as JSON."`
	Strict bool     `help:"If there is a warning, fail and save no model."`
	Memory byteSize `placeholder:"SIZE" help:"The most memory that the fit may take, such as 8GB (default: 2GiB)."`

	Settings settings  `embed:""`
	Data     dataFlags `embed:""`
}

func (*fitCommand) Help() string {
	return `Examples:

	kernreg fit data.csv --report fit.html
	kernreg fit data.csv --target price --exclude street --out price.model
	kernreg fit data.csv --kernel gaussian --bandwidth 1.5 --lambda 0.1
	kernreg fit data.csv --method local-linear --columns age --json
	kernreg fit visits.csv --group patient --ordered dose=low:mid:high`
}

func (c *fitCommand) Run(s *session, parsed *kong.Context) error {
	m, err := findMethod(c.Method)
	if err != nil {
		return fmt.Errorf("--method: %w", err)
	}
	if err := m.check(c.Settings, givenSettings(parsed)); err != nil {
		return err
	}
	if err := s.checkOutput("--out", c.Out, c.Path); err != nil {
		return err
	}
	if err := s.checkReport(c.Report, c.Out, c.Path); err != nil {
		return err
	}
	set, err := s.openData(c.Path, c.Data, c.Memory)
	if err != nil {
		return err
	}
	settings, err := c.settings(s, set)
	if err != nil {
		return err
	}

	started := time.Now()
	model, data, err := fit(s, m, settings, set)
	if err != nil {
		if _, refused := errors.AsType[*estim.MemoryError](err); refused && settings.Rank == krr.Exact {
			s.note("Without --rank exact, the fit would be low-rank, within the memory limit.")
		}
		s.note(set.Notes...) // rows or columns that were left out may be the cause
		return err
	}
	seconds := time.Since(started).Seconds()

	summary := model.Summary()
	summary.Notes = slices.Concat(set.Notes, summary.Notes)
	failed := c.Strict && len(summary.Warnings) > 0
	// Files come before standard output, where a closed pipe ends the process.
	if c.Out != "" && !failed {
		if err := saveModel(s, c.Out, model); err != nil {
			return err
		}
	}
	if err := c.report(s, m, settings, set, model, data); err != nil {
		return err
	}
	if err := c.print(s, summary, seconds); err != nil || !failed {
		return err
	}
	if c.Out != "" {
		return fmt.Errorf("%w, so %s was not written", errStrict, c.Out)
	}
	return errStrict
}

// fit returns the model, and the data that it was fitted to, unless those were streamed.
func fit(s *session, m method, settings settings, set *dataset.Set) (estim.Model, estim.Data, error) {
	if m.name == "krr" && streams(settings, set) {
		model, err := fitStream(s, settings, set)
		return model, estim.Data{}, err
	}
	data, err := set.Load(s.ctx)
	if err != nil {
		return nil, data, err
	}
	s.progress(estim.Progress{Stage: "fitting"})
	model, err := m.build(settings)(s.ctx, data)
	return model, data, err
}

// givenSettings returns the names of the flags on the command line that are settings.
func givenSettings(parsed *kong.Context) []string {
	var names []string
	for _, step := range parsed.Path {
		if flag := step.Flag; flag != nil && flag.Group != nil && flag.Group.Key == "settings" {
			names = append(names, flag.Name)
		}
	}
	return names
}

// settings completes the flags' settings, and spells their columns as the data do.
func (c *fitCommand) settings(s *session, set *dataset.Set) (settings, error) {
	out := c.Settings
	out.Diagnose, out.Seed, out.MaxMemory, out.Progress = true, c.Data.Seed, int64(c.Memory), s.progress
	out.Linear = nil
	for _, name := range c.Settings.Linear {
		j, err := set.Index(name)
		if err != nil {
			return out, fmt.Errorf("--linear: %w", err)
		}
		out.Linear = append(out.Linear, set.Columns[j].Name)
	}
	return out, nil
}

func saveModel(s *session, path string, model estim.Model) error {
	file, err := model.MarshalBinary()
	if err != nil {
		return err
	}
	return s.writeFile(path, func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	})
}

// print puts the summary on standard output, and then its warnings on standard error.
func (c *fitCommand) print(s *session, summary estim.Summary, seconds float64) error {
	defer s.warn(warningTexts(summary)...)
	if c.JSON {
		result := newSummaryJSON(summary)
		result.FitSeconds, result.ISA = &seconds, asm.ISA().String()
		return s.printJSON(result)
	}
	summary.Warnings = nil
	return s.print(fmt.Sprintf("%v\n\nFitted in %s s with %v instructions.", summary, layout.Number(seconds, 2), asm.ISA()))
}
