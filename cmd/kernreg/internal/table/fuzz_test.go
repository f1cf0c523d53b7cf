package table

import (
	"bytes"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// checkNumber holds whatever scanNumber accepts against strconv, bit for bit.
func checkNumber(t *testing.T, text string) {
	for _, after := range []string{"\n", ",123456789\n"} { // with and without room for a word's load
		got, end, ok := scanNumber([]byte(text+after), 0, '.')
		if !ok {
			continue
		}
		if want, err := strconv.ParseFloat(text[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q: got %v, want %v, %v", text[:end], got, want, err)
		}
	}
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	rounds := 50_000
	if testing.Short() {
		rounds = 1000
	}
	for range rounds {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(24)-12)
		checkNumber(t, strconv.FormatFloat(v, "efg"[rng.IntN(3)], rng.IntN(22)-1, 64))
		checkNumber(t, string(AppendNumber(nil, v)))
		// Exact ties between two floats, and their neighbours.
		tie := strconv.FormatUint(1<<52+rng.Uint64N(1<<52), 10)
		checkNumber(t, tie+[]string{".5", ".50", ".501", ".499"}[rng.IntN(4)])
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0", "1.", ".5e-3", "9007199254740993", "18446744073709551616", "0.000000000000000000000000001", "1e", "1e23"} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}

func TestChunksEndWhereRowsDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		text, delimiter := make([]byte, rng.IntN(16)), pick[byte](rng, ',', ' ', '\t', noDelimiter)
		for i := range text {
			text[i] = pick[byte](rng, '"', '"', 'a', 'a', ',', ' ', '\t', '\n')
		}
		text = append(text, '\n')
		got := wholeRows(text, delimiter)
		if want := rowsFrom(text, 0, delimiter); got != want {
			t.Fatalf("%q: the short cut gives %d, and every quote %d", text, got, want)
		}
		var err error
		at := 0
		for at < got && err == nil {
			_, at, err = splitRow(nil, text, at, delimiter)
		}
		if err == nil && at != got {
			t.Fatalf("%q: cut at %d, within a row that ends at %d", text, got, at)
		}
	}
}

// FuzzAnyText checks that no input makes the reader panic or return an infinity, and
// that the quick path reads a row as the careful one does.
func FuzzAnyText(f *testing.F) {
	for _, seed := range []string{
		"x,y\n1,2\n", "T,,\n\na;b\n1,5;\"2\r\n\"\n", "\"x\" \"y\"\n\"1\" 5 7 \n", "sep=|\n# a\n1|(2)\nTotal|$3\n", "d\tv\n1/2/2024\t1 234,5 €\r",
	} {
		f.Add(seed, byte(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice byte) {
		opts := Options{Delimiter: "\x00,;\t "[choice%5], Decimal: "\x00.,"[choice/5%3]}
		if line := int(choice / 15); line > 13 {
			opts.Header = new(line - 14)
		}
		file, err := open(text, opts)
		if err != nil {
			return
		}
		req := everything(file)
		b, err := file.ReadAll(t.Context(), req)
		if err != nil {
			return
		}
		if slices.ContainsFunc(b.Numbers, func(v float64) bool { return math.IsInf(v, 0) }) {
			t.Fatal("an infinity was read")
		}
		p, lines := newParser(file, req), bytes.SplitAfter(file.source.head, newline)
		for i := 0; i < b.Rows && file.source.whole; i++ {
			numbers, texts := make([]float64, len(req.Numbers)), make([][]byte, len(req.Texts))
			cells, _, err := splitRow(nil, slices.Concat(lines[b.Lines[i]-1:]...), 0, file.delimiter)
			if err == nil {
				err = p.row(cells, 0, numbers, texts)
			}
			same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
			if err != nil || !slices.EqualFunc(numbers, b.Row(i), same) || !slices.EqualFunc(texts, b.texts[i*len(texts):][:len(texts)], bytes.Equal) {
				t.Fatalf("line %d: read as %v, and carefully as %v, %v", b.Lines[i], b.Row(i), numbers, err)
			}
		}
	})
}

// FuzzWrittenCells has encoding/csv write any text beside a number, and reads both back.
func FuzzWrittenCells(f *testing.F) {
	f.Add("a \"b\",\nc", 0.1, byte(0))
	f.Fuzz(func(t *testing.T, text string, v float64, choice byte) {
		if !utf8.ValidString(text) || strings.Contains(text, "\r") || strings.Count(text, "\x00") > 2 || math.IsInf(v, 0) || math.IsNaN(v) {
			t.Skip()
		}
		var saved strings.Builder
		w := csv.NewWriter(&saved)
		w.Comma, w.UseCRLF = rune(",;\t|"[choice%4]), choice&4 != 0 && !strings.Contains(text, "\n")
		if err := w.WriteAll([][]string{{"v", "t"}, {string(AppendNumber(nil, v)), text}, {"1", "end"}}); err != nil {
			t.Fatal(err)
		}
		file, err := open(saved.String(), Options{Delimiter: byte(w.Comma), Decimal: '.', Header: new(1)})
		if err != nil {
			t.Fatal(err)
		}
		b, err := file.ReadAll(t.Context(), Request{Numbers: []int{0}, Texts: []int{1}})
		if err != nil || b.Rows != 2 || b.Row(0)[0] != v || !bytes.Equal(b.Text(0, 0), trim([]byte(text))) {
			t.Fatalf("%q was read as %v, %q, %v", saved.String(), b.Numbers, b.texts, err)
		}
	})
}
