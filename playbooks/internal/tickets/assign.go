package tickets

import (
	"cmp"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// assign adds to a ticket's assignees.
type assign struct{ eval.Data }

func (a *assign) check(l step.Lint, _ *Step, traits *step.Traits) {
	l.Data(&a.Data)
	traits.People = append(traits.People, step.Literals(&a.Data)...)
}

func (a *assign) describe(env eval.Env) string { return "assign " + a.whom(env) }

func (a *assign) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Assign: r.Names("assign", &a.Data)}
}

func (*assign) apply(e *edit, op *run.TicketOp) string {
	for _, p := range e.People(op.Assign) {
		if !slices.ContainsFunc(e.ticket.Assignees, func(other run.Person) bool { return other.ID == p.ID }) {
			e.ticket.Assignees = append(slices.Clip(e.ticket.Assignees), p)
		}
	}
	return "assigned: " + strings.Join(op.Assign, ", ")
}

func (*assign) tool() tool {
	return tool{"assign_ticket", "Assigns people.", "people", "key",
		func(a arguments) ops { return ops{{Assign: a.People}} }}
}

// whom names the people for a dry run, as far as they are known.
func (a *assign) whom(env eval.Env) string {
	v, err := a.Value(env)
	if err != nil {
		return a.Sketch(env)
	}
	var names []string
	for _, item := range step.Leaves(v) {
		if person, ok := item.(map[string]any); ok {
			item = cmp.Or(eval.Text(person["name"]), eval.Text(person["id"]))
		}
		names = append(names, eval.Text(item))
	}
	return cmp.Or(strings.Join(names, ", "), "nobody")
}

// unassign takes people off a ticket.
type unassign struct{ assign }

func (u *unassign) describe(env eval.Env) string { return "unassign " + u.whom(env) }

func (u *unassign) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Unassign: r.Names("unassign", &u.Data)}
}

func (*unassign) apply(e *edit, op *run.TicketOp) string {
	for _, p := range e.People(op.Unassign) {
		e.ticket.Assignees = slices.DeleteFunc(slices.Clone(e.ticket.Assignees), func(other run.Person) bool { return other.ID == p.ID })
	}
	return "unassigned: " + strings.Join(op.Unassign, ", ")
}

func (*unassign) tool() tool {
	return tool{"unassign_ticket", "Takes people off a ticket.", "people", "key",
		func(a arguments) ops { return ops{{Unassign: a.People}} }}
}
