package playbooks

import (
	"docket/playbooks/internal/grant"
	"docket/playbooks/run"
)

// Budget returns the most that the steps of one run may use. A Cost of 0 is no limit.
func (p *Playbook) Budget() run.Usage {
	b := p.loaded.Plan.Budget
	return run.Usage{Calls: b.Steps, ToolCalls: b.ToolCalls, Tokens: b.Tokens, Cost: b.Cost}.AtLeast(run.Usage{})
}

// Unpriced returns why no limit on cost can hold for the playbook's models, or nil.
func (p *Playbook) Unpriced(s run.Services) error {
	for _, need := range p.Needs() {
		provider, err := grant.Provider(s, need.Provider, run.Public)
		if need.Provider == "" || err != nil { // The step will say what is wrong.
			continue
		}
		if _, err := grant.Price(provider, need.Name, true); err != nil {
			return err
		}
	}
	return nil
}
