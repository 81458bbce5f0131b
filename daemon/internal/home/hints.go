package home

import (
	"slices"
	"time"
)

// AtWork reports whether the ticket has a run that goes on without a change to it.
func (e Entry) AtWork() bool {
	return slices.ContainsFunc(e.Runs, func(l Listing) bool { return !l.State.Ended() && !l.Idle })
}

// RenewedAt reports whether the lease was last renewed at about the given date.
func (h *Home) RenewedAt(date time.Time) bool {
	ago := h.opt.Lease - h.opt.Lease/margins - h.lease.left()
	return h.opt.Client.Now().Add(-ago).Sub(date).Abs() < time.Second
}
