package kinds

import (
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// A wait for "{{ ticket.blockedBy }}" follows the ticket: it takes in a blocker that is added,
// and lets go of one that is removed. Any other list of tickets is fixed when the wait begins.

// blockers is the memo of such a wait: the ticket's blockers as of one of its changes.
type blockers struct {
	IDs     []string  `json:"ids"`
	Updated time.Time `json:"updated"`
}

func (w *Wait) followsBlockers() bool {
	return strings.Join(strings.Fields(w.Closed.Node().Text), "") == "{{ticket.blockedBy}}"
}

// followBlockers brings the tickets of a wait up to date, and returns its memo.
func (w *Wait) followBlockers(c *step.Call, wait *run.Wait) (blockers, error) {
	var known blockers
	if err := c.Recall(&known); err != nil {
		return known, err
	}
	v, _ := c.Live.Get("ticket")
	ticket, _ := v.(map[string]any)
	r := step.Renderer{Env: c.Live}
	now := blockers{IDs: slices.Sorted(slices.Values(r.Names("closed", w.Closed)))}
	now.Updated, _ = time.Parse(time.RFC3339, eval.Text(ticket["updated"]))
	if now.Updated.Equal(known.Updated) { // The read may be stale, so it can add blockers and remove none.
		now.IDs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(now.IDs, known.IDs))))
	}
	switch {
	case c.Wait == nil:
		wait.Tickets = now.IDs
	case now.Updated.Before(known.Updated) || slices.Equal(now.IDs, known.IDs):
		return known, r.Err
	default:
		closed := func(id string) bool { return slices.Contains(known.IDs, id) && !slices.Contains(wait.Tickets, id) }
		wait.Tickets = slices.DeleteFunc(slices.Clone(now.IDs), closed)
	}
	return now, r.Err
}
