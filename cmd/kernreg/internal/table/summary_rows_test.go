package table

import (
	"fmt"
	"strings"
	"testing"
)

// firms returns rows from one place to another, and their sums as the end of a row.
func firms(from, to int) (rows, sums string) {
	var text strings.Builder
	a, b := 0, 0
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "firm%d,%d,%d\n", i, 10+i*7%13, 50+i*5%11)
		a, b = a+10+i*7%13, b+50+i*5%11
	}
	return text.String(), fmt.Sprintf(",%d,%d\n", a, b)
}

func TestTotalsAreToldByTheirNumbers(t *testing.T) {
	north, northSums := firms(0, 8)
	south, southSums := firms(8, 16)
	few, fewSums := firms(0, 16)
	many, manySums := firms(0, 2100) // past the rows that are sampled
	for name, c := range map[string]struct {
		text string
		rows int
		note string
	}{
		"a firm named Total":        {north + "Total,15,52\n" + south, 17, ""},
		"and last":                  {few + "Total,21,52\n", 17, "does not add up"},
		"and past the sample":       {many + "Total,15,52\nTotal Energies,15,52\n", 2102, ""},
		"a person named Mean":       {north + "Mean,15,52\n" + south, 17, ""},
		"a median under names":      {few + "Median,15,52\n", 16, "left out"},
		"a total":                   {few + "Total" + fewSums, 16, `"Total" on line 18 was left out`},
		"of one column":             {few + "Total," + fewSums[strings.LastIndex(fewSums, ","):], 16, "left out"},
		"past the sample":           {many + "TOTAL (all firms)" + manySums, 2100, "left out"},
		"above a long table":        {"Total" + manySums + many, 2100, "left out"},
		"under any name":            {"World" + fewSums + few, 16, `"World" on line 2`},
		"under none":                {few + fewSums, 16, "on line 18"},
		"subtotals":                 {north + "North Total" + northSums + south + "South Total" + southSums + "Grand Total" + fewSums, 16, "and 2 more, up to line 20"},
		"an average under a factor": {strings.Repeat("a,1,2\nb,3,6\n", 3) + "Average,2,4\n", 6, "left out"},
		"a doubling series":         {"a,1,2\nb,1,2\nc,2,4\nd,4,8\ne,8,16\nf,16,32\ng,32,64\n", 7, ""},
	} {
		f, err := open("name,a,b\n"+c.text, Options{})
		if err != nil {
			t.Fatal(err)
		}
		b, err := f.ReadAll(t.Context(), Request{Numbers: []int{1, 2}})
		notes := strings.Join(f.Notes, " ")
		if err != nil || b.Rows != c.rows || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: %d rows, %v, notes %q; want %d rows and %q", name, b.Rows, err, notes, c.rows, c.note)
		}
	}
}
