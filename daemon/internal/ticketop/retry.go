package ticketop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"docket/clickup"
	"docket/internal/retry"
)

// policy paces an operation's requests. It has no bound: an operation runs in the
// background, holds up only its own run, and ends when that is cancelled.
var policy = retry.Policy{First: time.Second, Longest: 30 * time.Second}

var errUnknownOutcome = errors.New("ClickUp did not confirm the change, and looking for it failed")

// persist repeats a read until it gets past transient errors, or ctx ends.
func persist[T any](ctx context.Context, read func() (T, error)) (T, error) {
	return retry.Get(ctx, policy, clickup.Transient, read)
}

// ensure writes until the write is confirmed, refused, or seen to have happened.
func (o *operation) ensure(ctx context.Context, write func() error, look func() (bool, error)) error {
	for failures := 1; ; failures++ {
		err := write()
		if !clickup.Transient(err) || retry.Sleep(ctx, max(o.Settle, policy.Delay(failures))) != nil {
			return err
		}
		switch done, err := look(); {
		case err != nil:
			return fmt.Errorf("%w: %s", errUnknownOutcome, err.Error()) // no longer a doubt, if it was one
		case done:
			return nil
		}
	}
}

// lookFor returns the look that reads the ticket again, and asks a whether it has happened.
func (o *operation) lookFor(ctx context.Context, a action) func() (bool, error) {
	return func() (bool, error) {
		if err := o.read(ctx, o.task.ID); err != nil {
			return false, err
		}
		return a.done(ctx)
	}
}

// doubt is a failure that may come only of outdated knowledge: the ticket has
// moved, its list has other statuses, or a read does not show it yet.
type doubt struct{ error }

func (d doubt) Unwrap() error { return d.error }

func doubtf(format string, args ...any) error { return doubt{fmt.Errorf(format, args...)} }

// settled is the number of doubts after which reads have had time to settle.
const settled = 2

// doubting tries again after a doubt: at once with fresh reads, and then with
// reads that have had time to settle.
func (o *operation) doubting(ctx context.Context, try func() error) error {
	for ; ; o.doubts++ {
		err := try()
		if _, ok := errors.AsType[doubt](err); !ok || o.doubts == settled {
			return err
		}
		if o.doubts == 1 && retry.Sleep(ctx, o.Settle) != nil {
			return err
		}
	}
}
