package chart

import (
	"encoding/xml"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// draw returns the chart's texts, having checked that it is XML with finite coordinates.
func draw(t *testing.T, c Chart) (texts []string) {
	t.Helper()
	var out strings.Builder
	c.Width, c.Height = 470, 320
	if err := c.Write(&out); err != nil {
		t.Fatal(err)
	}
	svg := out.String()
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		t.Fatalf("got %v for\n%s", err, svg)
	}
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for token, _ := decoder.Token(); token != nil; token, _ = decoder.Token() {
		if text, ok := token.(xml.CharData); ok && strings.TrimSpace(string(text)) != "" {
			texts = append(texts, string(text))
		}
	}
	return texts
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		lo, hi float64
		want   string
	}{
		{Axis{}, -0.05, 0.35, "0 0.1 0.2 0.3"},
		{Axis{}, 5839, 11347, "6000 8000 10000"},
		{Axis{}, 1.7e9, 1.7e9 + 1, "1700000000 1700000000.5 1700000001"},
		{Axis{Whole: true}, 0.9, 3.1, "1 2 3"},
		{Axis{Log: true}, -6.1, 0.1, "1e-06 0.0001 0.01 1"},
		{Axis{Log: true}, -0.1, 1.1, "1 2 5 10"},
		{Axis{Name: func(i int) string { return "ABC"[i : i+1] }}, -0.1, 2.1, "A B C"},
	} {
		var texts []string
		for _, tick := range (scale{c.axis, interval{c.lo, c.hi}, 0, 220}).ticks(func(text string) float64 { return textWidth(text) + 20 }) {
			texts = append(texts, tick.Text)
		}
		if got := strings.Join(texts, " "); got != c.want {
			t.Errorf("%v to %v: got %q, want %q", c.lo, c.hi, got, c.want)
		}
	}
}

func TestAnyNumbersGiveAChart(t *testing.T) {
	nan, huge := math.NaN(), math.MaxFloat64
	for _, values := range [][]float64{
		{}, {0}, {5, 5}, {0.3, math.Nextafter(0.3, 1)}, {nan, nan}, {1, nan, math.Inf(1), 2},
		{-huge, huge}, {huge, huge}, {0, 5e-324}, {1e-300, 1e300}, {1, 1 + 1e-12},
	} {
		for mark := range Rows + 1 {
			for _, axis := range []Axis{{}, {Log: true}} {
				draw(t, Chart{X: axis, Y: axis, Layers: []Layer{{Mark: mark, X: values, Y: values, Lower: values, Upper: values}}})
			}
		}
	}
}

func TestMarksLieWhereTheirValuesDo(t *testing.T) {
	x, y := scale{interval: interval{0, 10}, to: 100}, scale{interval: interval{0, 10}, from: 100}
	layer := Layer{X: []float64{1, 2, 3, 4, 5}, Y: []float64{1, 9, math.NaN(), 5, 5}}
	layer.Lower, layer.Upper = make([]float64, 5), layer.Y
	for mark, want := range map[Mark]string{
		Dots: "M10 90h0M20 10h0M40 50h0M50 50h0",
		Line: "M10 90L10 90L20 10M40 50L40 50L50 50",
		Band: "M10 90L20 10L20 100L10 100M40 50L50 50L50 100L40 100",
	} {
		layer.Mark = mark
		if got := layer.shapes(x, y)[0].Path; got != want {
			t.Errorf("mark %d: got %q, want %q", mark, got, want)
		}
	}
}

func TestManyPointsStaySmallAndKeepTheirOutlier(t *testing.T) {
	n := 1_000_000
	if testing.Short() {
		n = 20_000
	}
	rng := rand.New(rand.NewPCG(1, 2))
	layer := Layer{X: make([]float64, n), Y: make([]float64, n)}
	for i := range n {
		layer.X[i], layer.Y[i] = float64(i)/float64(n), rng.Float64()/2
	}
	layer.Y[n/2] = 1
	x, y := scale{interval: interval{0, 1}, to: 400}, scale{interval: interval{0, 1}, from: 300}
	for mark, outlier := range map[Mark]string{Dots: "M202 2h0", Line: " 0L"} {
		layer.Mark = mark
		var all string
		for _, s := range layer.shapes(x, y) {
			all += s.Path
		}
		if len(all) > 50_000 || !strings.Contains(all, outlier) {
			t.Errorf("mark %d: %d bytes, and the outlier at %d", mark, len(all), strings.Index(all, outlier))
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</text><b a="&amp;">`
	texts := draw(t, Chart{Title: name, X: Axis{Label: name + "\x00"}, Y: Axis{Levels: []string{name}}, Layers: []Layer{{Name: name}}})
	if !slices.Contains(texts, name) || !slices.Contains(texts, name+" ") {
		t.Errorf("the texts are %q", texts)
	}
}
