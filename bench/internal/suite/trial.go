package suite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A Trial is one input, with the sides that work on it.
type Trial struct {
	Name  string // such as "n=2000"
	Ours  Go
	Peers []Side // the fastest counts
	Check Check

	Calls int     // times are divided by this, if a run makes several calls
	Flops float64 // in one run, to report a rate; may be 0
}

// A Check compares our answer with a peer's, and says in a few words how they differ.
type Check func(ours, theirs []float64) (difference string, ok bool)

// Agree accepts answers that differ by at most tolerance times the peer's largest value.
func Agree(tolerance float64) Check {
	return func(ours, theirs []float64) (string, bool) {
		if len(ours) != len(theirs) || len(ours) == 0 {
			return fmt.Sprintf("%d values against %d", len(ours), len(theirs)), false
		}
		gap, scale := 0.0, math.SmallestNonzeroFloat64
		for i, v := range theirs {
			gap, scale = max(gap, math.Abs(ours[i]-v)), max(scale, math.Abs(v))
		}
		return fmt.Sprintf("differ by %.0e", gap/scale), gap/scale <= tolerance
	}
}

// NoWorse takes each answer's first value for an error, and accepts ours if it
// exceeds the peer's by at most the share slack.
func NoWorse(slack float64) Check {
	return func(ours, theirs []float64) (string, bool) {
		return fmt.Sprintf("error %.5g against %.5g", ours[0], theirs[0]), ours[0] <= theirs[0]*(1+slack)
	}
}

// Compare times a trial's sides in turns, checks every peer's answer against ours,
// and prints the ratio to the fastest peer. Peers that can't be had are skipped.
func (b *Bench) Compare(t Trial) error {
	if !b.Wants(t.Name) {
		return nil
	}
	var entrants []*entrant
	for _, side := range append([]Side{t.Ours}, t.Peers...) {
		j, err := side.prepare(b)
		if absent(err) {
			b.Skip(err.Error())
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		defer j.Close()
		entrants = append(entrants, &entrant{name: side.name(), job: j})
	}
	if err := b.interleave(entrants); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	ours, peers := entrants[0], entrants[1:]
	slices.SortFunc(peers, func(a, b *entrant) int { return cmp.Compare(a.median(), b.median()) })
	difference, err := check(t.Check, ours, peers)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	b.printTrial(t, ours, peers, difference)
	return nil
}

// Times returns the median seconds of sides that are timed in turns, for a study.
func (b *Bench) Times(sides ...Go) ([]float64, error) {
	entrants := make([]*entrant, len(sides))
	for i, side := range sides {
		entrants[i] = &entrant{job: goJob{side}}
	}
	if err := b.interleave(entrants); err != nil {
		return nil, err
	}
	seconds := make([]float64, len(sides))
	for i, e := range entrants {
		seconds[i] = e.median()
	}
	return seconds, nil
}

// check returns how our answer differs from the first peer's, if it passes against all.
func check(compare Check, ours *entrant, peers []*entrant) (first string, err error) {
	answer, err := ours.job.Answer()
	if err != nil {
		return "", err
	}
	for _, p := range slices.Backward(peers) {
		theirs, err := p.job.Answer()
		if err != nil {
			return "", err
		}
		var ok bool
		if first, ok = compare(answer, theirs); !ok {
			return "", fmt.Errorf("our answer fails the check against %s: %s", p.name, first)
		}
	}
	return first, nil
}

type entrant struct {
	name    string
	job     job
	seconds []float64
	latest  float64
	spent   float64
}

func (e *entrant) median() float64 { return Quantile(e.seconds, 0.5) }

// interleave gives each side a turn in each round, so that a machine whose speed
// drifts treats them alike. A side sits out once it has spent its budget.
func (b *Bench) interleave(entrants []*entrant) error {
	rounds, budget, turn := 7, 8.0, 0.05 // seconds
	if b.Quick {
		rounds, budget, turn = 3, 1, 0.02
	}
	for round := range 1 + rounds {
		for _, e := range entrants {
			if err := b.Ctx.Err(); err != nil {
				return err
			}
			if e.spent > budget {
				continue
			}
			reps := 1
			if round > 0 {
				reps = int(min(max(turn/e.latest, 1), 1000))
			}
			seconds, err := e.job.Time(reps)
			if err != nil {
				return err
			}
			e.latest = Quantile(seconds, 0.5)
			e.spent += e.latest * float64(len(seconds))
			// Round 0 warms up, and counts only for a side too slow to run again.
			if round > 0 || e.spent > budget {
				e.seconds = append(e.seconds, seconds...)
			}
		}
	}
	return nil
}

// Quantile returns the quantile q of values, interpolating between neighbours.
func Quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	lo, hi := sorted[int(at)], sorted[int(math.Ceil(at))]
	return lo + (hi-lo)*(at-math.Floor(at))
}
