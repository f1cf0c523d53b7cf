//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// install puts the test binary on the PATH as kernreg.
func install(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	self, err := os.Executable()
	bin := t.TempDir()
	if err := errors.Join(err, os.Symlink(self, filepath.Join(bin, "kernreg"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

var (
	shellBlock = regexp.MustCompile("(?s)```(?:sh|bash|console)?\n(.*?)```|```\\w+\n.*?```")
	ourCommand = regexp.MustCompile(`(?m)^(?:\$ )?((?:[^#\n]*\| *)?(?:\w+=\w+ )?(?:kernreg|go run \./cmd/kernreg) .*)$`)
)

// TestDocumentedCommandsRun runs, in order, the kernreg commands in the manual's shell blocks.
func TestDocumentedCommandsRun(t *testing.T) {
	install(t)
	for _, page := range []string{"../../README.md", "../../docs/command.md", "../../docs/migrating.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			dir := t.TempDir()
			if err := errors.Join(err, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples"))); err != nil {
				t.Fatal(err)
			}
			ran := 0
			for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
				for _, command := range ourCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
					shell := exec.Command("bash", "-o", "pipefail", "-c", strings.ReplaceAll(command[1], "go run ./cmd/kernreg", "kernreg"))
					shell.Dir = dir
					if out, err := shell.CombinedOutput(); err != nil {
						t.Errorf("%s: %v\n%s", command[1], err, out)
					}
					ran++
				}
			}
			if ran == 0 {
				t.Error("the page has no commands")
			}
		})
	}
}

func TestInterruptLeavesNoFile(t *testing.T) {
	install(t)
	fitModel(t, fourRows, "--method ols")
	predict := exec.Command("kernreg", "predict", "model", "-", "--out", "out.csv")
	stdin, err := predict.StdinPipe()
	if err := errors.Join(err, predict.Start()); err != nil {
		t.Fatal(err)
	}
	// More than it reads ahead, so that it is writing by now. The pipe then stays open and silent.
	if _, err := io.WriteString(stdin, "x\n"+strings.Repeat("1"+strings.Repeat(" ", 100)+"\n", 60_000)); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("while it runs, the folder holds %v", files)
	}
	defer time.AfterFunc(time.Minute, func() { _ = predict.Process.Kill() }).Stop()
	if err := predict.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = predict.Wait() // the status is checked below
	if files, _ := os.ReadDir("."); len(files) != 1 || predict.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("%v, and the folder holds %v", predict.ProcessState, files)
	}
}

func TestClosedPipeEndsQuietlyAfterTheModelIsSaved(t *testing.T) {
	install(t)
	t.Chdir(t.TempDir())
	r, w, err := os.Pipe()
	if err := errors.Join(err, r.Close()); err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	var stderr strings.Builder
	fit := exec.Command("kernreg", "fit", "-", "--method", "ols", "--out", "model")
	fit.Stdin, fit.Stdout, fit.Stderr = strings.NewReader(fourRows), w, &stderr
	if err := fit.Run(); err == nil || stderr.Len() > 0 {
		t.Errorf("got %v and %q", err, &stderr)
	}
	kernreg(t, "", "inspect model").ok()
}

func TestFullDiskIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	fitModel(t, fourRows, "--method ols")
	for _, line := range []string{"predict model -", "fit - --method ols", "inspect model --json"} {
		var stderr strings.Builder
		if status := run(t.Context(), strings.Fields(line), strings.NewReader(fourRows), full, &stderr); status != exitFailure ||
			!strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s: status %d, %q", line, status, &stderr)
		}
	}
}
