package machine

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// A record holds only where a run stands. With history: true it also holds how the run came
// there: the ticket values that it has read, and the attempts that later ones have replaced.
// Nothing in the machine reads that back, so it cannot change what a run does.

// The limits of a history.
const (
	maxEntries = 200
	maxHistory = 4 * run.MaxOutput // bytes
)

// TicketReads returns what the playbook reads of its ticket.
func (p *Plan) TicketReads() TicketReads {
	var reads TicketReads
	var add func(paths []eval.Path, steps []*Step)
	add = func(paths []eval.Path, steps []*Step) {
		reads = append(reads, TicketReadsOf(paths)...)
		for _, s := range steps {
			add(s.Paths, s.Children)
		}
	}
	add(p.Paths, p.AllSteps())
	slices.SortFunc(reads, slices.Compare)
	return slices.CompactFunc(reads, slices.Equal)
}

// TicketReads is paths below ticket: a key, fields and a name, or the empty one for all.
type TicketReads []eval.Path

// TicketReadsOf returns what some paths read of the ticket.
func TicketReadsOf(paths []eval.Path) (reads TicketReads) {
	for _, p := range paths {
		switch {
		case p[0] != "ticket":
		case len(p) > 2 && p[1] == "fields":
			reads = append(reads, p[1:3])
		default:
			reads = append(reads, p[1:min(len(p), 2)])
		}
	}
	return reads
}

// Covers reports whether all that a path leads to is read.
func (r TicketReads) Covers(path ...string) bool {
	return slices.ContainsFunc(r, func(p eval.Path) bool {
		return len(p) <= len(path) && slices.EqualFunc(p, path[:len(p)], func(a, b string) bool {
			return tickets.Among(a, b)
		})
	})
}

// Of returns the parts of a ticket that are read, by their keys. Where the ticket stands is
// always among them, since triggers go by that. Its date of change never is.
func (r TicketReads) Of(ticket any) map[string]run.JSON {
	object, _ := ticket.(map[string]any)
	values := map[string]run.JSON{}
	for key, v := range object {
		if fields, ok := v.(map[string]any); ok && key == "fields" {
			fields = maps.Clone(fields)
			maps.DeleteFunc(fields, func(name string, _ any) bool { return !r.Covers(key, name) })
			values[key] = eval.Encode(fields)
		} else if key != "updated" && (r.Covers(key) || slices.Contains(Position, key)) {
			values[key] = eval.Encode(v)
		}
	}
	return values
}

// Position is the keys that say where a ticket stands.
var Position = []string{"list", "status", "statusType", "closed"}

// withSight returns a run that is about to be saved, with any news of its ticket. Such news
// alone is no reason to save, so a history costs no writes.
func (a *advance) withSight(r run.Run) run.Run {
	if !a.plan.History || r.Disowned {
		return r
	}
	known := map[string]run.JSON{}
	for _, s := range r.History.Sights() {
		maps.Copy(known, s.Values)
	}
	ticket, _ := a.value("live ticket")
	news := a.plan.TicketReads().Of(ticket)
	maps.DeleteFunc(news, func(key string, v run.JSON) bool {
		was, _ := eval.Decode(known[key]) // A journal may spell it otherwise.
		return known[key] != nil && bytes.Equal(v, eval.Encode(was))
	})
	if len(news) > 0 {
		addEntry(&r.History, &r.History.Ticket, run.Sight{At: a.now, Values: news})
	}
	return r
}

// keepAttempt notes how an attempt has ended, before another takes its place. The trouble is
// nil if it had none.
func (a *advance) keepAttempt(n *node, t *run.Trouble) {
	if !a.plan.History || n.Started.IsZero() {
		return
	}
	s := run.Step{
		Path: n.Path, Status: n.Status, Attempt: n.Attempt, Started: n.Started, Ended: cmp.Or(n.Ended, a.now),
		Note: n.Note, Output: n.Output, Stored: n.Stored, Trouble: t,
	}
	if t != nil && s.Status != run.StepInterrupted {
		s.Status, s.Note = run.StepFailed, ""
	}
	if n.isParent() { // Its children have that.
		s.Output = nil
	} else if loop := n.loop(); loop != nil && loop.Rounds.Revision != nil && loop.Rounds.Revision.Step == n.Path {
		s.Output = loop.Rounds.Revision.Output
	}
	addEntry(&a.run.History, &a.run.History.Steps, s)
}

// keepAttempts is keepAttempt for steps that are to begin anew, with all below them.
func (a *advance) keepAttempts(lanes ...[]*node) {
	for n := range walk(lanes...) {
		a.keepAttempt(n, n.Trouble)
	}
}

// addEntry adds to one of a history's lists, if there is room.
func addEntry[T run.Sight | run.Step](h *run.History, list *[]run.JSON, value T) {
	entry, all := eval.Encode(value), slices.Concat(h.Ticket, h.Steps)
	size := len(entry)
	for _, e := range all {
		size += len(e)
	}
	h.Cut = h.Cut || len(all) == maxEntries || size > maxHistory
	if !h.Cut {
		*list = append(slices.Clip(*list), entry)
	}
}
