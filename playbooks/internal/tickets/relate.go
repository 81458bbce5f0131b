package tickets

import (
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// link links a ticket to others.
type link struct{ names }

func (l *link) describe(env eval.Env) string { return "link to " + l.Sketch(env) }

func (l *link) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Link: r.Names("link", &l.Data)}
}

// apply has only words, since no expression reads a ticket's links.
func (*link) apply(_ *edit, op *run.TicketOp) string { return "linked: " + strings.Join(op.Link, ", ") }

func (*link) tool() tool {
	return tool{"link_tickets", "Links a ticket to others.", "tickets", "key",
		func(a arguments) ops { return ops{{Link: a.Tickets}} }}
}

// blockedBy makes a ticket wait on others.
type blockedBy struct{ names }

func (b *blockedBy) describe(env eval.Env) string { return "add the blockers " + b.Sketch(env) }

func (b *blockedBy) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{BlockedBy: r.Names("blockedBy", &b.Data)}
}

func (*blockedBy) apply(e *edit, op *run.TicketOp) string {
	for _, name := range op.BlockedBy {
		if id := e.Ticket(name).ID; !slices.Contains(e.ticket.BlockedBy, id) {
			e.ticket.BlockedBy = append(slices.Clip(e.ticket.BlockedBy), id)
		}
	}
	return "blocked by: " + strings.Join(op.BlockedBy, ", ")
}

func (*blockedBy) tool() tool {
	return tool{"add_blockers", "Makes a ticket wait on others.", "tickets", "key",
		func(a arguments) ops { return ops{{BlockedBy: a.Tickets}} }}
}
