package check

import (
	"slices"
	"time"

	"docket/clickup/clickupsim"
)

// MaxDelay is how soon a command is answered, and its run has a free lock, however ClickUp
// fails on other tickets.
const MaxDelay = time.Minute

// delays checks the commands that a harness has typed while nothing but bad tickets could hold
// them up. A fault on anything that such a command needs excuses it.
func (a *audit) delays() {
	for _, id := range a.urgent {
		m := a.byID[id]
		from, end := m.posted.At, m.posted.At.Add(MaxDelay)
		unlucky := slices.ContainsFunc(a.requests, func(q clickupsim.Request) bool {
			needed := q.Task == "" || q.Task == a.home || q.Task == m.posted.Task.ID
			return needed && q.Fault != "" && q.Sent.At.After(from.Add(-2*MaxDelay)) && q.Sent.At.Before(end)
		})
		if unlucky || a.changes[len(a.changes)-1].At.Before(end) || !a.servedThroughout(from, end) {
			continue
		}
		noLocks := a.paused() || a.upgrading(m.posted.Moment)
		if !slices.ContainsFunc(a.tickets[m.posted.Task.ID].records, func(r *Record) bool {
			return r.Run != nil && !r.Change.At.After(end) && (r.Run.Locked || r.Run.Ended() || noLocks)
		}) {
			a.flag(FailsAlone, m.posted.Moment, "%s on %s had no run with its lock within %s", m, m.posted.Task.ID, MaxDelay)
		}
	}
}

// upgrading reports whether, at some moment, the checkpoint was still a release's that may lack
// the holder of a lock. It is a stated limit that docket grants none until it has caught up.
func (h *History) upgrading(at moment) bool {
	return h.inherited.Happened() && !slices.ContainsFunc(h.Records, func(r *Record) bool {
		return r.Home != nil && r.Home.Root != nil && r.Home.Root.Grants && r.Change.Seq < at.Seq
	})
}
