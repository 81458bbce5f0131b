package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/playbooks/run"
)

// directory says who people are, with no workspace to ask.
type directory struct {
	named  []string // by the playbook
	groups map[string][]string
}

func newDirectory(named []string, groups ...map[string][]string) directory {
	d := directory{named: named, groups: map[string][]string{}}
	for _, g := range groups {
		maps.Copy(d.groups, g)
	}
	return d
}

// find returns the person with a mail address, id or name. The empty name stands
// for somebody who is whoever the playbook asks for.
func (d directory) find(name string) run.Person {
	if name == "" {
		return run.Person{ID: "you", Name: "you", Email: "you@example.com", Role: run.Member, Groups: d.named}
	}
	p := run.Person{ID: strings.ToLower(name), Name: name, Role: run.Member}
	if strings.Contains(name, "@") {
		p.Email = name
	}
	switch {
	case p.ID == "clickbot":
		p.Role = run.Bot
	case strings.HasPrefix(name, "playbook:"), strings.HasPrefix(name, "agent:"):
		p.Role = run.Agent
	case d.lists("guests", p):
		p.Role = run.Guest
	}
	var groups []string
	for _, group := range slices.Concat(d.named, slices.Collect(maps.Keys(d.groups))) {
		_, defined := d.groups[group]
		_, builtIn := run.Everyone(group)
		if !builtIn && !run.NamesOne(group) && (d.lists(group, p) || !defined && p.Role == run.Member) {
			groups = append(groups, group)
		}
	}
	p.Groups = slices.Compact(slices.Sorted(slices.Values(groups)))
	return p
}

// inChat returns a person as they speak in the chat of a message, if there is one.
func (d directory) inChat(p run.Person, at run.Origin) run.Person {
	if _, taken := d.groups[run.ChatGroup]; !taken && at.Message != "" && p.IsHuman() {
		p.Chat = cmp.Or(at.Name, run.ChatGroup)
	}
	return p
}

// GuessedGroups returns the groups that the playbook names and nothing defines.
// Every member counts as being in them.
func (h *Host) GuessedGroups() []string {
	return h.people.find("a member whom no group lists").Groups
}

// knows reports whether a name that an expression gives stands for anybody. Where no group is
// defined, any name may be one.
func (h *Host) knows(name string) bool {
	d := h.people
	_, everyone := run.Everyone(name)
	if members, defined := d.groups[name]; defined && !everyone {
		return len(members) > 0
	}
	if everyone || run.NamesOne(name) || len(d.groups) == 0 || h.options.Speakers == nil {
		return true
	}
	own := h.Own()
	known := slices.Concat(d.named, h.options.Speakers(), run.IDs(own.Assignees),
		slices.Concat(slices.Collect(maps.Values(d.groups))...),
		[]string{own.Creator.ID, h.given.By, h.given.Event.By, d.find("").ID})
	return slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
}

func (d directory) lists(group string, p run.Person) bool {
	return len(d.groups[group]) > 0 && p.In(d.groups[group])
}

// approver returns somebody whose approval the run has yet to count.
func (d directory) approver(r run.Run) run.Person {
	p := d.find("")
	for _, w := range r.Waits() {
		if w.NotStarter || w.Count > 1 {
			p.ID = fmt.Sprint("approver ", len(w.Given)+1)
			p.Name = p.ID
		}
		for _, name := range w.Audience() {
			spent := slices.Contains(run.IDs(w.Given), name) || w.NotStarter && r.Event.By.In([]string{name})
			if !w.Admits(p, time.Time{}) && !spent {
				p = d.find(name)
				p.Name, p.Groups = run.Labels([]string{name}, w.People)[0], append(p.Groups, name)
			}
		}
	}
	return p
}

// known is expand for the names of which it is sure whom they stand for.
func (d directory) known(names []string) []run.Person {
	guessed := func(name string) bool {
		_, everyone := run.Everyone(name)
		return everyone || d.groups[name] == nil
	}
	people := d.expand(slices.DeleteFunc(slices.Clone(names), guessed))
	return slices.DeleteFunc(people, func(p run.Person) bool { return !p.IsHuman() || run.IsPattern(p.Name) })
}

// expand returns the people that names of people and groups stand for.
func (d directory) expand(names []string) []run.Person {
	var people []run.Person
	for _, name := range names {
		members, isGroup := d.groups[name]
		if !isGroup {
			members = []string{name}
		}
		for _, member := range members {
			people = append(people, d.find(member))
		}
	}
	return people
}
