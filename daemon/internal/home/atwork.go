package home

import "slices"

// AtWork reports whether the ticket has a run that goes on without a change to it.
func (e Entry) AtWork() bool {
	return slices.ContainsFunc(e.Runs, func(l Listing) bool { return !l.State.Ended() && !l.Idle })
}
