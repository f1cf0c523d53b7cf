package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A form is one of the ways to save a table of numbers.
type form struct {
	delimiter, mark, thousands, lineEnd string
	title, index                        string
	quoteAll, spareColumn               bool
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomForm(rng *rand.Rand) form {
	f := form{
		delimiter: pick(rng, ",", ";", "\t"), mark: pick(rng, ".", ","), lineEnd: pick(rng, "\n", "\r\n"),
		title:    pick(rng, "", "", "Sales report", "Table 3: sales, by year", "# exported"),
		index:    pick(rng, "", "", "R", "pandas"),
		quoteAll: rng.IntN(4) == 0, spareColumn: rng.IntN(4) == 0,
	}
	f.thousands = pick(rng, "", "", "\u00a0", map[string]string{".": ",", ",": "."}[f.mark])
	return f
}

func (f form) number(v float64) string {
	whole, fraction, cut := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', -1, 64), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + f.thousands + whole[at:]
	}
	if cut {
		whole += f.mark + fraction
	}
	if v < 0 {
		return "-" + whole
	}
	return whole
}

func (f form) save(width int, values []float64) string {
	var text strings.Builder
	write := func(index string, cells []string) {
		if f.index != "" {
			cells = slices.Insert(cells, 0, index)
		}
		if f.spareColumn {
			cells = append(cells, "")
		}
		for j, cell := range cells {
			if f.quoteAll || strings.Contains(cell, f.delimiter) || j == 0 && f.index == "R" {
				cells[j] = `"` + cell + `"`
			}
		}
		text.WriteString(strings.Join(cells, f.delimiter) + f.lineEnd)
	}
	if f.title != "" {
		text.WriteString(f.title + f.lineEnd + f.lineEnd)
	}
	write("", []string{"net sales", "b", "c", "d"}[:width])
	for i, row := range slices.Collect(slices.Chunk(values, width)) {
		var cells []string
		for _, v := range row {
			cells = append(cells, f.number(v))
		}
		write(strconv.Itoa(i+1), cells)
	}
	return text.String()
}

// doubtful matches a number that does not show which of the marks is the decimal one.
var doubtful = regexp.MustCompile(`^-?([1-9]\d{0,2}[.,]\d{3}|[^.,]+)$`)

// Short, narrow tables give the least evidence of their form.
func TestMixedFormsAreReadRightOrRefusedWithAFlag(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	rounds := 1000
	if testing.Short() {
		rounds = 100
	}
	for range rounds {
		f, width := randomForm(rng), 1+rng.IntN(4)
		values := make([]float64, width*(1+rng.IntN(5)))
		scale, unit := pick(rng, 10, 1e4, 1e7), pick(rng, 1, 100.0, 1000)
		for i := range values {
			values[i] = math.Round(rng.NormFloat64()*scale*unit)/unit + 0
		}
		// With no other sign of a decimal comma, 1.234 alone or between commas is what it seems.
		if f.thousands == "." && unit == 1 {
			continue
		}
		text := f.save(width, values)
		got, err := readNamed(t, text, []string{"net sales", "b", "c", "d"}[:width])
		settled := slices.ContainsFunc(values, func(v float64) bool { return !doubtful.MatchString(f.number(v)) })
		if err != nil && !settled && strings.Contains(err.Error(), "--decimal") {
			continue
		}
		if err != nil || !slices.Equal(got, values) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func readNamed(t *testing.T, text string, names []string) ([]float64, error) {
	f, err := open(text, Options{})
	if err != nil {
		return nil, err
	}
	var req Request
	for _, name := range names {
		j, err := f.Find(name)
		if err != nil {
			return nil, fmt.Errorf("with the delimiter %q: %w", f.delimiter, err)
		}
		req.Numbers = append(req.Numbers, j)
	}
	b, err := f.ReadAll(t.Context(), req)
	return b.Numbers, err
}
