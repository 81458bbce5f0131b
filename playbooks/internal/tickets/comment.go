package tickets

import (
	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// comment posts Markdown.
type comment struct{ line }

func (c *comment) describe(env eval.Env) string { return "comment: " + c.Sketch(env) }

func (c *comment) render(r *step.Renderer) run.TicketOp {
	text, mentions := r.Comment("comment", &c.Template)
	return run.TicketOp{Comment: text, Mentions: mentions}
}

// apply has no words of its own, since a comment is shown as it is.
func (*comment) apply(*edit, *run.TicketOp) string { return "" }

func (*comment) tool() tool {
	return tool{"add_comment", "Posts a comment.", "comment", "key",
		func(a arguments) ops { return ops{{Comment: a.Comment}} }}
}

// command posts a control word. No tool offers that to a model.
type command struct{ eval.Template }

var controlWord = lazy.Regexp(`^\s*[!/]?\pL[\pL\pN_-]*\s`)

func (c *command) check(l step.Lint, _ *Step, _ *step.Traits) {
	l.Template(&c.Template)
	if len(c.Exprs()) > 0 && !controlWord.MatchString(c.Lead()) {
		l.Faults.Errorf(c.Pos(), `the control word must be written out, as in "!release {{ input.service }}"`)
	}
}

func (c *command) describe(env eval.Env) string { return "post " + c.Sketch(env) }

func (c *command) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Command: r.Text("command", &c.Template, c.Command)}
}

func (*command) apply(_ *edit, op *run.TicketOp) string { return "command: " + op.Command }
