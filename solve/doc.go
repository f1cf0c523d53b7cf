// Package solve factors matrices and minimises functions.
//
// [Cholesky] factors a [mat.Sym] in place, and its [Factor] solves systems and gives
// the parts of the inverse that leave-one-out errors need. A [Window] is a factor
// whose rows come and go.
//
// Long work takes a context and [mat.Option]s, and gives the same bits for any number
// of workers. A numerical failure is a typed error. Mismatched shapes are a caller's
// bug, and panic.
package solve
