package format

import (
	"cmp"
	"maps"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
)

// children builds the steps of a parallel or a repeat, and its output from theirs.
func (b *builder) children(s *machine.Step, d *stepDecl, at place) {
	if len(d.children()) == 0 {
		b.faults.Errorf(d.pos(d.group()), "a %s needs at least one step", d.group())
		b.unusable = true
	}
	if s.Timeout > 0 {
		s.Budget.Work = min(cmp.Or(s.Budget.Work, s.Timeout), s.Timeout)
	}
	inside := place{scope: at.scope, parent: d, beside: at.beside || s.AtOnce != 1, unsure: at.unsure || d.When != nil || s.Repeats}
	inside.guarded, inside.rounds, inside.closing = at.guarded || d.When != nil, at.rounds, at.closing
	inside.priced, inside.written = at.priced || s.Budget.Cost != 0, within(at.written, s.Budget)
	switch {
	case d.Repeat != nil:
		inside.visible = at.visible
		b.rounds(s, d, inside)
	case s.Repeats:
		inside.scope, inside.visible = at.scope.With("item", s.Item).With("index", eval.Is(eval.Number)), maps.Clone(at.visible)
		s.Children = b.sequence(d.children(), inside)
	default:
		before := maps.Clone(at.visible)
		for i := range d.children() {
			inside.visible = maps.Clone(before)
			s.Children = append(s.Children, b.sequence(d.children()[i:i+1], inside)...)
			maps.Copy(at.visible, inside.visible)
		}
	}
	outputs := map[string]*eval.Type{}
	for _, child := range d.children() {
		outputs[child.ID.Value] = cmp.Or(inside.visible[child.ID.Value], at.visible[child.ID.Value])
	}
	if s.Output = eval.ObjectOf(outputs); s.Repeats {
		s.Output = eval.ListOf(s.Output)
	}
}
