package series

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

const day = 24 * time.Hour

// A style is how a column writes its periods.
type style int

const (
	dates      style = iota
	years            // 1980
	splitYears       // 1980/81, held as the first
	counters         // 1, 2, 3, held as seconds since 1970
)

// A Calendar holds the rows' periods, oldest first, and continues them.
type Calendar struct {
	Spacing string // such as "monthly"; empty for counters
	Season  int    // rows in a year, week or day; 0 if unknown

	times   []time.Time
	style   style
	clock   bool // some time is not midnight
	lastDay int  // the latest day of a month that occurs

	// The step between rows is one of these.
	months   int
	weekdays []time.Weekday // those that have rows, unless all do
	step     time.Duration
}

// newCalendar finds the usual spacing of times, which must be sorted.
func newCalendar(times []time.Time, style style) *Calendar {
	c := &Calendar{times: times, style: style, step: time.Second}
	var gaps []time.Duration
	for i, t := range times {
		c.clock = c.clock || !t.Equal(t.Truncate(day))
		c.lastDay = max(c.lastDay, t.Day())
		if i > 0 && t.After(times[i-1]) {
			gaps = append(gaps, t.Sub(times[i-1]))
		}
	}
	if len(gaps) == 0 {
		return c
	}
	slices.Sort(gaps)
	c.step = gaps[(len(gaps)-1)/2]
	const month = 2629746 * time.Second // on average
	evenWeeks := c.step%(7*day) == 0 && gaps[len(gaps)/8] == gaps[len(gaps)-1-len(gaps)/8]
	week := workingWeek(times, c.step)
	switch {
	case style == counters:
	case c.step >= 28*day && !evenWeeks:
		c.months = int(c.step.Round(month) / month)
		c.Spacing = map[int]string{1: "monthly", 3: "quarterly", 12: "yearly"}[c.months]
		if c.Spacing == "" {
			c.Spacing = fmt.Sprintf("every %d months", c.months)
		}
		c.Season = cycle(12, int64(c.months))
	case week != nil:
		c.step, c.weekdays, c.Spacing, c.Season = day, week, "on "+describeWeek(week), len(week)
	case c.step == day:
		c.Spacing, c.Season = "daily", 7
	case c.step == 7*day:
		c.Spacing, c.Season = "weekly", 52
	case c.step%day == 0:
		c.Spacing = fmt.Sprintf("every %d days", c.step/day)
	default:
		c.Spacing, c.Season = "every "+strings.Replace(strings.Replace(c.step.String(), "m0s", "m", 1), "h0m", "h", 1), cycle(int64(day), int64(c.step))
	}
	return c
}

// cycle returns the number of steps in length, or 1 unless that is a whole number up to 1,440.
func cycle(length, step int64) int {
	if n := length / step; length%step == 0 && n <= 1440 {
		return int(n)
	}
	return 1
}

var mondayToFriday = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}

// workingWeek returns the days of the week to which times keep, or nil if they don't.
func workingWeek(times []time.Time, step time.Duration) (week []time.Weekday) {
	if step%day != 0 || step >= 7*day {
		return nil
	}
	var rows [7]int
	for _, t := range times {
		rows[t.Weekday()]++
	}
	weeks := slices.Max(rows[:])
	if weeks < 4 { // a day could be absent by chance, so only the usual week is believed
		if step == day && rows[time.Saturday]+rows[time.Sunday] == 0 {
			return mondayToFriday
		}
		return nil
	}
	for weekday, n := range rows {
		if 4*n >= weeks { // an odd Saturday does not make the others gaps
			week = append(week, time.Weekday(weekday))
		}
	}
	if len(week) == 7 {
		return nil
	}
	return week
}

func describeWeek(week []time.Weekday) string {
	if slices.Equal(week, mondayToFriday) {
		return "weekdays"
	}
	var names []string
	for _, weekday := range week {
		names = append(names, weekday.String()[:3])
	}
	return strings.Join(names, ", ")
}

// after returns the period that comes n rows after t.
func (c *Calendar) after(t time.Time, n int) time.Time {
	switch {
	case c.months > 0:
		end := time.Date(t.Year(), t.Month()+time.Month(n*c.months)+1, 0, t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
		due := t.Day()
		if t.AddDate(0, 0, 1).Day() == 1 { // a short month may have cut the usual day
			due = c.lastDay
		}
		return end.AddDate(0, 0, min(0, due-end.Day()))
	case c.weekdays != nil:
		t = t.AddDate(0, 0, n/len(c.weekdays)*7)
		for n %= len(c.weekdays); n > 0; {
			if t = t.Add(day); slices.Contains(c.weekdays, t.Weekday()) {
				n--
			}
		}
		return t
	}
	return t.Add(time.Duration(n) * c.step)
}

// breaks returns the rows that do not follow from the one before.
func (c *Calendar) breaks() (rows []int) {
	for i := 1; i < len(c.times); i++ {
		got, want := c.times[i], c.after(c.times[i-1], 1)
		// A month may be dated by any of its days, such as the last working one. The
		// slack allows for summer time in daily data, and for a logger's jitter.
		follows := got.Sub(want).Abs() <= c.step/10
		if c.months > 0 {
			follows = got.Year() == want.Year() && got.Month() == want.Month()
		}
		if !follows {
			rows = append(rows, i)
		}
	}
	return rows
}

// mostlyEven reports whether there are enough rows to show a spacing, and four in five keep it.
func (c *Calendar) mostlyEven() bool { return len(c.times) >= 4 && 5*len(c.breaks()) < len(c.times) }

// steady reports whether all steps have exactly one length.
func (c *Calendar) steady() bool {
	for i := 1; i < len(c.times); i++ {
		if c.times[i].Sub(c.times[i-1]) != c.step {
			return false
		}
	}
	return true
}

// Label names a row, which may lie past the last.
func (c *Calendar) Label(row int) string {
	if last := len(c.times) - 1; row > last {
		return c.format(c.after(c.times[last], row-last))
	}
	return c.format(c.times[row])
}

func (c *Calendar) format(t time.Time) string {
	switch {
	case c.style == counters:
		return strconv.FormatInt(t.Unix(), 10)
	case c.style == years:
		return strconv.Itoa(t.Year())
	case c.style == splitYears:
		return fmt.Sprintf("%d/%02d", t.Year(), (t.Year()+1)%100)
	case t.Location() != time.UTC:
		return t.Format("2006-01-02T15:04:05.999999-07:00")
	case c.clock:
		return t.Format("2006-01-02T15:04:05.999999")
	}
	return t.Format(time.DateOnly)
}

// Rows returns the first row in or after a period, such as 1984, 1984-01 or
// 1984-01-01, and the last row in or before it.
func (c *Calendar) Rows(period string) (first, last int, err error) {
	start, end, ok := c.span(period)
	if !ok && c.style == counters {
		return 0, 0, fmt.Errorf("the file has no dates; give a number from %s to %s", c.Label(0), c.Label(len(c.times)-1))
	} else if !ok {
		return 0, 0, fmt.Errorf("%s is not a date such as 1984-01-31, 1984-01 or 1984", table.Quote(period))
	}
	from := func(t time.Time) int {
		return sort.Search(len(c.times), func(i int) bool { return !asWritten(c.times[i]).Before(asWritten(t)) })
	}
	return from(start), from(end) - 1, nil
}

func (c *Calendar) span(period string) (start, end time.Time, ok bool) {
	if parts := twoYears.FindStringSubmatch(period); parts != nil && c.style == splitYears {
		period = parts[1]
	}
	n, err := strconv.ParseInt(period, 10, 64)
	if c.style == counters {
		return counter(n), counter(n + 1), err == nil
	}
	if err == nil && len(period) == 4 {
		return monthStart(int(n), 1), monthStart(int(n)+1, 1), true
	}
	start, ok = table.ParseDate(period, table.UnknownOrder)
	switch {
	case strings.ContainsAny(period, "Qq"):
		end = start.AddDate(0, 3, 0)
	case len(period) <= len("2006-01"):
		end = start.AddDate(0, 1, 0)
	case len(period) <= len(time.DateOnly):
		end = start.Add(day)
	default:
		end = start.Add(1)
	}
	return start, end, ok
}

// asWritten returns the time in UTC at which clocks show what they do in t's zone.
func asWritten(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func counter(n int64) time.Time { return time.Unix(n, 0).UTC() }

func monthStart(year, month int) time.Time {
	return time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC)
}
