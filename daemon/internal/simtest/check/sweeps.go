package check

import (
	"time"

	"docket/clickup/clickupsim"
)

const (
	// maxUnswept is how long a ticket with a threaded command may go unread: the five minutes
	// of the slowest sweep, and as long again for its turn among the others.
	maxUnswept = 10 * time.Minute
	// A daemon that has more to do in that time is too busy to be held to it.
	calmRequests, calmTickets = 500, 10
)

// unswept finds the threaded commands whose ticket a daemon with little to do has left alone.
func (a *audit) unswept() {
	for _, m := range a.messages {
		t, end := a.tickets[m.posted.Task.ID], m.posted.At.Add(maxUnswept)
		if !m.isCommand() || m.posted.Comment.Parent == "" || a.beyondReach(t) || a.meddled(t, moment{Seq: never}) ||
			!a.listensToThreads(t, m.posted.Moment) {
			continue
		}
		var polls []time.Time
		sent, faults, tickets, daemons := 0, false, map[string]bool{}, map[string]bool{}
		for _, q := range a.requests {
			if q.Sent.At.Before(m.posted.At) || q.Sent.At.After(end) {
				continue
			}
			sent, faults, tickets[q.Task], daemons[q.Conn] = sent+1, faults || !q.Acknowledged(), true, true
			if q.Op == clickupsim.OpTeamTasks {
				polls = append(polls, q.Sent.At)
			}
		}
		served := len(daemons) == 1 && len(polls) > 0 && polls[len(polls)-1].Sub(polls[0]) > maxUnswept*9/10
		if served && !faults && sent < calmRequests && len(tickets) < calmTickets && !tickets[t.id] {
			a.flag(ActsOnce, m.posted.Moment, "%s was typed, and %s was not read within %s", m, t.id, maxUnswept)
		}
	}
}
