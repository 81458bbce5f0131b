package inbox

import (
	"context"
	"slices"
	"time"

	"docket/daemon/internal/admit"
	"docket/daemon/internal/home"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus"
)

// pollsToLineUp is how long locks wait after a start for the runs that were queued.
const pollsToLineUp = 5

// pollsToFindHolders is how long places wait at most for the runs that were at work.
const pollsToFindHolders = 20

// Start takes up what the checkpoint lists: running tickets at once, and waiting
// ones at their deadlines. The home comes first, since it may hold a !pause.
func (in *Inbox) Start(ctx context.Context) error {
	h, slots := in.opt.Home, in.opt.Slots
	slots.Pause(h.Settings().Paused)
	listed := h.Listed()
	for ticket, e := range listed {
		for _, l := range e.Runs {
			slots.Update(admit.Claimant{Run: l.ID, Number: l.Number, Ticket: ticket}, admit.Standing{Lock: l.Lock})
		}
	}
	err := retry.Background.Do(ctx, statebus.LogPassing(in.opt.Log), func() error { return in.Look(ctx, h.Task.ID) })
	if err != nil {
		return err
	}
	var queued, unread []string
	for ticket, e := range listed {
		busy := e.AtWork()
		behind := !e.Owed.IsZero() || slices.ContainsFunc(e.Runs, home.Listing.Unwritten)
		in.Send(ticket, worker.Mail{Read: busy || behind, Fetch: behind})
		if busy {
			unread = append(unread, ticket)
		}
		if slices.ContainsFunc(e.Runs, func(l home.Listing) bool { return l.State == run.Queued }) {
			queued = append(queued, ticket)
		}
	}
	in.wg.Go(func() { in.openLocks(in.term, queued) })
	in.wg.Go(func() { in.openPlaces(in.term, unread) })
	in.wg.Go(func() { in.strays.read(in.term, in.opt.Timing.Poll, in.LastWalk, in.adoptStray) })
	return nil
}

// openLocks lets locks be granted once the queued runs stand in their lines again, so
// that the oldest is served first. It does not wait long for that.
//
// A checkpoint from before grants were saved may lack a holder. That one time, locks
// wait until all that happened while docket was down is known.
func (in *Inbox) openLocks(ctx context.Context, queued []string) {
	h, poll := in.opt.Home, in.opt.Timing.Poll
	for start := h.Watermark(); !h.Settings().Grants; {
		if retry.Sleep(ctx, poll) != nil {
			return
		}
		if in.Recorded().After(start) {
			h.Set(func(s *home.Settings) { s.Grants = true })
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pollsToLineUp*poll)
	defer cancel()
	in.awaitAll(ctx, queued) // A ticket that cannot be read loses its place.
	in.opt.Slots.Open()
}

// openPlaces lets places be granted once the runs that were at work or in line are known:
// those on the given tickets, and those that the first walk finds. A ticket that cannot
// be read does not hold that up for long.
func (in *Inbox) openPlaces(ctx context.Context, tickets []string) {
	poll, start := in.opt.Timing.Poll, in.opt.Home.Watermark()
	ctx, cancel := context.WithTimeout(ctx, pollsToFindHolders*poll)
	defer cancel()
	in.awaitAll(ctx, tickets)
	for in.opt.Home.Crashed && !in.Recorded().After(start) && ctx.Err() == nil {
		_ = retry.Sleep(ctx, poll/4)
	}
	in.opt.Slots.OpenPlaces()
}

// awaitAll has some tickets read, one after the other, and passes over those that fail.
func (in *Inbox) awaitAll(ctx context.Context, tickets []string) {
	for _, ticket := range tickets {
		_ = in.await(ctx, ticket, worker.Mail{})
	}
}

// adoptStray has a ticket read that holds a run from after the given watermark.
func (in *Inbox) adoptStray(ticket string, watermark time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.deliver(ticket, delivery{mail: worker.Mail{Read: true}}, watermark)
}

// Tend does the inbox's chores, once in every poll, until ctx ends: it sweeps tickets
// for threaded replies, and lets go of idle workers.
func (in *Inbox) Tend(ctx context.Context) {
	h, client := in.opt.Home, in.opt.Client
	sweeps := sweeper{poll: in.opt.Timing.Poll, swept: map[string]time.Time{}}
	var listeners []listener
	for round := 0; retry.Sleep(ctx, in.opt.Timing.Poll) == nil; round++ {
		select {
		case <-h.Spoken():
			in.Send(h.Task.ID, worker.Mail{Read: true})
		default:
		}
		if !client.Busy() { // so no turn is waiting for quota
			in.mu.Lock()
			in.queue.endAll()
			in.mu.Unlock()
		}
		if spare := client.Spare(); spare || round%pollsPerBusySweep == 0 {
			listeners = in.listeners(listeners[:0])
			for _, ticket := range sweeps.due(listeners, client.Now(), round, spare) {
				in.Enqueue(ticket, worker.Mail{Sweep: true}, time.Time{})
			}
		}
		if round%100 == 99 {
			in.evict()
		}
	}
}
