package main

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func generated(t *testing.T) map[string][]byte {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestCommittedFilesAreFresh(t *testing.T) {
	for name, want := range generated(t) {
		if got, err := os.ReadFile(filepath.Join("..", "..", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("asm/%s is stale; run go generate ./asm (%v)", name, err)
		}
	}
}

// C32 and C33. The encoded words are all vector instructions, as the next test shows.
func TestReservedRegistersAreLeftAlone(t *testing.T) {
	reserved := map[string]*regexp.Regexp{
		"amd64": regexp.MustCompile(`\b(BP|R15)\b`),
		"arm64": regexp.MustCompile(`\b(R1[678]|R18_PLATFORM|R2[789]|R30|g|LR)\b`),
	}
	for _, target := range targets {
		if name := reserved[target.arch].Find(assembly(target)); name != nil {
			t.Errorf("%s uses %s", target.level, name)
		}
	}
}

func TestEncodedWordsMatchTheirComments(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	goCommand := func(args ...string) []byte {
		cmd := exec.Command("go", args...)
		cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v: %s", args, err, out)
		}
		return out
	}
	object := filepath.Join(t.TempDir(), "neon.o")
	include := filepath.Join(strings.TrimSpace(string(goCommand("env", "GOROOT"))), "pkg", "include")
	goCommand("tool", "asm", "-p", "asm", "-I", include, "-o", object, "../../neon_arm64.s")
	dump := goCommand("tool", "objdump", object)
	decoded := map[string]string{}
	for line := range strings.Lines(string(dump)) {
		if fields := strings.Fields(line); len(fields) > 3 { // place, address, word, instruction
			decoded[fields[2]] = strings.Join(fields[3:], " ")
		}
	}
	words := regexp.MustCompile(`WORD \$0x(\w+) // (.*)`).FindAllStringSubmatch(string(generated(t)["neon_arm64.s"]), -1)
	if len(words) == 0 {
		t.Fatal("found no words")
	}
	for _, word := range words {
		if decoded[word[1]] != word[2] {
			t.Fatalf("%s is %q, not %q", word[1], decoded[word[1]], word[2])
		}
	}
}

// C34.
func TestUpperHalvesAreClearedBeforeEveryReturn(t *testing.T) {
	for _, target := range targets[:2] {
		text := string(assembly(target))
		returns, cleared := strings.Count(text, "\tRET\n"), strings.Count(text, "\tVZEROUPPER\n\tRET\n")
		if routines := strings.Count(text, "TEXT "); returns != routines || cleared != routines {
			t.Errorf("%s has %d routines, %d returns, and %d after VZEROUPPER", target.level, routines, returns, cleared)
		}
	}
}

func TestPolynomialsAreExactAtZeroAndCloseElsewhere(t *testing.T) {
	for _, target := range targets {
		coefficients := halvingPolynomial(target.degree, target.tableBits)
		if last := coefficients[target.degree]; last != 1 {
			t.Errorf("%s: p(0) = %v", target.level, last)
		}
		for u := -1.0; u <= 1; u += 1.0 / 512 {
			x, p := math.Ldexp(u, -1-target.tableBits), 0.0
			for _, c := range coefficients {
				p = math.FMA(p, x, float64(c))
			}
			// The approximation's 3e-16, and an ulp of rounding in each of p and Exp2.
			if e := math.Abs(p/math.Exp2(-x) - 1); e > 3e-16+2*0x1p-52 {
				t.Fatalf("%s: p(%v) is off by %.2g", target.level, x, e)
			}
		}
	}
}
