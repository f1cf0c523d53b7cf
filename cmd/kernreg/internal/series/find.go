package series

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

// A nameSet matches folded names of columns.
type nameSet []string

func (n nameSet) has(name string) bool { return slices.Contains(n, table.Fold(name)) }

var (
	yearNames    = nameSet{"year", "yr", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar"}
	quarterNames = nameSet{"quarter", "qtr", "quartal", "trimestre", "kwartaal"}
	monthNames   = nameSet{"month", "monat", "mois", "mes", "mês", "mese", "maand"}
	monthShort   = nameSet{"mon", "mm"} // only beside a year, as mm is also a unit
	weekNames    = nameSet{"week", "wk", "woche", "semaine", "semana", "settimana"}
	dayNames     = nameSet{"day", "tag", "jour", "día", "dia", "giorno", "dag"}
	clockNames   = nameSet{"time", "ts", "epoch", "unixtime", "zeit"}

	// Columns with periodNames hold periods or a cycle of them; those with countNames may be measures.
	periodNames = slices.Concat(yearNames, quarterNames, monthNames, weekNames,
		nameSet{"period", "periode", "période", "periodo", "timeperiod", "season", "fiscalyear", "financialyear", "fiscalquarter"})
	countNames = slices.Concat(periodNames, dayNames, clockNames, nameSet{"t", "step", "hour"})

	dateName   = regexp.MustCompile(`(?i:(^|[\s_.-])(date|datetime|timestamp|sasdate|year.?month|yyyymm(dd)?|datum|fecha))$|[a-z]Date$`)
	timeOfDay  = regexp.MustCompile(`^\d\d?:\d\d`)
	partOfYear = regexp.MustCompile(`^[MQ]\d\d?$`)
	fourDigits = regexp.MustCompile(`\d{4}`)
)

// findDates returns the columns that together date a row, the largest unit first.
// They may prove unreadable, as rows whose order is unknown must be refused.
func findDates(f *table.File, taken func(column int) bool) ([]int, error) {
	find := func(match func(j int, col table.Column) bool) []int {
		for j, col := range f.Columns {
			if !taken(j) && len(col.Sample) > 0 && match(j, col) {
				return []int{j}
			}
		}
		return nil
	}
	named := func(names nameSet, more ...string) []int {
		names = slices.Concat(names, more)
		return find(func(_ int, col table.Column) bool { return names.has(col.Name) })
	}
	if dated := find(func(_ int, col table.Column) bool { return col.Kind == table.Date }); dated != nil {
		if strings.Contains(f.Columns[dated[0]].Sample[len(f.Columns[dated[0]].Sample)-1], ":") {
			return dated, nil
		}
		return append(dated, find(func(_ int, col table.Column) bool { return timeOfDay.MatchString(col.Sample[0]) })...), nil
	}
	dated := find(func(_ int, col table.Column) bool {
		return dateName.MatchString(col.Name) || isoWeek.MatchString(col.Sample[0])
	})
	year := named(yearNames)
	if year != nil {
		if month := named(monthNames, monthShort...); month != nil {
			return slices.Concat(year, month, find(func(_ int, col table.Column) bool {
				return col.Kind == table.Number && (dayNames.has(col.Name) || table.Fold(col.Name) == "dd")
			})), nil
		}
		parts := slices.Concat(named(weekNames), named(quarterNames, "q"), find(func(_ int, col table.Column) bool {
			return periodNames.has(col.Name) && partOfYear.MatchString(col.Sample[0])
		}))
		if parts != nil || dated == nil || distinct(sample(f.Columns[year[0]])) {
			return append(year, parts[:min(1, len(parts))]...), nil
		}
	}
	if dated != nil || len(f.Columns) == 1 {
		return dated, nil
	}

	// The rest is told by the cells, the surest sign first.
	signs := make([]sign, len(f.Columns))
	for j := range signs {
		signs[j] = signOf(f, j)
	}
	for _, wanted := range []sign{evenDates, namedCounter, periodLabels, countdown, risingCounter} {
		found := find(func(j int, _ table.Column) bool { return signs[j] == wanted })
		if found != nil && wanted == countdown {
			col := f.Columns[found[0]]
			return nil, f.Errorf(0, "column %s counts down from %s, and may be dates or a series; say which with --date-column %[1]s or --date-column none",
				table.Quote(col.Name), sample(col)[0])
		} else if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

// A sign is what suggests that a column holds the periods.
type sign int

const (
	noSign        sign = iota
	evenDates          // it reads as dates that mostly step evenly
	namedCounter       // it is a counter, and its name says so
	periodLabels       // it plainly labels the periods, in a form that is unknown or with many gaps
	countdown          // it falls by a fixed step, as years may, but so may a price
	risingCounter      // taking it for the periods moves no row
)

func signOf(f *table.File, j int) sign {
	col, index := f.Columns[j], dataset.Identifier(f, j)
	named := countNames.has(col.Name)
	leads := j == 0 || j == 1 && col.Kind == table.Text && dataset.Identifier(f, 0)
	if !named && !leads && col.Kind != table.Text || index && !col.Unnamed {
		return noSign
	}
	cells := sample(col)
	if len(cells) < 4 {
		return noSign
	}
	r, _, err := readDates(cells, col.Name, table.UnknownOrder)
	switch even := err == nil && r.mostlyEven(); {
	case even && !named && !index && !col.Placed && fallsSteadily(cells):
		if r, _, _ = readDates(cells, "date", table.UnknownOrder); r.style == years || r.Season > 1 && r.mostlyEven() {
			return countdown
		}
	case even && r.style != counters:
		return evenDates
	case even && named:
		return namedCounter
	case even && !index && slices.IsSorted(r.order):
		return risingCounter
	case periodNames.has(col.Name) && (distinct(cells) && strings.ContainsAny(cells[0], "0123456789") || fourDigits.MatchString(cells[0])),
		col.Kind == table.Text && leads && distinct(cells) && onePattern(cells) && !rising(cells):
		return periodLabels
	}
	return noSign
}

// sample returns a column's first cells of data.
func sample(col table.Column) []string {
	return slices.DeleteFunc(slices.Clone(col.Sample), table.IsCodeLabel)
}

// distinct reports whether nine in ten cells differ, which those of a cycle such as 1 to 12 don't.
func distinct(cells []string) bool {
	return 10*len(slices.Compact(slices.Sorted(slices.Values(cells)))) >= 9*len(cells)
}

// onePattern reports whether nine in ten cells have numbers in the same places among their words.
func onePattern(cells []string) bool {
	counts := map[string]int{}
	for _, cell := range cells {
		pattern := ""
		for _, token := range tokens.FindAllString(cell, -1) {
			if token[0]-'0' < 10 {
				pattern += "0"
			} else {
				pattern += "a"
			}
		}
		if counts[pattern]++; 10*counts[pattern] >= 9*len(cells) {
			return strings.Contains(pattern, "0")
		}
	}
	return false
}

// rising reports whether labels such as A9, A10 are in order, so that as periods they would move no row.
func rising(cells []string) bool {
	return slices.IsSortedFunc(cells, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

// fallsSteadily reports whether cells are numbers that all fall by the same step.
func fallsSteadily(cells []string) bool {
	step := number(cells[1]) - number(cells[0])
	for i := 2; i < len(cells); i++ {
		if !(math.Abs(number(cells[i])-number(cells[i-1])-step) < 1e-6) {
			return false
		}
	}
	return step < 0
}

// Dated reports whether the first rows of f are a time series: they have distinct dates
// that, but for holidays and the like, are evenly spaced. It returns the dates' column.
func Dated(f *table.File, target string) (column string, ok bool) {
	columns, err := findDates(f, func(j int) bool { return f.Columns[j].Name == target })
	if err != nil || columns == nil {
		return "", false
	}
	parts := make([][]string, len(columns))
	for k, j := range columns {
		if parts[k] = sample(f.Columns[j]); len(parts[k]) != len(parts[0]) {
			return "", false // empty cells have shifted the samples against each other
		}
	}
	cells := make([]string, len(parts[0]))
	for i := range cells {
		cells[i] = joinDate(f, columns, func(k int) string { return parts[k][i] })
	}
	// Where the day or the month could come first, either reading shows the spacing.
	r, _, _ := readDates(cells, f.Columns[columns[len(columns)-1]].Name, table.UnknownOrder)
	if r.Calendar == nil || r.style == counters || !r.mostlyEven() {
		return "", false
	}
	_, err = r.check(make([]int, len(cells)), true)
	return f.Columns[columns[0]].Name, err == nil
}
