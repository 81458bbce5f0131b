package machine

import (
	"path"
	"slices"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// A run is cancelled when its playbook's cancelWhen turns true. So the run remembers
// whether it was true at the last look. What its own steps do to the ticket counts as
// seen: nothing is looked at while such a change is under way, and its result says what
// the ticket has become.

// lookAtTicket notes whether cancelWhen has turned true.
func (a *advance) lookAtTicket() {
	watch, ticket := &a.run.Watch, a.scene.Ticket
	editing := first(a.nodes(), func(n *node) bool { return n.Cursor.Watched }) != nil
	outdated := !watch.Edited.IsZero() && !ticket.Updated.After(watch.Updated) &&
		!a.scene.Settled.After(watch.Edited)
	if a.plan.CancelWhen == nil || a.block() != nil || editing || outdated {
		return
	}
	holds := a.cancelWhenHolds(ticket)
	if a.run.Started.IsZero() && !changedSince(ticket, a.run.Event.At) {
		watch.Holds = holds
	}
	a.turnedTrue = holds && !watch.Holds
	watch.Holds = holds && watch.Holds
}

// rereads reports whether cancelWhen or a wait depends on a change that no poll may show.
func (a *advance) rereads() bool {
	silent := func(p eval.Path) bool {
		return p[0] == "ticket" && (len(p) == 1 || slices.Contains([]string{"tags", "fields", "list", "checklists", "blockedBy"}, p[1]))
	}
	awaits := func(n *node) bool {
		return n.Wait != nil && (n.Wait.For == run.ForTicket || n.Wait.For == run.ForClosed) &&
			slices.ContainsFunc(n.def.Paths, silent)
	}
	return first(a.nodes(), awaits) != nil ||
		a.plan.CancelWhen != nil && slices.ContainsFunc(a.plan.CancelWhen.Paths(), silent)
}

// changedSince reports whether a ticket was changed between an event and the start of its
// run, as it may be during a downtime. The event itself changes it at about its own date.
func changedSince(t run.Ticket, event time.Time) bool {
	return !t.Created.After(event) && t.Updated.After(event.Add(2*time.Second))
}

// cancelWhenHolds takes a condition that cannot be evaluated for false, and keeps the
// reason for the card.
func (a *advance) cancelWhenHolds(t run.Ticket) bool {
	holds, err := a.plan.CancelWhen.Holds(a.seeing(t))
	a.run.Watch.Fault = ""
	if err != nil {
		a.run.Watch.Fault = a.line(Draft{a}.Explain(err))
	}
	return holds && err == nil
}

// seeing returns what cancelWhen sees with a ticket.
func (a *advance) seeing(t run.Ticket) eval.Env {
	ticket, _ := eval.ValueOf(t) // its fields were read as JSON
	return eval.Env{Now: a.now, Lookup: a.value}.With("ticket", a.redactValue(ticket))
}

// calledOff reports whether cancelWhen is about to end the run. Once the run has left its
// own steps it is ending anyway, and what cleans up after it is not cut short.
func (a *advance) calledOff() bool { return a.turnedTrue && a.block() == nil }

func (a *advance) callOff() {
	a.run.Watch.Holds = true
	a.cancel(run.Person{}, a.line("the ticket changed, and now "+a.plan.CancelWhen.Why(true, a.seeing(a.scene.Ticket))))
}

// watches reports whether an effect changes a part of the run's ticket that cancelWhen reads.
func (a *advance) watches(e *run.Effect) bool {
	op := e.Ticket
	if a.plan.CancelWhen == nil || op == nil || op.ID != "" && path.Base(op.ID) != a.scene.Ticket.ID {
		return false
	}
	return slices.ContainsFunc(a.plan.CancelWhen.Paths(), func(p eval.Path) bool {
		return p[0] == "ticket" && tickets.Changes(op, p[1:])
	})
}

// noteOwnEdit takes what a step has made of the ticket for seen.
func (a *advance) noteOwnEdit(n *node, r run.Result) {
	if n.Cursor.Watched && r.Ticket != nil {
		a.run.Watch.Holds = a.cancelWhenHolds(*r.Ticket)
		a.run.Watch.Edited, a.run.Watch.Updated = a.now, r.Ticket.Updated.UTC()
	}
	n.Cursor.Watched = n.Cursor.Watched && r.Outcome == run.Uncertain
}
