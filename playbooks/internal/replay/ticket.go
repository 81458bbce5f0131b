package replay

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// values is parts of a ticket, by the keys of [run.Ticket].
type values map[string]run.JSON

// with returns v with other values laid over it, field by field.
func (v values) with(other values) values {
	if len(other) == 0 {
		return v
	}
	all := values{}
	maps.Copy(all, v)
	maps.Copy(all, other)
	if v["fields"] != nil && other["fields"] != nil {
		fields := values{}
		_ = json.Unmarshal(v["fields"], &fields) // Both were encoded from objects.
		_ = json.Unmarshal(other["fields"], &fields)
		all["fields"] = eval.Encode(fields)
	}
	return all
}

// standing returns the values of a ticket with a status.
func standing(status, kind string) values {
	return values{"status": eval.Encode(status), "statusType": eval.Encode(cmp.Or(kind, memory.TypeOf(status)))}
}

// moment is when a ticket changes: during an attempt at a step, counted from 0.
type moment struct {
	path    string
	attempt int
}

// The moments before the run starts, and when it has nothing else to do.
var atStart, atEnd = moment{}, moment{attempt: 1}

// exact reports whether the run has stored all that a playbook reads of its ticket.
func (s *source) exact(next *machine.Plan) bool {
	stored := machine.TicketReads{{"id"}, {"url"}, {"created"}, {"creator"}} // These never change.
	if len(s.history.Ticket) > 0 {
		stored = append(stored, s.own.Plan().TicketReads()...)
		for _, key := range machine.Position {
			stored = append(stored, eval.Path{key})
		}
	}
	return !slices.ContainsFunc(next.TicketReads(), func(p eval.Path) bool { return !stored.Covers(p...) })
}

// now returns parts of the ticket as it is now.
func (s *source) now(reads machine.TicketReads) values {
	ticket, _ := eval.ValueOf(s.Ticket) // Its fields were read as JSON.
	return reads.Of(ticket)
}

// ticketOver returns the ticket at the run's start, and how it has changed from then on.
func (s *source) ticketOver(attempts map[string][]run.Step, g guess) (start values, changes map[moment]values) {
	reads := machine.TicketReads{{}}
	if s.printed {
		reads = append(machine.TicketReads{{"id"}, {"title"}}, s.reads...)
	}
	start, changes = s.now(reads), map[moment]values{}
	if sights := s.history.Sights(); len(sights) > 0 {
		start = start.with(sights[0].Values)
		seen := start
		for _, sight := range sights[1:] {
			news, at := values(sight.Values), s.momentOf(sight.At, attempts, g)
			if at == atEnd && sight.At.After(s.cancelled()) && !s.cancelled().IsZero() {
				continue // It must not undo what has cancelled the run.
			}
			if seen = seen.with(news); news["status"] != nil {
				news["statusType"] = seen["statusType"]
			}
			changes[at] = changes[at].with(news)
		}
	} else {
		start = start.with(s.atEvent()).with(s.pinned())
		s.assumeChanges(attempts, changes)
	}
	for _, c := range g.changes {
		changes[c.at] = changes[c.at].with(c.values)
	}
	return start.with(changes[atStart]), changes
}

// momentOf returns the first attempt to end after the run has seen a change. What it sees
// after a ticket step is mostly that step's own doing, which another version need not share.
func (s *source) momentOf(seen time.Time, attempts map[string][]run.Step, g guess) moment {
	first, ended := atEnd, time.Time{}
	late, cancels := slices.ContainsFunc(g.late, seen.Equal), seen.Equal(s.cancelled())
	for _, path := range slices.Sorted(maps.Keys(attempts)) {
		def := s.own.Step(path)
		_, onTickets := def.Kind.(*tickets.Step)
		lasts := cases.Acts(def) || def.Waits || len(outsideChecks(def)) > 0
		if !lasts || onTickets && !def.ReadOnly && !g.eager {
			continue
		}
		for i, a := range attempts[path] {
			switch before := a.Started.Before(seen); {
			case unfinished(a), a.Ended.Before(seen), late && before, cancels && !before:
			case first == atEnd || a.Ended.Before(ended):
				first, ended = moment{path, i}, a.Ended
			}
		}
	}
	return first
}

// cancelled returns when the run was cancelled, or zero.
func (s *source) cancelled() time.Time {
	switch r := s.Run; {
	case r.Ending.State == run.Cancelled:
		return r.Ending.At
	case r.State == run.Cancelled && r.Halt != nil:
		return r.Halt.At
	}
	return time.Time{}
}

// atEvent returns where the run's event has put the ticket.
func (s *source) atEvent() values {
	v := values{}
	if e := s.Run.Cause(); e.Type == run.OnMoved {
		if e.To != "" && !memory.Among(e.To, s.Ticket.Status) {
			v = standing(e.To, "")
		}
		if e.ToList != "" && !memory.Among(e.ToList, s.Ticket.List.Name) {
			v["list"] = eval.Encode(run.List{Name: e.ToList})
		}
	}
	return v
}

// pinned returns the values that the run's approvals have shown.
func (s *source) pinned() (v values) {
	var pins []struct {
		Path  eval.Path
		Value run.JSON
	}
	_ = json.Unmarshal(s.Run.Pinned, &pins) // Most runs have none.
	for _, p := range pins {
		switch {
		case p.Value == nil:
		case len(p.Path) == 1 && !slices.Contains(machine.Position, p.Path[0]):
			v = v.with(values{p.Path[0]: p.Value})
		case len(p.Path) == 2 && p.Path[0] == "fields":
			v = v.with(values{"fields": eval.Encode(values{p.Path[1]: p.Value})})
		}
	}
	return v
}

// assumeChanges takes it that what has ended a wait or the run is still on the ticket.
func (s *source) assumeChanges(attempts map[string][]run.Step, changes map[moment]values) {
	for path, list := range attempts {
		def := s.own.Step(path)
		for i := 0; i < len(list) && def.Until != ""; i++ {
			changes[moment{path, i}] = s.now(machine.TicketReadsOf(def.Paths))
		}
	}
	if when := s.own.Plan().CancelWhen; when != nil {
		changes[atEnd] = s.now(machine.TicketReadsOf(when.Paths()))
	}
}

// describe returns values as a test case gives them, or nil if there are none.
func (s *source) describe(v values, cast *cast) *memory.Ticket {
	if len(v) == 0 {
		return nil
	}
	var t run.Ticket
	_ = json.Unmarshal(eval.Encode(v), &t) // A guess of the wrong type is left out.
	date := func(at *time.Time) memory.Time { return memory.Time(*cmp.Or(at, new(time.Time))) }
	d := &memory.Ticket{
		ID: t.ID, Title: s.text(t.Title), Description: s.text(t.Description), Status: s.text(t.Status),
		StatusType: t.StatusType, List: memory.List{ID: t.List.ID, Name: s.text(t.List.Name)},
		Parent: t.Parent, Priority: t.Priority, CustomID: t.CustomID, BlockedBy: t.BlockedBy,
		Created: date(&t.Created), Start: date(t.Start), Due: date(t.Due),
		Tags: each(t.Tags, s.text), Assignees: each(t.Assignees, cast.member),
	}
	if t.Creator.ID != "" {
		d.Creator = cast.member(t.Creator)
	}
	d.Checklists = each(t.Checklists, func(l run.Checklist) memory.Checklist {
		return memory.Checklist{Name: s.text(l.Name), Items: each(l.Items, func(i run.ChecklistItem) memory.Item {
			return memory.Item{Name: s.text(i.Name), Checked: i.Checked}
		})}
	})
	for name, value := range t.Fields {
		if d.Fields == nil {
			d.Fields = map[string]any{}
		}
		d.Fields[name], _ = eval.Decode(s.value(value))
	}
	return d
}

// each converts the items of a list. Nil stays nil, which to a ticket means no change.
func each[A, B any](list []A, convert func(A) B) []B {
	if list == nil {
		return nil
	}
	all := make([]B, len(list))
	for i, item := range list {
		all[i] = convert(item)
	}
	return all
}
