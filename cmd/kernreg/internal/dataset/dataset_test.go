package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/table"
	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/internal/work"
)

// open reads a table whose lines are parted by spaces.
func open(t *testing.T, text string, choice Choice) (*Set, error) {
	f, err := table.Open(t.Context(), "-", strings.NewReader(strings.ReplaceAll(text, " ", "\n")), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return Open(t.Context(), f, choice, work.Limits{})
}

// describe gives the target, the columns with their levels, the values and the notes.
func describe(t *testing.T, text string, choice Choice) string {
	set, err := open(t, text, choice)
	if err != nil {
		return "error: " + err.Error()
	}
	data, err := set.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	out := data.Target + " ~"
	for _, col := range data.Columns {
		out += " " + col.Name + strings.TrimPrefix(fmt.Sprint(col.Levels), "[]")
	}
	x, _ := data.X.Raw()
	return fmt.Sprintf("%s: %v %v %v %v %s", out, x, data.Y, data.Weights, data.Groups, set.Notes)
}

func TestChoosing(t *testing.T) {
	names := func(list string) []string { return strings.Split(list, ",") }
	for _, c := range []struct {
		text   string
		choice Choice
		want   string
	}{
		{"x,y, 0,1, 1,2,", Choice{}, "y ~ x: [0 1] [1 2] [] [] []"},
		{"a,b,c 1,2,3", Choice{Target: "A", Columns: names("c,b")}, "a ~ c b: [3 2] [1]"},
		{"a,b,c 1,2,3", Choice{Exclude: names("c")}, "b ~ a:"},
		{"x,y,w,g 1,2,3,p 4,5,0,q 6,7,8,r 9,9,1,p", Choice{Weights: "w", Group: "g"}, "y ~ x: [1 6 9] [2 7 9] [3 8 1] [0 1 0] [Left out 1 of 4 rows for a weight"},
		{"g,y p,1 q,2", Choice{Group: "g", Columns: names("g")}, "y ~ g[p q]: [0 1] [1 2] [] [0 1]"},
		{"c,x,y b,1,2 a,,3 NA,NA,4 a,5,6", Choice{}, `y ~ c[a b] x: [1 1 0 5] [2 6] [] [] [Left out 2 of 4 rows for missing values: 2 in "x", 1 in "c".]`},
		{"c,y 10,1 9.0,2 9,3", Choice{Categorical: names("c")}, "y ~ c[9 10]: [1 0 0]"},
		{"c,y e\u0301,1 é,2 f,3", Choice{}, "y ~ c[f é]: [1 1 0]"},
		{"c,y AA,1 Aa,2", Choice{Categorical: names("c")}, "y ~ c[AA Aa]"},
		{"c,y high,1 low,2 Mid,3", Choice{Ordered: names("c")}, "y ~ c[low Mid high]: [2 0 1]"},
		{"c,y >64,1 18-64,2 <18,3", Choice{Ordered: names("c")}, "y ~ c[<18 18-64 >64]"},
		{"c,y gold,1 tin,2", Choice{Ordered: names("c=tin:iron:gold")}, "y ~ c[tin iron gold]: [2 0]"},
		{"day,y 1970-01-03,1", Choice{Columns: names("day")}, "y ~ day (days since 1970): [2]"},

		// What is left out unless it is asked for, and what only looks like it.
		{",x,y 0,5,1 1,6,2", Choice{}, `y ~ x: [5 6] [1 2] [] [] [Column "column 1" is an identifier`},
		{"userId,row,day,date,x,y 7,1,2024-01-01,20240101,5,1 3,2,2024-01-02,20240102,6,2", Choice{}, "y ~ x:"},
		{"id,x,y 7,5,1", Choice{Columns: names("id")}, "y ~ id:"},
		{"ID,acid,index,year,y 0.5,1,100,1980,1 0.75,2,103,1981,2", Choice{}, "y ~ ID acid index year:"},
		{"name,x,y Al,1,1 Bo,2,2 Cy,3,3 Di,4,4 ,5,5", Choice{}, "y ~ x: [1 2 3 4 5]"},
		{"day,x,y Transform:,5,5 1/1/1959,1,2 2/1/1959,3,4 Mean,2,3", Choice{}, `y ~ x: [1 3] [2 4] [] [] [The row "Transform:" on line 2`},
		{"zip,area,CustomerNo,x,y 94110,02134,7,5,1 10001,10001,9,6,2", Choice{}, `y ~ x: [5 6] [1 2] [] [] [Column "zip" holds codes`},
		{"zip,y 02134,1 10001,2", Choice{Categorical: names("zip")}, "y ~ zip[02134 10001]"},
		{"c,y a,1 b,2 a,4 Total,7", Choice{Categorical: names("c")}, "y ~ c[a b]"},
		{"x,y,, 1,2,,9 3,4,, 5,7,,", Choice{}, `y ~ x: [1 3 5] [2 4 7] [] [] [Column "column 4" has no name`},
		{"x,void,late,remark,y" + strings.Repeat(" 1,,,,2", 2000) + " 3,,4.5,odd,6 7,,8,,9", Choice{}, "y ~ x late: [3 4.5 7 8] [6 9]"},
		{"x,y" + strings.Repeat(" 1,2 2,3", 1100) + " 3300,5500", Choice{}, `2 3] [] [] [The row "3300" on line 2202 was left out`},
		{"c,y good,1 average,2 good,3", Choice{}, "y ~ c[average good]"},
		{"x,void,remark,y 1,,,1 2,,odd,2 3,,,3", Choice{}, "y ~ x: [1 2 3]"},

		{"x,y 1,2 2,2 3+,3", Choice{}, `line 4, column "x": "3+" is not a number; correct it, or leave the cell empty; if the column is a category, add --categorical "x"`},
		{"c,y Oslo,1 Rome,2 oslo,3 Rome,4", Choice{}, `line 4, column "c": "oslo" is nearly the "Oslo" of line 2`},
		{"c,y gold,1 tin,2", Choice{Ordered: names("c")}, `--ordered "c=gold:tin"`},
		{"c,y gold,1 tin,2", Choice{Ordered: names("c=tin:glod")}, `line 2, column "c": --ordered does not list "gold"; did you mean "glod"?`},
		{"x,y,w 1,2,-1", Choice{Weights: "w"}, `line 2, column "w": the weight -1 is negative`},
		{"x,y 1,a 2,b", Choice{}, `the target, "y", must hold numbers`},
		{"x,y 1,2", Choice{Columns: names("x,y")}, "named by both the default --target"},
		{"x,x,y 1,2,3", Choice{}, "columns 1 and 2 are both named"},
		{"price,y 1,2", Choice{Exclude: names("prise")}, `--exclude: standard input: no column is named "prise"; did you mean "price"?`},
		{"day,y 2024-01-01,1", Choice{}, "no column is left to predict"},
		{"a,b,y 1,,1 ,2,2", Choice{}, "every row has a missing value"},
		{"x,y", Choice{}, "no rows of data"},
	} {
		if got := describe(t, c.text, c.choice); !strings.Contains(got, c.want) {
			t.Errorf("%s with %+v:\n got %s\nwant %s", c.text, c.choice, got, c.want)
		}
	}
}

func TestLaterPassesGiveTheRowsThatWereHeld(t *testing.T) {
	var text strings.Builder
	text.WriteString("code,c,x,g,y")
	for i := range 3000 {
		fmt.Fprintf(&text, " k%d%s,%c,%s,g%d,%d", i, strings.Repeat("_", 200), 'z'-i/500, []string{"1", "2", ""}[i%3], i%11, i)
	}
	set, err := open(t, text.String(), Choice{Group: "g"})
	if err != nil {
		t.Fatal(err)
	}
	want, err := set.Load(t.Context())
	if err != nil || len(want.Y) != 2000 || len(want.Columns) != 2 {
		t.Fatalf("%d rows of %v, %v", len(want.Y), want.Columns, err)
	}
	wantX, _ := want.X.Raw()
	set.held = nil // as for a large file
	for range 2 {
		var got estim.Data
		var gotX []float64
		for batch, err := range set.Batches(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			x, _ := batch.X.Raw()
			gotX, got.Y, got.Groups = append(gotX, x...), append(got.Y, batch.Y...), append(got.Groups, batch.Groups...)
		}
		if !slices.Equal(gotX, wantX) || !slices.Equal(got.Y, want.Y) || !slices.Equal(got.Groups, want.Groups) {
			t.Fatal("the batches differ from the loaded rows")
		}
	}
}
