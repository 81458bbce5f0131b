package check

import (
	"slices"
	"strings"
)

// gated checks that each call of a step behind an approval comes after that was given, in its
// own run and round. It goes by what people have typed, and not by what a record says of the step.
func (a *audit) gated(c *course, granted []*question) {
	for _, call := range slices.Concat(c.calls, c.looks) {
		r := c.at(call.Began)
		if r == nil || r.Epoch >= a.amnesia(c) || r.Run.DryRun && call.Harmless {
			continue
		}
		for _, gate := range a.playbook(r.Run.Playbook).gates(call.Step) {
			if !slices.ContainsFunc(granted, func(q *question) bool {
				return q.path == gate && q.given.Seq < call.Began.Seq && sameRound(q.asked, r, gate)
			}) {
				a.flag(Gated, call.Began, "%s began, and nobody who may had approved %s", call, gate)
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
