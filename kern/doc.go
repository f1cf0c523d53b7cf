// Package kern evaluates kernel functions: as a [Matrix], as rows against a set of
// [Points], or as a weighted sum, an [Expansion], that never forms a matrix.
//
// A bandwidth hⱼ is in the units of column j, and a kernel sees each column divided
// by it. The Gaussian kernel is thus
//
//	k(x, z) = exp(−½ Σ ((xⱼ−zⱼ)/hⱼ)²),
//
// and scikit-learn's gamma is 1/(2h²). Functions take one bandwidth for all columns,
// or one for each. A bandwidth of +Inf ignores its column, which must still be finite.
//
// A built-in kernel's values stay accurate however far the points lie from the origin
// or from each other, and are exactly 0 where an exponential would be subnormal.
// Points are not checked: a NaN in one makes its kernel values NaN.
package kern
