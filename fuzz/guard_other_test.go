//go:build !unix

package fuzz

import "testing"

// fenced has no guard pages here, which leaves only the sentinels.
func fenced(_ *testing.T, n int) []float64 { return make([]float64, n+64) }
