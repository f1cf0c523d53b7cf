package series

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// monthsBack returns 30 months, newest first, from December 2020.
func monthsBack(format func(time.Time) string) []string {
	return column(30, func(i int) string { return format(monthStart(2020, 12-i)) })
}

func counting(format string, from, step int) []string {
	return column(30, func(i int) string { return fmt.Sprintf(format, from+i*step) })
}

const (
	undated     = "row 0, season 0, next 31"
	turnedMonth = "row 29, season 12, next 2021-01-01"
	unreadable  = "or give --date-column none if the rows are consecutive and oldest first"
)

func TestNewestFirstIsTurnedRound(t *testing.T) {
	for _, name := range []string{"Month", "when", ""} {
		for _, layout := range []string{"01.2006", "2006.01", "06-Jan", "Jan06", "Jan2006", "01-06", "06/01", "2006:01", "200601"} {
			cells := monthsBack(func(t time.Time) string { return t.Format(layout) })
			check(t, name, cells, Choice{}, turnedMonth)
			check(t, name, slices.Delete(cells, 5, 6), Choice{}, "where 2020-07-01 was due")
		}
		for _, format := range []string{"%[1]d.%[3]d", "%[1]d%[3]d", "%[1]d:%[3]d", "%[1]d_%[3]d", "%[3]dQ%[2]d", "Q%[3]d-%[2]d", "%[2]dQ%[3]d"} {
			cells := column(30, func(i int) string { return fmt.Sprintf(format, 2019-i/4, 19-i/4, 4-i%4) })
			check(t, strings.Replace(name, "Month", "Quarter", 1), cells, Choice{}, "row 29, season 4, next 2020-01-01")
		}
	}
	check(t, "Month", monthsBack(func(t time.Time) string { return strings.TrimRight(t.Format("2006.01"), "0") }), Choice{}, turnedMonth)
	check(t, "Jahr,Monat", monthsBack(func(t time.Time) string { return t.Format("2006,1") }), Choice{}, turnedMonth)
	check(t, "Year,Period", monthsBack(func(t time.Time) string { return t.Format("2006,M01") }), Choice{}, turnedMonth)
	check(t, "Jahr,Datum", monthsBack(func(t time.Time) string { return t.Format("2006,20060102") }), Choice{}, turnedMonth)
	check(t, "n,Month", column(30, func(i int) string { return fmt.Sprint(i, monthStart(2020, 12-i).Format(",Jan06")) }), Choice{}, turnedMonth)
	check(t, "x", counting("FY%d", 2023, -1), Choice{}, "row 29, season 1, next 2024")
	check(t, "x", column(30, func(i int) string { return fmt.Sprintf("%d/%02d", 2023-i, (2024-i)%100) }), Choice{}, "row 29, season 1, next 2024/25")
}

func TestUnreadablePeriodsAreRefused(t *testing.T) {
	for name, cells := range map[string][]string{
		"Month":  monthsBack(func(t time.Time) string { return strings.TrimRight(t.Format("01.2006"), "0") }),
		"Period": column(30, func(i int) string { return fmt.Sprintf("%d.%02d", 2020-i/13, 13-i%13) }),
		"wann":   monthsBack(func(t time.Time) string { return strings.Replace(t.Format("Jan06"), "Dec", "Dez", 1) }),
		"half":   column(30, func(i int) string { return fmt.Sprintf("%dH%d", 2020-i/2, 2-i%2) }),
		"day":    daysOf(52, "02-Jan"), // these are not the months of 2001 to 2031
	} {
		check(t, name, cells, Choice{IgnoreGaps: true}, unreadable)
		check(t, name, cells[:30], Choice{Date: []string{NoDates}}, undated)
	}
	check(t, "Month", column(30, func(i int) string { return fmt.Sprintf("%d.%d", 2000+i/4, 1+i%4) }), Choice{}, "where 2000-05-01 was due")
}

func TestCyclesAndMeasuresAreNotPeriods(t *testing.T) {
	for _, layout := range []string{"1", "January", "01-Jan"} {
		check(t, "month", monthsBack(func(t time.Time) string { return t.Format(layout) }), Choice{}, undated)
	}
	check(t, "quarter", column(30, func(i int) string { return fmt.Sprint("Q", 1+i%4) }), Choice{}, undated)
	check(t, "sample", counting("A%d", 1, 1), Choice{}, undated)
	for _, name := range []string{"time", "day", "price"} {
		for _, level := range []float64{7, 2000} {
			check(t, name, column(30, func(i int) string { return fmt.Sprintf("%.2f", level+5*math.Sin(float64(i*i))) }), Choice{}, undated)
		}
	}
}

func TestFallingCounterNeedsAName(t *testing.T) {
	check(t, "price", counting("%d", 200, -1), Choice{}, undated)
	check(t, "price", counting("$%d", 2000, -1), Choice{}, undated)
	check(t, "balance", counting("%d", 50_000, -500), Choice{}, undated)
	check(t, "t", counting("%d", 200, -1), Choice{}, "row 29, season 0, next 201")
	years := counting("%d", 2000, -1)
	check(t, "price", years, Choice{}, `--date-column "price" or --date-column none`)
	check(t, "price", years, Choice{Date: []string{"price"}}, "row 29, season 1, next 2001")
	check(t, "Jahr", years, Choice{}, "row 29, season 1, next 2001")
}

func TestSerialDaysAndUnixTimes(t *testing.T) {
	check(t, "Date", counting("%d", 44099, -1), Choice{}, "row 29, season 7, next 2020-09-26")
	check(t, "week", counting("%d", 45113, -7), Choice{}, "row 29, season 52, next 2023-07-13")
	check(t, "step", counting("%d", 44000, 1), Choice{}, "row 0, season 0, next 44030")
	check(t, "n", counting("%d", 44000, 30), Choice{}, "row 0, season 0, next 44900")
	for _, name := range []string{"timestamp", "when"} {
		for _, zeros := range []string{"", "000", "000000000"} {
			check(t, name, monthsBack(func(t time.Time) string { return fmt.Sprint(t.Unix(), zeros) }), Choice{}, turnedMonth)
		}
	}
	check(t, "time", counting("%d", 1_600_000_000, 3600), Choice{}, "row 0, season 24, next 2020-09-14T18:26:40")
	check(t, "time", counting("%d", 0, 50_000_000), Choice{}, "row 0, season 0, next 1500000000")
	check(t, "datetime", counting("%d", 2020010100, 1)[:24], Choice{}, "row 0, season 24, next 2020-01-02T00:00:00")
}
