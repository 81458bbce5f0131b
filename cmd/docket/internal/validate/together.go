package validate

import (
	"slices"

	"docket/clickup"
	"docket/internal/warning"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// together finds what is wrong with the playbooks as a set, on this machine.
func (c *checker) together() {
	loaded := slices.DeleteFunc(slices.Clone(c.Playbooks), func(f File) bool { return f.Playbook == nil })
	var all []*playbooks.Playbook
	for _, f := range loaded {
		all = append(all, f.Playbook)
	}
	loaded = slices.DeleteFunc(loaded, func(f File) bool { return f.Playbook.KeptForUse(all) })
	for i, f := range loaded {
		for _, earlier := range loaded[:i] {
			c.clash(f, earlier)
		}
	}
	if len(loaded) == 0 {
		return
	}
	if _, err := playbooks.Sandbox(); err != nil {
		c.Faults.Warn(warning.NoSandbox, strict.Pos{File: "docket"},
			"this machine has no sandbox, so here read-only is not enforced and steps can read the config: %v", err)
	}
}

func (c *checker) clash(f, earlier File) {
	if name := f.Playbook.Ref().Name; name == earlier.Playbook.Ref().Name {
		c.Faults.Errorf(strict.Pos{File: f.Path, Line: 1, Col: 1}, "%s is also named %q; rename one of the two playbooks", earlier.Path, name)
		return
	}
	for _, t := range f.Playbook.Triggers() {
		for _, other := range earlier.Playbook.Triggers() {
			if t.Type == run.OnCommand && other.Type == run.OnCommand && t.Word == other.Word && overlap(t.Lists, other.Lists) {
				c.Faults.Errorf(t.Pos, "the word %q is also used at %s; change one, or give the two triggers different lists", t.Word, other.Pos)
			}
		}
	}
}

// overlap reports whether two triggers watch the same list. None means all.
func overlap(a, b []string) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return clickup.Fold(x) == clickup.Fold(y) })
	})
}
