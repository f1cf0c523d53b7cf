package work

import "context"

type trialKey struct{}

// Trial marks the fits made under the returned context as some of many, whose caller
// scores them on other rows. They need not take pains over their own error estimate.
func Trial(ctx context.Context) context.Context { return context.WithValue(ctx, trialKey{}, true) }

// IsTrial reports whether ctx comes from [Trial].
func IsTrial(ctx context.Context) bool { return ctx.Value(trialKey{}) != nil }
