package work

import (
	"context"
	"sort"
)

// A Phase is a number of tasks that may run side by side.
type Phase struct {
	Tasks int
	Do    func(task int)
}

// RunPhases runs each phase once all before it have finished. Unlike a Run for each,
// it keeps its workers awake in between, which matters for phases under a millisecond.
func (l Limits) RunPhases(ctx context.Context, stage string, phases []Phase) error {
	starts := make([]int, len(phases)+1)
	for i, p := range phases {
		starts[i+1] = starts[i] + p.Tasks
	}
	finished := NewCounters(1)
	return l.Run(ctx, stage, starts[len(phases)], func(_, task int) error {
		defer finished.Add(0, 1) // after a panic too, or later tasks would wait forever
		i := sort.SearchInts(starts, task+1) - 1
		finished.Await(0, starts[i])
		phases[i].Do(task - starts[i])
		return nil
	})
}
