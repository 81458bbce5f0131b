package playbooks

import (
	"slices"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Shadow reports whether the playbook has mode: shadow.
func (p *Playbook) Shadow() bool { return p.loaded.Plan.Shadow }

// InShadow returns the playbook as it would be with mode: shadow.
func (p *Playbook) InShadow() *Playbook {
	other, loaded := *p, *p.loaded
	other.loaded, loaded.Plan.Shadow = &loaded, true
	return &other
}

// Changes returns all that a run which does not fail can do to its own ticket. A change
// without a value stands for any.
func (p *Playbook) Changes() []run.Change {
	plan := p.loaded.Plan
	return machine.Changes(slices.Concat(plan.Steps, plan.Finally.Steps)...)
}

// CaseNeeds is what a test case must give a playbook, whichever way its run goes.
type CaseNeeds = cases.Needs

// CaseNeeds returns those of the playbook.
func (p *Playbook) CaseNeeds() CaseNeeds { return cases.NeedsOf(&p.loaded.Plan) }
