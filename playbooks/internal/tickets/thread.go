package tickets

import (
	"cmp"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// thread reads what people have written on a ticket.
type thread struct {
	Since *eval.Template `yaml:"since" help:"The oldest to take: a time, or a duration before now such as 7d."`
	Last  int            `yaml:"last,short" min:"1" help:"How many of the newest to take."`
}

func (t *thread) check(l step.Lint, _ *Step, traits *step.Traits) {
	since.check(l, t.Since)
	if t.Last > run.MaxComments {
		l.Faults.Errorf(l.Pos, "comments reads at most %d; lower its last", run.MaxComments)
	}
	traits.Output = eval.TypeFor[[]run.Comment]()
}

func (*thread) describe(eval.Env) string { return "read the comments" }

func (t *thread) render(r *step.Renderer) run.TicketOp {
	from, _ := run.ParseDate(since.render(r, t.Since), time.UTC) // None is the zero time.
	return run.TicketOp{Comments: &run.Thread{Since: from, Last: t.Last}}
}

func (*thread) read(b Board, op *run.TicketOp) (Applied, error) {
	comments, err := op.Comments.Select(b.Extras(op.ID).Comments)
	if len(comments) > run.MaxComments {
		err = run.ErrLongThread
	}
	return Applied{Output: comments}, err
}

func (*thread) tool() tool {
	const usual = 50
	return tool{"read_comments", "Reads people's comments on a ticket, oldest first.", "", "key last",
		func(a arguments) ops { return ops{{Comments: &run.Thread{Last: cmp.Or(max(a.Last, 0), usual)}}} }}
}
