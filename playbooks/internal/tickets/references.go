package tickets

import (
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// Lists returns the lists that the step names, as far as they are written out.
func (s *Step) Lists() (lists []strict.At[string]) {
	add := func(t *eval.Template) {
		if name, ok := t.Literal(); t != nil && ok && name != "" {
			lists = append(lists, strict.At[string]{Value: name, Pos: t.Pos()})
		}
	}
	switch {
	case s.Move != nil:
		add(&s.Move.Template)
	case s.Create != nil:
		add(s.Create.List)
	case s.Find != nil:
		lists = step.Literals(s.Find.Lists)
	}
	return lists
}

// Setting is a field that a step sets, with those of its values that are written out.
type Setting struct {
	Field  strict.At[string]
	Values []string
}

// Settings returns the fields that the step sets on the run's own ticket.
func (s *Step) Settings() (settings []Setting) {
	if s.Field == nil || s.ID != nil {
		return nil
	}
	for _, pair := range s.Field.Node().Pairs {
		setting := Setting{Field: strict.At[string]{Value: pair.Key.Text, Pos: pair.Key.Pos}}
		for _, n := range append([]*strict.Node{pair.Value}, pair.Value.Items...) {
			if n.Scalar() && n.Kind != strict.Null && n.Text != "" && !strings.Contains(n.Text, "{{") {
				setting.Values = append(setting.Values, n.Text)
			}
		}
		settings = append(settings, setting)
	}
	return settings
}
