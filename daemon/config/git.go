package config

import (
	"regexp"

	"docket/playbooks/run"
)

type gitSection struct {
	Committer text `yaml:"committer"`
}

// committerSyntax is git's and not that of mail, which has no place for dependabot[bot].
var committerSyntax = regexp.MustCompile(
	`^\s*"?([^<>"\\\p{Cc}]*[\pL\pN][^<>"\\\p{Cc}]*?)"? *<([^<>"\\\s\p{Cc}]+@[^<>"\\\s\p{Cc}]+)>\s*$`)

func (l *loader) committer(written text) run.Committer {
	if !l.known(written.Pos) {
		return run.Committer{}
	}
	m := committerSyntax.FindStringSubmatch(written.Value)
	if m == nil {
		l.Faults.Errorf(written.Pos, `a committer is a name and a mail address, as in "Release Bot <bot@example.com>"`)
		return run.Committer{}
	}
	return run.Committer{Name: m[1], Email: m[2]}
}
