package tickets

import (
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// tag adds tags.
type tag struct{ names }

func (t *tag) describe(env eval.Env) string { return "add the tags " + t.Sketch(env) }

func (t *tag) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Tag: r.Names("tag", &t.Data)}
}

func (*tag) apply(e *edit, op *run.TicketOp) string {
	e.ticket.Tags = Tagged(e.ticket.Tags, op.Tag...)
	return "tagged: " + strings.Join(op.Tag, ", ")
}

// untag removes tags.
type untag struct{ names }

func (u *untag) describe(env eval.Env) string { return "remove the tags " + u.Sketch(env) }

func (u *untag) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Untag: r.Names("untag", &u.Data)}
}

func (*untag) apply(e *edit, op *run.TicketOp) string {
	unwanted := func(tag string) bool { return Among(tag, op.Untag...) }
	e.ticket.Tags = slices.DeleteFunc(slices.Clone(e.ticket.Tags), unwanted)
	return "untagged: " + strings.Join(op.Untag, ", ")
}

func (*untag) tool() tool {
	return tool{"remove_labels", "Removes tags.", "labels", "key",
		func(a arguments) ops { return ops{{Untag: a.Labels}} }}
}

// Tagged returns tags with some more, spelt as a ticket has them.
func Tagged(tags []string, more ...string) []string {
	for _, tag := range more {
		if tag != "" && !Among(tag, tags...) {
			tags = append(slices.Clip(tags), strings.ToLower(strings.TrimSpace(tag)))
		}
	}
	return tags
}

// Among reports whether the name of a status, list, tag or field is one of the
// others, however it is spelt.
func Among(name string, others ...string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return text.Fold(name) == text.Fold(other) })
}
