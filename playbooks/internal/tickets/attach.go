package tickets

import (
	"fmt"
	"path"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// attach puts a file on a ticket.
type attach struct {
	Name    *eval.Template `yaml:"name,required" help:"The file's name."`
	Content *eval.Data     `yaml:"content,required" help:"Text, or a value to write as JSON."`
}

func (a *attach) check(l step.Lint, _ *Step, _ *step.Traits) {
	l.Template(a.Name)
	l.Data(a.Content)
}

func (a *attach) describe(env eval.Env) string { return "attach " + a.Name.Sketch(env) }

func (a *attach) render(r *step.Renderer) run.TicketOp {
	name := r.Line("name", a.Name)
	content, err := a.Content.Value(r.Env)
	r.Keep(err)
	if err != nil {
		return run.TicketOp{}
	}
	return attaching(name, eval.Text(content))
}

// attaching leaves out the folders of the file's name.
func attaching(name, content string) run.TicketOp {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	return run.TicketOp{Attach: &run.Attachment{Name: name, Content: []byte(content)}}
}

func (*attach) apply(_ *edit, op *run.TicketOp) string {
	return fmt.Sprintf("attached: %s (%d bytes)", op.Attach.Name, len(op.Attach.Content))
}

func (*attach) tool() tool {
	return tool{"attach_file", "Attaches a text file.", "name content", "key",
		func(a arguments) ops { return ops{attaching(a.Name, a.Content)} }}
}
