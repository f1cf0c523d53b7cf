package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernreg/kernreg/bench/internal/suite"
)

func init() {
	suite.Register(suite.Case{ID: "modelled", Work: "the inner loops on other CPUs, as llvm-mca-19 models them", Run: modelledLoops})
}

// A modelledCPU starts pipes vector operations in a cycle.
type modelledCPU struct {
	name, level, goarch, triple string
	pipes                       float64
}

// LLVM gives Ice Lake one AVX-512 pipe, as its laptops have; Skylake's has the servers' two.
var modelledCPUs = []modelledCPU{
	{"neoverse-n1", "NEON", "arm64", "aarch64", 2},
	{"neoverse-v1", "NEON", "arm64", "aarch64", 4},
	{"skylake-avx512", "AVX512", "amd64", "x86_64", 2},
}

func modelledLoops(b *suite.Bench) error {
	if _, err := exec.LookPath("llvm-mca-19"); err != nil {
		b.Skip("llvm-mca-19 is not installed; Debian has it in llvm-19")
		return nil
	}
	dir, err := os.MkdirTemp("", "kernreg-modelled")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var rows []string
	for _, cpu := range modelledCPUs {
		binary := filepath.Join(dir, cpu.goarch)
		build := exec.CommandContext(b.Ctx, "go", "build", "-o", binary, "github.com/kernreg/kernreg/bench")
		build.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+cpu.goarch, "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building for %s: %w: %s", cpu.goarch, err, out)
		}
		product, err := disassemble(binary, "update3"+cpu.level)
		if err != nil {
			return err
		}
		fused, err := disassemble(binary, "sumGaussian"+cpu.level)
		if err != nil {
			return err
		}
		// The fused sum's loops, from the inside, are over columns and over batches of points.
		column, batch := fused.loops[0], fused.loops[1]
		row := cpu.name + "\t" + cpu.level
		for _, trace := range [][]string{
			product.code[product.loops[0][0]:product.loops[0][1]],
			slices.Concat(fused.code[batch[0]:column[0]], slices.Repeat(fused.code[column[0]:column[1]], ridgeColumns), fused.code[column[1]:batch[1]]),
		} {
			share, err := cpu.busyShare(trace)
			if err != nil {
				return err
			}
			row += fmt.Sprintf("\t%.0f%%", 100*share)
		}
		rows = append(rows, row)
	}
	b.Table("CPU\tlevel\tproduct\tGaussian sum, 8 columns", rows...)
	b.Printf("  Each is the share of the vector pipes' turns that do floating-point arithmetic, with all data in L1.\n")
	return nil
}

// A disassembly is a routine's instructions, and its loops as ranges of them, by their ends.
type disassembly struct {
	code  []string
	loops [][2]int
}

var (
	instruction = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+([^#\n]*(?:#-?\w[^\n]*)?)`)
	branch      = regexp.MustCompile(`0x([0-9a-f]+) <.*`)
	arithmetic  = regexp.MustCompile(`^(f(mla|mls|add|sub|mul)|v(fn?madd\d+|add|sub|mul|scalef)pd)\s`)
	totalCycles = regexp.MustCompile(`Total Cycles:\s+(\d+)`)
)

func disassemble(binary, routine string) (d disassembly, err error) {
	symbol := "github.com/kernreg/kernreg/asm." + routine + ".abi0"
	out, err := exec.Command("llvm-objdump-19", "--no-show-raw-insn", "--disassemble-symbols="+symbol, binary).Output()
	places := map[string]int{}
	for i, m := range instruction.FindAllStringSubmatch(string(out), -1) {
		places[m[1]] = i
		if target := branch.FindStringSubmatch(m[2]); target != nil {
			if top, backward := places[target[1]]; backward {
				d.loops = append(d.loops, [2]int{top, i + 1})
			}
		}
		d.code = append(d.code, branch.ReplaceAllString(m[2], "top"))
	}
	if len(d.loops) < 2 {
		err = cmp.Or(err, fmt.Errorf("found no loops in %s", routine))
	}
	return d, err
}

// busyShare models many turns of a straight run of instructions.
func (cpu modelledCPU) busyShare(trace []string) (float64, error) {
	const turns = 200
	mca := exec.Command("llvm-mca-19", "-mtriple="+cpu.triple, "-mcpu="+cpu.name, fmt.Sprint("-iterations=", turns))
	mca.Stdin = strings.NewReader("top:\n" + strings.Join(trace, "\n") + "\n")
	out, err := mca.CombinedOutput()
	match := totalCycles.FindSubmatch(out)
	if err != nil || match == nil {
		return 0, fmt.Errorf("llvm-mca-19: %s", out)
	}
	cycles, err := strconv.ParseFloat(string(match[1]), 64)
	operations := len(slices.DeleteFunc(slices.Clone(trace), func(s string) bool { return !arithmetic.MatchString(s) }))
	return turns * float64(operations) / cpu.pipes / cycles, err
}
