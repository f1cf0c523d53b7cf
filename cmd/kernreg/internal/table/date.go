package table

import (
	"strconv"
	"strings"
	"time"
)

// A DateOrder says how to read a date such as 01/02/2024.
type DateOrder uint8

// The orders. With UnknownOrder, a date that could be two days is not read.
const (
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// Layouts are written with dashes, to which ParseDate turns the other separators.
var (
	plainLayouts = []string{
		"2006-1-2", "2006-1", "1-2006", "2006M1", "2006m1", "2-Jan-2006", "2-January-2006", "Jan-2-2006",
		"January-2-2006", "Jan-2006", "January-2006", "2006-Jan", "2006-Jan-2", "2006-January", "2006-January-2", "2Jan2006", "2-Jan-06", "Jan-06",
	}
	orderedLayouts = [...][]string{DayFirst: {"2-1-2006", "2-1-06"}, MonthFirst: {"1-2-2006", "1-2-06"}}
	clockLayouts   = []string{
		"15:04:05", "15:04", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00",
		"3:04:05PM", "3:04PM", "15:04:05UTC",
	}
	dashes = strings.NewReplacer(", ", "-", ". ", "-", "/", "-", ".", "-", " ", "-")
)

// ParseDate reads a day, a month or a quarter, with or without a time of day:
// 2024-01-31, 31/01/2024, 31 Jan 2024, 2024-01, 2024M01, 2024Q1, 2024-01-31T09:30Z.
// A period stands for its first day, and a time without a zone is in UTC. The
// result keeps the offset that was written.
func ParseDate(text string, order DateOrder) (time.Time, bool) {
	if len(text) < 6 || len(text) > 48 || !startsDate(text) {
		return time.Time{}, false
	}
	text, clock, ok := cutClock(text)
	if !ok {
		return time.Time{}, false
	}
	day, ok := parseDay(dashes.Replace(text), order)
	if !ok || day.Year() < 1000 || day.Year() > 2999 {
		return time.Time{}, false
	}
	_, offset := clock.Zone()
	if day = day.Add(clock.Sub(midnight)); offset != 0 {
		day = day.In(time.FixedZone("", offset))
	}
	return day, true
}

// startsDate spares most other text the trial of every layout.
func startsDate(text string) bool {
	const months = "jan feb mar apr may jun jul aug sep oct nov dec"
	return text[0]-'0' < 10 || text[0]|0x20 == 'q' || strings.Contains(months, strings.ToLower(text[:3]))
}

// midnight starts the day on which time.Parse puts a time without a date.
var midnight = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)

// cutClock splits off the time of day, if there is one.
func cutClock(text string) (day string, clock time.Time, ok bool) {
	colon := strings.IndexByte(text, ':')
	start := strings.LastIndexAny(text[:max(colon, 0)], "T ")
	if start < 0 {
		return text, midnight, true
	}
	t, ok := parseAny(clockLayouts, strings.ToUpper(strings.ReplaceAll(text[start+1:], " ", "")))
	return strings.TrimRight(text[:start], ", "), t, ok
}

func parseDay(text string, order DateOrder) (time.Time, bool) {
	if strings.ContainsAny(text, "Qq") {
		return parseQuarter(strings.ToUpper(strings.NewReplacer("-", "", ":", "").Replace(text)))
	}
	if t, ok := parseAny(plainLayouts, text); ok {
		return t, true
	}
	if order != UnknownOrder {
		return parseAny(orderedLayouts[order], text)
	}
	dmy, isDMY := parseAny(orderedLayouts[DayFirst], text)
	mdy, isMDY := parseAny(orderedLayouts[MonthFirst], text)
	if !isDMY {
		return mdy, isMDY
	}
	return dmy, !isMDY || dmy.Equal(mdy)
}

// parseQuarter reads 2024Q1 or Q12024.
func parseQuarter(text string) (time.Time, bool) {
	if len(text) == 6 && text[0] == 'Q' {
		text = text[2:] + text[:2]
	}
	if len(text) != 6 || text[4] != 'Q' || text[5] < '1' || text[5] > '4' {
		return time.Time{}, false
	}
	year, err := strconv.Atoi(text[:4])
	return time.Date(year, time.Month(3*(text[5]-'1')+1), 1, 0, 0, 0, 0, time.UTC), err == nil
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// dateOrders reports whether text is a date in each of the two orders.
func dateOrders(text string) (dayFirst, monthFirst bool) {
	_, dayFirst = ParseDate(text, DayFirst)
	_, monthFirst = ParseDate(text, MonthFirst)
	return dayFirst, monthFirst
}

// days returns t as days since 1970-01-01.
func days(t time.Time) float64 { return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / 86400 }
