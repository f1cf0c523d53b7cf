package forecast

import (
	"math"
	"slices"
)

// seasonsTested is the fewest cycles that a season is looked for in, if the table has them.
const seasonsTested = 5

// findSeason returns the one of seasons, in rising order and up to longest, with which z
// clearly repeats, or 0. It looks at the last recent rows, or more for a long season.
func findSeason(z []float64, recent int, seasons []int, longest int) (found int) {
	var best float64
	for _, season := range seasons {
		if season < 2 || season > longest || 2*len(z) < 3*season {
			continue
		}
		r := repetition(z[max(0, len(z)-max(recent, seasonsTested*season)):], season)
		if r > best {
			found, best = season, r+0.1 // a multiple of it must do clearly better
		}
	}
	return found
}

// repetition returns the correlation of z's changes with those a season earlier, or 0 if
// chance or persistence could explain it. Single steps show a sharp pattern. Noise
// swamps those of a smooth one, which changes over a part of the cycle show.
func repetition(z []float64, season int) (best float64) {
	for _, span := range slices.Compact([]int{1, max(season/4, 1)}) {
		changes := make([]float64, len(z)-span)
		for i := range changes {
			changes[i] = z[i+span] - z[i]
		}
		needed := min(0.4, max(0.2, 3/math.Sqrt(float64(len(z)))))
		if span > 1 || len(z) <= 2*season {
			// Three standard errors for a random walk, whose longer changes overlap (Bartlett).
			overlap := (2*float64(span) + 1/float64(span)) / 3
			needed = max(0.25, math.Tanh(3*math.Sqrt(overlap/float64(len(changes)-season))))
		}
		// One outlier would swamp any pattern, but a yearly spike is itself one.
		for _, x := range [][]float64{changes, clipped(changes)} {
			r := autocorrelation(x, season)
			// Persistence also correlates distant changes, but fades with the distance.
			if r > needed && (span == 1 && autocorrelation(x, 1) <= 0.5 || r > autocorrelation(x, season/2)) {
				best = max(best, r)
			}
		}
	}
	return best
}

// clipped returns x with its highest and lowest twentieths moved in to the rest.
func clipped(x []float64) []float64 {
	sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(x), math.IsNaN)))
	x = slices.Clone(x)
	for i := 0; i < len(x) && len(sorted) > 0; i++ {
		x[i] = max(sorted[len(sorted)/20], min(x[i], sorted[len(sorted)-1-len(sorted)/20]))
	}
	return x
}
