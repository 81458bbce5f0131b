package tickets

import (
	"cmp"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// status sets a status by its name.
type status struct{ line }

func (t *status) check(l step.Lint, s *Step, traits *step.Traits) {
	l.Template(&t.Template)
	traits.Output.Fields["status"] = eval.Is(eval.String)
	if name, ok := t.Literal(); ok && s.ID == nil && s.Move == nil {
		traits.Statuses = []strict.At[string]{{Value: name, Pos: t.Pos()}}
	}
	if s.Close != nil {
		l.Faults.Errorf(t.Pos(), "close sets a status too; keep one of the two")
	}
}

func (t *status) describe(env eval.Env) string { return "set the status " + t.Sketch(env) }

func (t *status) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Status: r.Line("status", &t.Template)}
}

func (*status) apply(e *edit, op *run.TicketOp) string {
	SetStatus(e.ticket, op.Status, op.Close)
	e.output["status"] = e.ticket.Status
	return "status: " + e.ticket.Status
}

// closing sets a status by its type.
type closing string

func (*closing) check(_ step.Lint, _ *Step, traits *step.Traits) {
	traits.Output.Fields["status"] = eval.Is(eval.String)
}

func (*closing) describe(eval.Env) string { return "close the ticket" }

func (c *closing) render(*step.Renderer) run.TicketOp {
	return run.TicketOp{Close: strings.Replace(string(*c), "true", "closed", 1)}
}

func (*closing) apply(e *edit, op *run.TicketOp) string { return new(status).apply(e, op) }

func (*closing) tool() tool {
	return tool{"close_ticket", "Closes a ticket.", "", "key",
		func(arguments) ops { return ops{{Close: "closed"}} }}
}

// SetStatus gives a ticket in memory a status with a name or a type, each of which
// can stand for the other. With neither, it changes nothing.
func SetStatus(t *run.Ticket, name, kind string) {
	if name+kind != "" {
		t.Status, t.StatusType = cmp.Or(name, kind), cmp.Or(kind, TypeOf(name))
		t.Closed = t.StatusType == "closed"
	}
}

// TypeOf returns the type of a status in memory for which none is given.
func TypeOf(name string) string {
	switch name = strings.ToLower(name); name {
	case "to do":
		return "open"
	case "done", "closed":
		return name
	}
	return "custom"
}
