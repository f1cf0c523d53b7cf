package series

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/dataset"
	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

var (
	dateName  = regexp.MustCompile(`(?i:(^|[\s_.-])(date|datetime|timestamp|sasdate|year.?month|yyyymm(dd)?|datum|fecha))$|[a-z]Date$`)
	countName = regexp.MustCompile(`^(t|time|period|step|hour|day|week|month|quarter)$`)
	timeOfDay = regexp.MustCompile(`^\d\d?:\d\d`)
	isoWeek   = regexp.MustCompile(`^(\d{4})[ -]?[Ww](\d\d?)$`)
)

// findDates returns the columns that together date a row, the largest unit first.
func findDates(f *table.File, taken func(column int) bool) []int {
	find := func(match func(j int, col table.Column) bool) []int {
		for j, col := range f.Columns {
			if !taken(j) && len(col.Sample) > 0 && match(j, col) {
				return []int{j}
			}
		}
		return nil
	}
	named := func(names ...string) []int {
		return find(func(_ int, col table.Column) bool { return slices.Contains(names, table.Fold(col.Name)) })
	}
	if dated := find(func(_ int, col table.Column) bool { return col.Kind == table.Date }); dated != nil {
		if strings.Contains(f.Columns[dated[0]].Sample[len(f.Columns[dated[0]].Sample)-1], ":") {
			return dated
		}
		return append(dated, find(func(_ int, col table.Column) bool { return timeOfDay.MatchString(col.Sample[0]) })...)
	}
	if year := named("year", "yr", "yyyy"); year != nil {
		if month := named("month", "mon", "mm"); month != nil {
			return slices.Concat(year, month, named("day", "dd"))
		}
		if week := named("week", "wk"); week != nil {
			return append(year, week...)
		}
		return append(year, named("quarter", "qtr", "q")...)
	}
	if dated := find(func(_ int, col table.Column) bool {
		return dateName.MatchString(col.Name) || isoWeek.MatchString(col.Sample[0])
	}); dated != nil {
		return dated
	}
	return find(func(j int, col table.Column) bool {
		named := countName.MatchString(table.Fold(col.Name))
		return col.Kind == table.Number && (j == 0 || named) && !dataset.Identifier(f, j) && len(f.Columns) > 1 && counts(col.Sample, named)
	})
}

// counts reports whether cells number periods: in order, they mostly step evenly.
// Without a name that says so they must be in order already, as ranks step evenly too.
func counts(cells []string, named bool) bool {
	r, bad := readNumbers(slices.DeleteFunc(slices.Clone(cells), isCodeLabel))
	if bad >= 0 || len(r.times) < 4 {
		return false
	}
	ordered := slices.IsSorted(r.order) || slices.IsSortedFunc(r.order, func(a, b int) int { return b - a })
	return (named || ordered || r.style != counters) && 5*len(r.breaks()) < len(r.times)
}

// joinDate returns the text of a date that is spread over columns.
func joinDate(f *table.File, columns []int, cell func(k int) string) string {
	if len(columns) == 0 {
		return ""
	}
	text := table.Level(cell(0))
	for k := 1; k < len(columns); k++ {
		separator, part := " ", table.Level(cell(k))
		switch name := table.Fold(f.Columns[columns[k]].Name); {
		case strings.HasPrefix(name, "q") && len(part) == 1:
			separator = "Q"
		case strings.HasPrefix(name, "w") && len(part) <= 2:
			separator = "W"
		}
		text += separator + part
	}
	return text
}

// A reading is one way to understand the rows' dates.
type reading struct {
	*Calendar
	order []int // the rows, oldest first
}

// read parses every cell, and returns the first that parse refuses, or −1.
func read(cells []string, style style, parse func(string) (time.Time, bool)) (r reading, bad int) {
	times := make([]time.Time, len(cells))
	for i, cell := range cells {
		var ok bool
		if times[i], ok = parse(cell); !ok {
			return reading{}, i
		}
		r.order = append(r.order, i)
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return times[a].Compare(times[b]) })
	slices.SortFunc(times, time.Time.Compare)
	r.Calendar = newCalendar(times, style)
	// Hours stay even across a change to summer time only as instants, but a day, which
	// then has 23 of them, is the one that was written.
	if r.step >= 23*time.Hour && slices.ContainsFunc(times, func(t time.Time) bool { return t.Location() != time.UTC }) {
		return read(cells, style, func(cell string) (time.Time, bool) {
			t, ok := parse(cell)
			return asWritten(t), ok
		})
	}
	return r, -1
}

// readNumbers reads years, 198001, 19800131, years with a fraction, counters or serial days.
func readNumbers(cells []string) (r reading, bad int) {
	digits := func(layout string) func(string) (time.Time, bool) {
		return func(cell string) (time.Time, bool) {
			t, err := time.Parse(layout, table.Level(cell))
			return t, err == nil && t.Year() >= 1500 && t.Year() < 2300
		}
	}
	fraction := func(cell string) (time.Time, bool) {
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		months := math.Round(12 * v)
		return monthStart(0, 1+int(months)), err == nil && v >= 1500 && v < 2300 && math.Abs(12*v-months) < 0.07
	}
	if r, bad = read(cells, years, digits("2006")); bad < 0 {
		return r, bad
	}
	for _, parse := range []func(string) (time.Time, bool){digits("200601"), digits("20060102"), fraction} {
		if r, bad = read(cells, dates, parse); bad < 0 {
			return r, bad
		}
	}
	r, bad = read(cells, counters, func(cell string) (time.Time, bool) {
		n, err := strconv.ParseInt(table.Level(cell), 10, 48)
		return counter(n), err == nil
	})
	// A spreadsheet's serial days step unevenly as numbers, if they are months or weekdays.
	serial, notSerial := read(cells, dates, func(cell string) (time.Time, bool) {
		n, err := strconv.Atoi(table.Level(cell))
		return monthStart(1900, 1).AddDate(0, 0, n-2), err == nil && n > 10_000 && n < 60_000
	})
	if notSerial < 0 && (len(serial.breaks()) < len(r.breaks()) || serial.months > 0 && serial.breaks() == nil) {
		return serial, -1
	}
	return r, bad
}

// weekStart returns the Monday of an ISO week, such as 2024-W07.
func weekStart(cell string) (time.Time, bool) {
	parts := isoWeek.FindStringSubmatch(cell)
	if parts == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(parts[1])
	week, _ := strconv.Atoi(parts[2])
	fourth := monthStart(year, 1).AddDate(0, 0, 3) // always in week 1
	monday := fourth.AddDate(0, 0, 7*(week-1)-(int(fourth.Weekday())+6)%7)
	_, found := monday.ISOWeek()
	return monday, found == week
}

// readDates returns the reading of cells that spaces them most evenly, which tells
// the first of each month from the first twelve days of January.
func readDates(cells []string, order table.DateOrder) (best reading, bad int, err error) {
	if best, bad = readNumbers(cells); bad < 0 {
		return best, bad, nil
	}
	orders := []table.DateOrder{order}
	if order == table.UnknownOrder {
		orders = []table.DateOrder{table.MonthFirst, table.DayFirst}
	}
	var readings []reading
	for _, order := range orders {
		r, at := read(cells, dates, func(cell string) (time.Time, bool) {
			t, ok := table.ParseDate(cell, order)
			if !ok {
				return weekStart(cell)
			}
			if t.Year() > 2045 && !strings.Contains(cell, strconv.Itoa(t.Year())) {
				t = t.AddDate(-100, 0, 0) // a spreadsheet has cut 1959 to 59
			}
			return t, ok
		})
		if bad = max(bad, at); at < 0 {
			readings = append(readings, r)
		}
	}
	if len(readings) == 0 {
		return best, bad, fmt.Errorf("%s is not a date like the others; correct it, or name the dates' column with --date-column", table.Quote(cells[bad]))
	}
	best, other := readings[0], readings[len(readings)-1]
	switch c := cmp.Compare(len(best.breaks()), len(other.breaks())); {
	case c > 0:
		best = other
	case c == 0 && !slices.EqualFunc(best.times, other.times, time.Time.Equal):
		return best, 0, fmt.Errorf("dates such as %s may have the day or the month first; say which with --dates dmy or --dates mdy", table.Quote(cells[0]))
	}
	return best, -1, nil
}

// check returns the place in the file's order of a row that repeats a date or
// follows a gap. lines has the line of each row in that order.
func (r reading) check(lines []int, ignoreGaps bool) (row int, err error) {
	for i := 1; i < len(r.times); i++ {
		if r.times[i].Equal(r.times[i-1]) {
			return r.order[i], fmt.Errorf("%s is also the date on line %d; a forecast needs one row for each period, and a column for each series "+
				"(if the dates are elsewhere, name their column, or none, with --date-column)",
				r.Label(i), lines[r.order[i-1]])
		}
	}
	if breaks := r.breaks(); len(breaks) > 0 && !ignoreGaps {
		i := breaks[0]
		due := r.after(r.times[i-1], 1)
		if r.weekdays != nil && r.times[i].After(due) && r.times[i].Sub(r.times[i-1]) <= 10*day {
			return r.order[i], fmt.Errorf("the dates have a gap: the weekday %s is missing; if the gaps (%d) are holidays, give --ignore-gaps",
				r.format(due), len(breaks))
		}
		return r.order[i], fmt.Errorf("the dates have a gap: %s follows %s, where %s was due; "+
			"add the missing rows, with empty cells if need be, or take the rows as consecutive with --ignore-gaps",
			r.Label(i), r.Label(i-1), r.format(due))
	}
	return 0, nil
}
