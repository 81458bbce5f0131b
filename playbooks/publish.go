package playbooks

// HasTests reports whether the playbook has test cases. One that [Unbundle] returns has none.
func (p *Playbook) HasTests() bool { return p.loaded.Tests.Len() > 0 }

// Confidential reports whether the data of the playbook's runs are kept off tickets.
func (p *Playbook) Confidential() bool { return p.loaded.Plan.Confidential }
