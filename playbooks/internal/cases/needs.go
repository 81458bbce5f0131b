package cases

import (
	"maps"
	"slices"

	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
)

// Needs is what a case must give a playbook, whichever way its run goes.
type Needs struct {
	Readers, Writers []string // the steps that need a mock, by their shortest names
	Approvals        int
	Comments         bool // a step may read the ticket's comments
}

// NeedsOf returns the needs of a plan.
func NeedsOf(plan *machine.Plan) (n Needs) {
	d := newDirectory(plan.AllSteps())
	for _, pattern := range slices.Sorted(maps.Keys(d.steps)) {
		s := d.steps[pattern]
		outside := acts(s)
		switch kind := s.Kind.(type) {
		case *tickets.Step:
			outside, n.Comments = false, n.Comments || kind.Comments != nil
		case *kinds.Model:
			n.Comments = n.Comments || len(kind.Tools) > 0
		case *kinds.Approval:
			n.Approvals += max(kind.Count.Value, 1)
		}
		switch {
		case !outside && countOutside(s.Checks) == 0:
		case outside && s.ReadOnly && !s.Waits:
			n.Readers = append(n.Readers, d.shortName(pattern))
		default:
			n.Writers = append(n.Writers, d.shortName(pattern))
		}
	}
	return n
}
