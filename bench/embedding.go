package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/kernreg/kernreg/bench/internal/peer"
	"github.com/kernreg/kernreg/bench/internal/suite"
	"github.com/kernreg/kernreg/internal/work"
)

// What a program that embeds kernreg feels of it.
func init() {
	suite.Register(suite.Case{ID: "latency", Work: "the spread of single Predict calls, each with a reading of the clock", Run: measureLatency})
	suite.Register(suite.Case{ID: "pauses", Work: "the host's garbage-collector pauses during a fit (limit: 1 ms at 99%)", Run: measurePauses})
	suite.Register(suite.Case{ID: "memory", Work: "peak resident memory of a fit with given parameters (limit: 0.6 × 8n² at n = 8,000)", Run: measureMemory})
}

func measureLatency(b *suite.Bench) error {
	const distinct = 1000
	queries := normalMatrix(distinct, ridgeColumns, 2)
	seconds := make([]float64, suite.Size(b, 20_000, 200_000))
	var rows []string
	for _, n := range suite.Sizes(b, []int{100, 1000}, []int{100, 1000, 10_000}) {
		model, err := givenRidge.Fit(b.Ctx, smoothData(n, ridgeColumns, 1))
		if err != nil {
			return err
		}
		debug.FreeOSMemory() // or the fit's matrix is given back while we time
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		epoch := time.Now()
		for i := range seconds {
			start := time.Since(epoch) // Since reads one clock, and Now two
			if _, err := model.Predict(queries.Row(i % distinct)); err != nil {
				return err
			}
			seconds[i] = (time.Since(epoch) - start).Seconds()
		}
		runtime.ReadMemStats(&after)
		allocations := float64(after.Mallocs-before.Mallocs) / float64(len(seconds))
		rows = append(rows, fmt.Sprintf("%d\t%d\t%s\t%.3f", n, ridgeColumns, quantiles(seconds, 0.5, 0.99, 0.999), allocations))
	}
	b.Table("n\tp\tmedian\t99%\t99.9%\tallocations a call", rows...)
	return nil
}

func quantiles(seconds []float64, levels ...float64) string {
	var cells []string
	for _, q := range levels {
		cells = append(cells, suite.Duration(suite.Quantile(seconds, q)))
	}
	return strings.Join(cells, "\t")
}

// measurePauses starts with a control, which shows what the machine itself adds.
func measurePauses(b *suite.Bench) error {
	row, err := pausesDuring(b, "plain Go on every core", func() error {
		return work.Limits{}.Run(b.Ctx, "", 100, func(int, int) error {
			for start := time.Now(); time.Since(start) < time.Millisecond; {
				continue
			}
			return nil
		})
	})
	rows := []string{row}
	for _, n := range suite.Sizes(b, []int{3000}, []int{2000, 4000, 8000}) {
		if err != nil {
			return err
		}
		data, ridge := smoothData(n, ridgeColumns, 1), givenRidge
		ridge.Diagnose = true // so that the inverse runs too
		row, err = pausesDuring(b, fmt.Sprintf("a fit of %d rows", n), func() error { _, err := ridge.Fit(b.Ctx, data); return err })
		rows = append(rows, row)
	}
	b.Table("during\tpauses\tmedian\t99%\tlongest", rows...)
	return err
}

// pausesDuring forces collections while busy runs again and again. A pause lasts
// from the request to stop the world until it runs again.
func pausesDuring(b *suite.Bench, name string, busy func() error) (row string, err error) {
	span := suite.Size(b, 2*time.Second, 8*time.Second)
	before, done := gcPauses(), make(chan error)
	go func() {
		var err error
		for start := time.Now(); err == nil && time.Since(start) < span; {
			err = busy()
		}
		done <- err
	}()
	for running := true; running; {
		select {
		case err = <-done:
			running = false
		case <-time.After(2 * time.Millisecond):
			runtime.GC()
		}
	}
	if err != nil {
		return "", err
	}
	var seconds []float64
	after := gcPauses()
	for i, count := range after.Counts {
		for range count - before.Counts[i] {
			seconds = append(seconds, after.Buckets[i+1]) // the bucket's upper end
		}
	}
	return fmt.Sprintf("%s\t%d\t%s", name, len(seconds), quantiles(seconds, 0.5, 0.99, 1)), nil
}

func gcPauses() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/gc:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}

func measureMemory(b *suite.Bench) error {
	var rows []string
	for _, n := range suite.Sizes(b, []int{4000}, []int{4000, 8000}) {
		data := smoothData(n, ridgeColumns, 1)
		debug.FreeOSMemory()
		// Writing 5 resets the kernel's record of this process's peak.
		if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
			return fmt.Errorf("a process's peak memory is %w: %w", peer.ErrUnavailable, err)
		}
		before, err := peakResident("self")
		if err != nil {
			return err
		}
		if _, err := givenRidge.Fit(b.Ctx, data); err != nil {
			return err
		}
		peak, err := peakResident("self")
		if err != nil {
			return err
		}
		rows = append(rows, fmt.Sprintf("%d\t%.0f MB\t%.0f MB\t%.3f", n, before/1e6, peak/1e6, peak/(8*float64(n)*float64(n))))
	}
	b.Table("n\tprocess before\tprocess at its peak\tpeak over 8n²", rows...)
	return nil
}

// peakResident takes a process's number, or "self".
func peakResident(process string) (bytes float64, err error) {
	status, err := os.ReadFile("/proc/" + process + "/status")
	if err != nil {
		return 0, err
	}
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(field, &bytes)
	return 1024 * bytes, err
}
