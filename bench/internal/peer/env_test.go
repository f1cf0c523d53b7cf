package peer

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// useMicromamba gives the test an empty cache, and a PATH that has only this script as micromamba.
func useMicromamba(t *testing.T, script string) (cache string) {
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(name, dir)
	}
	if script != "" {
		if err := os.WriteFile(filepath.Join(dir, "micromamba"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cache, _ = os.UserCacheDir()
	return filepath.Join(cache, "kernreg-bench")
}

// create stands for micromamba, whose fifth argument is the prefix. The interpreter records the arguments.
const create = `/bin/mkdir -p "$5/bin" && echo "$@" >>"$5/bin/python"`

func TestMissingEnvironmentIsInstalledOnce(t *testing.T) {
	useMicromamba(t, create)
	_, err1 := MKL.install(t.Context())
	interpreter, err2 := MKLAVX2.install(t.Context())
	calls, err3 := os.ReadFile(interpreter)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	if strings.Count(string(calls), "\n") != 1 || !strings.Contains(string(calls), "--override-channels --channel conda-forge libblas=*=*mkl") {
		t.Errorf("micromamba was called with\n%s", calls)
	}
}

func TestPeerThatCannotBeInstalledIsUnavailableAndLeavesNothing(t *testing.T) {
	for _, script := range []string{"", create + "; exit 1"} {
		cache := useMicromamba(t, script)
		_, err := MKL.install(t.Context())
		if left, _ := os.ReadDir(cache); !errors.Is(err, ErrUnavailable) || len(left) > 0 {
			t.Errorf("with the script %q: got %v, and left %v", script, err, left)
		}
	}
}
