package peer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/mat"
)

// A Pool starts each environment when it is first needed, and keeps it running.
type Pool struct {
	ctx       context.Context
	dir       string
	processes map[Env]*process
	failed    map[Env]error
	jobs      int

	// Versions has a line for each environment that was started.
	Versions []string
}

// NewPool returns a pool that runs the given scripts. The end of ctx kills its processes.
func NewPool(ctx context.Context, scripts fs.FS) (*Pool, error) {
	dir, err := os.MkdirTemp("", "kernreg-bench")
	if err != nil {
		return nil, err
	}
	return &Pool{ctx: ctx, dir: dir, processes: map[Env]*process{}, failed: map[Env]error{}}, os.CopyFS(dir, scripts)
}

// Dir returns a temporary folder that holds the scripts, and is the peers' working directory.
func (p *Pool) Dir() string { return p.dir }

// Close ends the processes and removes Dir.
func (p *Pool) Close() {
	for _, proc := range p.processes {
		proc.close()
	}
	_ = os.RemoveAll(p.dir)
}

func (p *Pool) process(env Env) (*process, error) {
	if proc, err := p.processes[env], p.failed[env]; proc != nil || err != nil {
		return proc, err
	}
	proc, err := start(p.ctx, env, p.dir)
	if err != nil {
		p.failed[env] = err
		return nil, err
	}
	p.processes[env] = proc
	r, err := proc.ask(request{Op: "versions"})
	p.Versions = append(p.Versions, env.Name+": "+r.Versions)
	return proc, err
}

// Args are a peer function's arguments, by name. A *mat.Dense arrives as a matrix
// and a []float64 as a vector, bit for bit; anything else goes through JSON.
type Args map[string]any

type arrayFile struct {
	Path  string `json:"path"`
	Shape []int  `json:"shape"`
}

// A Job is a call that a peer has prepared and can repeat.
type Job struct {
	proc *process
	id   string
	file string
}

// Prepare calls a function, such as "ridge.fit" for fit in ridge.py or ridge.R,
// which returns what is to be timed. The drivers' opening comments say how.
func (p *Pool) Prepare(env Env, function string, args Args) (*Job, error) {
	proc, err := p.process(env)
	if err != nil {
		return nil, err
	}
	p.jobs++
	job := &Job{proc, strconv.Itoa(p.jobs), filepath.Join(p.dir, "answer.f64")}
	req := request{Op: "prepare", Job: job.id, Args: Args{}, Arrays: map[string]arrayFile{}}
	req.Script, req.Func, _ = strings.Cut(function, ".")
	for name, arg := range args {
		var values []float64
		file := arrayFile{Path: filepath.Join(p.dir, name+".f64")}
		switch arg := arg.(type) {
		case *mat.Dense:
			rows, cols := arg.Dims()
			values, _ = arg.Clone().Raw()
			file.Shape = []int{rows, cols}
		case []float64:
			values, file.Shape = arg, []int{len(arg)}
		default:
			req.Args[name] = arg
			continue
		}
		raw, err := binary.Append(nil, binary.NativeEndian, values)
		if err = errors.Join(err, os.WriteFile(file.Path, raw, 0o600)); err != nil {
			return nil, err
		}
		req.Arrays[name] = file
	}
	if _, err := proc.ask(req); err != nil {
		return nil, fmt.Errorf("%s: %w", function, err)
	}
	return job, nil
}

// Time runs the job reps times, and returns the seconds that the peer measured for each.
func (j *Job) Time(reps int) ([]float64, error) {
	r, err := j.proc.ask(request{Op: "time", Job: j.id, Reps: reps})
	return r.Seconds, err
}

// Answer returns the result of the last run. A matrix comes row by row.
func (j *Job) Answer() ([]float64, error) {
	if _, err := j.proc.ask(request{Op: "answer", Job: j.id, Path: j.file}); err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(j.file)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(raw)/8)
	_, err = binary.Decode(raw, binary.NativeEndian, values)
	return values, err
}

// Close frees the peer's memory for the job.
func (j *Job) Close() { _, _ = j.proc.ask(request{Op: "drop", Job: j.id}) }
