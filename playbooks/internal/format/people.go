package format

import (
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// onePerson matches what can be somebody's id or address, or a pattern for addresses.
var onePerson = lazy.Regexp(`^(\d+|[^@\s,;:<>]+@[^@\s,;:<>?\[{]+|(playbook|agent):[^\s*?,]+)$`)

// people checks that each name stands for someone.
func (b *builder) people(names []strict.At[string]) {
	for _, name := range names {
		if b.meansChat(name.Value) {
			continue
		}
		b.named.Groups = append(b.named.Groups, name.Value)
		_, everyone := run.Everyone(name.Value)
		switch {
		case strings.HasPrefix(name.Value, "@"):
			b.faults.Errorf(name.Pos, "anyone can choose their display name, so it names nobody; "+
				"use a group, a mail address or a user id")
		case run.NamesOne(name.Value) && !onePerson.MatchString(name.Value):
			b.faults.Warn(warning.NamesNobody, name.Pos, "%q names nobody; write each mail address, playbook or agent alone "+
				`and in full, as in [ana@example.com, "*@example.org", playbook:release]`, name.Value)
		case everyone || run.NamesOne(name.Value):
		case b.names == nil:
			b.faults.Warn(warning.NoConfig, name.Pos, "there is no config in which to look up the group %q", name.Value)
		case !slices.Contains(b.names.Groups, name.Value):
			known := append(slices.Sorted(slices.Values(b.names.Groups)), "members", "a mail address")
			b.faults.Errorf(name.Pos, "there is no group %q under groups in docket.yaml%s",
				name.Value, strict.Suggest(name.Value, known))
		}
	}
}

// meansChat reports whether a name stands for whoever is in the run's chat. A group of that
// name in config comes first.
func (b *builder) meansChat(name string) bool {
	defined := b.names != nil && slices.Contains(b.names.Groups, name)
	return name == run.ChatGroup && !defined && b.trigger(run.OnChat) != nil
}
