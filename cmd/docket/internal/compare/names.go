package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// This file judges the parts that a step adds names to, such as tags. People put much there
// that the playbook is not about, so only the names that it chooses from count. A group is
// one name: it is enough that people have chosen one of its members.

// item is one thing that a part of a ticket has.
type item struct {
	label string
	is    func(name string) bool // reports whether a playbook's name stands for it
	that  string                 // the condition that the ticket in memory has it
}

func (c *comparison) items(part run.Part, t run.Ticket, known []run.Change) (all []item) {
	spelt := func(names ...string) func(string) bool {
		return func(name string) bool { return memory.Among(name, names...) }
	}
	switch part {
	case run.PartTags:
		for _, tag := range t.Tags {
			all = append(all, item{tag, spelt(tag), has(part, tag)})
		}
	case run.PartChecked:
		for _, list := range t.Checklists {
			for _, i := range list.Items {
				if i.Checked {
					all = append(all, item{i.Name, spelt(i.Name, i.ID), has(part, i.Name)})
				}
			}
		}
	case run.PartBlockedBy:
		for _, id := range t.BlockedBy {
			names := func(name string) bool { other, _ := clickup.TaskID(name); return other == id }
			all = append(all, item{id, names, has(part, id)})
		}
	default:
		for _, p := range t.Assignees {
			all = append(all, item{nameOf(p), func(name string) bool { return p.In([]string{name}) }, has(part, c.writtenAs(p, known))})
		}
	}
	return all
}

// writtenAs returns a person's id if the playbook or a group has that, and otherwise their address.
func (c *comparison) writtenAs(p run.Person, known []run.Change) string {
	inGroup := slices.Contains(slices.Concat(slices.Collect(maps.Values(c.config.Groups))...), p.ID)
	if inGroup || slices.ContainsFunc(known, func(c run.Change) bool { return textOf(c) == p.ID }) {
		return p.ID
	}
	return nameOf(p)
}

// has returns the condition that a part of the ticket in memory has a name.
func has(part run.Part, name string) string {
	switch part {
	case run.PartAssignees:
		return fmt.Sprintf("%q in map(ticket.assignees, .id)", strings.ToLower(name))
	case run.PartChecked:
		return fmt.Sprintf("any(ticket.checklists, any(.items, .checked && lower(.name) == %q))", strings.ToLower(name))
	case run.PartTags:
		name = strings.ToLower(name)
	}
	return fmt.Sprintf("%q in ticket.%s", name, part)
}

// namesIn returns the names that changes add and remove, one after the other.
func namesIn(changes []run.Change) (added, removed []string) {
	for _, change := range changes {
		name := textOf(change)
		if change.Part == run.PartTags {
			name = strings.ToLower(name)
		}
		same := func(other string) bool { return memory.Among(name, other) }
		added, removed = slices.DeleteFunc(added, same), slices.DeleteFunc(removed, same)
		if change.Remove {
			removed = append(removed, name)
		} else {
			added = append(added, name)
		}
	}
	return added, removed
}

func (c *comparison) judgeNames(part run.Part, s sample, changes, known []run.Change) (v verdict) {
	added, removed := namesIn(changes)
	choices, _ := namesIn(slices.DeleteFunc(slices.Clone(known), func(c run.Change) bool { return c.Remove || c.Value == nil }))
	mine := slices.Clone(added)
	if tag := strings.ToLower(s.given.Event.Tag); c.keeps(part, tag, removed) {
		mine, removed = append(mine, "still "+tag), append(removed, tag)
	}

	var theirs []string
	var strangers []item
	for _, i := range c.items(part, s.ticket, known) {
		chosen := slices.DeleteFunc(slices.Clone(added), func(name string) bool { return !i.is(name) })
		switch gone, choice := slices.IndexFunc(removed, i.is), slices.IndexFunc(choices, i.is); {
		case len(chosen) > 0:
			theirs, v.decided = append(theirs, chosen...), true
		case gone >= 0:
			theirs = append(theirs, "still "+removed[gone])
		case choice >= 0:
			theirs, v.decided = append(theirs, choices[choice]), true
		default:
			strangers = append(strangers, i)
			continue
		}
		v.that = append(v.that, i.that)
	}
	unmet := slices.DeleteFunc(slices.Clone(added), func(name string) bool { return slices.Contains(theirs, name) })
	if !v.decided && c.addsAny(part) { // Then what else people have put there is their choice.
		for _, i := range strangers {
			if !memory.Among(i.label, s.given.Event.Tag) {
				theirs, v.that, v.decided = append(theirs, i.label), append(v.that, i.that), true
			}
		}
	}
	for _, name := range slices.Concat(unmet, removed) {
		if part != run.PartAssignees && !slices.Contains(theirs, "still "+name) {
			v.that = append(v.that, "!("+has(part, name)+")")
		}
	}
	if part == run.PartAssignees && len(s.ticket.Assignees) == 0 {
		v.that = that("len(ticket.assignees) == 0")
	}
	v.playbook, v.people = sorted(mine), sorted(theirs)
	return v
}

// keeps reports whether a run leaves on the tag that has started it, which it could take off.
func (c *comparison) keeps(part run.Part, tag string, removed []string) bool {
	takesOff := func(p run.Change) bool { return p.Part == part && p.Remove && memory.Among(textOf(p), tag) }
	return part == run.PartTags && tag != "" && !memory.Among(tag, removed...) && slices.ContainsFunc(c.possible, takesOff)
}

// addsAny reports whether any name that a part has may be one that the playbook should have chosen.
func (c *comparison) addsAny(part run.Part) bool {
	return slices.ContainsFunc(c.possible, func(p run.Change) bool {
		return p.Part == part && !p.Remove && (p.Value == nil || part == run.PartAssignees)
	})
}

func sorted(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
