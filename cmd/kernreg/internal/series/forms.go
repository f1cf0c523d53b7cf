package series

// The forms here are dates only in view of a whole column, so table.ParseDate can't know them.

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

var (
	tokens      = regexp.MustCompile(`\d+|\pL+`)
	amount      = regexp.MustCompile(`^[^\d\pL]|[%\p{Sc}]$`) // -2000, $2000 or 2000%
	twoYears    = regexp.MustCompile(`^(?:FY ?)?(\d{4})[-/–](?:\d\d)?(\d\d)$`)
	bareQuarter = regexp.MustCompile(`^(\d{4})[-_.,:/ ]?([1-4])$`)
)

// number returns NaN for a cell that is not one.
func number(cell string) float64 {
	v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// byLayout parses a cell whose words and numbers, joined by dashes, have this layout.
func byLayout(layout string) parser {
	return func(cell string) (time.Time, bool) {
		t, err := time.Parse(layout, strings.Join(tokens.FindAllString(strings.ToUpper(cell), -1), "-"))
		t = fullYear(t, cell)
		return t, err == nil && !amount.MatchString(cell) && t.Year() >= 1500 && t.Year() < 2300
	}
}

// readPlain reads years, 2023/24, 198001, 19800131 and years with a fraction.
func readPlain(cells []string) (r reading, bad int) {
	fraction := func(cell string) (time.Time, bool) {
		v := number(cell)
		months := math.Round(12 * v)
		return monthStart(0, 1+int(months)), v >= 1500 && v < 2300 && math.Abs(12*v-months) < 0.07
	}
	split := func(cell string) (time.Time, bool) {
		parts := twoYears.FindStringSubmatch(cell)
		if parts == nil {
			return time.Time{}, false
		}
		year := int(number(parts[1]))
		return monthStart(year, 1), (year+1)%100 == int(number(parts[2]))
	}
	for _, form := range []struct {
		style style
		parse parser
	}{
		{years, byLayout("2006")}, {years, byLayout("FY-2006")}, {years, byLayout("FY-06")}, {splitYears, split},
		{dates, byLayout("200601")}, {dates, byLayout("20060102")}, {dates, byLayout("2006010215")},
		{dates, byLayout("200601021504")}, {dates, byLayout("20060102150405")}, {dates, fraction},
	} {
		r, at := read(cells, form.style, form.parse)
		if at < 0 {
			return r, at
		}
		bad = max(bad, at)
	}
	return reading{}, bad
}

// readShort reads months and quarters such as Dec20, 12-20, 2020_12, 4Q19 and 2019:4,
// in the way that leaves the fewest gaps. name is that of their column.
func readShort(cells []string, name string) (best reading, bad int) {
	try := func(parse parser, shortYear bool) {
		r, at := read(cells, dates, parse)
		if bad = max(bad, at); at >= 0 || r.months == 0 || r.months >= 12 {
			return
		}
		// In 20-Dec the number could be the day, but days that are read as years fall out of order.
		ordered := slices.IsSorted(r.order) || slices.IsSortedFunc(r.order, func(a, b int) int { return b - a })
		if (ordered || !shortYear) && r.evenerThan(best) {
			best = r
		}
	}
	for _, layout := range []string{
		"2006-1", "20061", "1-2006", "2006-M-1", "Jan-2006", "2006-Jan", "Jan-06", "January-06", "06-Jan", "1-06", "06-1",
		"2006-Q-1", "1-Q-2006", "Q-1-06", "1-Q-06", "06-Q-1",
	} {
		parse := byLayout(layout)
		try(func(cell string) (time.Time, bool) {
			t, ok := parse(cell)
			if strings.Contains(layout, "Q") { // the quarter was parsed as a month
				return monthStart(t.Year(), 3*int(t.Month())-2), ok && t.Month() <= 4
			}
			return t, ok
		}, !strings.Contains(layout, "2006"))
	}
	try(func(cell string) (time.Time, bool) { // saved as a number, 2020.10 is 2020.1
		return byLayout("2006-01")(strconv.FormatFloat(number(cell), 'f', 2, 64))
	}, false)
	if !monthNames.has(name) && !monthShort.has(name) {
		try(func(cell string) (time.Time, bool) {
			return table.ParseDate(bareQuarter.ReplaceAllString(cell, "${1}Q$2"), table.UnknownOrder)
		}, false)
	}
	return best, bad
}

// readWhole reads a counter, a spreadsheet's serial days or Unix times. They are dates
// if their column's name says so, or if they step unevenly as numbers, as months and weekdays do.
func readWhole(cells []string, name string) (r reading, bad int) {
	whole := func(style style, convert func(n int64) (time.Time, bool)) (reading, int) {
		return read(cells, style, func(cell string) (time.Time, bool) {
			n, err := strconv.ParseInt(cell, 10, 64)
			t, ok := convert(n)
			return t, ok && err == nil
		})
	}
	r, bad = whole(counters, func(n int64) (time.Time, bool) { return counter(n), n > -1<<47 && n < 1<<47 })
	shown := func(as reading) bool {
		return !as.clock && (as.evenerThan(r) || as.months > 0 && as.breaks() == nil && !r.steady())
	}
	named := dateName.MatchString(name) || slices.Concat(dayNames, weekNames, monthNames).has(name)
	serial, notSerial := whole(dates, func(n int64) (time.Time, bool) {
		return monthStart(1900, 1).AddDate(0, 0, int(n)-2), n > 10_000 && n < 60_000
	})
	if notSerial < 0 && (named || shown(serial)) {
		return serial, -1
	}
	for _, perSecond := range []int64{1, 1e3, 1e6, 1e9} {
		unix, notUnix := whole(dates, func(n int64) (time.Time, bool) {
			t := time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC()
			return t, t.Year() >= 1900 && t.Year() < 2100
		})
		if notUnix >= 0 {
			continue
		}
		// Times near 1970 were more likely counted from the start of a run.
		first, last := unix.times[0].Year(), unix.times[len(cells)-1].Year()
		if shown(unix) || (named || clockNames.has(name)) && (first >= 1990 || last >= 1990 && !unix.clock) {
			return unix, -1
		}
	}
	return r, bad
}

// fullYear mends a date whose year a spreadsheet has cut from 1959 to 59.
func fullYear(t time.Time, cell string) time.Time {
	if t.Year() > 2045 && !strings.Contains(cell, strconv.Itoa(t.Year())) {
		return t.AddDate(-100, 0, 0)
	}
	return t
}
