package daemon

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"docket/clickup"
	"docket/daemon/internal/home"
)

// readsAtOnce is how many tickets are read side by side.
const readsAtOnce = 4

// lookAsGuest is look with a client that cannot write, and that leaves half of the quota to
// a serving docket. If the error is [ErrNoHome], the daemon is connected all the same.
func lookAsGuest(ctx context.Context, o Options) (*daemon, *home.Home, error) {
	d := newDaemon(o)
	guest := d.clientOptions()
	guest.Guest = true
	d.client = clickup.New(guest)
	return d.readHome(ctx)
}

// eachTicket reads tickets, a few at a time, and hands what it has read to take, one at a
// time and in no order. Progress may be nil. A ticket that ClickUp fails on is a problem.
// The walk ends early with ctx, with an error of take, or when many fail in a row.
func eachTicket[T any](
	ctx context.Context, tickets []string, progress func(done, of int),
	read func(ctx context.Context, ticket string) (T, error), take func(T) error,
) (problems []string, _ error) {
	if progress == nil {
		progress = func(int, int) {}
	}
	turn := make(chan struct{}, 1) // Take may wait for ClickUp, and a simulated clock stands still for a mutex.
	var done, failures int
	progress(0, len(tickets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for _, ticket := range tickets {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			found, err := read(ctx, ticket)
			turn <- struct{}{}
			defer func() { <-turn }()
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case err == nil:
				failures = 0
				if err := take(found); err != nil {
					return err
				}
			case errors.Is(err, clickup.ErrNotFound):
				problems = append(problems, outOfReach(ticket))
			case failures == readsAtOnce:
				return err
			default:
				failures++
				problems = append(problems, fmt.Sprintf("the runs of ticket %s are missing from this list: %v", ticket, err))
			}
			done++
			progress(done, len(tickets))
			return nil
		})
	}
	err := group.Wait()
	return problems, err
}
