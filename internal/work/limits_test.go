package work

import "testing"

func TestAMemoryErrorReadsWellAtAnySize(t *testing.T) {
	for want, err := range map[string]*MemoryError{
		"it needs 4032000 bytes (3.845 MiB), over the memory limit of 1000 bytes":  {"it", 4032000, 1000},
		"it needs 8000000000000 bytes (7.276 TiB), over the memory limit of 2 GiB": {"it", 8e12, 2 << 30},
	} {
		if got := err.Error(); got != want+"; raise the limit or use less data" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
