// Package forecast makes direct h-step forecasts with any estimator, and backtests
// them against the usual benchmarks.
//
// At an origin t, an estimator is fitted to a window of pairs: the lags of every
// series at a row s, and the target h rows later, for s+h ≤ t. It then predicts
// from the lags at t. Whatever is chosen from the data (differencing, scaling,
// lag orders, tuning) is chosen from rows up to t, so a later row never changes
// an earlier forecast.
//
// Results do not depend on the number of workers.
package forecast
