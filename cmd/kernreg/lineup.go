package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/linear"
	"github.com/kernreg/kernreg/internal/layout"
)

// lineupFlags vary kernel ridge where several methods run side by side.
type lineupFlags struct {
	Kernel []string `placeholder:"K" help:"Run krr with each of these kernels, such as gaussian,polynomial (default: tuned)."`
	Degree count    `placeholder:"D" help:"Of krr's polynomial kernel (default: tuned)."`
}

// A contender is a method with its settings, and the name that results list it under.
type contender struct {
	method
	label    string
	settings settings
}

// build replaces the method's advice to lower a size or a degree, which only fit has flags for.
func (m contender) build(s settings) estim.FitFunc {
	fit := m.method.build(s)
	return func(ctx context.Context, data estim.Data) (estim.Model, error) {
		model, err := fit(ctx, data)
		var problem string
		if bad, ok := errors.AsType[*estim.ParamError](err); ok && bad.Param == "Degree" && m.name != "krr" {
			problem = bad.Problem
		} else if errors.Is(err, linear.ErrSearchTooLarge) {
			problem = err.Error()
		} else {
			return model, err
		}
		cause, _, _ := strings.Cut(problem, "; ")
		return nil, fmt.Errorf("%s; name fewer columns with --columns, or another method, such as stepwise or lasso, with --methods", cause)
	}
}

// lineup returns the named methods, each once, but krr once for each kernel.
func (l lineupFlags) lineup(names []string, common settings) (all []contender, err error) {
	kernels := l.Kernel
	if len(kernels) == 0 {
		kernels = []string{""}
	} else if l.Degree > 0 && !slices.Contains(kernels, "polynomial") {
		return nil, errors.New("--degree is for the polynomial kernel, which --kernel does not list")
	}
	add := func(c contender) {
		if !slices.ContainsFunc(all, func(other contender) bool { return other.label == c.label }) {
			all = append(all, c)
		}
	}
	varied := false
	for _, name := range names {
		m, err := findMethod(name)
		if err != nil {
			return nil, fmt.Errorf("--methods: %w", err)
		}
		if m.name != "krr" {
			add(contender{m, m.name, common})
			continue
		}
		varied = true
		for _, kernel := range kernels {
			c := contender{m, m.name, common}
			if c.settings.Kernel = kernel; kernel == "" || kernel == "polynomial" {
				c.settings.Degree = l.Degree
			}
			if err := m.check(c.settings, nil); err != nil {
				return nil, err
			}
			if len(kernels) > 1 {
				c.label += "-" + kernel
			}
			add(c)
		}
	}
	if !varied && (len(l.Kernel) > 0 || l.Degree > 0) {
		return nil, errors.New("--kernel and --degree are for krr, which --methods does not list")
	}
	return all, nil
}

// An absence is a method without a result, and the reason.
type absence struct {
	Method  string `json:"method"`
	Horizon int    `json:"horizon,omitempty"`
	Reason  string `json:"reason"`
}

// absences is never nil, so that JSON has an array.
func absences(failed []estim.Failure, horizon int) []absence {
	all := []absence{}
	for _, f := range failed {
		all = append(all, absence{f.Method, horizon, explain(f.Err)})
	}
	return all
}

// absenceLines returns a paragraph for each method, such as "ols failed: …".
func absenceLines(verb string, all []absence) (lines []string) {
	for _, a := range all {
		lines = append(lines, layout.Paragraph("", fmt.Sprintf("%s %s: %s.", a.Method, verb, a.Reason)))
	}
	return lines
}

// noteLines returns notes as a summary lays them out.
func noteLines(notes []string) (lines []string) {
	for _, note := range notes {
		lines = append(lines, layout.Paragraph("Note: ", note))
	}
	return lines
}

// paragraphs joins blocks of lines, with an empty line after each but the last.
func paragraphs(blocks ...[]string) string {
	var texts []string
	for _, lines := range blocks {
		if len(lines) > 0 {
			texts = append(texts, strings.Join(lines, "\n"))
		}
	}
	return strings.Join(texts, "\n\n")
}
