package chart

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/kernreg/kernreg/internal/floats"
)

// A Mark is a way to draw a layer's points.
type Mark int

// The marks. A point that is not finite is left out, and breaks a line or a band.
const (
	Dots  Mark = iota // past a few thousand, squares shaded by how many points they hold
	Line              // through points whose X rises
	Thin              // a lighter Line
	Guide             // a dashed Line, for reference
	Band              // the area from Lower to Upper, over X that rises
	Spots             // a few large dots, with upright bars from Lower to Upper if those are set
	Rows              // Spots whose bars lie along X
)

// A Layer is points and the way to draw them.
type Layer struct {
	Mark         Mark
	Name         string // for the legend, if it is to be there
	Color        Color
	X, Y         []float64
	Lower, Upper []float64
}

func (l Layer) xs() [][]float64 {
	if l.Mark == Rows {
		return [][]float64{l.X, l.Lower, l.Upper}
	}
	return [][]float64{l.X}
}

func (l Layer) ys() [][]float64 {
	if l.Mark == Rows {
		return [][]float64{l.Y}
	}
	return [][]float64{l.Y, l.Lower, l.Upper}
}

// A shape is a path, stroked if it has a Width and otherwise filled. A dot is a
// stroke of no length, which takes a third of the bytes of a circle.
type shape struct {
	Path           string
	Color          Color
	Width, Opacity float64
	Dashed, Square bool
}

func (l Layer) styled(path string) shape {
	s := [...]shape{
		Dots:  {Width: 6, Opacity: 0.9},
		Line:  {Width: 2.2},
		Thin:  {Width: 1.2},
		Guide: {Width: 1, Dashed: true},
		Band:  {Opacity: 0.13},
		Spots: {Width: 9},
		Rows:  {Width: 9},
	}[l.Mark]
	s.Path, s.Color = path, l.Color
	return s
}

// sample returns the layer's picture in the legend.
func (l Layer) sample() shape {
	switch l.Mark {
	case Line, Thin, Guide:
		return l.styled("M1 0h17")
	case Band:
		return l.styled("M0-6h18v12h-18z")
	}
	return l.styled("M12 0h0")
}

func (l Layer) shapes(x, y scale) []shape {
	switch l.Mark {
	case Dots:
		if len(l.X) > mostDots {
			return l.density(x, y)
		}
		dots := l.styled(l.dots(x, y))
		// The more dots share the area, the smaller and lighter each is.
		if crowd := float64(len(l.X)) * 1e3 / (x.to * y.from); crowd > 1 {
			dots.Width, dots.Opacity = math.Round(max(6/math.Pow(crowd, 0.28), 2)*2)/2, 0.7
		}
		return []shape{dots}
	case Spots, Rows:
		return []shape{{Path: l.bars(x, y), Color: l.Color, Width: 2, Opacity: 0.6}, l.styled(l.dots(x, y))}
	case Band:
		edges := Layer{X: l.X, Y: l.Lower}.line(x, y) + Layer{X: l.X, Y: l.Upper}.line(x, y)
		return []shape{l.styled(l.band(x, y)), {Path: edges, Color: l.Color, Width: 0.8, Opacity: 0.5}}
	}
	return []shape{l.styled(l.line(x, y))}
}

type path struct{ strings.Builder }

// add appends a command with a point, and reports whether the point has a place.
func (p *path) add(command string, x, y float64) bool {
	if math.IsNaN(x + y) {
		return false
	}
	p.WriteString(command + pixels(x) + " " + pixels(y))
	return true
}

func (l Layer) dots(x, y scale) string {
	var p path
	for i := range l.X {
		if p.add("M", x.at(l.X[i]), y.at(l.Y[i])) {
			p.WriteString("h0")
		}
	}
	return p.String()
}

func (l Layer) bars(x, y scale) string {
	var p path
	for i := range l.Lower {
		x0, y0, x1, y1 := x.at(l.X[i]), y.at(l.Lower[i]), x.at(l.X[i]), y.at(l.Upper[i])
		if l.Mark == Rows {
			x0, y0, x1, y1 = x.at(l.Lower[i]), y.at(l.Y[i]), x.at(l.Upper[i]), y.at(l.Y[i])
		}
		if p.add("M", x0, y0) {
			p.add("L", x1, y1)
		}
	}
	return p.String()
}

// line draws the points that share a column of pixels as the stroke from their least to their greatest.
func (l Layer) line(x, y scale) string {
	var p path
	command := "M"
	for i := 0; i < len(l.X); {
		at, lo := x.at(l.X[i]), y.at(l.Y[i])
		if i++; math.IsNaN(at + lo) {
			command = "M"
			continue
		}
		hi := lo
		for ; i < len(l.X) && x.at(l.X[i]) < at+1 && floats.Finite(l.Y[i]); i++ {
			lo, hi = min(lo, y.at(l.Y[i])), max(hi, y.at(l.Y[i]))
		}
		if p.add(command, at, lo); hi > lo || command == "M" { // a point by itself shows as a dot
			p.add("L", at, hi)
		}
		command = "L"
	}
	return p.String()
}

func (l Layer) band(x, y scale) string {
	var p path
	for start := 0; start < len(l.X); start++ {
		end, command := start, "M"
		for ; end < len(l.X) && floats.Finite(l.Lower[end]) && p.add(command, x.at(l.X[end]), y.at(l.Upper[end])); end++ {
			command = "L"
		}
		for i := end - 1; i >= start; i-- {
			p.add("L", x.at(l.X[i]), y.at(l.Lower[i]))
		}
		start = end
	}
	return p.String()
}

const (
	mostDots = 3000
	cell     = 4 // pixels
	shades   = 7
)

// density counts the points in each cell, and shades it by the count's logarithm.
// Unlike a sample of the points, that keeps every outlier in sight.
func (l Layer) density(x, y scale) []shape {
	cols, rows := int(x.to/cell)+1, int(y.from/cell)+1
	counts, most := make([]uint, cols*rows), uint(1)
	for i := range l.X {
		if px, py := x.at(l.X[i]), y.at(l.Y[i]); px >= 0 && px <= x.to && py >= 0 && py <= y.from {
			at := int(py/cell)*cols + int(px/cell)
			counts[at]++
			most = max(most, counts[at])
		}
	}
	shade := func(count uint) int {
		if count == 0 {
			return -1
		}
		return (bits.Len(count) - 1) * (shades - 1) / max(bits.Len(most)-1, 3)
	}
	var paths [shades]path
	for at := 0; at < len(counts); {
		start, s := at, shade(counts[at])
		for at++; at%cols != 0 && shade(counts[at]) == s; {
			at++
		}
		if s >= 0 {
			fmt.Fprintf(&paths[s], "M%d %dh%d", start%cols*cell+cell/2, start/cols*cell+cell/2, (at-start-1)*cell)
		}
	}
	var shapes []shape
	for s := range paths {
		if paths[s].Len() > 0 {
			shapes = append(shapes, shape{Path: paths[s].String(), Color: l.Color, Width: cell, Opacity: float64(22+8*s) / 100, Square: true})
		}
	}
	return shapes
}
