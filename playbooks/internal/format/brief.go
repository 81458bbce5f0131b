package format

import (
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/machine"
	"docket/playbooks/strict"
)

var ourPlaceholder = lazy.Regexp(`\{\{\s*(input|event|ticket|run|steps|secrets|item)\b`)

// brief gives a step that judges its instructions and skills, and objects to
// them on any other.
func (b *builder) brief(s *machine.Step, d *stepDecl) {
	if d.Agent != nil && b.Workspace == nil && !s.ReadOnly {
		b.faults.Warn(warning.NoWorkspace, d.pos("agent"),
			"with no workspace, the agent starts in a scratch folder and no file that it changes is kept; add workspace: { repo: … }")
	}
	if d.Tools != nil && d.Agent != nil {
		b.faults.Errorf(d.pos("tools"), "docket cannot stand between an agent and a server, so it grants none; name the agent's own tools under agent.tools")
	} else if d.Tools != nil && d.Model == nil {
		b.faults.Errorf(d.pos("tools"), "only a model step is granted tools here; remove them, or call one with a tool step")
	}
	if !s.Judges {
		if d.Instructions != nil {
			b.faults.Errorf(d.Instructions.Pos, "instructions are for a model or an agent, and step %s has neither; put notes for readers in its description, or under another heading", s.ID)
		}
		for _, at := range []*strict.Node{d.node.Get("skills"), d.node.Get("output").Get("onInvalid")} {
			if at != nil {
				b.faults.Errorf(at.Pos, "skills and onInvalid are for a model or an agent, and step %s has neither; remove this", s.ID)
			}
		}
		return
	}
	parts := []string{b.instructions(d)}
	for _, name := range d.Skills {
		parts = append(parts, b.skill(name, d))
	}
	s.Instructions, s.Repairs = strings.Join(parts, "\n\n"), int(d.Output.OnInvalid)
	if s.Repairs > 0 && s.Schema == nil && len(d.Checks) == 0 {
		b.faults.Warn(warning.NeverInvalid, d.node.Find("output", "onInvalid").Pos,
			"with no schema and no checks, no answer is ever invalid; add one of them")
	}
	if len(d.Tools) > 0 && d.OnInterrupt.probe != nil {
		b.faults.Errorf(d.pos("onInterrupt"), "a probe cannot know which of the model's calls was interrupted; remove it, or make that call in a tool step")
	}
}

func (b *builder) instructions(d *stepDecl) string {
	n := d.Instructions
	if n == nil || !n.Scalar() || strings.TrimSpace(n.Text) == "" {
		b.faults.Errorf(d.pos("instructions"), "step %s needs instructions; write them as text under instructions, or in Markdown under ## Step: %[1]s", d.ID.Value)
		return ""
	}
	at := ourPlaceholder.FindStringIndex(n.Text)
	if at == nil && b.vars != nil {
		at = varsPlaceholder.FindStringIndex(n.Text)
	}
	if at != nil {
		b.faults.Errorf(n.Within(at[0]), "{{ }} is never expanded in instructions, where ticket text could become an order; name what the step needs under input.from")
	}
	return strings.TrimSpace(n.Text)
}

// section is what stands under "## Step: id".
type section struct {
	id   string
	text *strict.Node
}

// instruct makes each section the instructions of its step.
func (m *markdown) instruct(root *strict.Node) {
	steps := map[string]*strict.Node{}
	var ids []string
	var collect func(n *strict.Node)
	collect = func(n *strict.Node) {
		if n == nil {
			return
		}
		for _, item := range n.Items {
			collect(item)
		}
		if id := n.Get("id"); id != nil {
			steps[id.Text], ids = n, append(ids, id.Text)
		}
		for _, key := range []string{"steps", "parallel", "repeat", "onFailure", "finally"} {
			collect(n.Get(key))
		}
	}
	collect(root)
	for _, s := range m.sections {
		switch step := steps[s.id]; {
		case step == nil && m.faults.Many():
			m.faults.Errorf(s.text.Pos, "there is no step %q", s.id)
		case step == nil:
			m.faults.Errorf(s.text.Pos, "there is no step %q%s", s.id, strict.Suggest(s.id, ids))
		case step.Get("instructions") != nil:
			m.faults.Errorf(s.text.Pos, "step %s has instructions on line %d too; keep them in one place", s.id, step.Get("instructions").Pos.Line)
		default:
			step.Pairs = append(step.Pairs, strict.Pair{Key: &strict.Node{Pos: s.text.Pos, Kind: strict.String, Text: "instructions"}, Value: s.text})
		}
	}
}
