package playbooks

import (
	"docket/playbooks/host/memory"
)

// StandIn returns a host for one run of the playbook on a simulated ticket.
func (p *Playbook) StandIn(g memory.Given, o memory.Options) *memory.Host {
	return memory.New(hosted{p}, g, o)
}

// hosted is a playbook as the ticket in memory needs it.
type hosted struct{ *Playbook }

func (p hosted) People() []string { return p.loaded.People }
