// Package retry is docket's one way to try again later.
//
// A [Policy] says how long to pause after each failure, and when to give up. A
// loop that somebody waits for has a bound: [Tries] or [Within]. [Background] has
// none, and is for work that holds up nothing else, or whose context has a deadline.
// [Foreground] bounds it where a command shares such code with the daemon.
//
// A loop that gives up returns its last failure, even if its context ended, since
// that failure may be a write whose outcome is unknown. That is one reason why it is
// not built on cenkalti/backoff, which returns the context's error. The other is that
// most callers here keep a count of failures and no goroutine, and the library cannot
// say what pause belongs to a count.
package retry

import (
	"context"
	"time"
)

// Policy is a pause that doubles after each failure, and a bound on the tries.
type Policy struct {
	First, Longest time.Duration

	Tries  int           // how many to make in all; 0 is no bound
	Within time.Duration // how long to go on trying; 0 is no bound
}

// Background tries until its context ends.
var Background = Policy{First: 500 * time.Millisecond, Longest: 32 * time.Second}

// Tries returns the usual policy, bounded to n tries in all.
func Tries(n int) Policy {
	p := Background
	p.Tries = n
	return p
}

// Within returns the usual policy, bounded to a last try when d has passed.
func Within(d time.Duration) Policy {
	p := Background
	p.Within = d
	return p
}

type foregroundKey struct{}

// foregroundBound is how long a person is kept waiting for one request.
const foregroundBound = time.Minute

// Foreground returns a context for work that a person waits for. Under it, a policy
// without a bound of its own gives up after a minute.
func Foreground(ctx context.Context) context.Context {
	return context.WithValue(ctx, foregroundKey{}, true)
}

// Delay returns the usual pause after the nth failure in a row.
func Delay(n int) time.Duration { return Background.Delay(n) }

// Delay returns the pause after the nth failure in a row, counted from 1.
func (p Policy) Delay(n int) time.Duration {
	pause := p.First
	for ; n > 1 && pause > 0 && pause < p.Longest; n-- {
		pause *= 2
	}
	return min(pause, p.Longest)
}

// Do calls try until it succeeds, fails in a way that passing does not accept, or
// the bound or the end of ctx is reached. It returns the last error.
func (p Policy) Do(ctx context.Context, passing func(error) bool, try func() error) error {
	again := p.Again(ctx, passing)
	for {
		if err := try(); !again(err) {
			return err
		}
	}
}

// Get is [Policy.Do] for a try that has a result.
func Get[T any](ctx context.Context, p Policy, passing func(error) bool, try func() (T, error)) (v T, err error) {
	err = p.Do(ctx, passing, func() error {
		v, err = try()
		return err
	})
	return v, err
}

// Again is for a caller with a loop of its own. The function that it returns takes
// the outcome of a try, and reports whether to make another, after it has paused for
// that. One function may serve many requests: the pauses start over when nothing has
// failed for twice the longest of them.
func (p Policy) Again(ctx context.Context, passing func(error) bool) func(error) bool {
	if p.Tries == 0 && p.Within == 0 && ctx.Value(foregroundKey{}) != nil {
		p.Within = foregroundBound
	}
	began := time.Now()
	tries, inARow, resumed := 0, 0, began
	return func(err error) bool {
		if err == nil || ctx.Err() != nil || !passing(err) {
			return false
		}
		if observe, ok := ctx.Value(observer{}).(func(error)); ok {
			observe(err)
		}
		if time.Since(resumed) > 2*p.Longest {
			inARow = 0
		}
		tries, inARow = tries+1, inARow+1
		pause := p.Delay(inARow)
		left := p.Within - time.Since(began)
		if p.Within > 0 {
			pause = min(pause, left)
		}
		if tries == p.Tries || p.Within > 0 && left <= 0 || Sleep(ctx, pause) != nil {
			return false
		}
		resumed = time.Now()
		return true
	}
}

type observer struct{}

// Observe returns a context in which every loop tells f of each failure that may pass.
// That is how a caller learns that a loop without a bound is getting nowhere.
func Observe(ctx context.Context, f func(error)) context.Context {
	return context.WithValue(ctx, observer{}, f)
}

// Sleep waits for d, or until ctx ends. It returns the error of ctx.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
