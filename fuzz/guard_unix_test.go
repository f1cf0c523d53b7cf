//go:build unix

package fuzz

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns at least n values between two pages that fault when touched.
func fenced(t *testing.T, n int) []float64 {
	page := os.Getpagesize()
	size := (8*n/page + 1) * page
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[page:page+size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[page])), size/8)
}
