package tickets

import (
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// move puts a ticket in another list.
type move struct{ line }

func (m *move) describe(env eval.Env) string { return "move the ticket to " + m.Sketch(env) }

func (m *move) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Move: r.Line("move", &m.Template)}
}

func (*move) apply(e *edit, op *run.TicketOp) string {
	e.ticket.List = run.List{ID: op.Move, Name: op.Move}
	return "list: " + op.Move
}

func (*move) tool() tool {
	return tool{"move_ticket", "Moves a ticket to another list.", "list", "key",
		func(a arguments) ops { return ops{{Move: a.List}} }}
}
