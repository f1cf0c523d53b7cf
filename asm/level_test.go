package asm

import (
	"os"
	"slices"
	"testing"
)

// C35.
func TestALevelNeedsAllItsFeatures(t *testing.T) {
	for _, c := range []struct {
		name string
		drop func(*features)
		want Level
	}{
		{"nothing", func(*features) {}, AVX512},
		{"saved ZMM state", func(f *features) { f.zmm = false }, AVX2},
		{"AVX-512F", func(f *features) { f.avx512f = false }, AVX2},
		{"AVX-512DQ", func(f *features) { f.avx512dq = false }, AVX2},
		{"saved YMM state", func(f *features) { f.ymm = false }, Generic},
		{"FMA", func(f *features) { f.fma = false }, Generic},
		{"AVX2", func(f *features) { f.avx2 = false }, Generic},
	} {
		f := features{ymm: true, zmm: true, avx2: true, fma: true, avx512f: true, avx512dq: true}
		c.drop(&f)
		if got := choose(f.levels(), ""); got != c.want {
			t.Errorf("without %s the level is %v, want %v", c.name, got, c.want)
		}
	}
}

// C37.
func TestAnOverrideOnlyLowersTheLevel(t *testing.T) {
	for name, want := range map[string]Level{"generic": Generic, "avx2": AVX2, "avx512": AVX2, "neon": AVX2, "sse9": AVX2} {
		if got := choose([]Level{Generic, AVX2}, name); got != want {
			t.Errorf("asking an AVX2 machine for %s gives %v, want %v", name, got, want)
		}
	}
	if name := os.Getenv("KERNREG_ISA"); name == "generic" && ISA() != Generic || !slices.Contains(Levels(), ISA()) {
		t.Errorf("with KERNREG_ISA=%s the level is %v, of %v", name, ISA(), Levels())
	}
}
