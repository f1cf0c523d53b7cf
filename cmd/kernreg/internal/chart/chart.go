// Package chart draws small, self-contained SVG charts. The size of a chart
// depends on its area, and not on the number of points in it.
package chart

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/kernreg/kernreg/internal/layout"
)

// A Color is a CSS colour. The named ones stay apart for colour-blind readers.
type Color string

// The palette.
const (
	Blue   Color = "#1f66b3"
	Orange Color = "#d95f0e"
	Green  Color = "#11866f"
	Purple Color = "#8e4fa8"
	Grey   Color = "#7b8694"
	Ink    Color = "#2b3440"
)

// A Chart is layers over two axes. Later layers cover earlier ones.
type Chart struct {
	Title         string // for screen readers; it is not drawn
	Width, Height float64
	X, Y          Axis
	Layers        []Layer
}

// The type, in pixels. No font is at hand to measure, so charWidth is on the wide side.
const (
	charWidth  = 7.4
	lineHeight = 18
)

//go:embed chart.tmpl
var source string

var svg = template.Must(template.New("chart").Funcs(template.FuncMap{"px": pixels}).Parse(source))

// A drawing is a chart in pixels.
type drawing struct {
	Chart
	Plot           box
	XTicks, YTicks []tick
	Shapes         []shape
	Legend         []key
}

type box struct{ Left, Top, Width, Height float64 }

func (b box) Right() float64  { return b.Left + b.Width }
func (b box) Bottom() float64 { return b.Top + b.Height }

// A key is an entry of the legend.
type key struct {
	Name   string
	X, Y   float64
	Sample shape
}

// Write writes the chart as an svg element, which is valid by itself and inside HTML.
func (c Chart) Write(w io.Writer) error {
	d := drawing{Chart: c}
	xs, ys := c.X.span(c.Layers, Layer.xs), c.Y.span(c.Layers, Layer.ys)
	d.X.Label, d.Y.Label = shorten(c.X.Label, c.Width-16), shorten(c.Y.Label, c.Width-16)

	d.Plot.Top = d.placeLegend()
	d.Plot.Height = c.Height - d.Plot.Top - 2*lineHeight - 8
	y := scale{c.Y, ys, d.Plot.Height, 0}
	d.Plot.Left = c.Width / 14 // at least, so that charts above each other line up
	d.YTicks = y.ticks(func(string) float64 { return 1.4 * lineHeight })
	for i, t := range d.YTicks {
		d.YTicks[i].Text = shorten(t.Text, c.Width*0.45)
		d.Plot.Left = max(d.Plot.Left, textWidth(d.YTicks[i].Text)+14)
	}
	d.Plot.Width = c.Width - d.Plot.Left - 12
	x := scale{c.X, xs, 0, d.Plot.Width}
	d.XTicks = slices.DeleteFunc(x.ticks(func(text string) float64 { return textWidth(text) + 20 }), func(t tick) bool {
		middle, half := d.Plot.Left+t.At, textWidth(t.Text)/2
		return middle-half < 0 || middle+half > c.Width
	})
	for _, layer := range c.Layers {
		d.Shapes = append(d.Shapes, layer.shapes(x, y)...)
	}
	return svg.Execute(w, d)
}

// placeLegend sets the named layers' keys at the top right: beside the Y axis's label
// if they all fit, and otherwise in rows above it. It returns the height that both take.
func (d *drawing) placeLegend() (height float64) {
	const sample, gap = 24, 10
	at, row := 0.0, 0.0
	for _, layer := range d.Layers {
		if layer.Name == "" {
			continue
		}
		name := shorten(layer.Name, d.Width-2*sample)
		if at+sample+textWidth(name) > d.Width {
			at, row = 0, row+1
		}
		d.Legend = append(d.Legend, key{name, at, lineHeight*row + 14, layer.sample()})
		at += sample + textWidth(name) + gap
	}
	if row == 0 && at+textWidth(d.Y.Label)+sample <= d.Width {
		for i := range d.Legend {
			d.Legend[i].X += d.Width - at
		}
	} else if at > 0 {
		height = lineHeight * (row + 1)
	}
	return height + lineHeight + 10
}

func textWidth(text string) (width float64) {
	for _, r := range text {
		switch {
		case r >= 0x2E80 || strings.ContainsRune("MWmw@%…", r): // East Asian scripts and emoji are square
			width += 1.7 * charWidth
		case unicode.IsUpper(r):
			width += 1.25 * charWidth
		default:
			width += charWidth
		}
	}
	return width
}

// shorten cuts text to a width, and drops the characters that XML forbids.
func shorten(text string, width float64) string {
	text = layout.Plain(text)
	if textWidth(text) <= width {
		return text
	}
	left := width - textWidth("…")
	for i, r := range text {
		if left -= textWidth(string(r)); left < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
