// Package linear fits models that are linear in their columns: least squares, ridge,
// LASSO and elastic net, subset selection, and regressions on a few components. Every
// estimator returns a [Model], with coefficients in the data's units.
//
// The intercept is never penalised. Columns are centred and scaled to a mean square
// of 1 (dividing by n, as glmnet does) before a penalty or a component sees them. A
// category becomes indicators of its levels, and a constant column is ignored.
//
// [OLS] and [Ridge] estimate their error by exact leave-one-out, and the others by
// 10-fold cross-validation. Rows of one group, and copies of a row, are held out
// together.
//
// Beside the fields that package estim describes, estimators have these:
//
//	NoIntercept bool  fit through the origin; columns are then not centred
//	NoScale     bool  leave the columns in their own units, where that matters
package linear
