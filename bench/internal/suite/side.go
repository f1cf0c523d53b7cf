package suite

import (
	"fmt"
	"runtime"
	"time"

	"github.com/kernreg/kernreg/bench/internal/peer"
)

// A Side is one way to do a trial's work: a [Go] function or a peer's [Script].
type Side interface {
	name() string
	prepare(b *Bench) (job, error)
}

type job interface {
	Time(reps int) (seconds []float64, err error)
	Answer() ([]float64, error)
	Close()
}

// Go is a side that runs in this process.
type Go struct {
	Name   string                    // only a peer needs one
	Reset  func()                    // called before each run, untimed; may be nil
	Run    func() error              // what is timed
	Answer func() ([]float64, error) // the last run's result, untimed
}

func (g Go) name() string                { return g.Name }
func (g Go) prepare(*Bench) (job, error) { return goJob{g}, nil }

type goJob struct{ side Go }

func (j goJob) Answer() ([]float64, error) { return j.side.Answer() }
func (goJob) Close()                       {}

func (j goJob) Time(reps int) ([]float64, error) {
	defer runtime.GC() // so that no collection runs on into the next side's turn
	seconds := make([]float64, reps)
	for i := range seconds {
		if j.side.Reset != nil {
			j.side.Reset()
		}
		start := time.Now()
		if err := j.side.Run(); err != nil {
			return nil, err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	return seconds, nil
}

// A Script is a side that runs in Python or R.
type Script struct {
	Name string // by default Env's
	Env  peer.Env
	Func string // such as "ridge.fit", for fit in peers/ridge.py or peers/ridge.R
	Args peer.Args
}

func (s Script) name() string {
	if s.Name != "" {
		return s.Name
	}
	return s.Env.Name
}

func (s Script) prepare(b *Bench) (job, error) {
	j, err := b.Peers.Prepare(s.Env, s.Func, s.Args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Env.Name, err)
	}
	return j, nil
}

// Python returns the function on MKL and on OpenBLAS.
func Python(function string, args peer.Args) []Side {
	return []Side{Script{Env: peer.MKL, Func: function, Args: args}, Script{Env: peer.OpenBLAS, Func: function, Args: args}}
}

// R returns the function in R.
func R(function string, args peer.Args) []Side {
	return []Side{Script{Env: peer.R, Func: function, Args: args}}
}

// Ask runs a side once, for a study that wants its answer more than its time.
func (b *Bench) Ask(side Side) (answer []float64, seconds float64, err error) {
	j, err := side.prepare(b)
	if err != nil {
		return nil, 0, err
	}
	defer j.Close()
	times, err := j.Time(1)
	if err != nil {
		return nil, 0, err
	}
	answer, err = j.Answer()
	return answer, times[0], err
}
