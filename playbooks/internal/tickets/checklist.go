package tickets

import (
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// tick ticks off items of a ticket's checklists.
type tick struct{ names }

func (t *tick) describe(env eval.Env) string { return "check " + t.Sketch(env) }

func (t *tick) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Tick: r.Names("check", &t.Data)}
}

func (*tick) apply(e *edit, op *run.TicketOp) string {
	lists := slices.Clone(e.ticket.Checklists)
	for i := range lists {
		lists[i].Items = slices.Clone(lists[i].Items)
		for n, item := range lists[i].Items {
			lists[i].Items[n].Checked = item.Checked || Among(item.Name, op.Tick...) || Among(item.ID, op.Tick...)
		}
	}
	e.ticket.Checklists = lists
	return "checked: " + strings.Join(op.Tick, ", ")
}

func (*tick) tool() tool {
	return tool{"check_items", "Ticks off items of a ticket's checklists.", "items", "key",
		func(a arguments) ops { return ops{{Tick: a.Items}} }}
}
