package machine

import (
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// The steps of a used playbook are the children of the step that uses it, in one lane. They
// see that playbook's input, vars and steps, and none of the caller's; the ticket, the event
// and the run are the same for both.

// Used is what a playbook brings along, besides its steps, to a step that uses it.
type Used struct {
	Title  string // its name and version
	Vars   map[string]any
	Folder run.Folder
	Output *Step // computes the output of the step that uses it; nil if there is none
}

func (n *node) uses() bool { return n != nil && n.def.Used != nil }

// caller returns the step whose used playbook n belongs to, or nil for the run's own.
func (n *node) caller() *node { return first(n.parent.lineage(), (*node).uses) }

// own returns the input or the vars of the playbook that a step uses.
func (n *node) own(name string) (any, bool) {
	if name == "vars" {
		return n.def.Used.Vars, n.def.Used.Vars != nil
	}
	input, err := eval.Decode(n.Memo)
	return input, err == nil
}

// folder returns the folder of the playbook that a step belongs to.
func (a *advance) folder(n *node) run.Folder {
	if caller := n.caller(); caller != nil {
		return caller.def.Used.Folder
	}
	return a.plan.Folder
}

// inWorkspace reports whether a step's scripts start in the run's checkout. Those of a used
// playbook that has files start among these, as they do when it runs by itself.
func (a *advance) inWorkspace(n *node) bool {
	hasFiles := func(n *node) bool { return n.uses() && len(n.def.Used.Folder.Files) > 0 }
	return a.plan.Workspace != nil && first(n.parent.lineage(), hasFiles) == nil
}

// handOver fixes the input of a used playbook, and notes both for the card. Later attempts
// keep the input, since finished children have acted on it.
func (a *advance) handOver(n *node) {
	if len(n.Memo) == 0 {
		move, err := n.def.Kind.Next(a.call(n, nil))
		if err == nil {
			err = a.remember(n, move.Memo)
		}
		if err != nil {
			a.fail(n, err)
			return
		}
	}
	n.Note = n.def.Used.Title
	if input, _ := n.own("input"); !a.run.Confidential && a.summary(input) != "" {
		n.Note = a.line(n.Note + " with " + a.summary(input))
	}
}

// usedOutput computes the output of the playbook that a step uses.
func (a *advance) usedOutput(n *node) (any, error) {
	def := n.def.Used.Output
	if def == nil {
		return nil, nil
	}
	move, err := def.Kind.Next(a.call(&node{def: def, parent: n}, nil))
	return move.Output, err
}

// endEarly ends a used playbook, and not the run, if a stop rule in it says succeeded. It
// reports whether it has. The step has an output only if that can be computed all the same.
func (a *advance) endEarly(n *node, stopped []*node) bool {
	fails := func(child *node) bool { return child.Trouble.State != run.Succeeded }
	if !n.uses() || len(stopped) == 0 || slices.ContainsFunc(stopped, fails) {
		return false
	}
	for _, child := range stopped {
		child.Note = a.line(strings.TrimPrefix(child.Note+" · ended early: "+child.Trouble.Reason, " · "))
		child.Trouble = nil
	}
	a.skipRest(n.lanes[0])
	output, err := a.usedOutput(n)
	if err != nil {
		output = nil
	}
	if err := a.acted(n, output); err != nil {
		a.fail(n, err)
	}
	return true
}
