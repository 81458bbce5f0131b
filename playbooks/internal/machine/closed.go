package machine

import (
	"slices"

	"docket/playbooks/run"
)

// hearClosure notes what has come of a step's setting a status.
func (a *advance) hearClosure(n *node, c run.Closure) {
	switch {
	case c.Kept:
		n.Note, n.Cursor.Noted = run.KeptClosed, false
	case c.Closed:
		a.mayReopen(c.Ticket)
	case slices.Contains(a.run.Reopens, c.Ticket): // The next closing is somebody else's.
		i := slices.Index(a.run.Reopens, c.Ticket)
		a.run.Reopens = slices.Concat(a.run.Reopens[:i], a.run.Reopens[i+1:])
	}
}

// mayReopen notes tickets that the run has closed, or whose closing it has waited for.
func (a *advance) mayReopen(tickets ...string) {
	for _, t := range tickets {
		if !slices.Contains(a.run.Reopens, t) {
			a.run.Reopens = append(slices.Clip(a.run.Reopens), t)
		}
	}
}
