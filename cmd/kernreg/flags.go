package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
)

// readFlags settle what a table's file leaves open. Every subcommand that reads one embeds them.
type readFlags struct {
	Encoding  string `group:"reading" placeholder:"NAME" help:"A web name such as windows-1252 (default: UTF-8, or what a byte order mark says)."`
	Delimiter string `group:"reading" placeholder:"NAME" help:"comma, semicolon, tab, space, or one character (default: detected)."`
	Decimal   string `group:"reading" placeholder:"MARK" help:"point or comma (default: detected)."`
	Header    *int   `group:"reading" placeholder:"LINE" help:"The line that names the columns, or 0 if none does (default: detected)."`
	Dates     string `group:"reading" placeholder:"ORDER" help:"dmy or mdy, for dates such as 01/02/2024 (default: detected)."`
}

func (r readFlags) options() (table.Options, error) {
	marks := map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}
	delimiters := map[string]byte{"": 0, "comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' '}
	orders := map[string]table.DateOrder{"": table.UnknownOrder, "dmy": table.DayFirst, "mdy": table.MonthFirst}

	opts := table.Options{Encoding: r.Encoding, Header: r.Header}
	var ok bool
	if opts.Decimal, ok = marks[r.Decimal]; !ok {
		return opts, fmt.Errorf("--decimal: %q is neither point nor comma", r.Decimal)
	}
	if opts.Dates, ok = orders[r.Dates]; !ok {
		return opts, fmt.Errorf("--dates: %q is neither dmy nor mdy", r.Dates)
	}
	if opts.Delimiter, ok = delimiters[r.Delimiter]; !ok {
		if len(r.Delimiter) != 1 || !strings.ContainsAny(r.Delimiter, ",;\t |:~^!@&*/\\") {
			return opts, fmt.Errorf("--delimiter: %q is not comma, semicolon, tab, space, or a sign such as | or ~ by itself", r.Delimiter)
		}
		opts.Delimiter = r.Delimiter[0]
	}
	if r.Header != nil && *r.Header < 0 {
		return opts, errors.New("--header: lines count from 1, and 0 means that there is no header")
	}
	return opts, nil
}

// openTable opens a table until the session ends. With once, it may be scanned only once.
func (s *session) openTable(path string, flags readFlags, once bool) (*table.File, error) {
	opts, err := flags.options()
	if err != nil {
		return nil, err
	}
	opts.Once = once
	f, err := table.Open(s.ctx, path, s.stdin, opts)
	if err == nil {
		s.tables = append(s.tables, f)
	}
	return f, err
}

// dataFlags choose the data to fit.
type dataFlags struct {
	Target      string   `group:"data" placeholder:"COL" help:"The column to predict (default: the last)."`
	Columns     []string `group:"data" placeholder:"COL" help:"The predictors (default: all others but dates and identifiers)."`
	Exclude     []string `group:"data" placeholder:"COL" help:"Columns to leave out."`
	Weights     string   `group:"data" placeholder:"COL" help:"The rows' weights."`
	Group       string   `group:"data" placeholder:"COL" help:"Labels repeated measurements of one unit, which are held out together."`
	Categorical []string `group:"data" placeholder:"COL" help:"Columns whose values are categories, as text columns are."`
	Ordered     []string `group:"data" placeholder:"COL" help:"Categories with an order, which COL=LOW:MID:HIGH spells out."`
	Seed        uint64   `group:"data" placeholder:"N" help:"The source of folds and subsets (default: 0)."`

	Reading readFlags `embed:""`
}

// openData reads a table once. The set loads it, within memory, or reads it again in batches.
func (s *session) openData(path string, flags dataFlags, memory byteSize) (*dataset.Set, error) {
	f, err := s.openTable(path, flags.Reading, false)
	if err != nil {
		return nil, err
	}
	choice := dataset.Choice{
		Target: flags.Target, Weights: flags.Weights, Group: flags.Group, Columns: flags.Columns,
		Exclude: flags.Exclude, Categorical: flags.Categorical, Ordered: flags.Ordered,
	}
	return dataset.Open(s.ctx, f, choice, work.Limits{MaxMemory: int64(memory), Progress: s.progress})
}

// A byteSize is a flag such as 500MB or 8GiB.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	units := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	}
	lower := strings.ToLower(string(text))
	digits := strings.TrimRight(lower, "kmgtib")
	v, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if v *= units[lower[len(digits):]]; err != nil || !(v >= 1 && v < 1<<62) {
		return fmt.Errorf("%q is not a size such as 500MB or 8GiB", text)
	}
	*b = byteSize(v)
	return nil
}

// A count is a flag that is a whole number from 1 up, or 0 if it is not given.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1 up", text)
	}
	*c = count(n)
	return nil
}

// A param is a flag that is a finite number, which may be 0, or is not given.
type param struct{ estim.Param }

func (p *param) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Errorf("%q is not a finite number", text)
	}
	p.Param = estim.Fixed(v)
	return nil
}

// A probability is a flag between 0 and 1, or 0 if it is not given.
type probability float64

func (p *probability) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || !(v > 0 && v < 1) {
		return fmt.Errorf("%q is not between 0 and 1; 90%% is 0.9", text)
	}
	*p = probability(v)
	return nil
}

// bandwidths is a flag that is a list of numbers, or the word shared.
type bandwidths struct {
	values []float64
	shared bool
}

func (b *bandwidths) UnmarshalText(text []byte) error {
	if *b = (bandwidths{shared: string(text) == "shared"}); b.shared {
		return nil
	}
	for field := range strings.SplitSeq(string(text), ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			return fmt.Errorf("%q is not a number; give one for all columns, one for each, or the word shared", field)
		}
		b.values = append(b.values, v)
	}
	return nil
}

// neighbors is a flag that is a count, or the word auto.
type neighbors struct {
	count count
	auto  bool
}

func (n *neighbors) UnmarshalText(text []byte) error {
	if *n = (neighbors{auto: string(text) == "auto"}); n.auto || n.count.UnmarshalText(text) == nil {
		return nil
	}
	return fmt.Errorf("%q is neither a whole number from 1 up nor the word auto", text)
}
