package playbooks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/playbooks/host"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/format"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
	"docket/playbooks/strict"
)

// Forever is the CatchUp of a trigger whose missed firing always runs.
const Forever = format.Forever

// Trigger is one way to start a playbook.
type Trigger = host.Trigger

// Column is a status, by its name or by its type.
type Column = host.Column

// Triggers returns the playbook's triggers in their order.
func (p *Playbook) Triggers() []Trigger {
	triggers := make([]Trigger, len(p.loaded.Triggers))
	for i := range triggers {
		triggers[i] = p.trigger(i)
	}
	return triggers
}

func (p *Playbook) trigger(index int) Trigger {
	d := &p.loaded.Triggers[index]
	t := Trigger{
		Type: d.Type, Index: index, Pos: d.Pos(), Lists: d.Lists, Word: d.Word.Value, Allow: strict.Values(d.Allow),
		To: d.To, From: d.From, ToList: d.ToList, FromList: d.FromList, Fields: d.Fields, Tag: d.Tag,
		Called: d.Called(),
		In:     strict.Values(d.In), List: d.List, Ticket: d.Ticket, Schedule: d.Schedule.Value, Timezone: d.Timezone.Value,
	}
	t.Bare, t.NoCard = d.Bare, d.Card != nil && !*d.Card
	if d.Type.Typed() {
		t.Usage = d.Params().Usage(p.loaded.Input.Type(), d.Fixed())
	}
	if d.Schedule.Value != "" {
		t.Overlap, t.CatchUp = d.Overlap, time.Duration(d.CatchUp)
	}
	return t
}

// HasRounds reports whether the playbook has a repeat.
func (p *Playbook) HasRounds() bool {
	return slices.ContainsFunc(p.loaded.Plan.AllSteps(), (*machine.Step).HasRounds)
}

// Manual returns the trigger that !run uses: the playbook's first command, or
// else one without a word, for those who may start it in a chat or for any member.
func (p *Playbook) Manual() Trigger {
	if i := slices.IndexFunc(p.loaded.Triggers, func(t format.Trigger) bool { return t.Type == run.OnCommand }); i >= 0 {
		return p.trigger(i)
	}
	if i := slices.IndexFunc(p.loaded.Triggers, func(t format.Trigger) bool { return t.Type == run.OnChat }); i >= 0 {
		t := p.trigger(i)
		return Trigger{Type: run.OnCommand, Index: i, Allow: t.Allow, Usage: t.Usage}
	}
	return Trigger{Type: run.OnCommand, Index: -1, Usage: eval.Params{}.Usage(p.loaded.Input.Type(), nil)}
}

func (p *Playbook) declared(t Trigger) *format.Trigger {
	if t.Index < 0 || t.Index >= len(p.loaded.Triggers) {
		return new(format.Trigger)
	}
	return &p.loaded.Triggers[t.Index]
}

// Title returns the title of the ticket that a cron trigger creates when it
// fires at the given time.
func (p *Playbook) Title(t Trigger, at time.Time) string {
	return p.TitleFor(t, run.Event{Type: run.OnCron, At: at})
}

// TitleFor returns the title of the ticket that a trigger creates for an event.
func (p *Playbook) TitleFor(t Trigger, e run.Event) string {
	if zone, err := schedule.Zone(t.Timezone); err == nil && t.Schedule != "" {
		e.At = e.At.In(zone)
	}
	event, _ := eval.ValueOf(e)
	env := eval.Env{Now: e.At}.With("event", event).With("vars", p.loaded.Plan.Vars)
	if title, err := p.declared(t).Title.Line(env); err == nil && title != "" {
		return title
	}
	if e.Text != "" && !p.loaded.Plan.Confidential {
		return strings.TrimLeft(e.Text, "!/")
	}
	return fmt.Sprintf("%s %s", p.Ref().Name, e.At.Format("2006-01-02 15:04"))
}
