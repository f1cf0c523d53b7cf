// Package estim holds what all of kernreg's estimators share: the [Data] that they
// take, the [Model] that they return, its [Summary], errors and cross-validation.
// The estimators themselves are in the packages krr, local and linear.
//
// An estimator is a struct of settings whose zero value tunes everything. Its Fit
// method never changes the data and never panics on it, and returns a model that
// is immutable, safe for concurrent use and shares no memory with the data.
//
// Estimators have these fields in common, where they apply:
//
//	Diagnose  bool            estimate the error even if nothing is left to tune
//	Seed      uint64          the source of folds and subsets
//	Workers   int             at most this many goroutines; default GOMAXPROCS
//	MaxMemory int64           in bytes; default 2 GiB, or 512 MiB on 32-bit systems
//	Progress  func(Progress)  called on Fit's own goroutine
//
// Results do not depend on Workers, and no goroutine outlives a call.
package estim
