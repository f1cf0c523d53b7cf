package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernreg/kernreg/estim"
	"github.com/kernreg/kernreg/mat"
)

// A window is the regression problem at one origin. Rows are counted from its
// plan's offset.
type window struct {
	*plan
	origin int
	rows   []int // the pairs' rows, and then the origin

	y        []float64 // the pairs' outcomes, standardised
	mean, sd float64   // that undo it

	// columns have a standardised value for each of rows. They are the target's own
	// predictors, the seasonal one first, and then each other series, lag after lag.
	columns [][]float64
	names   []estim.Column
	own     int         // how many are the target's
	current [][]float64 // those that hold the other series at lag 0
	dropped []int       // the other series that lose lags to holes here

	x *mat.Dense // columns as a matrix, once it has been asked for
}

// newWindow returns the window at an origin, which is a row of the table.
func (p *plan) newWindow(origin int) (*window, error) {
	w := &window{plan: p, origin: origin - p.offset}
	newest := w.origin - p.horizon
	for t := max(0, newest-p.Window+1); t <= newest; t++ {
		if !p.hasLags(t) {
			continue
		}
		if outcome := p.scale[t+p.horizon] - p.base(t); known(outcome) {
			w.rows, w.y = append(w.rows, t), append(w.y, outcome)
		}
	}
	if len(w.y) < leastPairs(p.lagCount) || !p.hasLags(w.origin) {
		advice := "give more rows, fewer lags or a shorter horizon"
		if gap := p.spacing(w.origin); gap > 1 && p.horizon%gap != 0 {
			advice = fmt.Sprintf("%s has a value only every %d rows, so give a horizon that is a multiple of that", p.table.Target.Name, gap)
		}
		return nil, fmt.Errorf("%w: at %s the window has %d pairs of lags and an outcome %d ahead, and needs %d; %s",
			estim.ErrTooFewRows, p.table.Label(origin), len(w.y), p.horizon, leastPairs(p.lagCount), advice)
	}
	w.rows = append(w.rows, w.origin)
	w.mean, w.sd, _ = standardise(w.y, len(w.y))

	if p.season > 0 {
		column := make([]float64, len(w.rows))
		for i, t := range w.rows {
			column[i] = p.seasonal(t)
		}
		w.add(p.table.Target.Name+seasonSuffix, column)
	}
	for lag, column := range w.lags(p.steps, 0) {
		w.add(p.names[0][lag], column)
	}
	w.own = len(w.columns)
	for j, series := range p.others {
		// A series that is published late still has its older lags.
		late := 0
		for late < w.lagCount && !known(series[w.origin-late]) {
			late++
		}
		lags := w.lags(series, late)
		if lags == nil || late > 0 {
			w.dropped = append(w.dropped, j)
		}
		for lag, column := range lags {
			if lag >= late && w.add(p.names[1+j][lag], column) {
				if column[len(w.y)] = restrained(column); lag == 0 {
					w.current = append(w.current, column)
				}
			}
		}
	}
	return w, nil
}

// spacing returns the fewest rows between two values of the target up to t, or 0 if it has only one.
func (p *plan) spacing(t int) (least int) {
	for earlier := t - 1; earlier >= 0; earlier-- {
		if known(p.scale[earlier]) {
			least, t = min(cmp.Or(least, t-earlier), t-earlier), earlier
		}
	}
	return least
}

// lags returns a column for each lag of a series from first on, or nil if any would have a hole.
func (w *window) lags(series []float64, first int) [][]float64 {
	columns, values := make([][]float64, w.lagCount), make([]float64, w.lagCount*len(w.rows))
	for lag := first; lag < w.lagCount; lag++ {
		column := values[lag*len(w.rows):][:len(w.rows):len(w.rows)]
		for i, t := range w.rows {
			if column[i] = series[t-lag]; !known(column[i]) {
				return nil
			}
		}
		columns[lag] = column
	}
	return columns
}

// add standardises a column and includes it, unless it is constant.
func (w *window) add(name string, column []float64) bool {
	_, _, varies := standardise(column, len(w.y))
	if varies {
		w.columns, w.names = append(w.columns, column), append(w.names, estim.Column{Name: name})
	}
	return varies
}

// restrained returns the origin's value, kept within one range's width of the window's
// range. Among many series one now and then jumps by hundreds of standard
// deviations, about which the window says nothing.
func restrained(column []float64) float64 {
	n := len(column) - 1
	if v := column[n]; v < -3 || v > 3 { // a standardised column's bounds lie beyond ±3
		lo, hi := slices.Min(column[:n]), slices.Max(column[:n])
		return max(2*lo-hi, min(v, 2*hi-lo))
	}
	return column[n]
}

// shocked reports whether one of the target's own lags has made such a jump.
func (w *window) shocked() bool {
	return slices.ContainsFunc(w.columns[:w.own], func(column []float64) bool { return restrained(column) != column[len(w.y)] })
}

// restore turns a prediction of y into one of the target's scale.
func (w *window) restore(prediction float64) float64 {
	return w.base(w.origin) + w.mean + w.sd*prediction
}

// data returns the pairs, and the row to predict.
func (w *window) data() (data estim.Data, query []float64) {
	n, p := len(w.y), len(w.columns)
	if w.x == nil {
		w.x = mat.NewDense(p, n+1, slices.Concat(w.columns...)).Transpose()
	}
	return estim.Data{X: w.x.Slice(0, n, 0, p), Y: w.y, Groups: w.groups(), Columns: w.names, Target: w.table.Target.Name}, w.x.Row(n)
}

// groups cuts the pairs into runs that tuning leaves out together. Outcomes less
// than a horizon apart overlap, and would predict each other: left out singly,
// they make interpolation look like skill.
func (w *window) groups() []int {
	if w.horizon == 1 {
		return nil
	}
	n := len(w.y)
	runs := max(4, n/(2*w.horizon)) // two horizons long, so that few overlaps cross a cut
	groups := make([]int, n)
	for i := range groups {
		groups[i] = int(int64(i) * int64(runs) / int64(n))
	}
	return groups
}
