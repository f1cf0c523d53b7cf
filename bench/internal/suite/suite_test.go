package suite

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kernreg/kernreg/bench/internal/peer"
)

// A clockless side claims the same time for every run.
type clockless struct {
	label   string
	seconds float64
	answer  float64
	turns   *[]string
}

func (c clockless) name() string { return c.label }

func (c clockless) prepare(*Bench) (job, error) {
	if c.seconds == 0 {
		return nil, fmt.Errorf("%s: %w", c.label, peer.ErrUnavailable)
	}
	return c, nil
}

func (c clockless) Time(int) ([]float64, error) {
	if c.turns != nil {
		*c.turns = append(*c.turns, c.label)
	}
	return []float64{c.seconds}, nil
}

func (c clockless) Answer() ([]float64, error) { return []float64{c.answer}, nil }
func (clockless) Close()                       {}

func runTrial(t *testing.T, peers ...Side) (string, error) {
	var out strings.Builder
	b := &Bench{Ctx: t.Context(), Out: &out, Peers: &peer.Pool{}, Quick: true}
	ours := Go{Run: func() error { return nil }, Answer: func() ([]float64, error) { return []float64{1}, nil }}
	err := b.Run([]Case{{ID: "S1", Floor: 1, Goal: 2, Run: func(b *Bench) error {
		return b.Compare(Trial{Name: "trial", Ours: ours, Peers: peers, Check: Agree(1e-9)})
	}}})
	return out.String(), err
}

func TestFastestPeerComesFirstAndAMissingOneIsNamed(t *testing.T) {
	out, err := runTrial(t, clockless{"slow", 30, 1, nil}, clockless{label: "missing"}, clockless{"fast", 20, 1, nil})
	if err != nil || !strings.Contains(out, "fast 20.0 s, slow 30.0 s") || !strings.Contains(out, "Skipped missing") {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestAnyPeerWithAnotherAnswerFailsTheCase(t *testing.T) {
	for _, answer := range []float64{1.001, math.NaN()} {
		out, err := runTrial(t, clockless{"fast", 20, 1, nil}, clockless{"slow", 30, answer, nil})
		if err == nil || !strings.Contains(out, "FAILED") {
			t.Errorf("answer %v: got %v and\n%s", answer, err, out)
		}
	}
}

func TestSidesTakeTurnsUntilTheirBudgetIsSpent(t *testing.T) {
	var turns []string
	_, err := runTrial(t, clockless{"a", 0.01, 1, &turns}, clockless{"b", 0.6, 1, &turns}, clockless{"c", 60, 1, &turns})
	if got, want := strings.Join(turns, ""), "abc"+"ab"+"a"+"a"; err != nil || got != want {
		t.Errorf("got turns %q and %v, want %q", got, err, want)
	}
}

func TestVerdict(t *testing.T) {
	c := Case{Floor: 3, Least: 2, Goal: 5}
	for want, ratios := range map[string][]float64{
		"2.83×\t2.00×\t3×, each 2×\t5×\tBELOW FLOOR": {2, 4},
		"10.0×\t1.00×\t3×, each 2×\t5×\tBELOW FLOOR": {1, 100},
		"4.00×\t2.00×\t3×, each 2×\t5×\tfloor met":   {2, 8},
		"6.00×\t4.00×\t3×, each 2×\t5×\tgoal met":    {4, 9},
	} {
		if got := c.result(ratios); got != want {
			t.Errorf("ratios %v: got %q, want %q", ratios, got, want)
		}
	}
}
