package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/report"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/series"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/layout"
	"github.com/kernreg/kernreg/internal/work"
)

type compareCommand struct {
	Path    string   `arg:"" name:"data" help:"The table, or - for standard input."`
	Methods []string `placeholder:"M" help:"Some of ${methods} (default: all that suit the table)."`
	Folds   count    `placeholder:"K" help:"The number of folds (default: 10; 5 from 1,000 rows, 3 from 5,000)."`
	Report  string   `placeholder:"PAGE" help:"Write a page of charts to this HTML file."`
	JSON    bool     `help:"Print the ranking as JSON."`
	Memory  byteSize `placeholder:"SIZE" help:"The most memory that the fits may take, such as 8GB (default: 2GiB)."`

	Lineup lineupFlags `embed:""`
	Data   dataFlags   `embed:""`
}

func (*compareCommand) Help() string {
	return `Every method meets the same folds, and is scaled and tuned inside each.

Examples:

	kernreg compare data.csv --target price
	kernreg compare data.csv --methods krr,lasso,pls --folds 5 --json
	kernreg compare visits.csv --group patient`
}

func (c *compareCommand) Run(s *session) error {
	names := slices.DeleteFunc(slices.Clone(c.Methods), func(name string) bool { return name == estim.Baseline })
	if len(c.Methods) == 0 {
		names = methodNames()
	}
	contenders, err := c.Lineup.lineup(names, settings{Seed: c.Data.Seed})
	if err != nil {
		return err
	}
	if err := s.checkReport(c.Report, "", c.Path); err != nil {
		return err
	}
	set, err := s.openData(c.Path, c.Data, c.Memory)
	if err != nil {
		return err
	}
	data, err := set.Load(s.ctx)
	if err != nil {
		return err
	}

	limits := work.Limits{MaxMemory: int64(c.Memory)}
	folds := cmp.Or(int(c.Folds), defaultFolds(len(data.Y)))
	atOnce := fitsAtOnce(data, limits)
	var candidates []estim.Candidate
	skipped := []absence{}
	for _, m := range contenders {
		if why := unsuitable(m.name, data); why != "" && len(c.Methods) == 0 {
			skipped = append(skipped, absence{Method: m.label, Reason: why})
			continue
		}
		if m.name == "krr" && len(c.Methods) == 0 && len(data.Y) > surveyRows {
			m.settings.Rank = surveyRank
			set.Notes = append(set.Notes, fmt.Sprintf("To save time, %s was held to rank %d. Named in --methods, it runs as in fit, and may do better.", m.label, surveyRank))
		}
		m.settings.Workers, m.settings.MaxMemory = max(1, runtime.GOMAXPROCS(0)/atOnce), limits.Memory()
		candidates = append(candidates, estim.Candidate{Name: m.label, Fit: m.build(m.settings)})
	}
	cv := estim.CrossValidation{Folds: folds, Seed: c.Data.Seed, Workers: atOnce, Progress: s.progress}
	result, err := cv.Compare(s.ctx, data, candidates...)
	if err != nil {
		s.note(set.Notes...) // rows that were left out may be the cause
		return err
	}

	warnings := []string{}
	if column, ok := series.Dated(set.File(), set.Target); ok {
		warnings = append(warnings, fmt.Sprintf("The rows are a time series, dated by %s. Random folds let a method see the periods on both sides of "+
			"the one it predicts, so these errors are likely too low, and even unrelated series can seem to predict each other. "+
			"To rank methods on later periods, use kernreg forecast.", table.Quote(column)))
	}
	if err := c.report(s, result, data, skipped, warnings, set.Notes); err != nil {
		return err
	}
	if c.JSON {
		err = s.printJSON(newComparisonJSON(result, data, skipped, warnings, set.Notes))
	} else {
		err = s.print(comparisonText(result, data, skipped, warnings, set.Notes))
	}
	if err == nil && len(candidates) > 0 && len(result.Failed) == len(candidates) {
		return errors.New("every method failed")
	}
	return err
}

// Kernel methods take time as the square or cube of the rows. Past surveyRows, a
// comparison of all methods drops the local ones and holds kernel ridge to surveyRank.
const (
	surveyRows = 7500
	surveyRank = 1000
)

// defaultFolds gives a larger table fewer folds. Each costs more, and every row is
// still scored, by a fit that has rows to spare.
func defaultFolds(rows int) int {
	switch {
	case rows < 1000:
		return 10
	case rows < 5000:
		return 5
	}
	return 3
}

// fitsAtOnce returns how many fits can run side by side within the memory limit,
// allowing each a kernel matrix, its inverse and some copies of the table. It must
// not lower a fit's own limit, which would make results depend on the cores.
func fitsAtOnce(data estim.Data, limits work.Limits) int {
	rows, terms := float64(len(data.Y)), float64(countTerms(data))
	each := 8 * (2*rows*rows + 8*rows*terms)
	return int(max(1, min(float64(limits.Goroutines()), float64(limits.Memory())/each)))
}

// countTerms returns the number of slopes in a straight line through data.
func countTerms(data estim.Data) (terms int) {
	for _, column := range data.Columns {
		terms += max(1, len(column.Levels)-1)
	}
	return terms
}

// unsuitable says why a method has no chance on data, or would take far longer than
// the others. It returns "" for a method that is worth trying.
func unsuitable(method string, data estim.Data) string {
	rows, columns, terms := len(data.Y), len(data.Columns), countTerms(data)
	mostColumns := map[string]int{"nw": 20, "local-linear": 10, "local-quadratic": 4}
	switch most, local := mostColumns[method]; {
	case local && columns > most:
		return fmt.Sprintf("neighbours are too far apart in more than %d columns", most)
	case local && columns > 1 && rows > surveyRows:
		return fmt.Sprintf("it takes too long with several columns and more than %s rows", layout.Count(surveyRows))
	case (method == "ols" || method == "backward") && 5*(terms+2) > 4*rows:
		return fmt.Sprintf("a fold leaves too few rows to fit %d coefficients without a penalty", terms+1)
	case method == "best-subset" && terms > 32:
		return "its searches take too long with more than 32 terms"
	}
	return ""
}

type comparisonJSON struct {
	Target   string      `json:"target"`
	Rows     int         `json:"rows"`
	Folds    int         `json:"folds"`
	Methods  []scoreJSON `json:"methods"`
	Failed   []absence   `json:"failed"`
	Skipped  []absence   `json:"skipped"`
	Warnings []string    `json:"warnings"`
	Notes    []string    `json:"notes"`
}

type scoreJSON struct {
	Method    string  `json:"method"`
	RMSE      number  `json:"cv_rmse"`
	StdErr    number  `json:"cv_se"`
	Tied      bool    `json:"tied_with_best"`
	BeatsMean bool    `json:"beats_mean"`
	Seconds   float64 `json:"seconds"`
}

func newComparisonJSON(c *estim.Comparison, data estim.Data, skipped []absence, warnings, notes []string) comparisonJSON {
	out := comparisonJSON{
		Target: data.Target, Rows: c.Rows, Folds: c.Folds,
		Failed: absences(c.Failed, 0), Skipped: skipped, Warnings: warnings, Notes: append([]string{}, notes...),
	}
	for _, s := range c.Scores {
		out.Methods = append(out.Methods, scoreJSON{s.Method, number(s.RMSE), number(s.StdErr), s.Tied, s.BeatsMean, s.Elapsed.Seconds()})
	}
	return out
}

func comparisonText(c *estim.Comparison, data estim.Data, skipped []absence, warnings, notes []string) string {
	title := fmt.Sprintf("Predicting %s: %d-fold cross-validation on %s rows", layout.Plain(data.Target), c.Folds, layout.Count(int64(c.Rows)))
	if len(data.Groups) > 0 {
		title += ", with groups kept whole"
	}
	baseline := estim.ErrorEstimate{MeanRMSE: c.Scores[slices.IndexFunc(c.Scores, func(s estim.Score) bool { return s.Method == estim.Baseline })].RMSE}
	rows := [][]string{{"method", "RMSE", "std. error", "R²"}}
	var tied []string
	for i, s := range c.Scores {
		var remarks []string
		if i == 0 {
			remarks = append(remarks, "best")
		} else if s.Tied {
			remarks, tied = append(remarks, "can't be told from the best"), append(tied, s.Method)
		}
		if !s.BeatsMean && s.Method != estim.Baseline {
			remarks = append(remarks, "not clearly better than the mean")
		}
		rows = append(rows, []string{
			s.Method, layout.Number(s.RMSE, 4), layout.Number(s.StdErr, 2), fmt.Sprintf("%.3f", baseline.R2(s.RMSE)), strings.Join(remarks, "; "),
		})
	}

	best := c.Scores[0]
	verdict := best.Method + " is clearly the best."
	if doubt := report.Doubt(data, c); doubt != "" {
		verdict = doubt
	} else if len(tied) > 0 {
		verdict = fmt.Sprintf("%s has the lowest error, but these rows can't tell it from %s.", best.Method, strings.Join(tied, ", "))
	} else if len(warnings) > 0 {
		verdict = best.Method + " has the lowest error on random folds."
	}
	conclusion := []string{layout.Paragraph("", verdict)}
	for _, warning := range warnings {
		conclusion = append(conclusion, layout.Paragraph("Warning: ", warning))
	}
	if len(skipped) > 0 {
		notes = append([]string{"--methods runs any method that it names."}, notes...)
	}
	return paragraphs([]string{title}, []string{layout.Table("lrrrl", rows)}, conclusion,
		slices.Concat(absenceLines("failed", absences(c.Failed, 0)), absenceLines("was not run", skipped), noteLines(notes)))
}
