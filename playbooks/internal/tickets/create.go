package tickets

import (
	"cmp"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// create makes a new ticket.
type create struct {
	Title       *eval.Template `yaml:"title,required,short" help:"The ticket's title."`
	List        *eval.Template `yaml:"list" help:"The list to create it in. By default, that of the run's ticket."`
	Description *eval.Template `yaml:"description" help:"Markdown."`
	Status      *eval.Template `yaml:"status" help:"Its first status."`
	Parent      *eval.Template `yaml:"parent" help:"The ticket that it is a subtask of."`
	Tags        *eval.Data     `yaml:"tags" help:"Its tags."`
	Assign      *eval.Data     `yaml:"assign" help:"People to assign: groups, mail addresses or user ids."`
	Priority    *eval.Template `yaml:"priority" help:"urgent, high, normal or low."`
	Due         *eval.Template `yaml:"due" help:"A day such as 2027-03-31, a time, or a duration from now such as 3d."`
	Field       *field         `yaml:"field" help:"Its custom fields, by name."`
}

func (c *create) check(l step.Lint, s *Step, traits *step.Traits) {
	l.Templates(c.Title, c.List, c.Description, c.Status, c.Parent)
	l.Data(c.Tags)
	l.Data(c.Assign)
	priority.check(l, c.Priority)
	dueDate.check(l, c.Due)
	c.Field.check(l, s, traits)
	traits.People = step.Literals(c.Assign)
}

func (c *create) describe(env eval.Env) string { return "create the ticket " + c.Title.Sketch(env) }

func (c *create) render(r *step.Renderer) run.TicketOp {
	description, err := c.Description.Markdown(r.Env)
	r.Keep(err)
	return run.TicketOp{Create: &run.NewTicket{
		Title: r.Line("title", c.Title), List: r.Line("list", c.List), Description: description,
		Status: r.Line("status", c.Status), Parent: ticketID(r, "parent", c.Parent),
		Tags: r.Names("tags", c.Tags), Assign: r.Names("assign", c.Assign),
		Priority: priority.render(r, c.Priority), Due: dueDate.render(r, c.Due), Field: c.Field.render(r).Field,
	}}
}

func (*create) apply(e *edit, op *run.TicketOp) string {
	n, t := op.Create, e.Add()
	t.Title, t.Description, t.Tags = n.Title, n.Description, Tagged(t.Tags, n.Tags...)
	if n.Parent != "" {
		parent := e.Ticket(n.Parent)
		t.Parent, t.List = parent.ID, parent.List
	}
	if n.List != "" {
		t.List = run.List{ID: n.List, Name: n.List}
	}
	SetStatus(t, n.Status, "")
	e.ticket = t
	new(assign).apply(e, &run.TicketOp{Assign: n.Assign})
	new(details).apply(e, &run.TicketOp{Details: &run.Details{Priority: &n.Priority, Due: &n.Due}})
	new(field).apply(e, &run.TicketOp{Field: n.Field})
	return "created: " + n.Title
}

func (*create) tool() tool {
	return tool{"create_ticket", "Creates a ticket, by default in the list of this run's ticket.",
		"title", "description list parent status labels people priority due", func(a arguments) ops {
			return ops{{Create: &run.NewTicket{
				List: a.List, Title: a.Title, Description: a.Description, Status: a.Status,
				Parent: a.Parent, Tags: a.Labels, Assign: a.People,
				Priority: *cmp.Or(a.Priority, new("")), Due: *cmp.Or(a.Due, new("")),
			}}}
		}}
}
