package host

import (
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// mostNamed is how many of a group's people a refusal names.
const mostNamed = 8

// People names those whom an allow list lets in, each once.
func People(allow []string) string {
	if len(allow) == 0 {
		return "members of the workspace"
	}
	var labels []string
	for _, name := range allow {
		switch role, _ := run.Everyone(name); {
		case role == run.Member:
			name = "members of the workspace"
		case name == run.ChatGroup:
			name = "people in the chat"
		case strings.HasPrefix(name, "playbook:"), strings.HasPrefix(name, "agent:"):
			name = "the " + strings.Replace(name, ":", " ", 1)
		}
		if !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return strict.Or(labels)
}

// Only refuses a deed to somebody whom an allow list does not let in. It names the list's
// people and groups, and then who is in those. Named is a [run.Scene.Named].
func Only(allow []string, deed string, named func([]string) []run.Person) run.Refusal {
	if named == nil {
		named = func([]string) []run.Person { return nil }
	}
	inGroups := named(slices.DeleteFunc(slices.Clone(allow), run.NamesOne))
	var labels, members []string
	for _, name := range allow {
		switch found := named([]string{name}); {
		case !run.NamesOne(name) || len(found) != 1:
			labels = append(labels, name)
		case !slices.Contains(run.IDs(inGroups), found[0].ID):
			labels = append(labels, found[0].String())
		}
	}
	for _, p := range inGroups {
		if !slices.Contains(labels, p.String()) && !slices.Contains(members, p.String()) {
			members = append(members, p.String())
		}
	}
	refusal := fmt.Sprintf("Only %s may %s.", People(labels), deed)
	if len(members) > mostNamed {
		members = append(members[:mostNamed-1], fmt.Sprintf("one of %d more", len(members)-mostNamed+1))
	}
	if len(members) > 0 {
		refusal += " Ask " + strict.Or(members) + "."
	}
	return run.Refusal(refusal)
}
