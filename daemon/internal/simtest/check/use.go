package check

import "strings"

// use is what the checker reads of a step that uses another playbook.
type use struct{ Playbook, Version string }

// children returns the steps below s: those of a parallel or a repeat, or of the playbook that it uses.
func (p *playbook) children(s *step) []step {
	switch {
	case s.Parallel != nil:
		return s.Parallel.Steps
	case s.Repeat != nil:
		return s.Repeat.Steps
	case s.Use != nil:
		if used := p.others(Ref{Name: s.Use.Playbook, Version: s.Use.Version}); used != nil {
			return used.Steps
		}
	}
	return nil
}

// usedOrder checks that the steps of a used playbook or a repeat run in their order.
func (a *audit) usedOrder(call *Call, r *Record) {
	p := a.playbook(r.Run.Playbook)
	cut := strings.LastIndex(call.Step, ".")
	parent := call.Step[:max(cut, 0)]
	caller := p.step(parent)
	if caller == nil || caller.Use == nil && caller.Repeat == nil {
		return
	}
	for _, earlier := range p.children(caller) {
		path := parent + "." + earlier.ID
		if path == call.Step {
			return
		}
		if status := r.Run.Step(path).Status; !earlier.letsPass(status) {
			a.flag(NoGuess, call.Began, "%s began while %s was %s", call, path, status)
		}
	}
}

// letsPass reports whether the steps after s may run while it has some status.
func (s step) letsPass(status string) bool {
	return status == "succeeded" || status == "skipped" || status == "failed" && s.ContinueOnError
}
