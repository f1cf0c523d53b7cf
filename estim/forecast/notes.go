package forecast

import (
	"fmt"
	"slices"
	"strings"
)

// quantity says what results are stated in.
func (j *job) quantity() string {
	switch target := j.table.Target; {
	case target.Transform == Auto:
		return target.Name
	case target.Transform.logged():
		return "log growth of " + target.Name
	case target.Transform == GrowthDiff:
		return "growth of " + target.Name
	default:
		return "change in " + target.Name
	}
}

// notes says what was done to the series.
func (j *job) notes(records []*record) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	target, final, label := j.table.Target, records[0].final, j.table.Label

	if j.reportsGrowth() {
		note("Forecasts and errors are of the %s, cumulated over the horizon.", j.quantity())
	} else if text := records[0].differencing(); text != "" {
		note("%s", text)
	}
	if final.season > 0 {
		note("%s repeats every %d rows, so the same part of earlier seasons is among its own lags.", target.Name, final.season)
	}
	if names := j.others(func(k int) bool { return final.differenced[k] }); names != "" {
		note("Differenced in the last window, for a trend or a unit root: %s.", names)
	}

	holes := 0
	for _, v := range target.Values[j.start:j.To] {
		if !known(v) {
			holes++
		}
	}
	if holes > 0 {
		note("%s has holes in %d of its rows. No forecast starts or is scored at one; as a lag, it takes the value before it.", target.Name, holes)
	}
	ragged := func(k int) bool { return !known(j.table.Others[k].Values[j.To]) }
	unused := func(k int) bool {
		return !ragged(k) && !slices.ContainsFunc(records, func(r *record) bool { return r.dropped[k].Load() < int64(r.made()) })
	}
	if names := j.others(func(k int) bool {
		return !ragged(k) && !unused(k) && slices.ContainsFunc(records, func(r *record) bool { return r.dropped[k].Load() > 0 })
	}); names != "" {
		note("Left out of the windows in which they have holes: %s.", names)
	}
	if names := j.others(unused); names != "" {
		note("Left out of every window, for their holes, which a shorter window might avoid: %s.", names)
	}
	if later := target.Values[j.To+1:]; len(later) > 0 && !slices.ContainsFunc(later, known) {
		note("%s ends at %s, before the table does. The last forecast starts there, and uses no later row.", target.Name, label(j.To))
	}
	if names := j.others(ragged); names != "" {
		note("Without a value at %s, so that the last forecast has at most their older lags: %s.", label(j.To), names)
	}
	if slices.ContainsFunc(records, (*record).deprived) {
		note("The last forecast lacks values that the backtest had, so methods that use other series get an interval no narrower than the autoregression's.")
	}
	return notes
}

// made returns the number of origins that have forecasts.
func (r *record) made() (count int) {
	for _, e := range r.origins {
		if e.steps != nil {
			count++
		}
	}
	return count
}

// differencing describes the transforms that were chosen for the target.
func (r *record) differencing() string {
	differenced := 0
	for _, e := range r.origins {
		if e.transform.order() > 0 {
			differenced++
		}
	}
	if differenced == 0 {
		return ""
	}
	how := map[Transform]string{
		Level: "", Diff: " (once at the last)", Diff2: " (twice at the last)",
		LogDiff: " (once, in logarithms, at the last)", LogDiff2: " (twice, in logarithms, at the last)",
	}[r.final.transform]
	return fmt.Sprintf("%s trends or wanders, so it was differenced at %d of %d origins%s. Forecasts and errors are in its own units.",
		r.table.Target.Name, differenced, r.made(), how)
}

// others lists the other series that match, up to a dozen by name.
func (j *job) others(match func(k int) bool) string {
	const most = 12
	var names []string
	for k, s := range j.table.Others {
		if match(k) {
			names = append(names, s.Name)
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
