package layout

import (
	"math"
	"strings"
	"testing"
)

func TestNumber(t *testing.T) {
	for v, want := range map[float64]string{
		1234.5678: "1235", 9999.7: "10000", 12345678: "12345678", 2.5e9: "2.5e+09",
		-0.00012344: "-0.0001234", 2e-7: "2e-07", math.Copysign(0, -1): "0",
	} {
		if got := Number(v, 4); got != want {
			t.Errorf("Number(%v, 4) = %s, want %s", v, got, want)
		}
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 999: "999", 1000: "1,000", 12345678: "12,345,678"} {
		if got := Count(n); got != want {
			t.Errorf("Count(%d) = %s, want %s", n, got, want)
		}
	}
}

func TestTableAlignsAndDropsControlCharacters(t *testing.T) {
	got := Table("l", [][]string{{"näme", "R²"}, {"a\x1b\n", "0.25"}, {"b"}})
	if want := "näme     R²\na      0.25\nb"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestParagraphWraps(t *testing.T) {
	lines := strings.Split(Paragraph("Note: ", strings.Repeat("word ", 30)), "\n")
	if len(lines) != 2 || len(lines[0]) != Width || lines[1] != " "+strings.Repeat(" word", 11) {
		t.Errorf("got %q", lines)
	}
}
