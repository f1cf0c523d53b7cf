package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/output"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
)

// A session is what every subcommand runs in: its streams, its open tables and its
// line of progress.
type session struct {
	ctx            context.Context
	stdin          io.Reader
	stdout, stderr io.Writer
	meter          *output.Meter // nil unless stderr is a terminal
	tables         []*table.File
}

func newSession(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) *session {
	s := &session{ctx: ctx, stdin: stdin, stdout: stdout, stderr: stderr}
	if isTerminal(stderr) {
		s.meter = output.NewMeter(stderr)
	}
	return s
}

func (s *session) close() {
	s.meter.Close()
	for _, f := range s.tables {
		_ = f.Close() // it was only read
	}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// progress is the callback for any long work.
func (s *session) progress(p estim.Progress) { s.meter.Report(p) }

// print writes a result, and a line end, to standard output.
func (s *session) print(text string) error {
	s.meter.Clear()
	_, err := io.WriteString(s.stdout, text+"\n")
	return err
}

// printJSON writes a result to standard output as JSON.
func (s *session) printJSON(result any) error {
	s.meter.Clear()
	encoder := json.NewEncoder(s.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// A number is a float64 that JSON can always hold: NaN is null, and an infinity the
// largest finite number.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(max(-math.MaxFloat64, min(float64(n), math.MaxFloat64)))
}

// note writes each text to standard error as a note, and warn as a warning.
func (s *session) note(texts ...string) { s.remark("Note: ", texts) }
func (s *session) warn(texts ...string) { s.remark("Warning: ", texts) }

func (s *session) remark(lead string, texts []string) {
	s.meter.Clear()
	for _, text := range texts {
		if isTerminal(s.stderr) {
			fmt.Fprintln(s.stderr, layout.Paragraph(lead, text))
		} else {
			fmt.Fprintln(s.stderr, lead+layout.Plain(text)) // a line each, for logs and grep
		}
	}
}

// checkOutput returns an error if the path that flag names, if it names one, can't be
// written or is one of the inputs. Call it before the work.
func (s *session) checkOutput(flag, path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if path == "-" {
		return fmt.Errorf("%s needs the name of a file", flag)
	}
	var infos []fs.FileInfo
	for _, input := range inputs {
		info, err := os.Stat(input)
		if file, ok := s.stdin.(*os.File); ok && input == "-" {
			info, err = file.Stat()
		}
		if err == nil {
			infos = append(infos, info)
		}
	}
	if err := output.Check(path, infos...); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// writeFile writes path whole or not at all.
func (s *session) writeFile(path string, write func(io.Writer) error) error {
	return output.WriteFile(s.ctx, path, write)
}

var errStrict = errors.New("--strict makes a warning a failure")

// explain words an error of the library in terms of flags.
func explain(err error) string {
	text := err.Error()
	if bad, ok := errors.AsType[*estim.ParamError](err); ok {
		text = strings.Replace(text, bad.Error(), flagFor(bad.Param)+": "+bad.Problem, 1)
	}
	if _, ok := errors.AsType[*estim.MemoryError](err); ok {
		text += " (--memory sets the limit)"
	}
	return layout.Plain(text)
}

// flagFor returns the flag that sets an estimator's field: --no-scale for NoScale.
func flagFor(field string) string {
	switch field {
	case "Size":
		return "--components"
	case "Horizons":
		return "--horizon"
	case "MaxMemory":
		return "--memory"
	case "SharedBandwidth":
		return "--bandwidth shared"
	}
	flag := "-"
	for i, r := range field {
		if i == 0 || unicode.IsUpper(r) {
			flag += "-"
		}
		flag += string(unicode.ToLower(r))
	}
	return flag
}
