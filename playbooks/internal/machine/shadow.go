package machine

import (
	"encoding/json"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// A shadow run is a dry run that calls nobody, and that stores what each step which it
// leaves out would have done to the ticket.

// Changes returns all that some steps and their children can do to the ticket of a run.
func Changes(steps ...*Step) (all []run.Change) {
	for _, s := range steps {
		for _, e := range s.Edits {
			all = append(all, e.Possible...)
		}
		all = append(all, Changes(s.Children...)...)
	}
	return all
}

// foresee notes what a step would do to the ticket. Its error is one that a real run would meet.
func (a *advance) foresee(n *node) error {
	changes, err := a.changes(n)
	n.Would = nil
	if err != nil || len(changes) == 0 {
		return err
	}
	for i, c := range changes {
		changes[i].Name = a.redact(c.Name)
		if c.Value == nil {
			continue
		}
		if _, changes[i].Value, err = a.admit("what it would set", c.Value); err != nil {
			return err
		}
	}
	n.Would, err = json.Marshal(changes)
	return err
}

// changes gives no value to a change that depends on a step which was left out.
func (a *advance) changes(n *node) (all []run.Change, _ error) {
	if n.isParent() || a.undecided(n) {
		return unknown(Changes(n.def)), nil
	}
	for _, e := range n.def.Edits {
		changes := unknown(e.Possible)
		if !a.readsDescribed(n, e.Paths) {
			var err error
			if changes, err = e.Render(a.env(n)); err != nil {
				return nil, err
			}
		}
		all = append(all, changes...)
	}
	return all, nil
}

// undecided reports whether a step's when hangs on a step that was left out.
func (a *advance) undecided(n *node) bool {
	if when, ok := n.def.When.(*eval.Expr); ok {
		return when != nil && a.readsDescribed(n, when.Paths())
	}
	return n.def.When != nil && a.readsDescribed(n, []eval.Path{{"steps"}})
}

func (a *advance) readsDescribed(n *node, paths []eval.Path) bool {
	return slices.ContainsFunc(paths, func(p eval.Path) bool {
		ids := n.def.Reads
		if len(p) > 1 {
			ids = p[1:2]
		}
		return p[0] == "steps" && slices.ContainsFunc(ids, func(id string) bool { return a.find(n, id).wasDescribed() })
	})
}

// unknown returns one change without a value for each part that some changes are to.
func unknown(changes []run.Change) (all []run.Change) {
	for _, c := range changes {
		c = run.Change{Part: c.Part, Name: c.Name}
		if !slices.ContainsFunc(all, func(o run.Change) bool { return o.Part == c.Part && o.Name == c.Name }) {
			all = append(all, c)
		}
	}
	return all
}

// endUnattended ends a shadow run where another would wait for a person. Left open, it would
// be in the way of the playbook's next run on the ticket.
func (a *advance) endUnattended(h *run.Halt) {
	h.Reason = "it would have called a person: " + h.Reason
	a.end(run.Failed, h)
}
