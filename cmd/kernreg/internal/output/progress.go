package output

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/kernreg/kernreg/mat"
)

const (
	quietFor = time.Second // work that ends sooner shows nothing
	refresh  = 200 * time.Millisecond
)

// A Meter keeps one line of a terminal up to date with the work's stage and the time
// left in it. It is safe for concurrent use, and a nil Meter does nothing.
type Meter struct {
	terminal io.Writer
	stop     chan struct{}

	mu       sync.Mutex
	started  time.Time
	first    reading // of this stage
	last     reading
	active   bool
	shownLen int
}

type reading struct {
	mat.Progress
	at time.Time
}

// NewMeter returns a meter that draws on terminal until it is closed.
func NewMeter(terminal io.Writer) *Meter {
	m := &Meter{terminal: terminal, stop: make(chan struct{}), started: time.Now()}
	go func() {
		ticker := time.NewTicker(refresh)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				m.draw(now)
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

// Report records how far the work has come.
func (m *Meter) Report(p mat.Progress) {
	if m != nil {
		m.record(reading{p, time.Now()})
	}
}

func (m *Meter) record(r reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.active || r.Stage != m.last.Stage || r.Fraction < m.last.Fraction {
		m.first = r
	}
	m.last, m.active = r, true
}

func (m *Meter) draw(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.active || now.Sub(m.started) < quietFor {
		return
	}
	line := fmt.Sprintf("%s: %v so far", m.last.Stage, now.Sub(m.first.at).Round(time.Second))
	done, took := m.last.Fraction-m.first.Fraction, m.last.at.Sub(m.first.at)
	if done > 1e-6 && took >= refresh {
		left := time.Duration(float64(took)*(1-m.last.Fraction)/done) - now.Sub(m.last.at)
		line = fmt.Sprintf("%s: %.0f%%, about %v left", m.last.Stage, 100*m.last.Fraction, max(left.Round(time.Second), time.Second))
	}
	// Spaces cover the last line on terminals that know no escape codes, too.
	fmt.Fprintf(m.terminal, "\r%-*s", m.shownLen, line)
	m.shownLen = max(m.shownLen, len(line))
}

// Clear erases the line until the next Report, so that other text can be written.
func (m *Meter) Clear() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shownLen > 0 {
		fmt.Fprintf(m.terminal, "\r%*s\r", m.shownLen, "")
	}
	m.active, m.shownLen = false, 0
}

// Close erases the line for good.
func (m *Meter) Close() {
	if m != nil {
		m.Clear()
		close(m.stop)
	}
}
