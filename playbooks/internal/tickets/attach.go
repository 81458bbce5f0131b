package tickets

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// attach puts files on a ticket: those of earlier steps, or one that it spells out.
type attach struct {
	files *eval.Data
	spelled
}

type spelled struct {
	Name    *eval.Template `yaml:"name,required" help:"The file's name."`
	Content *eval.Data     `yaml:"content,required" help:"Text, or a value to write as JSON."`
}

// UnmarshalStrict reads a name with its content, or else files.
func (a *attach) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	if n.Kind == strict.Map {
		d.Decode(n, &a.spelled)
	} else {
		d.Decode(n, &a.files)
	}
}

// DescribeStrict implements [strict.Describer].
func (*attach) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.ShapeOf[[]string](s), strict.ShapeOf[spelled](s))
}

func (a *attach) check(l step.Lint, _ *Step, traits *step.Traits) {
	if a.files != nil {
		l.Attached(a.files)
		traits.Output.Fields["files"] = eval.TypeFor[[]run.Link]()
	}
	l.Template(a.Name)
	l.Data(a.Content)
}

func (a *attach) describe(env eval.Env) string {
	if a.files != nil {
		return "attach " + step.SketchFiles(a.files, env)
	}
	return "attach " + a.Name.Sketch(env)
}

func (a *attach) render(r *step.Renderer) run.TicketOp {
	if a.files != nil {
		files, err := r.Attached(a.files)
		r.Keep(err)
		return AttachFiles(files)
	}
	name := r.Line("name", a.Name)
	content, err := a.Content.Value(r.Env)
	r.Keep(err)
	if err != nil {
		return run.TicketOp{}
	}
	return attaching(name, eval.Text(content))
}

// AttachFiles returns the operation that attaches stored files, or nothing if there are none.
func AttachFiles(files []run.FileRef) run.TicketOp {
	if len(files) == 0 {
		return run.TicketOp{}
	}
	return run.TicketOp{Attach: &run.Attachment{Files: files}}
}

// attaching leaves out the folders of the file's name.
func attaching(name, content string) run.TicketOp {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	return run.TicketOp{Attach: &run.Attachment{Name: name, Content: []byte(content)}}
}

func (*attach) apply(e *edit, op *run.TicketOp) string {
	if op.Attach.Files == nil {
		return fmt.Sprintf("attached: %s (%d bytes)", op.Attach.Name, len(op.Attach.Content))
	}
	var links []run.Link
	var lines []string
	for _, f := range op.Attach.Files {
		address := e.ticket.URL + "/files/" + url.PathEscape(f.Name)
		links = append(links, run.Link{Name: f.Name, Size: f.Size, SHA256: f.SHA256, URL: address})
		lines = append(lines, fmt.Sprintf("attached: %s (%d bytes)", f.Name, f.Size))
	}
	e.output["files"] = links
	return strings.Join(lines, "\n")
}

func (*attach) tool() tool {
	return tool{"attach_file", "Attaches a text file.", "name content", "key",
		func(a arguments) ops { return ops{attaching(a.Name, a.Content)} }}
}
