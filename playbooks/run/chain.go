package run

import (
	"cmp"
	"slices"
	"time"
)

// Chain says which runs have led to something. It is zero for a person's own act.
type Chain struct {
	Head      string   `json:"head,omitempty"`      // the id of the first run,
	Ticket    string   `json:"ticket,omitempty"`    // and its ticket
	Playbooks []string `json:"playbooks,omitempty"` // of each run from the first on
	Hop       int      `json:"hop,omitempty"`       // how often agents on the bus have passed it on
}

// IsZero reports whether neither a run nor an agent is behind it.
func (c Chain) IsZero() bool { return c.Head == "" && c.Hop == 0 }

// Loops reports whether its last run was led to by another of the same playbook.
func (c Chain) Loops() bool {
	last := len(c.Playbooks) - 1
	return last > 0 && slices.Contains(c.Playbooks[:last], c.Playbooks[last])
}

// Onward returns the chain of whatever a run on the given ticket causes.
func (r *Run) Onward(ticket string) Chain {
	c := r.Chain
	c.Head, c.Ticket = cmp.Or(c.Head, r.ID), cmp.Or(c.Ticket, ticket)
	c.Playbooks = append(slices.Clip(c.Playbooks), r.Playbook.Name)
	c.Hop = max(c.Hop, r.Event.Chat.Hop)
	return c
}

// Reopening says which closed tickets an effect may give another status.
type Reopening struct {
	Before  time.Time // those that were closed by the time of the run's event,
	Tickets []string  // and these ids or URLs: see [Run.Reopens]
}

// Closure is what has come of setting a ticket's status.
type Closure struct {
	Ticket string // its id; empty if no status was to be set
	Closed bool   // the effect has closed it
	Kept   bool   // somebody else had, so the effect has left it alone
}

// KeptClosed is what cards and models are told of a status that was not set.
const KeptClosed = "status not set: somebody closed the ticket during the run, so it stays closed"
