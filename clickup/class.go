package clickup

import (
	"context"

	"docket/clickup/internal/quota"
)

// Class is the urgency of a request. Classes are served in order, and none starves.
type Class = quota.Class

// The classes, most urgent first.
const (
	Lease   = quota.Lease
	Answer  = quota.Answer  // somebody is waiting for it
	Recheck = quota.Recheck // somebody may be: our own write can have hidden a comment
	Write   = quota.Write
	Read    = quota.Read // the default
	Poll    = quota.Poll
	Intake  = quota.Intake // a read that may bring new work
	Sweep   = quota.Sweep
	Scan    = quota.Scan
)

type classKey struct{}

// WithClass returns a context whose requests have that class.
func WithClass(ctx context.Context, class Class) context.Context {
	return context.WithValue(ctx, classKey{}, class)
}

// WithHurry returns a context whose requests go at least as a class does once hurry has been
// called, also those that are waiting for quota by then. It can have one hurry for each class.
func WithHurry(ctx context.Context, class Class) (_ context.Context, hurry func()) {
	return quota.WithHurry(ctx, class)
}

// OnHurry has f called once ctx is hurried to a class, unless stop is called first.
func OnHurry(ctx context.Context, class Class, f func()) (stop func() bool) {
	return quota.OnHurry(ctx, class, f)
}

func classOf(ctx context.Context) Class {
	if class, ok := ctx.Value(classKey{}).(Class); ok {
		return class
	}
	return Read
}
