package output

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/kernreg/kernreg/mat"
)

func writing(text string, then func() error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, then())
	}
}

func TestFileIsWholeOrAsItWas(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	large := strings.Repeat("new", 100_000)
	if err := WriteFile(ctx, "file", writing("old", ctx.Err)); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(ctx, "file", writing(large, func() error { return io.ErrShortWrite })); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("after an error: %v", err)
	}
	if err := WriteFile(ctx, "file", writing(large, func() error { cancel(); return nil })); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation: %v", err)
	}
	text, _ := os.ReadFile("file")
	if files, _ := os.ReadDir("."); len(files) != 1 || string(text) != "old" {
		t.Errorf("the folder holds %v, and the file %.20q", files, text)
	}
}

func TestLinkAndModeSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	t.Chdir(t.TempDir())
	err := errors.Join(os.WriteFile("file", nil, 0o600), os.Symlink("file", "link"), WriteFile(t.Context(), "link", writing("new", t.Context().Err)))
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat("file"); err != nil || info.Size() != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestMeterShowsTimeLeftAfterASecond(t *testing.T) {
	var terminal strings.Builder
	start := time.Now()
	m := &Meter{terminal: &terminal, started: start}
	step := func(seconds float64, stage string, fraction float64, want string) {
		t.Helper()
		terminal.Reset()
		now := start.Add(time.Duration(seconds * float64(time.Second)))
		m.record(reading{mat.Progress{Stage: stage, Fraction: fraction}, now})
		if m.draw(now); strings.TrimSpace(terminal.String()) != want {
			t.Errorf("after %v s: got %q, want %q", seconds, &terminal, want)
		}
	}
	step(0.5, "reading", 0.5, "")
	step(2, "tuning", 0, "tuning: 0s so far")
	step(4, "tuning", 0.25, "tuning: 25%, about 6s left")
	terminal.Reset()
	if m.Clear(); terminal.String() != "\r"+strings.Repeat(" ", 26)+"\r" {
		t.Errorf("cleared with %q", &terminal)
	}
}
