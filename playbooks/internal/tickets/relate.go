package tickets

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// link links a ticket to others.
type link struct {
	names
	others []string
}

func (l *link) describe(env eval.Env) string { return "link to " + l.Sketch(env) }

func (l *link) render(r *step.Renderer) run.TicketOp {
	others := r.Names("link", &l.Data)
	return editIf(others != nil, &link{others: others})
}

// apply has only words, since no expression reads a ticket's links.
func (l *link) apply(*edit, *run.TicketOp) string { return "linked: " + strings.Join(l.others, ", ") }

func (l *link) Requests(t run.Ticket, read run.TicketReader) ([]run.TicketRequest, error) {
	return tie(t, l.others, read, func(other string) run.TicketRequest {
		return run.TicketRequest{
			Method: http.MethodPost, Path: []string{"v2", "task", t.ID, "link", other},
			Fix: "see whether docket's account may edit both",
			Shows: shows(func(t ties) bool {
				return slices.ContainsFunc(t.Links, func(e end) bool { return e.Task == other || e.Link == other })
			}),
		}
	})
}

func (*link) tool() tool {
	return tool{"link_tickets", "Links a ticket to others.", "tickets", "key",
		func(a arguments) ops { return ops{editIf(a.Tickets != nil, &link{others: a.Tickets})} }}
}

// blockedBy makes a ticket wait on others.
type blockedBy struct {
	names
	others []string
}

func (b *blockedBy) describe(env eval.Env) string { return "add the blockers " + b.Sketch(env) }

func (b *blockedBy) render(r *step.Renderer) run.TicketOp {
	others := r.Names("blockedBy", &b.Data)
	return editIf(others != nil, &blockedBy{others: others})
}

func (b *blockedBy) values() []string { return b.others }

func (b *blockedBy) apply(e *edit, _ *run.TicketOp) string {
	for _, name := range b.others {
		if id := e.Ticket(name).ID; !slices.Contains(e.ticket.BlockedBy, id) {
			e.ticket.BlockedBy = append(slices.Clip(e.ticket.BlockedBy), id)
		}
	}
	return "blocked by: " + strings.Join(b.others, ", ")
}

func (b *blockedBy) Requests(t run.Ticket, read run.TicketReader) ([]run.TicketRequest, error) {
	return tie(t, b.others, read, func(other string) run.TicketRequest {
		return run.TicketRequest{
			Method: http.MethodPost, Path: []string{"v2", "task", t.ID, "dependency"},
			Body: eval.Encode(map[string]any{"depends_on": other}),
			Fix:  "see whether that one waits on this one already",
			Shows: shows(func(t ties) bool {
				return slices.ContainsFunc(t.Dependencies, func(e end) bool { return e.DependsOn == other })
			}),
		}
	})
}

func (*blockedBy) tool() tool {
	return tool{"add_blockers", "Makes a ticket wait on others.", "tickets", "key",
		func(a arguments) ops { return ops{editIf(a.Tickets != nil, &blockedBy{others: a.Tickets})} }}
}

// ties is what ClickUp lists of a ticket's relations. Both tickets list the same entry.
type (
	ties struct {
		Dependencies []end
		Links        []end `json:"linked_tasks"`
	}
	end struct {
		Task      string `json:"task_id"`
		Link      string `json:"link_id"`
		DependsOn string `json:"depends_on"`
	}
)

// tie returns one request for each of the others. It reads them first, for ClickUp's own
// id and to stay in the workspace.
func tie(t run.Ticket, others []string, read run.TicketReader, request func(other string) run.TicketRequest) ([]run.TicketRequest, error) {
	var all []run.TicketRequest
	var tied []string
	for _, name := range others {
		other, err := read(name)
		switch {
		case err != nil:
			return nil, err
		case other.ID == t.ID:
			return nil, fmt.Errorf("ticket %s cannot be tied to itself; name another", t.ID)
		case !slices.Contains(tied, other.ID):
			r := request(other.ID)
			r.What = "the tie to ticket " + other.ID
			all, tied = append(all, r), append(tied, other.ID)
		}
	}
	return all, nil
}
