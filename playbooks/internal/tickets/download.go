package tickets

import (
	"path"
	"testing/fstest"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// download makes people's attachments the step's files. No tool offers it, since a tool
// answers with text.
type download struct{ eval.Data }

func (d *download) check(l step.Lint, _ *Step, traits *step.Traits) {
	l.Data(&d.Data)
	for _, pattern := range step.Literals(&d.Data) {
		if _, err := path.Match(pattern.Value, ""); err != nil {
			l.Faults.Errorf(pattern.Pos, `this is no pattern; write one such as "*.csv", and close each [`)
		} else if pattern.Value == "true" {
			l.Faults.Errorf(pattern.Pos, `download takes names or patterns; for all attachments, write "*"`)
		}
	}
	traits.Output = eval.TypeFor[[]run.Upload]()
}

func (d *download) describe(env eval.Env) string { return "download " + d.Sketch(env) }

func (d *download) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Download: &run.Download{Names: r.Names("download", &d.Data)}}
}

func (*download) read(b Board, op *run.TicketOp) (Applied, error) {
	extras, files := b.Extras(op.ID), fstest.MapFS{}
	wanted, err := op.Download.Select(extras.Uploads, b.FileLimit)
	for _, u := range wanted {
		files[u.Name] = &fstest.MapFile{Data: extras.Content[u.ID]}
	}
	return Applied{Output: wanted, Files: inMemory{files}}, err
}

type inMemory struct{ fstest.MapFS }

func (inMemory) Close() error { return nil }
