package compare

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"docket/clickup"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// This file turns a ticket back into what a run may have found: ClickUp keeps no history, so
// that is the ticket of today without all that the playbook can set.

// starts returns the ways to start a run on a ticket, in the order in which to try them. A
// playbook that no event on a ticket starts is run by its name.
func (c *comparison) starts(s sample) (all []memory.Given) {
	watches := false
	for _, kind := range []run.EventType{run.OnCreated, run.OnMoved, run.OnUpdated, run.OnCommented} {
		for _, t := range c.Playbook.Triggers() {
			if t.Type != kind {
				continue
			}
			watches = true
			if list, ok := c.startList(s.task, t); ok {
				all = append(all, c.start(s, t, list))
			}
		}
	}
	if list, ok := c.startList(s.task, c.Playbook.Manual()); len(all) == 0 && (ok || !watches) {
		return []memory.Given{c.start(s, host.Trigger{}, list)}
	}
	return all
}

// givenFor returns the start that comes closest to that of a shadow run.
func (c *comparison) givenFor(s sample, r run.Run) memory.Given {
	for _, g := range c.starts(s) {
		if e := r.Cause(); g.Event.Type == e.Type && !e.Type.Typed() {
			g.Event.At, g.Event.Text = memory.Time(e.At), e.Text
			return g
		}
	}
	list, _ := c.startList(s.task, c.Playbook.Manual())
	g := c.start(s, host.Trigger{}, list)
	if !r.Confidential {
		_ = json.Unmarshal(r.Input, &g.Input) // Without it, a case says what is missing.
	}
	return g
}

// startList returns the list in which a trigger would have met a ticket, and whether there is one.
func (c *comparison) startList(t clickup.Task, trigger host.Trigger) (clickup.List, bool) {
	names, watched := trigger.ToList, c.reader.Lists()
	if len(names) == 0 {
		names = trigger.Lists
	}
	home := t.List
	if known := clickup.Fitting(watched, t.List.ID); len(known) > 0 {
		home = known[0]
	}
	moves := c.sets(run.PartList)
	if len(names) == 0 && moves { // The statuses of its own list would tell where it has ended up.
		return clickup.List{Statuses: append(slices.Clone(watched), home)[0].Statuses}, true
	}
	for _, l := range append([]clickup.List{home}, watched...) {
		there := l.ID == t.List.ID || slices.Contains(t.Locations, l.ID)
		if moves && host.Among(run.List{ID: l.ID, Name: l.Name}, names[0]) ||
			!moves && there && (len(names) == 0 || host.Among(run.List{ID: l.ID, Name: l.Name}, names...)) {
			return l, true
		}
	}
	return home, false
}

// start returns the event that a trigger waits for, on the ticket as it may have been then.
func (c *comparison) start(s sample, t host.Trigger, list clickup.List) (g memory.Given) {
	g.Ticket = c.hidden(s.ticket)
	g.Ticket.List, g.Ticket.Fields = memory.List{ID: list.ID, Name: list.Name}, c.shownFields(s)
	status := statusOf(list, append(slices.Clone(t.To), host.Column{Type: "open"})[0])
	g.Ticket.Status, g.Ticket.StatusType = status.Name, string(status.Type)
	if s.ticket.Creator.Role == run.Guest {
		g.Groups = map[string][]string{"guests": {g.Ticket.Creator}}
	}
	g.Event = memory.Event{Type: cmp.Or(t.Type, run.OnCommand), At: memory.Time(s.task.Created), Tag: t.Tag, Fields: t.Fields}
	if t.Type == run.OnMoved {
		g.Event.To = status.Name
	}
	if len(t.From) > 0 {
		g.Event.From = statusOf(list, t.From[0]).Name
	}
	if len(t.FromList) > 0 {
		g.Event.FromList = t.FromList[0]
	}
	return g
}

// statusOf returns the status of a list that a playbook means, or else makes one up.
func statusOf(list clickup.List, c host.Column) clickup.Status {
	status, ok := list.Status(c.Name)
	if c.Type != "" {
		status, ok = list.StatusOfType(clickup.StatusType(c.Type))
	}
	if !ok {
		return clickup.Status{Name: cmp.Or(c.Name, c.Type), Type: clickup.StatusType(cmp.Or(c.Type, memory.TypeOf(c.Name)))}
	}
	return status
}

// hidden returns a ticket without its list, its status, and all that the playbook can set.
func (c *comparison) hidden(t run.Ticket) memory.Ticket {
	h := memory.Ticket{ID: t.ID, CustomID: t.CustomID, Parent: t.Parent, Creator: nameOf(t.Creator), Start: timeOf(t.Start)}
	if !c.sets(run.PartTitle) {
		h.Title = t.Title
	}
	if !c.sets(run.PartDescription) {
		h.Description = t.Description
	}
	if !c.sets(run.PartPriority) {
		h.Priority = t.Priority
	}
	if !c.sets(run.PartDue) {
		h.Due = timeOf(t.Due)
	}
	if !c.sets(run.PartBlockedBy) && len(t.BlockedBy) > 0 {
		h.BlockedBy = t.BlockedBy
	}
	for _, tag := range t.Tags {
		if !c.mayAdd(run.PartTags, tag) {
			h.Tags = append(h.Tags, tag)
		}
	}
	for _, p := range t.Assignees {
		if !c.sets(run.PartAssignees) {
			h.Assignees = append(h.Assignees, nameOf(p))
		}
	}
	for _, l := range t.Checklists {
		list := memory.Checklist{Name: l.Name}
		for _, item := range l.Items {
			list.Items = append(list.Items, memory.Item{Name: item.Name, Checked: item.Checked && !c.mayAdd(run.PartChecked, item.Name, item.ID)})
		}
		h.Checklists = append(h.Checklists, list)
	}
	return h
}

// shownFields returns the custom fields of a ticket, with no value in those that the playbook can set.
func (c *comparison) shownFields(s sample) map[string]any {
	fields := map[string]any{}
	for name, value := range s.ticket.Fields {
		fields[name] = value
	}
	for _, p := range c.possible {
		for _, f := range s.task.Fields {
			if p.Part == run.PartField && (p.Name == "" || len(clickup.Fitting([]clickup.Field{f}, p.Name)) > 0) {
				fields[f.Name] = nil
				delete(fields, clickup.Label(f))
			}
		}
	}
	return fields
}

// mayAdd reports whether the playbook can add a thing that goes by some names to a part.
func (c *comparison) mayAdd(part run.Part, names ...string) bool {
	return slices.ContainsFunc(c.possible, func(p run.Change) bool {
		return p.Part == part && !p.Remove && (p.Value == nil || memory.Among(textOf(p), names...))
	})
}

// nameOf returns what the ticket in memory knows a person by.
func nameOf(p run.Person) string {
	if p.Role == run.Bot {
		return "clickbot"
	}
	return cmp.Or(p.Email, p.ID)
}

func timeOf(t *time.Time) memory.Time { return memory.Time(*cmp.Or(t, new(time.Time))) }
