package host

import (
	"slices"

	"docket/playbooks/run"
)

// notYet refuses a command that would start a playbook which is about to be offered.
func (h *Host) notYet(c Command) error {
	named := slices.IndexFunc(c.Args, func(a run.Arg) bool { return a.Key == "" })
	for _, p := range h.env.Catalog.Coming() {
		byName := c.Word == ByName && named >= 0 && sameAs(c.Args[named].Value)(p.Ref().Name)
		if byName || len(matching(Offers(p), c.Event(run.OnCommand))) > 0 {
			return hint(".", "The playbook %s is new, and docket is still testing it, so nothing has started. "+
				"In a minute, type %s%s", p.Ref().Name, c.Typed(), c.Tail())
		}
	}
	return nil
}
