// Package krr is kernel ridge regression, also known as regularization networks, and
// the mean of a Gaussian process. The model is
//
//	f(x) = b + Σ βᵢ·k(x, xᵢ),   where (K + λI)β + b·1 = y and Σβ = 0,
//
// so the intercept b is not penalised. Without one, β = (K + λI)⁻¹y. Weights w put
// λ·diag(1/w) in place of λI, and linear terms join b as unpenalised coefficients.
//
// The zero [Regressor] chooses the kernel, a bandwidth for each column and λ, and its
// model's Summary gives the exact leave-one-out error and any reason not to trust the
// fit. An exact fit of n rows takes about 4n² bytes and n³/3 operations.
//
// Past MaxMemory, or with Rank set, the sum runs over a few of the rows instead. That
// low-rank fit can also read its rows in batches, by [Regressor.FitStream], or be spread
// over machines, by a [Plan]. An [Online] follows a window of the latest rows.
package krr
