package shareddata

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func useFiles(t *testing.T, files map[string]string) {
	dir := t.TempDir()
	t.Setenv("KERNREG_DATA", dir)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSplitFollowsTheFolds(t *testing.T) {
	useFiles(t, map[string]string{"a.csv": "u,v,y\n1,2,3\n4,5,6\n7,8,9\n", "a_test_fold.csv": "fold\n0\n1\n0\n"})
	train, test := Load(t, "a").Split(1)
	names := []string{"u", "v"}
	if want := (Table{2, 2, []float64{1, 2, 7, 8}, []float64{3, 9}, names, "y", nil}); !reflect.DeepEqual(train, want) {
		t.Errorf("training rows: got %v, want %v", train, want)
	}
	if want := (Table{1, 2, []float64{4, 5}, []float64{6}, names, "y", nil}); !reflect.DeepEqual(test, want) {
		t.Errorf("test rows: got %v, want %v", test, want)
	}
}

func TestOnlyAMissingFileIsAbsent(t *testing.T) {
	useFiles(t, map[string]string{"typo.csv": "x,y\n1,2\n3,four\n"})
	if _, err := Read("missing"); !errors.Is(err, ErrAbsent) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := Read("typo"); err == nil || errors.Is(err, ErrAbsent) || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a bad cell gave %v", err)
	}
}

func TestModuleRootHoldsGoMod(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := os.Stat(filepath.Join(moduleRoot(), "go.mod")); err != nil {
		t.Error(err)
	}
}
