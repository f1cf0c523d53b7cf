package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func open(text string, opts Options) (*File, error) {
	return Open(context.Background(), "-", strings.NewReader(text), opts)
}

// everything asks for each column as what its kind says.
func everything(f *File) (req Request) {
	for j, col := range f.Columns {
		if col.Kind == Text {
			req.Texts = append(req.Texts, j)
		} else if col.Kind != Empty || !col.Unnamed {
			req.Numbers = append(req.Numbers, j)
		}
	}
	return req
}

// dump reads a table and writes it in one line: the names, then each row's numbers and texts.
func dump(text string, opts Options) (string, error) {
	f, err := open(text, opts)
	if err != nil {
		return "", err
	}
	defer f.Close()
	req := everything(f)
	b, err := f.ReadAll(context.Background(), req)
	var out strings.Builder
	for _, j := range slices.Concat(req.Numbers, req.Texts) {
		fmt.Fprintf(&out, "<%s>", f.Columns[j].Name)
	}
	for i := range b.Rows {
		fmt.Fprint(&out, " ", b.Row(i))
		for k := range req.Texts {
			out.Write(b.Text(i, k))
		}
	}
	return out.String(), err
}

func utf16LE(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	const clean = "city,area,rent\nZürich,1200.5,-3\nOslo,80,4.25\n"
	const want = "<area><rent><city> [1200.5 -3]Zürich [80 4.25]Oslo"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":                 clean,
		"BOM":                   "\ufeff" + clean,
		"UTF-16":                utf16LE("\ufeff" + swap(",", "\t")),
		"CRLF":                  swap("\n", "\r\n"),
		"CR":                    swap("\n", "\r"),
		"CR CR LF":              swap("\n", "\r\r\n"),
		"no last line end":      strings.TrimSpace(clean),
		"semicolons":            swap(",", ";"),
		"tabs":                  swap(",", "\t"),
		"pipes":                 swap(",", " | "),
		"aligned with spaces":   swap(",", "   ", "\n", " \n"),
		"spaces after commas":   swap(",", ", "),
		"decimal commas":        swap(",", ";", ".", ","),
		"quoted decimal commas": swap("1200.5", `"1200,5"`, "4.25", `"4,25"`),
		"thousands commas":      swap("1200.5", `"1,200.5"`),
		"thousands points":      swap("1200.5", "1.200,5", ",", ";", ".", ","),
		"thousands spaces":      swap("1200.5", "1\u00a0200,5", ",", ";", ".", ","),
		"thousands apostrophes": swap("1200.5", "1’200.5"),
		"all quoted":            `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`),
		"exponents":             swap("1200.5", "1.2005E+03"),
		"currency":              swap("-3", "-$3.00", "4.25", "$4.25"),
		"accountant's minus":    swap("-3", "(3)"),
		"typographic minus":     swap("-3", "−3"),
		"trailing minus":        swap("-3", "3-"),
		"units":                 swap("1200.5", "1200.5 m²", "80", "80 m²"),
		"title":                 "Rents, by city\n\n" + clean,
		"padded title":          "Rents,,\n,,\n" + clean,
		"export details":        "Exported,2024-01-31\nRows,2\nBy,A. Smith\n\n" + clean,
		"group names":           "Place,Values,\n" + clean,
		"comments":              "# from a survey\n" + swap("Oslo", "# a remark\nOslo"),
		"NumPy's header":        "# " + clean,
		"sep line":              "sep=;\n" + swap(",", ";"),
		"Markdown fence":        "```csv\n" + clean + "```\n",
		"empty rows":            swap("Oslo", "\n,,\n  \nOslo") + ",,\n\n",
		"empty columns":         "," + strings.TrimSuffix(swap(",", ",,", "\n", ",\n,"), ","),
		"last delimiter":        swap("\n", ",\n"),
		"last delimiter, rows":  swap("-3", "-3,", "4.25", "4.25,"),
		"last delimiter, names": swap("rent", "rent,"),
		"footnotes":             clean + "\nSource: a survey, 2024\n(1) Figures are provisional.\n",
		"padded footnotes":      clean + ",,\nNotes:,,\n\"Source: a survey, 2024\",,\n",
		"numbered footnotes":    clean + "__________\nNotes\n1,Rents are net of heating\n",
		"a row of units":        swap("rent\n", "rent\n,m²,(EUR a day)\n"),
		"joined files":          swap("Oslo", "city,area,rent\nOslo"),
		"total first":           swap("Zürich", "Total of both,1280.5,1.25\nZürich"),
		"totals":                clean + "Total,1280.5,1.25\n",
	} {
		if got, err := dump(text, Options{}); got != want || err != nil {
			t.Errorf("%s: got %s, %v\nfrom %q", name, got, err, text)
		}
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		name, text string
		opts       Options
		want       string
	}{
		{"no header", "0,1\n1,2\n", Options{}, "<x1><x2> [0 1] [1 2]"},
		{"no header, one row", "1.5,2,3\n", Options{}, "<x1><x2><x3> [1.5 2 3]"},
		{"no header, with text", "a,1\nb,2\n", Options{}, "<x2><x1> [1]a [2]b"},
		{"no header, first value missing", "NA,1\n2,2\n", Options{}, "<x1><x2> [NaN 1] [2 2]"},
		{"no header, decimal commas", "1,5;2,5\n3,5;4,5\n", Options{}, "<x1><x2> [1.5 2.5] [3.5 4.5]"},
		{"no header, a title", "Rents,\n,\n1,2\n", Options{}, "<x1><x2> [1 2]"},
		{"header only", "a,b\n", Options{}, "<a><b>"},
		{"one column", "x\n1\n2.5\n", Options{}, "<x> [1] [2.5]"},
		{"one column, decimal commas", "x\n1,5\n2,5\n", Options{}, "<x> [1.5] [2.5]"},
		{"one column, name with a space", "net weight\n5 kg\n6 kg\n", Options{}, "<net weight> [5] [6]"},
		{"one column of text", "city\nNew York\nSan Jose\n", Options{}, "<city> []New York []San Jose"},
		{"R's index", "\"\",\"x\"\n\"1\",5\n\"2\",6\n", Options{}, "<column 1><x> [1 5] [2 6]"},
		{"R's short header", "\"x\" \"y\"\n\"1\" 5 7\n\"2\" 6 8\n", Options{}, "<column 1><x><y> [1 5 7] [2 6 8]"},
		{"pandas' numbered columns", "0,1,2\n0.5,0.25,7.5\n", Options{}, "<0><1><2> [0.5 0.25 7.5]"},
		{"years as names", "land,2019,2020\nPeru,1,2\n", Options{}, "<2019><2020><land> [1 2]Peru"},
		{"sodium is a name", "Na,NA,y\n1,2,3\n", Options{}, "<Na><NA><y> [1 2 3]"},
		{"details above two columns", "Source,BEA\nUnits,billions\n\nx,y\n1,2\n", Options{}, "<x><y> [1 2]"},
		{"missing values", "a,b,c,d\n,NA,NaN,#N/A\n1,2,3,4\n", Options{}, "<a><b><c><d> [NaN NaN NaN NaN] [1 2 3 4]"},
		{"quotes", "t,y\n\"a,\"\"b\"\"\nc\",1\n5\" disk,2\n", Options{}, "<y><t> [1]a,\"b\"\nc [2]5\" disk"},
		{"Indian grouping", "x;y\n12,34,567.5;1\n", Options{}, "<x><y> [1.2345675e+06 1]"},
		{"another cell settles 1.234", "x;y\n1.234;0,5\n", Options{}, "<x><y> [1234 0.5]"},
		{"a flag settles 1.234", "x;y\n1.234;5\n", Options{Decimal: '.'}, "<x><y> [1.234 5]"},
		{"another date settles the order", "d,y\n02/01/1970,1\n13/01/1970,2\n", Options{}, "<d><y> [1 1] [12 2]"},
		{"a flag settles the order", "d,y\n02/01/1970,1\n", Options{Dates: MonthFirst}, "<d><y> [31 1]"},
		{"encoding", "gr\xf6\xdfe,y\n1,2\n", Options{Encoding: "windows-1252"}, "<größe><y> [1 2]"},
		{"units under a given header", "x,y\nkg,m\n1,2\n", Options{Header: new(1)}, "<x><y> [1 2]"},
		{"codes are text", "seat,y\n1A,1\n1B,2\n2A,3\n", Options{}, "<y><seat> [1]1A [2]1B [3]2A"},
		{"a month is no unit", "d,y\n1970 JAN,1\n1970 FEB,2\n", Options{}, "<d><y> [0 1] [31 2]"},
		{"a level is kept in its own column", "d,t,y\n1970-01,Total,1\n1970-02,Total,2\nTotal,,3\n", Options{}, "<d><y><t> [0 1]Total [31 2]Total"},
		{"only years as names", "2019,2020,2021\n5,6,7\n", Options{}, "<2019><2020><2021> [5 6 7]"},
		{"#N/A is no comment", "x,y\n1,2,\n#N/A,3,\n4,5,\n", Options{}, "<x><y> [1 2] [NaN 3] [4 5]"},
		{"statistical offices' marks", "x,y\n1,2\n..,:\n", Options{}, "<x><y> [1 2] [NaN NaN]"},
		{"accountant's zero", "x,y\n $ 5.50 ,1\n $ -   ,2\n", Options{}, "<x><y> [5.5 1] [0 2]"},
		{"pandas' lone missing value", "x\n1\n\"\"\n", Options{}, "<x> [1] [NaN]"},
		{"footnote among numbers", "x,y\n1,2\nFigures are rounded,\n", Options{}, "<x><y> [1 2]"},
		{"a name without values", "t,y\nOslo,2\nRio de Janeiro,\n", Options{}, "<y><t> [2]Oslo [NaN]Rio de Janeiro"},
		{"total as a level", "sex,y\nMen,1\nTotal,2\nMen,3\nTotal,4\n", Options{}, "<y><sex> [1]Men [2]Total [3]Men [4]Total"},
	} {
		if got, err := dump(c.text, c.opts); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "empty",
		"x,y\n1,2\n1O,3\n4,5\n":        `line 3, column "x": "1O" is not a number`,
		"x,y\nabc,2\n1,3\n4,5\n":       `line 2, column "x": "abc" is not a number`,
		"1,2,x3\n4,5,6\n7,8,9\n":       `line 1, column "x3"`,
		"t,y\n\"a\nb\",2\nc,#DIV/0!\n": `line 4, column "y": "#DIV/0!"`,
		"x,y\n1,2\ninf,3\n":            "not a finite number",
		"x,y\n1,2\n1e999,3\n":          `"1e999" is not a`,
		"x,y\n1,2\n0x10,3\n1,1\n":      `"0x10" is not a number`,
		"x,y\n1,2\n1_000,3\n":          `"1_000" is not a number`,
		"x,y\n1,2\n-,3\n":              `"-" is not a number`,
		"x,y\n1,\n2,\n3 4,\n":          `"3 4" is not a number`,
		"x,y\n" + strings.Repeat("ND,1\n", 20) + "1,2\n2,3\n3,4\n": `"ND" is not a number`,
		"x;y\n1.234;5\n":                   "--decimal",
		"x,y\n\"1,234\",5\n":               "--decimal",
		"x;y\n1,5;2,5\n1.5;3\n":            `line 3, column "x": "1.5" is not a number with a decimal comma`,
		"x,y\n5 kg,1\n6 kg,2\n500 g,3\n":   `"500 g" is not in kg`,
		"x,y\n5%,1\n6%,2\n0.07,3\n":        `"0.07" is not in %`,
		"d,y\n01/02/2024,1\n":              "--dates",
		"x,y\n1,2\n3\n4,5\n":               "line 3: the row that starts \"3\" has only 1",
		"x,y\n1,2,5\n2,3,5\n":              "line 2: the row has 3 cells",
		"t,y\n\"a,1\nb,2\n":                "line 2: a cell opens with a quote",
		"t,y\n\"a,1\nb,2\n\"c\",3\n":       "line 2: a cell opens with a quote",
		"abc,2\n1,3\n4,5\n":                "if this line names the columns, add --header 1",
		"x,y\n1,2\n--3,3\n":                `"--3" is not a number`,
		"x,y\n1,2\n(-3),3\n":               `"(-3)" is not a number`,
		"x,y\nage,pay\n1,2\n":              "--header 1 or --header 2",
		"x,y\n1,2\n3,4\n5,6\n\nu,v\n7,8\n": `line 6, column "x"`,
		"gr\xf6\xdfe,y\n1,2\n":             "--encoding",
		"t,y\nK\xf6ln,2\n":                 `line 2, column "t": "K\xf6ln" is not UTF-8`,
		utf16LE("x,y\n1,2\n"):              "--encoding utf-16le",
		"PK\x03\x04\x14\x00":               "save the sheet as CSV",
		strings.Repeat("a,", MaxColumns+1): "limit of 250000 columns",
	} {
		if got, err := dump(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %.60s, %v; want an error with %q", text, got, err, want)
		}
	}
}

type endless byte

func (c endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(c)
	}
	return len(p), nil
}

func TestEndlessLineIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads tens of megabytes")
	}
	for _, start := range []string{"", "x,y\n" + strings.Repeat("1,2\n", 100)} {
		f, err := Open(t.Context(), "-", io.MultiReader(strings.NewReader(start), endless('7')), Options{Once: true})
		if err == nil {
			_, err = f.ReadAll(t.Context(), everything(f))
		}
		if err == nil || !strings.Contains(err.Error(), "longer than the limit of 16 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

// long returns a table of several blocks, whose row i starts on line 2+2i.
func long(rows int, lineEnd string) string {
	var text strings.Builder
	text.WriteString("i,text" + lineEnd)
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"a,\"\"%s%s\"%s", i, lineEnd, strings.Repeat("b", 1+i%300), lineEnd)
	}
	return text.String()
}

func TestParallelScanKeepsOrderAndLinesInEveryPass(t *testing.T) {
	const rows = 4000
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		f, err := open(long(rows, lineEnd), Options{})
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			b, err := f.ReadAll(t.Context(), everything(f))
			if err != nil || b.Rows != rows {
				t.Fatalf("%d rows, %v", b.Rows, err)
			}
			for i := range rows {
				if b.Row(i)[0] != float64(i) || b.Lines[i] != 2+2*i || strings.Count(string(b.Text(i, 0)), "b") != 1+i%300 {
					t.Fatalf("row %d is %v, %q on line %d", i, b.Row(i), b.Text(i, 0), b.Lines[i])
				}
			}
		}
	}
}

func TestParallelScanReturnsTheFirstError(t *testing.T) {
	text := strings.NewReplacer("\n2500,", "\nfirst,", "\n3900,", "\nsecond,").Replace(long(4000, "\n"))
	if _, err := dump(text, Options{}); err == nil || !strings.Contains(err.Error(), `line 5002, column "i": "first"`) {
		t.Errorf("got %v", err)
	}
}

func TestScanStopsWhileAPipeIsSilent(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	f, err := Open(t.Context(), "-", io.MultiReader(strings.NewReader(long(2500, "\n")), r), Options{Once: true})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := f.Scan(ctx, everything(f), func(*Block) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestParseDate(t *testing.T) {
	for text, want := range map[string]string{
		"2024-01-31": "2024-01-31 00:00", "2024/1/31": "2024-01-31 00:00", "31.01.2024": "2024-01-31 00:00",
		"1/31/24": "2024-01-31 00:00", "31 Jan 2024": "2024-01-31 00:00", "January 31, 2024": "2024-01-31 00:00",
		"31-JAN-24": "2024-01-31 00:00", "2024-03": "2024-03-01 00:00", "2024M03": "2024-03-01 00:00",
		"Mar 2024": "2024-03-01 00:00", "2024Q2": "2024-04-01 00:00", "Q2 2024": "2024-04-01 00:00",
		"2024:Q2": "2024-04-01 00:00", "2024-01-31T09:30:00.5+02:00": "2024-01-31 07:30", "1/31/2024 9:30 PM": "2024-01-31 21:30",
		"2024-02-30": "", "01/02/2024": "", "18-25": "", "2024Q5": "", "10:30:00": "", "123456": "",
	} {
		got := ""
		if date, ok := ParseDate(text, UnknownOrder); ok {
			got = date.UTC().Format("2006-01-02 15:04")
		}
		if got != want {
			t.Errorf("ParseDate(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	f, err := open(" Unit  Price ,a,A,b,b\n1,2,3,4,5\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"unit_price": "0 <nil>", "A": "2 <nil>", "unit prcie": `did you mean "Unit Price"?`, "b": "columns 4 and 5 are both named",
	} {
		if got := fmt.Sprintln(f.Find(name)); !strings.Contains(got, want) {
			t.Errorf("Find(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestFormulasAreWrittenAsText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "+cmd": "'+cmd", "-2+3": "'-2+3", `=A("x",1)`: `"'=A(""x"",1)"`,
		"a;=1": `"a;=1"`, "-2.5": "-2.5", "-1e-3": "-1e-3", "plain": "plain",
	} {
		if got := string(AppendText(nil, []byte(text))); got != want {
			t.Errorf("AppendText(%q) = %s, want %s", text, got, want)
		}
	}
	if got := string(EndRow(append(AppendNumber(nil, math.NaN()), ','))); got != "\"\"\n" {
		t.Errorf("a row of one empty cell is %q", got)
	}
}
