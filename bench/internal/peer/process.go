package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// A process is an interpreter that answers requests, a line of JSON each.
//
// It is kept stopped between requests. MKL's and OpenBLAS's threads spin for up
// to 200 ms after a call, and would take the cores from whoever is timed next.
type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *os.File
	decoder  *json.Decoder
}

type request struct {
	Op     string               `json:"op"` // "versions", "prepare", "time", "answer" or "drop"
	Job    string               `json:"job,omitempty"`
	Script string               `json:"script,omitempty"`
	Func   string               `json:"func,omitempty"`
	Args   Args                 `json:"args,omitempty"`
	Arrays map[string]arrayFile `json:"arrays,omitempty"`
	Reps   int                  `json:"reps,omitempty"`
	Path   string               `json:"path,omitempty"`
}

type reply struct {
	Versions string
	Seconds  []float64
	Error    string
}

func start(ctx context.Context, env Env, scripts string) (*process, error) {
	interpreter, err := env.install(ctx)
	if err != nil {
		return nil, err
	}
	// Replies come on a pipe of their own, as the peers print what they like.
	replies, peerEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer peerEnd.Close()
	_, driver := env.driver()
	cmd := exec.CommandContext(ctx, interpreter, filepath.Join(scripts, driver))
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = scripts, os.Stderr, []*os.File{peerEnd}
	if env.setting != "" {
		cmd.Env = append(os.Environ(), env.setting)
	}
	p := &process{cmd: cmd, replies: replies, decoder: json.NewDecoder(replies)}
	if p.requests, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, replies.Close())
	}
	return p, nil
}

func (p *process) ask(req request) (reply, error) {
	var r reply
	if err := errors.Join(p.cmd.Process.Signal(syscall.SIGCONT), json.NewEncoder(p.requests).Encode(req)); err != nil {
		return r, err
	}
	if err := p.decoder.Decode(&r); err != nil {
		return r, fmt.Errorf("the peer gave no reply: %w", err)
	}
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return r, err
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

// close lets the interpreter end by itself, so that it removes its temporary files.
func (p *process) close() {
	_ = p.requests.Close()
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	_ = p.cmd.Wait()
	_ = p.replies.Close()
}
