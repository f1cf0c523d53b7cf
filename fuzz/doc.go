// Package fuzz holds kernreg's code against naive implementations of the same
// formulas. It has only tests: go test runs each fuzz target on its seeds, and
//
//	go test ./fuzz -fuzz FuzzCholesky
//
// searches further. Tolerances come from the error bounds stated beside them.
package fuzz
