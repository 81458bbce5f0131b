package playbooks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// StandIn returns a host for one run of the playbook on a simulated ticket.
func (p *Playbook) StandIn(g memory.Given, o memory.Options) *memory.Host {
	return memory.New(hosted{p}, g, o)
}

// hosted is a playbook as a stand-in needs it.
type hosted struct{ *Playbook }

func (p hosted) People() []string { return p.loaded.People }

func (p hosted) Open(o memory.Opening, s run.Scene) (run.Run, error) {
	triggers, err := p.listening(&o, s.Ticket)
	for _, t := range triggers {
		cause := Cause{ID: fmt.Sprintf("local%x", s.Now.UnixNano()), Number: 1, Trigger: t, Event: o.Event, Command: o.Command, Input: o.Input, DryRun: o.DryRun}
		r, why := p.Start(cause, s)
		if errors.Is(why, ErrNotMatched) {
			why = run.Refusal(fmt.Sprintf("%s did not start: the when or allow of its trigger on line %d does not hold.", p.Ref().Name, t.Pos.Line))
		}
		if why == nil {
			return r, nil
		} else if err == nil {
			err = why
		}
	}
	return run.Run{}, err
}

// listening returns the triggers that an opening concerns, or why there are none.
// After !run, it takes the playbook's name out of the command.
func (p hosted) listening(o *memory.Opening, ticket run.Ticket) ([]Trigger, error) {
	name, c := p.Ref().Name, &o.Command
	if c.Word == "run" && len(c.Args) > 0 && strings.EqualFold(c.Args[0].Value, name) {
		c.Args = c.Args[1:]
		return []Trigger{p.Manual()}, nil
	} else if o.Event.Type == run.OnCommand && c.Word == "" {
		o.Event.Text = cmp.Or(o.Event.Text, "!run "+name)
		return []Trigger{p.Manual()}, nil
	}
	triggers := slices.DeleteFunc(p.Triggers(), func(t Trigger) bool { return t.Word != c.Word || !t.fires(o.Event, ticket) })
	switch {
	case len(triggers) > 0:
		return triggers, nil
	case o.Event.Type != run.OnCommand:
		return nil, run.Refusal(fmt.Sprintf("No trigger of %s fires on this %s event.", name, o.Event.Type))
	}
	var ways []string
	for _, t := range p.Triggers() {
		if t.Type == run.OnCommand && t.Word != c.Word {
			ways = append(ways, c.Prefix+t.Word)
		}
	}
	return nil, run.Refusal(fmt.Sprintf("%s does not start %s here. Write %s.", c.Line, name, strict.Or(append(ways, c.Prefix+"run "+name))))
}

// fires reports whether an event is one that the trigger watches for.
func (t Trigger) fires(e run.Event, ticket run.Ticket) bool {
	in := func(lists []string, names ...string) bool {
		return len(lists) == 0 || slices.ContainsFunc(lists, func(list string) bool { return memory.Among(list, names...) })
	}
	at := func(columns []Column, status, kind string) bool {
		return len(columns) == 0 || slices.ContainsFunc(columns, func(c Column) bool {
			return c.Type == "" && memory.Among(c.Name, status) || c.Type != "" && c.Type == kind
		})
	}
	switch {
	case t.Type != e.Type, ticket.List != memory.AnyList && !in(t.Lists, ticket.List.ID, ticket.List.Name):
		return false
	case e.Type == run.OnMoved:
		return at(t.To, e.To, ticket.StatusType) && at(t.From, e.From, memory.TypeOf(e.From)) && in(t.ToList, e.ToList) && in(t.FromList, e.FromList)
	case e.Type == run.OnChat:
		return e.Chat.Name == "" || in(t.In, e.Chat.Name)
	case e.Type == run.OnUpdated:
		return t.Tag != "" && memory.Among(t.Tag, e.Tag) || len(t.Fields) > 0 && in(t.Fields, e.Fields...)
	}
	return true
}
