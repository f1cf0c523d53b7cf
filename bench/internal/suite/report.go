package suite

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/klauspost/cpuid/v2"

	"github.com/kernreg/kernreg/asm"
)

// Run runs the cases, and ends with the speed table, the peers' versions and what
// was skipped. A missed floor is reported; only a failed case is an error.
func (b *Bench) Run(cases []Case) error {
	b.Printf("%s (family %d, model %d), %d cores; %s, %s/%s, %s\n", cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model,
		runtime.GOMAXPROCS(0), runtime.Version(), runtime.GOOS, runtime.GOARCH, asm.ISA())
	b.Printf("Times are medians of interleaved runs. A ratio is the fastest peer's time over ours.\n")
	if b.Quick || b.Only != "" {
		b.Printf("This run takes only some of the sizes.\n")
	}
	var rows []string
	var failures []error
	for _, c := range cases {
		b.Printf("\n%s  %s\n", c.ID, c.Title())
		b.ratios = nil
		err := c.Run(b)
		if b.Ctx.Err() != nil {
			return b.Ctx.Err()
		}
		result := c.result(b.ratios)
		if absent(err) {
			b.Skip(c.ID + ": " + err.Error())
		} else if err != nil {
			b.Printf("  failed: %v\n", err)
			failures = append(failures, fmt.Errorf("%s: %w", c.ID, err))
			result = "\t\t\t\tFAILED"
		}
		if c.Floor > 0 {
			rows = append(rows, strings.Join([]string{c.ID, c.Work, c.Peer, result}, "\t"))
		}
	}
	if len(rows) > 0 {
		b.Printf("\n")
		b.Table("id\twork\tpeer\tmean\tleast\tfloor\tgoal\t", rows...)
	}
	b.Printf("\n")
	for _, line := range b.Peers.Versions {
		b.Printf("%s\n", line)
	}
	for _, why := range b.skipped {
		b.Printf("Skipped %s\n", why)
	}
	return errors.Join(failures...)
}

// Title says what the case measures, and against what.
func (c Case) Title() string {
	if c.Peer == "" {
		return c.Work
	}
	return c.Work + ", against " + c.Peer
}

// result returns the case's cells in the speed table.
func (c Case) result(ratios []float64) string {
	floor := fmt.Sprintf("%g×", c.Floor)
	if c.Least > 0 {
		floor += fmt.Sprintf(", each %g×", c.Least)
	}
	if len(ratios) == 0 {
		return fmt.Sprintf("\t\t%s\t%g×\tskipped", floor, c.Goal)
	}
	mean, least := GeometricMean(ratios), slices.Min(ratios)
	verdict := "floor met"
	switch {
	case mean < c.Floor || least < c.Least:
		verdict = "BELOW FLOOR"
	case mean >= c.Goal:
		verdict = "goal met"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%g×\t%s", times(mean), times(least), floor, c.Goal, verdict)
}

func (b *Bench) printTrial(t Trial, ours *entrant, peers []*entrant, difference string) {
	calls := float64(max(t.Calls, 1))
	line := fmt.Sprintf("  %-22s ours %8s", t.Name, Duration(ours.median()/calls))
	if t.Flops > 0 {
		line += fmt.Sprintf(" %5.1f GFLOP/s", t.Flops/ours.median()/1e9)
	}
	if len(peers) == 0 {
		b.Printf("%s  no peer\n", line)
		return
	}
	ratio := peers[0].median() / ours.median()
	b.ratios = append(b.ratios, ratio)
	var theirs []string
	for _, p := range peers {
		theirs = append(theirs, p.name+" "+Duration(p.median()/calls))
	}
	b.Printf("%s %7s  %s; %s\n", line, times(ratio), strings.Join(theirs, ", "), difference)
}

// Table prints a header and rows, whose cells are parted by tabs, in aligned columns.
func (b *Bench) Table(header string, rows ...string) {
	w := tabwriter.NewWriter(b.Out, 0, 0, 2, ' ', 0)
	for _, row := range append([]string{header}, rows...) {
		_, _ = fmt.Fprintf(w, "  %s\n", row)
	}
	_ = w.Flush()
}

// GeometricMean returns the geometric mean of positive values.
func GeometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// Duration writes seconds to three digits, in the unit that suits them.
func Duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 1 {
			return threeDigits(seconds) + " " + unit
		}
		seconds *= 1000
	}
	return threeDigits(seconds) + " ns"
}

func times(ratio float64) string { return threeDigits(ratio) + "×" }

func threeDigits(v float64) string {
	decimals := 2 - int(math.Log10(max(v, 1)))
	return fmt.Sprintf("%.*f", max(decimals, 0), v)
}
