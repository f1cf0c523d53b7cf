// Package mat holds kernreg's matrices and their products.
//
// A [Dense] is row-major and can wrap a slice of yours. A [Sym] is symmetric and
// stores one triangle, in the layout that the vector kernels read, so it takes half
// the memory and is factored without a copy.
//
// Products are blocked and parallel. They take a context and [Option]s, and give
// the same bits for any number of workers. Mismatched shapes are a caller's bug,
// and panic. A destination must not share memory with an operand.
package mat
