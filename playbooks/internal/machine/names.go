package machine

import (
	"fmt"

	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// itemLength is how much of an item's value the card shows. Every record holds that much.
const itemLength = 40

// itemNames returns what the card calls the items of a forEach. Equal ones are numbered.
// A confidential run names none.
func (a *advance) itemNames(items []any) (names []string) {
	if a.run.Confidential {
		return nil
	}
	seen := map[string]int{}
	for _, item := range items {
		name := text.Head(a.summary(gistOf(a.redactValue(item))), itemLength)
		if seen[name]++; seen[name] > 1 && name != "" {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		names = append(names, name)
	}
	return names
}

// gistOf returns the key that names an object, such as a ticket's title, or else all of it.
func gistOf(item any) any {
	object, _ := item.(map[string]any)
	for _, key := range []string{"title", "name", "id"} {
		if eval.Text(object[key]) != "" {
			return object[key]
		}
	}
	return item
}

// stored returns the step as a run holds it.
func (n *node) stored() run.Step {
	s := n.Step
	s.Title = n.def.Title
	return s
}

// name returns what a sentence calls the step.
func (n *node) name() string {
	var r run.Run
	for at := range n.lineage() {
		r.Steps = append(r.Steps, at.stored())
	}
	return r.Name(n.Path)
}

// shortName is name for a sentence that stands beside the step's parent.
func (n *node) shortName() string {
	if n == nil {
		return ""
	} else if n.def.Title != "" {
		return "“" + n.def.Title + "”"
	}
	return n.def.ID
}

// whyNot says why a step's when is false.
func (a *advance) whyNot(n *node) string {
	if when, ok := n.def.When.(*eval.Expr); ok {
		return when.Why(false, a.env(n))
	}
	return eval.Unworded(false)
}

// noteRestart keeps for the card that docket has stopped during some steps.
func (a *advance) noteRestart(during []*node) {
	if len(during) > 0 {
		a.run.Restart = run.Restart{At: a.now, Step: during[0].Path, Count: a.run.Restart.Count + 1}
	}
}
