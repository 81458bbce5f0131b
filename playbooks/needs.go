package playbooks

import (
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
)

// Need is a model or a tool that a playbook names.
type Need = step.Need

// Needs returns the models and tools that the playbook names. Whether they exist
// can only be learnt from their providers and servers.
func (p *Playbook) Needs() []Need {
	return needs(p.loaded.Plan.AllSteps())
}

func needs(steps []*machine.Step) (all []Need) {
	for _, s := range steps {
		all = append(append(all, s.Needs...), needs(s.Children)...)
	}
	return all
}
