package series

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
)

func open(t *testing.T, header string, cells []string) *table.File {
	t.Helper()
	text := header + ",y\n"
	for i, cell := range cells {
		text += fmt.Sprintf("%s,%d.5\n", cell, i)
	}
	f, err := table.Open(t.Context(), "-", strings.NewReader(text), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// check reads a table with these cells ahead of its target. It wants an error with
// these words, or else the first row's place in the file, the season and the next period.
func check(t *testing.T, header string, cells []string, c Choice, want string) {
	t.Helper()
	s, err := Read(t.Context(), open(t, header, cells), c)
	if err != nil {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s %s: %v; want %s", header, cells[0], err, want)
		}
	} else if got := fmt.Sprintf("row %d, season %d, next %s", int(s.Target.Values[0]), s.Season, s.Label(len(cells))); got != want {
		t.Errorf("%s %s: %s; want %s", header, cells[0], got, want)
	}
}

func column(n int, cell func(i int) string) (cells []string) {
	for i := range n {
		cells = append(cells, cell(i))
	}
	return cells
}

// daysOf returns the days of some weeks from Monday 2 January 2023, but for the closed ones.
func daysOf(weeks int, layout string, closed ...time.Weekday) (cells []string) {
	for i := range 7 * weeks {
		if t := time.Date(2023, 1, 2+i, 0, 0, 0, 0, time.UTC); !slices.Contains(closed, t.Weekday()) {
			cells = append(cells, t.Format(layout))
		}
	}
	return cells
}

func TestOffsetsLeaveDaysAsWritten(t *testing.T) {
	for _, offset := range []string{"+09:00", "-08:00"} {
		cells := daysOf(3, time.DateTime, time.Saturday, time.Sunday)
		check(t, "d", column(15, func(i int) string { return cells[i] + offset }), Choice{}, "row 0, season 5, next 2023-01-23")
	}
	months := column(9, func(i int) string { return fmt.Sprintf("2020-%02d-01 00:00:00+0%d:00", i+1, min(i/3, 1)) })
	check(t, "d", months, Choice{}, "row 0, season 12, next 2020-10-01")
}

func TestHoursCrossSummerTime(t *testing.T) {
	hours := column(8, func(i int) string { return fmt.Sprintf("2015-10-25 %02d:00:00+0%d:00", i-min(i/3, 1), 2-min(i/3, 1)) })
	check(t, "d", hours, Choice{}, "row 0, season 24, next 2015-10-25T07:00:00+01:00")
	s, err := Read(t.Context(), open(t, "d", hours), Choice{})
	if err != nil {
		t.Fatal(err)
	}
	for _, period := range []string{s.Label(5), "2015-10-25T04:00"} {
		if first, last, err := s.Calendar.Rows(period); first != 5 || last != 5 {
			t.Errorf("%s is rows %d to %d, want 5: %v", period, first, last, err)
		}
	}
	check(t, "d", slices.Delete(hours, 3, 4), Choice{}, "the dates have a gap")
}

func TestWorkingWeekIsLearned(t *testing.T) {
	six := daysOf(6, time.DateOnly, time.Sunday)
	check(t, "d", six, Choice{}, "row 0, season 6, next 2023-02-13")
	check(t, "d", six[:18], Choice{}, "where 2023-01-08 was due")
	holiday := slices.Delete(six, 11, 12)
	check(t, "d", holiday, Choice{}, "the weekday 2023-01-14 is missing")
	check(t, "d", holiday, Choice{IgnoreGaps: true}, "row 0, season 6, next 2023-02-13")
	check(t, "d", daysOf(6, time.DateOnly, time.Friday, time.Saturday)[:29], Choice{}, "row 0, season 5, next 2023-02-12")
	check(t, "d", daysOf(6, time.DateOnly, time.Tuesday, time.Thursday, time.Saturday, time.Sunday), Choice{}, "row 0, season 3, next 2023-02-13")
	oddSaturday := append(daysOf(6, time.DateOnly, time.Saturday, time.Sunday), "2023-01-07")
	check(t, "d", oddSaturday, Choice{}, "2023-01-07 follows 2023-01-06")
	check(t, "d", oddSaturday, Choice{IgnoreGaps: true}, "row 0, season 5, next 2023-02-13")
}

func TestMonthsKeepTheirDay(t *testing.T) {
	for _, due := range []int{15, 28, 30, 31} {
		cells := column(14, func(i int) string {
			end := monthStart(2010, i+2).Add(-day)
			return end.AddDate(0, 0, min(0, due-end.Day())).Format(time.DateOnly)
		})
		check(t, "d", cells, Choice{}, fmt.Sprintf("row 0, season 12, next 2011-03-%d", due))
	}
}
