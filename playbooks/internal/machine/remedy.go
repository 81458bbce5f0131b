package machine

import (
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// remedies returns the control words that a run takes once it halts on n.
func (a *advance) remedies(n *node) []string {
	if n.Trouble.Outdated {
		return []string{"cancel"}
	}
	var words []string
	if a.afford(n) == nil && !n.Trouble.Spent {
		words = append(words, "retry")
	}
	if skipTarget(n) != nil {
		words = append(words, "skip")
	}
	if n.Trouble.State == run.Escalated {
		words = append(words, "cancel")
	}
	return words
}

// skipTarget returns what !skip passes over for a troubled step: the step, a
// parent that is skippable, or nil.
func skipTarget(troubled *node) *node {
	return first(troubled.lineage(), func(n *node) bool {
		return (n.def.Skippable || n == troubled && n.Status == run.StepInterrupted) && !n.def.HoldsApproval()
	})
}

// outlook judges whether another attempt could end otherwise. It could if the failure
// depends on the world or the clock, or once a person has made the fix. It is futile if
// all that it depends on is fixed for the run: its playbook, input and finished steps.
func (a *advance) outlook(n *node, f step.Failure) (fix string, futile bool) {
	c := n.Cursor
	heard := n.heard || c.Acts > 0 || c.Lost || n.waiting() || n.def.Waits && c.Stage == run.StageCheck
	reads := f.Reads
	if reads == nil || slices.ContainsFunc(reads, func(p eval.Path) bool { return p[0] == "output" }) {
		if heard {
			return "", false
		}
		reads = n.def.Paths
	} else if when, ok := n.def.When.(*eval.Expr); ok { // it could leave the step out
		reads = slices.Concat(reads, when.Reads())
	}
	if f.Spent || heard && len(n.def.Stops) > 1 { // another rule could stop it first
		return "", false
	}
	var things []string
	for _, path := range reads {
		if path[0] == "now" || slices.Equal(path, eval.Path{"ticket", "updated"}) {
			return "", false
		}
		if thing := a.changeable(n, path); thing != "" && !slices.Contains(things, thing) {
			things = append(things, thing)
		}
	}
	if things == nil {
		return "Trying it again would end the same way, and a corrected playbook applies only to a new run.", true
	}
	return a.line("First correct "+strict.Or(things)) + ".", false
}

// changeable names what a path reads, if a person can change that while the run stands.
func (a *advance) changeable(n *node, path eval.Path) string {
	key := path[1:]
	pinned := func(p pin) bool { return len(p.Path) <= len(key) && slices.Equal(p.Path, key[:len(p.Path)]) }
	switch {
	case path[0] == "secrets":
		return "the secret " + strings.Join(key, ".") + " in docket.yaml"
	case path[0] != "ticket", n.def.Until == "" && slices.ContainsFunc(a.pins(), pinned):
		return ""
	case len(key) == 0:
		return "the ticket"
	case key[0] == "fields" && len(key) > 1:
		return "the ticket's field " + key[1]
	case slices.Contains([]string{"id", "url", "creator", "created"}, key[0]):
		return ""
	}
	return "the ticket's " + key[0]
}
