package inbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"docket/daemon/internal/worker"
	"docket/internal/sorting"
	"docket/playbooks/run"
)

// pollsPerQuery is how long a list of all runs waits for one ticket.
const pollsPerQuery = 20

// await sends mail, and waits until the worker has tried to deal with it. On a ticket
// that ClickUp fails on, that can take as long as ctx allows.
func (in *Inbox) await(ctx context.Context, ticket string, m worker.Mail) error {
	done := make(chan error, 1)
	in.mu.Lock()
	in.deliver(ticket, delivery{mail: m, receipts: []chan<- error{done}}, in.walked)
	if b := in.boxes[ticket]; b != nil && b.interrupt != nil && m.CancelledBy != nil {
		b.interrupt() // the try may never end by itself
	}
	in.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Look has a ticket's runs read, and so listed and shown.
func (in *Inbox) Look(ctx context.Context, ticket string) error {
	return in.await(ctx, ticket, worker.Mail{Read: true})
}

// Fire starts the run of a firing on a ticket, unless it has one, and returns when
// that is recorded or turned down.
func (in *Inbox) Fire(ctx context.Context, ticket string, f worker.Firing) error {
	return in.await(ctx, ticket, worker.Mail{Firings: []worker.Firing{f}})
}

// Tell has a ticket's worker hear a command from a chat, unless it has, and returns when
// the ticket has a record of it. It counts as a command in a comment would.
func (in *Inbox) Tell(ctx context.Context, ticket string, m *worker.ChatCommand) error {
	return in.await(ctx, ticket, worker.Mail{ChatCommands: []*worker.ChatCommand{m}})
}

// Cancel has the runs of a ticket cancelled, if that ticket is set aside. When it
// returns, their steps are dead and their listings say so.
func (in *Inbox) Cancel(ctx context.Context, ticket string, by run.Person) (aside bool, err error) {
	if !in.Aside()[ticket] {
		return false, nil
	}
	_ = in.await(ctx, ticket, worker.Mail{CancelledBy: &by}) // it cannot fail
	return true, ctx.Err()
}

// Standings returns the open and failed runs of all tickets, as a person sees them.
// Those that concern the person come first. It reads the tickets that this term has
// not read yet, and leaves out one that cannot be read in good time.
func (in *Inbox) Standings(ctx context.Context, who run.Person, except string) ([]run.Standing, error) {
	all, listed, aside := []run.Standing{}, in.opt.Home.Listed(), in.Aside()
	for _, ticket := range slices.Sorted(maps.Keys(listed)) {
		if _, listens := listening(listed[ticket]); !listens || aside[ticket] {
			continue
		}
		answer := make(chan []run.Standing, 1)
		soon, cancel := context.WithTimeout(ctx, pollsPerQuery*max(in.opt.Timing.Poll, time.Second))
		err := in.await(soon, ticket, worker.Mail{Queries: []worker.Query{{Who: who, Except: except, Answer: answer}}})
		cancel()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			all = append(all, <-answer...)
		}
	}
	sorting.Sort(all, func(a, b run.Standing) int { return cmp.Compare(concern(b), concern(a)) })
	return all[:min(len(all), run.MaxItems)], nil
}

func concern(s run.Standing) int {
	switch {
	case s.Reply != "":
		return 2
	case s.Started:
		return 1
	}
	return 0
}
