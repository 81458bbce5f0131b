package history

import (
	"context"
	"slices"
	"time"

	"docket/daemon/internal/home"
	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

func (t *tracked) listing(r run.Run) home.Listing {
	return home.Listing{
		Rank: t.rank, ID: r.ID, Number: r.Number, Playbook: r.Playbook.Name, Version: r.Playbook.Version,
		State: r.State, Written: t.written,
	}
}

// saveGrant lists a run with the lock that it is about to take. After a crash the
// ticket is read, and the lock freed if no record has taken it.
func (h *History) saveGrant(ctx context.Context, t *tracked, next run.Run) error {
	listing := t.listing(next)
	listing.Lock, listing.Written = next.Lock, h.env.Now()
	h.env.Home.Update(h.ticket, func(e *home.Entry) {
		old, _ := e.Listing(next.ID)
		listing.Keep = old.Keep
		e.List(listing)
	})
	return h.env.Home.Save(ctx, time.Time{})
}

// Unsettled returns when a record that takes a lock was last tried in vain, or zero.
// Only a read that begins settle later can tell whether it has landed.
func (h *History) Unsettled() (latest time.Time) {
	for _, t := range h.runs {
		if t.grant != "" {
			latest = times.Later(latest, t.granted)
		}
	}
	return latest
}

// List brings a run's listing in the checkpoint in line with its record. Deadline is
// when the run next needs a tick. If the run is worth a card in a chat, show is called
// first: a listing never says that a run is at rest while its card is owed unbeknown.
func (h *History) List(r *host.Run, deadline time.Time, show func()) {
	t, entry := h.of(r), h.env.Home.Entry(h.ticket)
	old, listed := entry.Listing(r.ID)
	if !t.recorded() && t.grant == "" {
		delete(h.runs, r.ID)
	}
	switch {
	case t.grant != "":
		return
	case !t.recorded(), r.Abandoned && old.Lock != "":
		h.env.Home.Update(h.ticket, func(e *home.Entry) { e.Unlist(r.ID) })
		return
	case r.Abandoned && (!listed || old.State.Ended()):
		return // One that is still listed as open would hold up its schedule for ever.
	}

	listing := t.listing(r.Run)
	if r.Open() {
		busy := r.State == run.Running || r.State == run.Queued || len(slices.Collect(r.InFlight())) > 0 ||
			len(r.Awaited()) > 0 || r.AwaitedReply() != nil || r.Looks()
		listing.Lock, listing.Idle, listing.Deadline = h.Lock(r), !busy, deadline
	}
	// A failed run is listened to for a !retry. A reply does not grow too late as
	// a comment does, so its run must be known for as long as it could start one,
	// or steer another once the record that answers it is deleted.
	if r.State == run.Failed || t.inThread {
		listing.Keep = t.written.Add(h.env.Keep)
	}
	listing.Keep = times.Later(listing.Keep, old.Keep)
	if listed && old.Rank == t.rank {
		listing.Written = old.Written
	}

	if h.shown(t, entry) && !r.Abandoned {
		show()
	}
	if h.current(t, entry) || listing.Keep.After(h.env.Home.Horizon(entry)) {
		h.env.Home.Update(h.ticket, func(e *home.Entry) { e.List(listing) })
	}
}

// current reports whether the checkpoint has yet to be done with a run.
func (h *History) current(t *tracked, entry home.Entry) bool {
	_, listed := entry.Listing(t.run.ID)
	return listed || t.run.Open() || t.written.After(h.env.Home.Horizon(entry))
}

// shown reports whether a run may have a card in a chat that is kept up to date.
func (h *History) shown(t *tracked, entry home.Entry) bool {
	return (t.run.InChat() || len(entry.Cards) > 0) && h.current(t, entry)
}
