package main

import (
	"strings"

	"github.com/kernreg/kernreg/estim"
)

// summaryJSON is what fit and inspect print. Scripts rely on its names.
type summaryJSON struct {
	Method  string   `json:"method"`
	Kernel  string   `json:"kernel,omitempty"`
	Target  string   `json:"target"`
	Rows    int64    `json:"rows"`
	Groups  int64    `json:"groups,omitempty"`
	Columns []string `json:"columns"`

	Bandwidth        []number          `json:"bandwidth,omitempty"`
	Lambda           *number           `json:"lambda,omitempty"`
	Details          map[string]number `json:"details,omitempty"`
	Tuned            []string          `json:"tuned,omitempty"`
	DegreesOfFreedom *number           `json:"degrees_of_freedom,omitempty"`

	Scheme   string  `json:"cv_scheme,omitempty"`
	RMSE     *number `json:"cv_rmse,omitempty"`
	R2       *number `json:"cv_r2,omitempty"`
	MeanRMSE *number `json:"mean_rmse,omitempty"`
	LineRMSE *number `json:"line_rmse,omitempty"`

	Relevance    []number     `json:"relevance,omitempty"`
	Effects      []effectJSON `json:"effects,omitempty"`
	Terms        []string     `json:"terms,omitempty"`
	Coefficients []number     `json:"coefficients,omitempty"`
	StdErrors    []*number    `json:"std_errors,omitempty"`
	Intercept    *number      `json:"intercept,omitempty"`

	Notes        []string            `json:"notes"`
	Warnings     []string            `json:"warnings"`
	WarningCodes []estim.WarningCode `json:"warning_codes"`

	Schema     []columnJSON `json:"schema,omitempty"`
	FitSeconds *float64     `json:"fit_seconds,omitempty"`
	ISA        string       `json:"isa,omitempty"`
}

type effectJSON struct {
	Column string  `json:"column"`
	Level  string  `json:"level,omitempty"`
	Value  number  `json:"value"`
	StdErr *number `json:"std_error,omitempty"`
}

func newSummaryJSON(s estim.Summary) summaryJSON {
	out := summaryJSON{
		Method: s.Method, Kernel: s.Kernel, Target: s.Target, Rows: s.Rows, Groups: s.Groups, Columns: s.Columns,
		Bandwidth: numbers(s.Bandwidth), Lambda: optional(s.Lambda), Details: map[string]number{}, Tuned: s.Tuned,
		DegreesOfFreedom: optional(s.DegreesOfFreedom), Relevance: numbers(s.Relevance), Intercept: optional(s.Intercept),
		Notes: append([]string{}, s.Notes...), Warnings: warningTexts(s), WarningCodes: []estim.WarningCode{},
	}
	for _, d := range s.Details {
		out.Details[strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(d.Name))] = number(d.Value)
	}
	if e := s.Error; e != nil {
		out.Scheme, out.RMSE, out.R2 = e.Scheme, new(number(e.RMSE)), new(number(e.R2(e.RMSE)))
		out.MeanRMSE, out.LineRMSE = new(number(e.MeanRMSE)), optional(e.LineRMSE)
	}
	for _, e := range s.Effects {
		out.Effects = append(out.Effects, effectJSON{e.Column, e.Level, number(e.Value), optional(e.StdErr)})
	}
	hasErrors := false
	for _, c := range s.Coefficients {
		out.Terms, out.Coefficients = append(out.Terms, c.Term()), append(out.Coefficients, number(c.Value))
		out.StdErrors, hasErrors = append(out.StdErrors, optional(c.StdErr)), hasErrors || optional(c.StdErr) != nil
	}
	if !hasErrors {
		out.StdErrors = nil
	}
	for _, w := range s.Warnings {
		out.WarningCodes = append(out.WarningCodes, w.Code)
	}
	return out
}

// warningTexts is never nil, so that JSON has an array.
func warningTexts(s estim.Summary) []string {
	texts := []string{}
	for _, w := range s.Warnings {
		texts = append(texts, w.Text)
	}
	return texts
}

func numbers(values []float64) []number {
	out := make([]number, len(values))
	for i, v := range values {
		out[i] = number(v)
	}
	return out
}

func optional(p estim.Param) *number {
	if v, set := p.Get(); set {
		return new(number(v))
	}
	return nil
}
