package config

import (
	texts "docket/internal/text"
	"docket/playbooks/run"
)

type gitSection struct {
	Committer text `yaml:"committer"`
}

func (l *loader) committer(written text) run.Committer {
	if !l.known(written.Pos) {
		return run.Committer{}
	}
	name, email, ok := texts.Mailbox(written.Value)
	if !ok {
		l.Faults.Errorf(written.Pos, `a committer is a name and a mail address, as in "Release Bot <bot@example.com>"`)
		return run.Committer{}
	}
	return run.Committer{Name: name, Email: email}
}
