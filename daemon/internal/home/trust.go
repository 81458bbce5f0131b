package home

import (
	"strings"

	"docket/playbooks/run"
	"docket/statebus"
)

// Missing is why a listed run with no record cannot go on.
const Missing = "its records were deleted or edited, so docket cannot tell which steps have run"

// Trust says whether a run may go on from its newest record. The zero value is yes.
type Trust struct {
	Reason string   // why not
	Over   bool     // it has most likely ended, so nobody need be told
	Listed *Listing // what the checkpoint knows, if that is newer than the record or the record is folded
}

// Trust judges a run's newest record by the checkpoint and by the records around
// it. An older record is never a place to go on from: that would repeat steps.
func (c *Checkpoint) Trust(e Entry, ledger *statebus.Ledger, s statebus.Snapshot) Trust {
	listed, isListed := e.Listing(s.Run.ID)
	doubts := ledger.Doubts(s)
	stale := "its newest record was deleted or edited, so docket cannot tell which steps have run"
	if s.Folded != nil && len(doubts) > 0 {
		stale += "; a later record on this ticket does not verify: " + doubts[0].Err.Error()
	}
	switch {
	case isListed && s.Compare(listed.Rank) < 0:
		return Trust{stale, listed.State.Ended(), &listed}
	case s.Folded != nil: // The run has gone on from there, and the checkpoint has not heard of it.
		listed.Rank, listed.State, listed.Written = s.Rank, s.Run.State, s.At
		listed.ID, listed.Number = s.Run.ID, s.Run.Number
		listed.Playbook, listed.Version = s.Run.Playbook.Name, s.Run.Playbook.Version
		return Trust{stale, !isListed && s.At.Before(c.Horizon(e)), &listed}
	case !isListed && !s.Run.State.Ended() && s.At.Before(c.Horizon(e)):
		return Trust{Reason: "the checkpoint does not list it as open, so its last records must have been deleted", Over: true}
	case len(doubts) > 0 && (!s.Run.State.Ended() || s.Run.State == run.Failed):
		return Trust{Reason: "a later record on this ticket may have been its newest, and does not verify: " + doubts[0].Err.Error(), Over: s.Run.State.Ended()}
	}
	return Trust{}
}

// Outline returns as much of the run as its listing knows.
func (l Listing) Outline() run.Run {
	return run.Run{
		ID: l.ID, Number: l.Number, State: l.State, Started: l.Written,
		Playbook: run.Ref{Name: l.Playbook, Version: l.Version}, Lock: l.Lock, Locked: l.Lock != "",
	}
}

// Link returns the address of a ticket, which differs from the home's in the id.
func (h *Home) Link(ticket string) string {
	if base, ok := strings.CutSuffix(h.Task.URL, h.Task.ID); ok {
		return base + ticket
	}
	return ticket
}
