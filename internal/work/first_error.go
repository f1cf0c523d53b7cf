package work

import "sync"

// A FirstError keeps the error of the lowest step that failed, among steps that
// run in any order. If a step is skipped only when Before says so, the error kept
// does not depend on that order. The zero value holds none.
type FirstError struct {
	mu   sync.Mutex
	step int
	err  error
}

// Record notes the outcome of a step.
func (f *FirstError) Record(step int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && (f.err == nil || step < f.step) {
		f.step, f.err = step, err
	}
}

// Before reports whether a step lower than this one has failed.
func (f *FirstError) Before(step int) bool {
	failed, err := f.First()
	return err != nil && failed < step
}

// First returns the lowest step that failed and its error, which is nil if none did.
func (f *FirstError) First() (step int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.step, f.err
}
