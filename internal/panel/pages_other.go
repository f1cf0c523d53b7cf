//go:build !linux

package panel

func adviseHugePages([]float64) {}
