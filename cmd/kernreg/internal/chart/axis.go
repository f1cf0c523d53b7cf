package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/kernreg/kernreg/internal/floats"
	"github.com/kernreg/kernreg/internal/layout"
)

// An Axis says how values map to places. The zero value is linear and spans the layers.
type Axis struct {
	Label string
	Log   bool // values that are not positive are left out
	Whole bool // ticks fall on whole numbers only

	// Name, if set, gives a tick's text, and implies Whole.
	Name func(i int) string

	// Levels, if set, makes the axis one of categories, placed at 0, 1, ….
	Levels []string

	// Range, if set, holds the values to span in place of the layers'.
	Range []float64
}

// An interval is in the axis's own terms: logarithms, if it is Log.
type interval struct{ lo, hi float64 }

func (a Axis) transform(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

// Extent returns the least and greatest of the finite values, or nil if there are none.
func Extent(lists ...[]float64) []float64 { return Axis{}.extent(lists) }

func (a Axis) extent(lists [][]float64) []float64 {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, values := range lists {
		for _, v := range values {
			if v = a.transform(v); floats.Finite(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	if lo > hi {
		return nil
	}
	return []float64{lo, hi}
}

// span returns what the axis covers, with a margin that keeps marks off the frame.
func (a Axis) span(layers []Layer, values func(Layer) [][]float64) interval {
	if a.Levels != nil {
		return interval{-0.5, float64(len(a.Levels)) - 0.5}
	}
	lists := [][]float64{a.Range}
	for i := 0; a.Range == nil && i < len(layers); i++ {
		lists = append(lists, values(layers[i])...)
	}
	ends := a.extent(lists)
	if ends == nil {
		return interval{0, 1}
	}
	margin, size := 0.03*ends[1]-0.03*ends[0], max(math.Abs(ends[0]), math.Abs(ends[1]))
	if size < 1e-300 {
		margin = 1
	} else if margin < 1e-14*size { // one value, but for rounding
		margin = size / 10
	}
	return interval{max(ends[0]-margin, -math.MaxFloat64), min(ends[1]+margin, math.MaxFloat64)}
}

// A scale maps the ends of an interval to the pixels from and to.
type scale struct {
	Axis
	interval
	from, to float64
}

// at returns the pixel of a value, or NaN if it has none.
func (s scale) at(v float64) float64 {
	if v = s.transform(v); !floats.Finite(v) {
		return math.NaN()
	}
	share := (v/2 - s.lo/2) / (s.hi/2 - s.lo/2) // halved, as the differences may overflow
	return s.from + (s.to-s.from)*min(max(share, -100), 100)
}

type tick struct {
	At   float64
	Text string
}

// ticks returns the densest round ticks that leave each label the room it asks for.
func (s scale) ticks(room func(text string) float64) (ticks []tick) {
	length := math.Abs(s.to - s.from)
	if s.Levels != nil {
		return s.levelTicks(length / float64(len(s.Levels)))
	}
	for count := min(math.Floor(length/24)+1, 10); count >= 1; count-- {
		ticks = s.roundTicks(count)
		crowded := false
		for i := 1; i < len(ticks); i++ {
			crowded = crowded || math.Abs(ticks[i].At-ticks[i-1].At) < (room(ticks[i].Text)+room(ticks[i-1].Text))/2
		}
		if !crowded {
			return ticks
		}
	}
	return ticks[:1]
}

// levelTicks names every level, or every few if they are many.
func (s scale) levelTicks(each float64) (ticks []tick) {
	upright := s.from > s.to
	room := 4 * charWidth
	if upright {
		room = lineHeight
	}
	step := int(math.Ceil(room / each))
	for i := 0; i < len(s.Levels); i += step {
		text := s.Levels[i]
		if !upright {
			text = shorten(text, each*float64(step)-4)
		}
		ticks = append(ticks, tick{s.at(float64(i)), text})
	}
	return ticks
}

// roundTicks returns at most about count ticks at round values.
func (s scale) roundTicks(count float64) (ticks []tick) {
	linear, whole := s.interval, s.Whole || s.Name != nil
	if s.Log && s.hi-s.lo > 0.8 {
		return s.logTicks(count)
	} else if s.Log {
		linear = interval{math.Pow(10, s.lo), math.Pow(10, s.hi)}
	}
	step := roundStep(linear.hi/count - linear.lo/count)
	if whole {
		step = max(step, 1)
	}
	digits := 2 + int(math.Log10(max(math.Abs(linear.lo), math.Abs(linear.hi), step)/step))
	for i := range int(count) + 1 {
		v := (math.Ceil(linear.lo/step)+float64(i))*step + 0 // adding 0 makes −0 into 0
		if !(v <= linear.hi) {
			break
		}
		text := layout.Number(v, digits)
		if s.Name != nil {
			text = shorten(s.Name(int(v)), 120)
		}
		ticks = append(ticks, tick{s.at(v), text})
	}
	return ticks
}

func (s scale) logTicks(count float64) (ticks []tick) {
	multiples := []float64{1}
	if 3*(s.hi-s.lo) <= count {
		multiples = []float64{1, 2, 5}
	} else if 2*(s.hi-s.lo) <= count {
		multiples = []float64{1, 3}
	}
	step := math.Ceil((s.hi - s.lo) / count)
	for power := math.Floor(s.lo/step) * step; power <= s.hi; power += step {
		for _, m := range multiples {
			if v := m * math.Pow(10, power); math.Log10(v) >= s.lo && math.Log10(v) <= s.hi {
				ticks = append(ticks, tick{s.at(v), layout.Number(v, 1)})
			}
		}
	}
	return ticks
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least v.
func roundStep(v float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(v)))
	multiples := []float64{1, 2, 5, 10}
	i, _ := slices.BinarySearch(multiples[:3], v/power)
	return multiples[i] * power
}

// pixels writes a coordinate to a tenth of a pixel.
func pixels(v float64) string { return strconv.FormatFloat(math.Round(10*v)/10, 'f', -1, 64) }
