package work

import (
	"context"
	"sync"
	"sync/atomic"
)

// flopsPerWorker is the least work worth a goroutine: waking a thread takes
// tens of microseconds, in which the vector kernels do a few million operations.
const flopsPerWorker = 4e6

// Sized returns l with no more workers than a job of that many vectorised
// floating-point operations can repay. Count a scalar operation as about 20.
func (l Limits) Sized(flops float64) Limits {
	if flops < 2*flopsPerWorker {
		l.Workers = 1
	} else {
		l.Workers = int(min(float64(l.Goroutines()), flops/flopsPerWorker))
	}
	return l
}

// Run calls do for each task from 0 to tasks−1 and returns when all calls have.
// Tasks start in order. The worker argument, below l.Goroutines(), indexes
// scratch space; worker 0 is the caller's goroutine. Which worker gets a task
// varies, so a result must depend on the task alone.
//
// After an error, or the end of ctx, no further task starts, and Run returns the
// error of the lowest task that failed. A panic in a task is raised again on the
// caller's goroutine. Progress is reported under the name stage.
func (l Limits) Run(ctx context.Context, stage string, tasks int, do func(worker, task int) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := run{ctx: ctx, stage: stage, tasks: tasks, do: do}
	var wg sync.WaitGroup
	for worker := 1; worker < min(l.Goroutines(), tasks); worker++ {
		wg.Go(func() { r.work(worker, Limits{}) })
	}
	if min(l.Goroutines(), tasks) > 1 {
		// Go's scheduler lets an idle thread take the newest goroutine only after a
		// sleep, of 50 µs or more on Linux. So let that be one with nothing to do.
		wg.Go(func() {})
	}
	r.work(0, l)
	wg.Wait()
	if r.panicked != nil {
		panic(r.panicked)
	}
	if r.err == nil {
		l.Report(stage, 1)
	}
	return r.err
}

// Split is Run over the ranges [lo, hi) of at most size items that make up [0, n).
func (l Limits) Split(ctx context.Context, stage string, n, size int, do func(worker, lo, hi int) error) error {
	return l.Run(ctx, stage, (n+size-1)/size, func(worker, task int) error {
		return do(worker, task*size, min(n, (task+1)*size))
	})
}

type run struct {
	ctx   context.Context
	stage string
	tasks int
	do    func(worker, task int) error

	next    atomic.Int64
	stopped atomic.Bool

	mu       sync.Mutex
	err      error
	errTask  int
	panicked any
}

func (r *run) work(worker int, l Limits) {
	defer func() {
		if v := recover(); v != nil {
			r.stopped.Store(true)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.panicked = v
		}
	}()
	for !r.stopped.Load() {
		// A task that has been claimed always runs: later ones may be waiting for it.
		if err := r.ctx.Err(); err != nil {
			r.fail(r.tasks, err)
			return
		}
		task := int(r.next.Add(1) - 1)
		if task >= r.tasks {
			return
		}
		if err := r.do(worker, task); err != nil {
			r.fail(task, err)
			return
		}
		l.Report(r.stage, float64(task)/float64(r.tasks))
	}
}

func (r *run) fail(task int, err error) {
	r.stopped.Store(true)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil || task < r.errTask {
		r.err, r.errTask = err, task
	}
}
