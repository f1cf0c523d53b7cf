package series

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

var isoWeek = regexp.MustCompile(`^(\d{4})[ -]?[Ww](\d\d?)$`)

// joinDate returns the text of a date that is spread over columns.
func joinDate(f *table.File, columns []int, cell func(k int) string) string {
	if len(columns) == 0 {
		return ""
	}
	text := table.Level(cell(0))
	for k := 1; k < len(columns); k++ {
		separator, part := " ", table.Level(cell(k))
		switch name := table.Fold(f.Columns[columns[k]].Name); {
		case (strings.HasPrefix(name, "q") || quarterNames.has(name)) && len(part) == 1:
			separator = "Q"
		case (strings.HasPrefix(name, "w") || weekNames.has(name)) && len(part) <= 2:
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

type parser func(cell string) (t time.Time, ok bool)

// read parses every cell, and returns the first that parse refuses, or −1.
func read(cells []string, style style, parse parser) (r reading, bad int) {
	var times []time.Time
	for i, cell := range cells {
		t, ok := parse(table.Level(cell))
		if !ok {
			return reading{}, i
		}
		times, r.order = append(times, t), append(r.order, i)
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

// evenerThan reports whether r has fewer gaps than other, or other is no reading.
func (r reading) evenerThan(other reading) bool {
	return other.Calendar == nil || len(r.breaks()) < len(other.breaks())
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
// the first of each month from the first twelve days of January. name is that of the
// column with the smallest unit. An error is about the cell bad.
func readDates(cells []string, name string, order table.DateOrder) (best reading, bad int, err error) {
	if best, bad = readPlain(cells); bad < 0 {
		return best, bad, nil
	}
	orders := []table.DateOrder{order}
	if order == table.UnknownOrder {
		orders = []table.DateOrder{table.MonthFirst, table.DayFirst}
	}
	for _, order := range orders {
		r, at := read(cells, dates, func(cell string) (time.Time, bool) {
			if t, ok := table.ParseDate(cell, order); ok {
				return fullYear(t, cell), true
			}
			return weekStart(cell)
		})
		switch bad = max(bad, at); {
		case at >= 0:
		case r.evenerThan(best):
			best = r
		case !best.evenerThan(r) && !slices.EqualFunc(best.times, r.times, time.Time.Equal):
			return best, 0, fmt.Errorf("dates such as %s may have the day or the month first; say which with --dates dmy or --dates mdy", table.Quote(cells[0]))
		}
	}
	short, at := readShort(cells, name)
	if bad = max(bad, at); short.Calendar != nil && short.evenerThan(best) {
		best = short
	}
	if best.Calendar == nil {
		if best, at = readWhole(cells, name); at >= 0 {
			bad = max(bad, at)
			return best, bad, fmt.Errorf("%s is not a date that can be read; write the dates like 2024-01-31, 2024-01 or 2024Q1, name their column with --date-column, "+
				"or give --date-column none if the rows are consecutive and oldest first", table.Quote(cells[bad]))
		}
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
