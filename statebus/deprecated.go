package statebus

import (
	"context"
	"time"

	"go.uber.org/zap"

	"docket/internal/retry"
)

// Backoff returns the pause after a number of failures in a row.
//
// Deprecated: how docket paces its retries is no part of the bus.
func Backoff(failures int) time.Duration {
	if failures == 0 {
		return retry.Delay(1) / 2
	}
	return retry.Delay(failures)
}

// Patience returns a function that reports whether a request that failed is worth
// repeating, after it has waited the right time for that.
//
// Deprecated: it never gives up. Use [Passing] in a loop that has a bound.
func Patience(ctx context.Context, log *zap.Logger) func(error) bool {
	return retry.Background.Again(ctx, LogPassing(log))
}

// Persist repeats a request that is safe to repeat until it succeeds, fails for
// a reason that will not pass, or ctx ends.
//
// Deprecated: it never gives up. Use [Passing] in a loop that has a bound.
func Persist[T any](ctx context.Context, log *zap.Logger, request func() (T, error)) (T, error) {
	return retry.Get(ctx, retry.Background, LogPassing(log), request)
}

// Sleep waits for d, or returns the error of ctx when that ends first.
//
// Deprecated: it is no part of the bus.
func Sleep(ctx context.Context, d time.Duration) error { return retry.Sleep(ctx, d) }
