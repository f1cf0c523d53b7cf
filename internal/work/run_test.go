package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
)

// C38: the ranges that workers write are disjoint and cover everything.
func TestWorkersGetDisjointRanges(t *testing.T) {
	for n := range 40 {
		visits := make([]int, n)
		var busy [3]atomic.Bool
		err := Limits{Workers: 3}.Split(t.Context(), "", n, 1+n%7, func(worker, lo, hi int) error {
			if busy[worker].Swap(true) {
				return errors.New("two goroutines are the same worker")
			}
			defer busy[worker].Store(false)
			for i := lo; i < hi; i++ {
				visits[i]++
			}
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Fatalf("visits are %v (%v)", visits, err)
		}
	}
}

func TestTheLowestFailureWinsForAnyWorkers(t *testing.T) {
	for workers := 1; workers < 9; workers++ {
		err := Limits{Workers: workers}.Run(t.Context(), "", 100, func(_, task int) error {
			if task >= 17 {
				return fmt.Errorf("task %d", task)
			}
			return nil
		})
		if err == nil || err.Error() != "task 17" {
			t.Errorf("%d workers: %v", workers, err)
		}
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if v := recover(); v != "boom" {
			t.Errorf("recovered %v", v)
		}
	}()
	_ = Limits{Workers: 4}.Run(t.Context(), "", 8, func(_, _ int) error { panic("boom") })
}

func TestNoTaskStartsAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	started := 0
	err := Limits{Workers: 1}.Run(ctx, "", 10, func(_, _ int) error {
		started++
		cancel()
		return nil
	})
	if started != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d tasks started: %v", started, err)
	}
}

func TestCountersOrderConcurrentTasks(t *testing.T) {
	for _, failing := range []int{-1, 20} {
		done, order := NewCounters(1), []int{}
		err := Limits{Workers: 6}.Run(t.Context(), "", 50, func(_, task int) error {
			if !done.Await(0, task) {
				return nil
			}
			if task == failing {
				done.Abort()
				return errors.ErrUnsupported
			}
			order = append(order, task)
			done.Set(0, task+1)
			return nil
		})
		if want := map[int]int{-1: 50, 20: 20}[failing]; len(order) != want || !slices.IsSorted(order) || (err != nil) != (failing > 0) {
			t.Errorf("failing at %d ran %v: %v", failing, order, err)
		}
	}
}

func TestAPartReportsWithinItsShare(t *testing.T) {
	var got Progress
	Limits{Progress: func(p Progress) { got = p }}.Part("tuning", 0.5, 0.75).Report("factoring", 0.5)
	if got != (Progress{"tuning", 0.625}) {
		t.Errorf("the report is %v", got)
	}
}
