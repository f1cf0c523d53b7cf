// Package layers has only a test, which holds the module's imports to its layers.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/kernreg/kernreg/"

// layers runs from the top down. A package is in the first layer that holds its
// folder, and may import its own layer and those below.
var layers = []string{
	"fuzz", "examples", "internal/shareddata", // not part of the product
	"cmd/kernreg",
	"estim/forecast", "estim/krr", "estim/local", "estim/linear", "estim/internal", "estim",
	"kern", "solve", "mat", "internal", "asm",
}

var (
	libraryModules = []string{"github.com/klauspost/cpuid/v2", "golang.org/x/sys"}
	commandModules = append([]string{"github.com/alecthomas/kong", "golang.org/x/term", "golang.org/x/text"}, libraryModules...)
)

// holder returns the index of the first of roots that is name or holds it, or −1.
func holder(roots []string, name string) int {
	return slices.IndexFunc(roots, func(root string) bool { return strings.HasPrefix(name+"/", root+"/") })
}

// objection says why the package in dir may not import target, if it may not.
func objection(dir, target string) string {
	modules := libraryModules
	if strings.HasPrefix(dir, "cmd/") {
		modules = commandModules
	}
	inner, ours := strings.CutPrefix(target, module)
	host, _, _ := strings.Cut(target, "/")
	switch {
	case holder(layers, dir) < 0:
		return "the importer is in no layer"
	case target == "C":
		return "the module does without cgo"
	case ours && holder(layers, inner) < holder(layers, dir):
		return "that is a higher layer"
	case !ours && strings.Contains(host, ".") && holder(modules, target) < 0:
		return "that module is not among those it may use"
	}
	return ""
}

// The files are parsed, not loaded, so that every build tag and architecture counts.
func TestImportsPointDown(t *testing.T) {
	root, imports := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bench" || name == ".git" || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) == ".s" && path.Dir(name) != "asm":
			t.Errorf("%s is assembly outside asm", name)
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imports++
				target, _ := strconv.Unquote(spec.Path.Value)
				if why := objection(path.Dir(name), target); why != "" {
					t.Errorf("%s imports %s: %s", name, target, why)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("read %d imports: %v", imports, err)
	}
}

func TestWrongImportsAreNoticed(t *testing.T) {
	for dir, target := range map[string]string{
		"mat":            module + "solve",
		"estim":          module + "estim/krr",
		"estim/krr":      module + "internal/shareddata",
		"estim/linear":   "golang.org/x/text/encoding",
		"cmd/kernreg":    "gonum.org/v1/gonum/mat",
		"asm":            "C",
		"somewhere/else": "math",
	} {
		if objection(dir, target) == "" {
			t.Errorf("%s may import %s", dir, target)
		}
	}
}
