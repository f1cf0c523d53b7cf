package main

import (
	"os"
	"strings"
	"testing"
)

func TestManualShowsWhatItPrints(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, "../investment.csv"); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/kernel-ridge.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), out.String()) {
		t.Errorf("docs/kernel-ridge.md does not show\n%s", &out)
	}
}
