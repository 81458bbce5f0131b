package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// What stands for a value where there is none.
const (
	none      = "(none)"
	undecided = "(undecided)"
	failed    = "(failed)"
)

// field is a part of a ticket that gets a verdict of its own.
type field struct {
	part run.Part
	name string // of a custom field
}

func fieldOf(c run.Change) field {
	if c.Part == run.PartStatusType {
		return field{part: run.PartStatus}
	}
	return field{c.Part, c.Name}
}

func (f field) is(other field) bool { return f.part == other.part && memory.Among(f.name, other.name) }
func (f field) String() string      { return cmp.Or(f.name, string(f.part)) }

// verdict holds a run against people, in one field of one ticket.
type verdict struct {
	field
	playbook, people string // they agree if these are the same

	unknowable bool     // the ticket no longer shows what people had chosen
	decided    bool     // it shows that they have chosen anything
	that       []string // the conditions under which a test case has their result
}

func (v verdict) differs() bool { return !v.unknowable && v.playbook != v.people }

// choices returns all that the playbook can do, and each other thing that a run would have done.
func (c *comparison) choices() []run.Change {
	all, seen := slices.Clone(c.possible), map[string]bool{}
	for _, s := range c.samples {
		for _, change := range s.changes {
			if key := fmt.Sprint(change); !seen[key] {
				all, seen[key] = append(all, change), true
			}
		}
	}
	return all
}

// fieldsOf returns those that the playbook sets, in its order.
func fieldsOf(changes []run.Change) (all []field) {
	for _, change := range changes {
		if f := fieldOf(change); f != (field{part: run.PartField}) && !slices.ContainsFunc(all, f.is) {
			all = append(all, f)
		}
	}
	return all
}

// judge returns a verdict for each field. known is what the playbook is known to choose from.
func (c *comparison) judge(s sample, known []run.Change) (all []verdict) {
	for _, f := range fieldsOf(known) {
		other := func(change run.Change) bool {
			return !f.is(fieldOf(change)) && fieldOf(change) != field{part: f.part}
		}
		changes := slices.DeleteFunc(slices.Clone(s.changes), other)
		open := s.calls || slices.ContainsFunc(changes, func(c run.Change) bool { return c.Value == nil })
		if open || s.failed {
			changes = nil
		}
		v := c.judgeField(f, s, changes, slices.DeleteFunc(slices.Clone(known), other))
		v.field, v.playbook, v.people = f, cmp.Or(v.playbook, none), cmp.Or(v.people, none)
		if s.failed && !s.calls {
			v.playbook = failed
		} else if open {
			v.playbook = undecided
		}
		if v.unknowable && (open || s.failed) { // No choice is a difference, whatever people chose.
			v.unknowable, v.that = false, nil
		}
		all = append(all, v)
	}
	return all
}

func (c *comparison) judgeField(f field, s sample, changes, known []run.Change) verdict {
	var last run.Change
	if len(changes) > 0 {
		last = changes[len(changes)-1]
	}
	switch t, mine := s.ticket, textOf(last); f.part {
	case run.PartTitle:
		return judgeText("title", last, t.Title)
	case run.PartDescription:
		return judgeText("description", last, t.Description)
	case run.PartPriority:
		return verdict{playbook: mine, people: t.Priority, decided: t.Priority != "", that: that("ticket.priority == %q", t.Priority)}
	case run.PartDue:
		return c.judgeDue(mine, t.Due)
	case run.PartStatus:
		return c.judgeStatus(s, last, known)
	case run.PartList:
		return c.judgeList(s, mine, known)
	case run.PartField:
		return c.judgeCustom(s, f.name, last.Value)
	case run.PartTags, run.PartAssignees, run.PartChecked, run.PartBlockedBy:
		return c.judgeNames(f.part, s, changes, known)
	}
	return verdict{unknowable: true}
}

func that(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

// judgeText cannot tell whether people have left a text as it was.
func judgeText(key string, change run.Change, theirs string) verdict {
	v := verdict{playbook: strings.TrimSpace(textOf(change)), people: strings.TrimSpace(theirs), unknowable: change.Value == nil}
	v.decided, v.that = v.playbook == v.people, that("trim(ticket.%s) == %q", key, v.people)
	return v
}

func (c *comparison) judgeDue(mine string, theirs *time.Time) verdict {
	if theirs == nil {
		return verdict{playbook: c.day(mine), that: that("ticket.due == nil")}
	}
	day := theirs.Format(time.DateOnly)
	return verdict{playbook: c.day(mine), people: day, decided: true, that: that(`(ticket.due ?? "") startsWith %q`, day)}
}

// day returns the day of a date: nobody expects people to have chosen the same hour.
func (c *comparison) day(date string) string {
	if t, ok := run.ParseDate(date, c.config.Timezone); ok {
		return t.In(c.config.Timezone).Format(time.DateOnly)
	}
	return date
}

const unchanged = "(unchanged)"

// judgeStatus knows only a ticket's last status. Of one that is done, that says nothing
// about those before it. A run that sets none has missed it if the playbook has it by name.
func (c *comparison) judgeStatus(s sample, change run.Change, known []run.Change) verdict {
	theirs, list := s.task.Status, s.task.List
	if watched := clickup.Fitting(c.reader.Lists(), list.ID); len(watched) > 0 {
		list = watched[0]
	}
	var mine clickup.Status
	if change.Part == run.PartStatusType {
		mine = statusOf(list, host.Column{Type: textOf(change)})
	} else if change.Value != nil {
		mine = statusOf(list, host.Column{Name: textOf(change)})
	}
	over := func(s clickup.Status) bool { return s.Type == clickup.StatusDone || s.Type == clickup.StatusClosed }
	missed := change.Value == nil && theirs.Type == clickup.StatusDone && slices.ContainsFunc(known,
		func(c run.Change) bool { return c.Part == run.PartStatus && memory.Among(textOf(c), theirs.Name) })
	v := verdict{
		playbook: cmp.Or(mine.Name, unchanged), people: theirs.Name, unknowable: over(theirs) && !over(mine) && !missed,
		decided: !memory.Among(theirs.Name, s.given.Ticket.Status),
		that:    that("lower(ticket.status) == %q", strings.ToLower(theirs.Name)),
	}
	switch {
	case memory.Among(mine.Name, theirs.Name), change.Part == run.PartStatusType && mine.Type == theirs.Type:
		v.playbook = v.people
	case !v.decided:
		v.people = unchanged
	}
	if over(theirs) && slices.ContainsFunc(known, func(c run.Change) bool { return c.Part == run.PartStatusType }) {
		v.that[0] += fmt.Sprintf(" || ticket.statusType == %q", theirs.Type)
	}
	return v
}

// judgeList takes a ticket to be unmoved if it is where runs start, or else where none would put it.
func (c *comparison) judgeList(s sample, mine string, known []run.Change) verdict {
	theirs, start := s.ticket.List, s.given.Ticket.List
	leadsThere := func(c run.Change) bool { return c.Value == nil || host.Among(theirs, textOf(c)) }
	v := verdict{
		playbook: cmp.Or(mine, unchanged), people: theirs.Name,
		decided: start.ID != theirs.ID && (start.ID != "" || slices.ContainsFunc(known, leadsThere)),
		that:    that("lower(ticket.list.name) in [%q, %q]", strings.ToLower(theirs.Name), theirs.ID),
	}
	switch watched := clickup.Fitting(c.reader.Lists(), mine); {
	case host.Among(theirs, mine):
		v.playbook = v.people
		return v
	case mine != "" && len(watched) > 0:
		v.playbook = watched[0].Name
	}
	if !v.decided {
		v.people, v.that = unchanged, that("ticket.list.id == %q", cmp.Or(start.ID, memory.AnyList.ID))
	}
	return v
}
