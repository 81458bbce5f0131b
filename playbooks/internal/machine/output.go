package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// output returns the result of a run that has succeeded. One that has ended early has
// skipped the step that computes it, and has a result only if that can be had all the same.
func (a *advance) output() run.JSON {
	n := a.main[len(a.main)-1]
	if !n.def.Result || n.Described {
		return nil
	} else if n.Status == run.StepSucceeded {
		return n.Output
	}
	move, err := n.def.Kind.Next(a.call(n, nil))
	if err != nil {
		return nil
	}
	_, stored, err := a.admit("the output", move.Output)
	if err != nil {
		return nil
	}
	return stored
}

// summary returns a value as one line for the card.
func (a *advance) summary(v any) string {
	object, ok := v.(map[string]any)
	if !ok {
		return a.line(eval.Text(v))
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		parts = append(parts, key+": "+cmp.Or(eval.Text(object[key]), string(eval.Encode(object[key]))))
	}
	return a.line(strings.Join(parts, ", "))
}
