package panel

import (
	"os"
	"syscall"
	"unsafe"
)

// adviseHugePages asks Linux to back a large matrix with huge pages, as Go's heap
// does not. Faulting it in by small pages takes longer than computing it.
func adviseHugePages(data []float64) {
	const least = 4 << 20 // bytes: enough to hold a whole 2 MiB page wherever it starts
	if len(data) < least/8 {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data))
	skip := -int(uintptr(unsafe.Pointer(&data[0]))) & (os.Getpagesize() - 1)
	_ = syscall.Madvise(bytes[skip:], syscall.MADV_HUGEPAGE) // advice only: a refusal changes nothing
}
