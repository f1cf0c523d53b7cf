// Package shareddata finds the public data sets that tests and benchmarks use.
// They are not part of the module: they lie in ../shared/data, seen from its
// root, or in the folder that the environment variable KERNREG_DATA names.
package shareddata

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// ErrAbsent is wrapped by the error for a file that this machine does not have.
var ErrAbsent = errors.New("the public data are absent; set KERNREG_DATA to their folder")

// Find returns the path of a data file such as "concrete.csv" or "nist/Filip.dat".
func Find(name string) (string, error) {
	dir := os.Getenv("KERNREG_DATA")
	if dir == "" {
		dir = filepath.Join(moduleRoot(), "..", "shared", "data")
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s: %w", name, ErrAbsent)
	}
	return path, nil
}

// Path is [Find] for a test, which it skips if the file is absent.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path, err := Find(name)
	if err != nil {
		tb.Skip(err)
	}
	return path
}

// start is read before any test can change the working directory.
var start, _ = os.Getwd()

// moduleRoot looks for this package's folder and not for go.mod, as bench/ has one too.
func moduleRoot() string {
	dir := start
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "shareddata")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
