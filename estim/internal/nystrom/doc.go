// Package nystrom solves kernel ridge regression within the span of m centres zⱼ.
// For f(x) = Σ βⱼ·k(x, zⱼ) + Σ γⱼ·tⱼ(x), with unpenalised terms t, it minimises
//
//	Σ wᵢ·(yᵢ − f(xᵢ))² + λ·βᵀKβ,
//
// where K is the centres' kernel matrix. [Choose] picks the centres, a [Basis] sums
// what the rows contribute in O(m²) memory, and [Basis.Solve] turns the sums into a fit.
package nystrom
