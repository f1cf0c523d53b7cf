package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/series"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/estim/forecast"
)

type forecastCommand struct {
	Path     string      `arg:"" name:"data" help:"The table, a row for each period, or - for standard input."`
	Methods  []string    `default:"krr" placeholder:"M" help:"Some of ${methods} (default: krr). The benchmarks always run."`
	Horizon  []count     `placeholder:"H" help:"How many periods ahead (default: 1)."`
	Window   windowSize  `placeholder:"N|expanding" help:"Fit to the last N periods, or to all so far (default: all, up to 500)."`
	Lags     count       `placeholder:"K" help:"How many recent values of each series to use (default: 4, or fewer for a short table)."`
	From     string      `placeholder:"DATE" help:"The first origin (default: when the window is full, or half way)."`
	To       string      `placeholder:"DATE" help:"The last origin (default: the target's last row)."`
	Retune   count       `placeholder:"N" help:"Tune again every N periods (default: a tenth of the window)."`
	Season   count       `placeholder:"N" help:"The periods in a cycle, or 1 for none (default: from the dates)."`
	Interval probability `placeholder:"P" help:"The level of the forecasts' intervals (default: 0.9)."`
	Out      string      `placeholder:"CSV" help:"Write every dated forecast to this file, or with - to standard output."`
	Report   string      `placeholder:"PAGE" help:"Write a page of charts to this HTML file."`
	JSON     bool        `help:"Print the results as JSON."`
	Memory   byteSize    `placeholder:"SIZE" help:"The most memory that a window or a fit may take (default: 2GiB)."`

	Lineup lineupFlags `embed:""`

	Target     string   `group:"data" placeholder:"COL" help:"The series to forecast (default: the last)."`
	Columns    []string `group:"data" placeholder:"COL" help:"The other series to use (default: all). The target alone means its own lags only."`
	Exclude    []string `group:"data" placeholder:"COL" help:"Columns to leave out."`
	DateColumn []string `group:"data" placeholder:"COL" help:"The column of dates, its parts as in year,month, or none (default: detected)."`
	IgnoreGaps bool     `group:"data" help:"Take the rows as consecutive even if dates are missing, as market holidays are."`
	Seed       uint64   `group:"data" placeholder:"N" help:"The source of the folds that tuning uses (default: 0)."`

	Reading readFlags `embed:""`
}

func (*forecastCommand) Help() string {
	return `Methods are backtested beside an autoregression (ar), exponential smoothing, the no-change forecast and principal components (pc).

Examples:

	kernreg forecast sales.csv --target revenue --horizon 1,3,12
	kernreg forecast sales.csv --methods krr,lasso --out forecasts.csv
	kernreg forecast fredmd.csv --target INDPRO --window 120 --from 1970-01-01`
}

// A windowSize is a flag that is a count, or the word expanding.
type windowSize int

func (w *windowSize) UnmarshalText(text []byte) error {
	if string(text) == "expanding" {
		*w = forecast.Expanding
	} else if (*count)(w).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is neither a whole number from 1 up nor the word expanding", text)
	}
	return nil
}

func (c *forecastCommand) Run(s *session) error {
	f, err := c.forecaster(s)
	if err != nil {
		return err
	}
	if c.Out == "-" && c.JSON {
		return errors.New("--json and --out - both want standard output; give --out a file")
	} else if c.Out != "-" {
		if err := s.checkOutput("--out", c.Out, c.Path); err != nil {
			return err
		}
	}
	if err := s.checkReport(c.Report, c.Out, c.Path); err != nil {
		return err
	}
	set, err := c.read(s)
	if err != nil {
		return err
	}
	if f.From, f.To, err = c.origins(set); err != nil {
		return err
	}
	result, err := f.Run(s.ctx, set.Table)
	if err != nil {
		s.note(set.Notes...) // how the file was read may be the cause
		return err
	}
	result.Notes = slices.Concat(set.Notes, result.Notes)
	if c.Season > 1 && result.Season == 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s does not clearly repeat every %d rows, or has too few such cycles to tell, so the last forecast has no season.", result.Target, c.Season))
	}

	if err := c.report(s, result); err != nil {
		return err
	}
	if err := c.print(s, result, set); err != nil {
		return err
	}
	if len(f.Methods) > 0 && !slices.ContainsFunc(result.Backtests, func(b forecast.Backtest) bool {
		return slices.ContainsFunc(b.Scores, func(s forecast.Score) bool { return !s.Benchmark })
	}) {
		return errors.New("every method but the benchmarks failed")
	}
	return nil
}

func (c *forecastCommand) forecaster(s *session) (forecast.Forecaster, error) {
	f := forecast.Forecaster{
		Window: int(c.Window), Lags: int(c.Lags), Retune: int(c.Retune), Level: float64(c.Interval),
		MaxMemory: int64(c.Memory), Progress: s.progress,
	}
	for _, h := range c.Horizon {
		f.Horizons = append(f.Horizons, int(h))
	}
	benchmarks := []string{forecast.Autoregression, forecast.Smoothing, forecast.NoChange, forecast.PrincipalComponents}
	names := slices.DeleteFunc(slices.Clone(c.Methods), func(name string) bool { return slices.Contains(benchmarks, name) })
	contenders, err := c.Lineup.lineup(names, settings{Seed: c.Seed, Workers: 1, MaxMemory: int64(c.Memory)})
	for _, m := range contenders {
		f.Methods = append(f.Methods, m.forecastMethod())
	}
	return f, err
}

// forecastMethod returns m with the means to carry its tuning to neighbouring windows.
func (m contender) forecastMethod() forecast.Method {
	if m.name == "krr" {
		return forecast.KernelRidge(m.label, m.settings.krr())
	}
	refit := func(tuned estim.Summary) estim.FitFunc { return m.build(m.settings.fixedAt(tuned)) }
	return forecast.Method{Name: m.label, Fit: m.build(m.settings), Refit: refit}
}

func (c *forecastCommand) read(s *session) (*series.Set, error) {
	opts, err := c.Reading.options()
	if err != nil {
		return nil, err
	}
	file, err := s.openTable(c.Path, c.Reading, true)
	if err != nil {
		return nil, err
	}
	set, err := series.Read(s.ctx, file, series.Choice{
		Target: c.Target, Columns: c.Columns, Exclude: c.Exclude, Date: c.DateColumn, Order: opts.Dates, IgnoreGaps: c.IgnoreGaps,
	})
	if err == nil && c.Season > 0 {
		set.Season = int(c.Season)
	}
	return set, err
}

// origins returns --from and --to as rows, or 0 where they are not given.
func (c *forecastCommand) origins(set *series.Set) (from, to int, err error) {
	rows := len(set.Target.Values)
	if c.From != "" {
		if from, _, err = set.Calendar.Rows(c.From); err != nil {
			return 0, 0, fmt.Errorf("--from: %w", err)
		} else if from >= rows {
			return 0, 0, fmt.Errorf("--from: the table ends at %s, before %s", set.Label(rows-1), c.From)
		}
		from = max(from, 1) // the first row has no past, and 0 would mean the default
	}
	if c.To != "" {
		if _, to, err = set.Calendar.Rows(c.To); err != nil {
			return 0, 0, fmt.Errorf("--to: %w", err)
		} else if to < 1 {
			return 0, 0, fmt.Errorf("--to: the table starts at %s, which leaves nothing to fit to by %s", set.Label(0), c.To)
		} else if to < from {
			return 0, 0, errors.New("--to comes before --from")
		}
	}
	return from, to, nil
}

// print writes the file before standard output, where a closed pipe ends the process.
func (c *forecastCommand) print(s *session, result *forecast.Result, set *series.Set) error {
	csv := func(w io.Writer) error {
		_, err := w.Write(forecastCSV(result))
		return err
	}
	if c.Out == "-" {
		s.note(result.Notes...)
		for _, b := range result.Backtests {
			s.warn(absenceLines("failed at horizon "+strconv.Itoa(b.Horizon), absences(b.Failed, 0))...)
		}
		return csv(s.stdout)
	}
	if c.Out != "" {
		if err := s.writeFile(c.Out, csv); err != nil {
			return err
		}
	}
	if c.JSON {
		return s.printJSON(newForecastJSON(result))
	}
	return s.print(forecastText(result, set))
}
