package history

import (
	"context"
	"slices"

	"docket/daemon/internal/home"
	"docket/statebus"
)

// This file keeps what a ticket costs from growing with its age.

// readLatest reads the records of the current runs, and any other that the checkpoint needs.
func (h *History) readLatest(ctx context.Context) error {
	if err := h.Ledger.ReadLatest(ctx); err != nil {
		return err
	}
	entry := h.env.Home.Entry(h.ticket)
	if slices.ContainsFunc(entry.Runs, func(l home.Listing) bool {
		return h.skipped(l) && (!l.State.Ended() || l.Unwritten() || entry.Owes(l.ID))
	}) {
		return h.Ledger.ReadAll(ctx)
	}
	return nil
}

// skipped reports whether a listed run's records may be among those that were not read.
func (h *History) skipped(l home.Listing) bool {
	_, last := h.Ledger.Skipped()
	_, read := h.Ledger.Rank(l.ID)
	return !read && l.Number <= last
}

// Bookmark has the checkpoint sum up a long ticket. All that follows from the comments that
// were heard must be on the ticket. A crash before the checkpoint is saved leaves the last
// bookmark, which is as good, and only has more comments above it.
func (h *History) Bookmark() {
	last := h.env.Home.Entry(h.ticket).Bookmark
	next := h.Ledger.Bookmark(last)
	if next == last {
		return
	}
	for id := range h.runs {
		if _, recorded := h.Ledger.Rank(id); !recorded {
			return // A successor must find that out too, and not take it for left out.
		}
	}
	h.env.Home.Update(h.ticket, func(e *home.Entry) { e.Bookmark = next })
}

// Shed drops the last cause, and the large values of the runs that have ended.
// [History.Load] fetches those again.
func (h *History) Shed() {
	h.Cause = nil
	for _, t := range h.runs {
		r := t.run
		owed := t.doubt != "" || t.unwritten || t.grant != "" || r.Interrupted && h.env.Home.Entry(h.ticket).Owes(r.ID)
		if t.weighed || !r.State.Ended() || owed {
			continue
		}
		t.weighed = true
		rank, _ := h.Ledger.Rank(r.ID)
		if light, lighter := statebus.Lighten(r.Run); lighter && rank == t.rank {
			r.Run, r.Interrupted, t.partial = light, false, true
		}
	}
}
