// Package peer runs the Python and R programs that kernreg is measured against.
package peer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/cpu"
)

// An Env is a conda environment and the way in which it is started.
type Env struct {
	Name    string
	folder  string
	setting string // NAME=value, added to the process's environment
}

// The environments. MKL and OpenBLAS both have NumPy, SciPy, scikit-learn,
// statsmodels and pandas.
var (
	MKL          = Env{"MKL", "mkl", ""}
	OpenBLAS     = Env{"OpenBLAS", "openblas", widestCore()}
	MKLAVX2      = Env{"MKL, AVX2", "mkl", "MKL_ENABLE_INSTRUCTIONS=AVX2"}
	OpenBLASAVX2 = Env{"OpenBLAS, AVX2", "openblas", "OPENBLAS_CORETYPE=Haswell"}
	R            = Env{"R", "r", widestCore()}
)

// widestCore overrides OpenBLAS's own choice, which is AVX2 code on AMD CPUs that have AVX-512.
func widestCore() string {
	switch {
	case cpu.X86.HasAVX512BF16:
		return "OPENBLAS_CORETYPE=Cooperlake"
	case cpu.X86.HasAVX512VL:
		return "OPENBLAS_CORETYPE=SkylakeX"
	}
	return ""
}

var python = []string{"python=3.12", "numpy", "scipy", "scikit-learn", "statsmodels", "pandas", "threadpoolctl"}

var packages = map[string][]string{
	"mkl":      append([]string{"libblas=*=*mkl"}, python...),
	"openblas": append([]string{"libblas=*=*openblas"}, python...),
	"r":        {"r-base", "r-np", "r-kernsmooth", "r-glmnet", "r-pls", "r-leaps", "r-jsonlite"},
}

// ErrUnavailable is wrapped by the error for a peer that this machine can't have.
var ErrUnavailable = errors.New("not available")

// driver returns the environment's interpreter, and the script in it that serves requests.
func (e Env) driver() (interpreter, script string) {
	if e.folder == "r" {
		return "Rscript", "driver.R"
	}
	return "python", "driver.py"
}

// install returns the path of the interpreter, creating the environment if it is missing.
func (e Env) install(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	prefix := filepath.Join(cache, "kernreg-bench", e.folder)
	name, _ := e.driver()
	interpreter := filepath.Join(prefix, "bin", name)
	if _, err := os.Stat(interpreter); err == nil {
		return interpreter, nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", fmt.Errorf("%w: micromamba, which would install it, is not on PATH", ErrUnavailable)
	}
	fmt.Fprintf(os.Stderr, "installing %s from conda-forge into %s\n", e.Name, prefix)
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	cmd := exec.CommandContext(ctx, "micromamba", append(args, packages[e.folder]...)...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		// Half an environment would be taken for a whole one next time.
		return "", errors.Join(fmt.Errorf("%w: micromamba: %w", ErrUnavailable, err), os.RemoveAll(prefix))
	}
	return interpreter, nil
}
