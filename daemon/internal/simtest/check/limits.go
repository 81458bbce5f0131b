package check

import (
	"math"
	"slices"

	"docket/clickup/clickupsim"
)

// The limits that docs/reliability.md states, each as narrowly as the log allows.

const never = math.MaxInt

// amnesia returns the first epoch in which docket cannot know how far a run had
// come: a person has removed its newest record, and no earlier term's checkpoint
// covers that record. From then on the run may repeat steps.
func (h *History) amnesia(c *course) int {
	if h.homeDamaged() && len(c.ticket.tampered) > 0 {
		return c.first().Epoch + 1
	}
	first := never
	for _, r := range c.records {
		if !r.erased.Happened() {
			continue
		}
		for _, term := range h.termsAfter(r.Epoch) {
			if term < first && h.forgot(c, r, term) {
				first = term
			}
		}
	}
	return first
}

// forgot reports whether the given term had no way to know of an erased record.
func (h *History) forgot(c *course, r *Record, term int) bool {
	for _, o := range c.records {
		outlived := o.Epoch < term && o.Compare(r.Rank) > 0 && !o.erased.Happened()
		readInTime := o.Epoch == term && o.Change.Seq < r.erased.Seq
		if outlived || readInTime {
			return false
		}
	}
	return !slices.ContainsFunc(h.tickets[h.home].records, func(page *Record) bool {
		return page.Epoch < term && h.covers(page, r)
	})
}

// covers reports whether a part of the checkpoint vouches for a record.
func (h *History) covers(page, r *Record) bool {
	if page.Home == nil || page.Home.Shard == nil {
		return false
	}
	return slices.ContainsFunc(page.Home.Shard.Tickets[r.Ticket()].Runs, func(l Listing) bool {
		return l.ID == r.Run.ID && l.Compare(r.Rank) >= 0
	})
}

// lost reports whether no later term could find a run: people have destroyed its
// newest record, or all since it was started or retried, and a crash came before the
// checkpoint had it.
func (h *History) lost(c *course) bool {
	if h.amnesia(c) != never && c.last().Epoch < h.amnesia(c) {
		return true
	}
	open := c.records
	for i, r := range c.records[:len(c.records)-1] {
		if r.Run.State == "failed" && h.verifies(r) {
			open = c.records[i+1:]
		}
	}
	listed := slices.ContainsFunc(h.tickets[h.home].records, func(page *Record) bool { return h.covers(page, open[0]) })
	return !listed && len(h.termsAfter(c.last().Epoch)) > 0 && !slices.ContainsFunc(open, h.verifies)
}

// verifies reports whether a record's comment has always held a sentinel of docket's.
func (h *History) verifies(r *Record) bool {
	return !slices.ContainsFunc(h.tickets[r.Ticket()].tampered, func(c clickupsim.Change) bool {
		if c.Comment == nil || c.Comment.ID != r.Change.Comment.ID {
			return false
		}
		_, sentinel := cut(Unlinked(c.Comment))
		_, err := h.keys.verify(r.Ticket(), sentinel)
		return c.Comment.Deleted || err != nil
	})
}

// spoilt reports whether a person has edited or deleted a record's comment.
func (h *History) spoilt(r *Record) bool {
	return slices.ContainsFunc(h.tickets[r.Ticket()].tampered, func(c clickupsim.Change) bool {
		return c.Comment != nil && c.Comment.ID == r.Change.Comment.ID
	})
}

// termsAfter returns the later epochs in which a lease was claimed.
func (h *History) termsAfter(epoch int) []int {
	var terms []int
	for _, r := range h.Records {
		if r.Epoch > epoch && !slices.Contains(terms, r.Epoch) {
			terms = append(terms, r.Epoch)
		}
	}
	return terms
}

// beyondReach reports whether docket can do nothing more on a ticket.
func (h *History) beyondReach(t *ticket) bool {
	return t.current().Deleted || slices.Contains(h.unreachable, t.id)
}

// missed reports whether a crash came before the checkpoint had heard of a run, whose
// ticket had then left docket's lists and could not be read.
func (h *History) missed(c *course) bool {
	return c.ticket.wasUnreachable && !h.watched(c.ticket.current()) && len(h.termsAfter(c.last().Epoch)) > 0 &&
		!h.everListed(c.ticket.id, func(l Listing) bool { return l.ID == c.id })
}

func (h *History) everListed(ticket string, match func(Listing) bool) bool {
	return slices.ContainsFunc(h.Records, func(r *Record) bool {
		return r.Home != nil && r.Home.Shard != nil && slices.ContainsFunc(r.Home.Shard.Tickets[ticket].Runs, match)
	})
}

// stranded reports whether the checkpoint has granted a lock on a ticket that is out of
// reach now. Docket may have no way to learn that it is free again.
func (h *History) stranded(lock string) bool {
	return slices.ContainsFunc(h.unreachable, func(ticket string) bool {
		return h.everListed(ticket, func(l Listing) bool { return l.Lock == lock })
	})
}

// homeDamaged reports whether the home ticket has not survived as it was.
func (h *History) homeDamaged() bool {
	t := h.tickets[h.home]
	return t != nil && (len(t.tampered) > 0 || t.current().Deleted)
}

// meddled reports whether, before a moment, anybody had touched docket's comments
// or attachments on a ticket. Docket may then write to put things right.
func (h *History) meddled(t *ticket, before clickupsim.Moment) bool {
	return h.homeDamaged() || len(t.tampered) > 0 && t.tampered[0].Seq < before.Seq
}

// watched reports whether a ticket is in one of docket's lists.
func (h *History) watched(t *clickupsim.Task) bool {
	return !t.Deleted && !t.Archived && slices.ContainsFunc(h.Lists, func(id string) bool {
		return t.List == id || slices.Contains(t.Locations, id)
	})
}

// watchedSince reports whether a ticket has been in docket's lists from a moment on.
func (h *History) watchedSince(t *ticket, m clickupsim.Moment) bool {
	return !slices.ContainsFunc(t.states, func(c clickupsim.Change) bool { return c.Seq >= m.Seq && !h.watched(c.Task) })
}

// listensToThreads reports whether a ticket has had an open or just-failed run
// from a moment until now.
func (h *History) listensToThreads(t *ticket, since clickupsim.Moment) bool {
	return slices.ContainsFunc(t.runs, func(c *course) bool {
		last := c.last()
		superseded := slices.ContainsFunc(t.runs, func(o *course) bool {
			return o.last().Run.Playbook.Name == last.Run.Playbook.Name && o.last().Run.Number > last.Run.Number
		})
		justFailed := last.Run.State == "failed" && !superseded && h.now.Sub(last.Change.At) < h.CommandMaxAge && !h.meddled(t, clickupsim.Moment{Seq: never})
		return c.first().Change.Seq < since.Seq && !h.lost(c) && !h.missed(c) && (!last.Run.Ended() || justFailed)
	})
}

// sawAway reports whether docket has durably seen a ticket between its leaving a
// column and its coming back. If not, out and back is no move.
func (a *audit) sawAway(t *ticket, left, back clickupsim.Change) bool {
	visible := left.At.Add(a.Settle)
	checkpointed := slices.ContainsFunc(a.Records, func(r *Record) bool {
		return r.Home != nil && r.Home.Root != nil && r.Change.Seq < back.Seq && r.Home.Root.Watermark.After(visible)
	})
	last := a.Records[len(a.Records)-1]
	term := a.Records[slices.IndexFunc(a.Records, func(r *Record) bool {
		return r.Epoch == last.Epoch && (r.Home == nil || r.Home.Lease == nil) || r == last
	})]
	return checkpointed || slices.ContainsFunc(a.requests, func(r clickupsim.Request) bool {
		return r.Op == clickupsim.OpTeamTasks && r.Conn == term.Change.Conn && r.Sent.Seq > term.Change.Seq && r.Acknowledged() &&
			r.Handled.At.After(visible) && r.Answered.Happened() && r.Answered.Seq < back.Seq && slices.Contains(r.Listed, t.id)
	})
}
