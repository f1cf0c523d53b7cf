package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernreg/kernreg/cmd/kernreg/internal/chart"
	"github.com/kernreg/kernreg/estim"
)

const (
	level      = 0.9 // of the bands
	mostPanels = 12
	mostLevels = 200 // of a category; past that they can't be told apart
)

// A profile is the prediction along one column, with the others held at a typical row.
type profile struct {
	column             int
	levels             []string  // of a category or a 0/1 column; otherwise nil
	x, y, lower, upper []float64 // NaN where the model has no answer
}

// Curve returns the chart of a fit with one column: the prediction and its band, over the data.
func (f Fit) Curve(ctx context.Context) (chart.Chart, error) {
	s, err := f.effects(ctx, nil)
	if err != nil {
		return chart.Chart{}, err
	}
	return s.Charts[0], nil
}

func (f Fit) effects(ctx context.Context, residuals []float64) (section, error) {
	summary, schema := f.Model.Summary(), f.Model.Schema()
	varying := slices.DeleteFunc(byRelevance(summary, schema), func(j int) bool {
		lo, hi := schema.Range(j)
		return lo == hi && schema.Len() > 1
	})
	profiles := make([]profile, min(len(varying), mostPanels))
	for i := range profiles {
		profiles[i] = f.grid(varying[i], 40+240/len(profiles))
	}
	noBand, err := f.evaluate(ctx, profiles)
	if err != nil {
		return section{}, err
	}

	s := section{Heading: "The fitted curve"}
	if schema.Len() > 1 {
		s.Heading = "Each column's effect"
		s.Text = "The prediction as one column changes and the others stay at their medians, or commonest levels. " +
			"A dot is the prediction at a row's value plus that row's residual. "
		if len(profiles) < len(varying) {
			s.Text += fmt.Sprintf("These are the %d most relevant of %d columns. ", len(profiles), schema.Len())
		}
	}
	if noBand == nil {
		s.Text += fmt.Sprintf("The band should hold %s of new observations.", percent(level))
	} else {
		s.Text += fmt.Sprintf("There is no band: %v.", noBand)
	}
	var spans [][]float64
	for _, p := range profiles {
		s.Charts = append(s.Charts, f.panel(p, summary.Target, residuals, len(profiles) == 1))
		spans = append(spans, p.y, p.lower, p.upper, chart.Extent(s.Charts[len(s.Charts)-1].Layers[0].Y))
	}
	shared := around(counted(f.Data, f.Data.Y), spans...) // so that the effects' sizes compare
	for i := range s.Charts {
		s.Charts[i].Y.Range = shared
	}
	sizeAll(s.Charts)
	return s, nil
}

// grid returns the values at which column j's profile is taken.
func (f Fit) grid(j, points int) profile {
	schema := f.Model.Schema()
	lo, hi := schema.Range(j)
	p := profile{column: j}
	for code := range schema.Levels(j) {
		p.levels = append(p.levels, schema.Level(j, code))
	}
	binary := p.levels == nil && lo == 0 && hi == 1
	for i := 0; binary && i < len(f.Data.Y); i++ {
		binary = f.Data.X.At(i, j) == 0 || f.Data.X.At(i, j) == 1
	}
	if binary {
		p.levels = []string{"0", "1"}
	}
	if p.levels != nil {
		points = min(int(hi-lo)+1, mostLevels)
	}
	for i := range points {
		share := float64(i) / float64(max(points-1, 1))
		x := (1-share)*lo + share*hi
		if p.levels != nil {
			x = lo + float64(i)
		}
		p.x = append(p.x, x)
	}
	p.y = slices.Repeat([]float64{math.NaN()}, points)
	p.lower, p.upper = slices.Clone(p.y), slices.Clone(p.y)
	return p
}

// evaluate fills in the profiles. It goes row by row, as one empty window would
// fail a whole batch. If the model gives no intervals, noBand says why.
func (f Fit) evaluate(ctx context.Context, profiles []profile) (noBand, err error) {
	var intervals estim.Intervals
	noBand = fmt.Errorf("%s gives no intervals", f.Model.Summary().Method)
	if m, ok := f.Model.(estim.IntervalModel); ok {
		intervals, noBand = m.Intervals(ctx, f.Limits.Option())
	}
	typical := f.typicalRow()
	for n, p := range profiles {
		lim := f.Limits.Part("drawing", float64(n)/float64(len(profiles)), float64(n+1)/float64(len(profiles)))
		err := lim.Run(ctx, "", len(p.x), func(_, i int) error {
			row := slices.Clone(typical)
			row[p.column] = p.x[i]
			if y, err := f.Model.Predict(row); err == nil {
				p.y[i] = y
			}
			if noBand == nil {
				if lower, upper, err := intervals.Interval(row, level); err == nil {
					p.lower[i], p.upper[i] = lower, upper
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return noBand, nil
}

// typicalRow returns each number's median and each category's commonest level,
// among a few thousand rows.
func (f Fit) typicalRow() []float64 {
	schema, rows := f.Model.Schema(), drawRows(f.Data, 2000)
	typical, values := make([]float64, schema.Len()), make([]float64, len(rows))
	for j := range typical {
		for k, i := range rows {
			values[k] = f.Data.X.At(i, j)
		}
		slices.Sort(values)
		typical[j] = values[len(values)/2]
		if counts := make([]int, schema.Levels(j)); len(counts) > 0 {
			for _, code := range values {
				counts[int(code)]++
			}
			typical[j] = float64(slices.Index(counts, slices.Max(counts)))
		}
	}
	return typical
}

// at interpolates the profile.
func (p profile) at(x float64) float64 {
	i, exact := slices.BinarySearch(p.x, x)
	switch {
	case exact:
		return p.y[i]
	case i == 0 || i == len(p.x):
		return math.NaN()
	}
	share := (x - p.x[i-1]) / (p.x[i] - p.x[i-1])
	return (1-share)*p.y[i-1] + share*p.y[i]
}

// panel draws a profile. Its first layer is the rows: as they are if the model has
// one column, and otherwise as partial residuals, which take the other columns' part out.
func (f Fit) panel(p profile, target string, residuals []float64, legend bool) chart.Chart {
	schema := f.Model.Schema()
	rows := chart.Layer{Mark: chart.Dots, Color: chart.Grey}
	for i, y := range counted(f.Data, f.Data.Y) {
		x := f.Data.X.At(i, p.column)
		if math.IsNaN(y) {
			continue
		} else if schema.Len() > 1 {
			y = p.at(x) + residuals[i]
		}
		if p.levels != nil { // spread a level's rows sideways, by the golden ratio's even sequence
			x += 0.5 * (math.Mod(float64(i)*math.Phi, 1) - 0.5)
		}
		rows.X, rows.Y = append(rows.X, x), append(rows.Y, y)
	}
	band := chart.Layer{Mark: chart.Band, Color: chart.Blue, X: p.x, Lower: p.lower, Upper: p.upper}
	fit := chart.Layer{Mark: chart.Line, Color: chart.Blue, X: p.x, Y: p.y}
	if legend {
		rows.Name, fit.Name = "data", "fit"
		if chart.Extent(p.lower) != nil {
			band.Name = percent(level) + " prediction band"
		}
	}
	name := schema.Name(p.column)
	c := chart.Chart{Title: target + " against " + name, X: chart.Axis{Label: name, Levels: p.levels}, Y: chart.Axis{Label: target}}
	c.Layers = []chart.Layer{rows, band, fit}
	if p.levels != nil {
		fit.Mark, fit.Lower, fit.Upper = chart.Spots, p.lower, p.upper
		c.Layers = []chart.Layer{rows, fit}
	}
	return c
}
