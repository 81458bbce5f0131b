package check

import (
	"slices"
	"strings"
)

// gated checks that a step behind an approval acts only after that was given, in its own run and
// round. It goes by what people have typed, and not by what a record says of the approval.
func (a *audit) gated(c *course, granted []*question) {
	begins := func(r *Record, path string, at moment) {
		for _, gate := range a.playbook(r.Run.Playbook).gates(path) {
			if !slices.ContainsFunc(granted, func(q *question) bool {
				return q.path == gate && q.given.Seq <= at.Seq && sameRound(q.asked, r, gate)
			}) {
				a.flag(Gated, at, "%s of %s began, and nobody who may had approved %s", path, r.Run, gate)
			}
		}
	}
	for _, call := range slices.Concat(c.calls, c.looks) {
		if r := c.at(call.Began); r != nil && r.Epoch < a.amnesia(c) && (!r.Run.DryRun || !call.Harmless) {
			begins(r, call.Step, call.Began)
		}
	}
	for _, t := range a.transitions(c) { // No performer sees a change to a ticket.
		for _, s := range t.to.Run.Steps {
			spec := a.playbook(t.to.Run.Playbook).step(s.Path)
			if s.Effect != "" && spec != nil && spec.Ticket != nil && !t.to.Run.DryRun {
				begins(t.to, s.Path, t.to.Change.Moment)
			}
		}
	}
}

// gates returns the paths of the approvals that come before a step, or before one that holds
// it, and that have no condition.
func (p *playbook) gates(path string) (gates []string) {
	if p == nil || p.cleansUp(path) {
		return nil
	}
	steps, prefix, ordered := p.Steps, "", true
	for part := range strings.SplitSeq(path, ".") {
		id := itemIndex.ReplaceAllString(part, "")
		i := slices.IndexFunc(steps, func(s step) bool { return s.ID == id })
		if i < 0 {
			break
		}
		for _, earlier := range steps[:i] {
			if ordered && earlier.Approval != nil && earlier.When == nil {
				gates = append(gates, prefix+earlier.ID)
			}
		}
		// The steps of a parallel run side by side, but those of one item in their order.
		ordered = steps[i].Parallel == nil || id != part
		steps, prefix = p.children(&steps[i]), prefix+part+"."
	}
	return gates
}
