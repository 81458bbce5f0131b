package tickets

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// details sets what a ticket says of itself. Its keys are one row, since one request sets them all.
type details struct {
	Title       *eval.Template `yaml:"title" help:"The title to set."`
	Description *eval.Template `yaml:"description" help:"Markdown that replaces the description."`
	Priority    *eval.Template `yaml:"priority" help:"urgent, high, normal, low or none."`
	Due         *eval.Template `yaml:"due" help:"A day such as 2027-03-31, a time, a duration from now such as 3d, or none."`
}

func (d *details) check(l step.Lint, _ *Step, _ *step.Traits) {
	l.Templates(d.Title, d.Description)
	priority.check(l, d.Priority)
	dueDate.check(l, d.Due)
}

func (d *details) describe(env eval.Env) string {
	var parts []string
	for i, t := range []*eval.Template{d.Title, d.Description, d.Priority, d.Due} {
		if t != nil {
			what := []string{"title", "description", "priority", "due date"}[i]
			parts = append(parts, "set the "+what+" to "+cmp.Or(t.Sketch(env), "none"))
		}
	}
	return strings.Join(parts, ", ")
}

func (d *details) render(r *step.Renderer) run.TicketOp {
	op := &run.Details{
		Title: ifGiven(d.Title, r.Line("title", d.Title)), Priority: ifGiven(d.Priority, priority.render(r, d.Priority)),
		Due: ifGiven(d.Due, dueDate.render(r, d.Due)),
	}
	if text, ok := d.Description.Literal(); ok && text == "" { // Only this clears it, and no value that is empty.
		op.Description = new("")
	} else {
		op.Description = ifGiven(d.Description, r.Text("description", d.Description, d.Description.Markdown))
	}
	return run.TicketOp{Details: op}
}

func ifGiven(t *eval.Template, value string) *string {
	if t == nil {
		return nil
	}
	return &value
}

// detail is one that an operation sets, under its key in [run.Ticket].
type detail struct {
	key   string
	value *string
}

func detailsOf(d *run.Details) []detail {
	all := []detail{{"title", d.Title}, {"description", d.Description}, {"priority", d.Priority}, {"due", d.Due}}
	return slices.DeleteFunc(all, func(d detail) bool { return d.value == nil })
}

func (*details) apply(e *edit, op *run.TicketOp) string {
	d, t := op.Details, e.ticket
	t.Title, t.Description = *cmp.Or(d.Title, &t.Title), *cmp.Or(d.Description, &t.Description)
	t.Priority = *cmp.Or(d.Priority, &t.Priority)
	if d.Due != nil {
		t.Due = nil
		if due, ok := run.ParseDate(*d.Due, time.UTC); ok {
			t.Due = &due
		}
	}
	var changes []string
	for _, d := range detailsOf(d) {
		changes = append(changes, d.key+": "+cmp.Or(*d.value, "none"))
	}
	return strings.Join(changes, "\n")
}

func (*details) tool() tool {
	return tool{"edit_ticket", "Sets a ticket's title, description, priority or due date.",
		"", "key title description priority due", func(a arguments) ops {
			d := run.Details{Title: nonEmpty(a.Title), Description: nonEmpty(a.Description), Priority: a.Priority, Due: a.Due}
			if d == (run.Details{}) {
				return nil
			}
			return ops{{Details: &d}}
		}}
}

func nonEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
