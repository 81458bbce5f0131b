package host

import (
	"slices"
	"time"

	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// TriggerType is a kind of trigger, and of the event that it fires on.
type TriggerType struct {
	Type run.EventType
	Keys []string // those that it has besides type, lists, when and input

	// Compares says that its event is a difference between two looks at a ticket,
	// so whoever watches must remember what it saw.
	Compares bool

	vets    bool // it checks the event's author against allow
	noticed bool // people expect a run of it, and are told if an open one is in the way
	match   func(Trigger, Event) bool
}

// triggerTypes is the table of triggers.
var triggerTypes = []TriggerType{
	{Type: run.OnCommand, Keys: []string{"word", "args", "allow"}, vets: true, match: matchCommand},
	{Type: run.OnCreated, match: matchList},
	{
		Type: run.OnMoved, Keys: []string{"to", "from", "toList", "fromList"},
		Compares: true, noticed: true, match: matchMove,
	},
	{Type: run.OnCommented, Keys: []string{"allow"}, vets: true, match: matchList},
	{Type: run.OnUpdated, Keys: []string{"fields", "tag"}, Compares: true, match: matchUpdate},
	{
		Type:    run.OnCron,
		Keys:    []string{"schedule", "timezone", "overlap", "catchUp", "list", "title", "ticket"},
		noticed: true, match: matchFiring,
	},
	{
		Type: run.OnChat, Keys: []string{"word", "args", "allow", "in", "bare", "card", "list", "title", "ticket"},
		vets: true, match: matchChat,
	},
}

// TriggerTypes returns the table of triggers.
func TriggerTypes() []TriggerType { return slices.Clone(triggerTypes) }

// typeOf returns the row for a type of event. The zero row matches nothing.
func typeOf(event run.EventType) TriggerType {
	for _, row := range triggerTypes {
		if row.Type == event {
			return row
		}
	}
	return TriggerType{match: func(Trigger, Event) bool { return false }}
}

// Trigger is one way to start a playbook. [Trigger.Match] holds an event against
// these fields, and [Playbook.Start] does the rest.
type Trigger struct {
	Type  run.EventType
	Index int // among the playbook's triggers; -1 for one that [Playbook.Manual] made up
	Pos   strict.Pos
	Lists []string

	Word   string   // command, chat: in lower case
	Called bool     // chat: its word is a name, which people also type after an @
	Usage  string   // command, chat: its arguments, as in "<service: api|web> [note=…]"
	Allow  []string // command, commented, chat
	In     []string // chat: the chats that it listens in; none means all

	Bare   bool // chat: its word needs no prefix
	NoCard bool // chat: the chat sees only the playbook's own words and its questions

	To, From         []Column // moved
	ToList, FromList []string

	Fields []string // updated
	Tag    string

	Schedule, Timezone string        // cron: valid for package schedule
	Overlap            string        // "skip" or "queue"
	CatchUp            time.Duration // how late a missed firing may still run
	List, Ticket       string        // cron has one, unless it is a pipeline's, and chat at most one
}

// Match reports whether an event is one that the trigger watches for.
func (t Trigger) Match(e Event) bool { return t.Type == e.Type && typeOf(t.Type).match(t, e) }

// Compares is [TriggerType.Compares] for the trigger's type.
func (t Trigger) Compares() bool { return typeOf(t.Type).Compares }

// Covers reports whether the trigger applies to the tickets of a watched list.
func (t Trigger) Covers(list run.List) bool { return len(t.Lists) == 0 || Among(list, t.Lists...) }

// listensIn reports whether it is a chat trigger that listens in the named chat.
func (t Trigger) listensIn(chat string) bool {
	return t.Type == run.OnChat && (len(t.In) == 0 || slices.Contains(t.In, chat))
}

func matchList(t Trigger, e Event) bool { return slices.ContainsFunc(e.Lists, t.Covers) }

func matchCommand(t Trigger, e Event) bool { return t.Word == e.Word && matchList(t, e) }

// matchFiring takes any ticket, since a schedule brings its own.
func matchFiring(Trigger, Event) bool { return true }

func matchChat(t Trigger, e Event) bool {
	own := t.Ticket != "" || slices.ContainsFunc(e.Lists, func(l run.List) bool { return Among(l, t.List) })
	return t.Word == e.Word && t.listensIn(e.Chat.Name) && (own || matchList(t, e))
}

func matchMove(t Trigger, e Event) bool {
	at := func(p Position, columns []Column, lists []string) bool {
		return (len(columns) == 0 || p.In(columns...)) && (len(lists) == 0 || Among(p.List, lists...))
	}
	return matchList(t, e) && at(e.Left, t.From, t.FromList) && at(e.Reached, t.To, t.ToList)
}

func matchUpdate(t Trigger, e Event) bool {
	changed := func(field string) bool { return slices.ContainsFunc(e.Fields, sameAs(field)) }
	return matchList(t, e) && (sameAs(t.Tag)(e.Tag) || slices.ContainsFunc(t.Fields, changed))
}

// Column is a status, by its name or by its type.
type Column struct {
	Name string `yaml:"name,short" help:"The status's name."`
	Type string `yaml:"type" enum:"open,unstarted,custom,done,closed" help:"Any status of this type."`
	Pos  strict.Pos
}

// Position is where a ticket stands on a board. Any part may be unknown.
type Position struct {
	List               run.List
	Status, StatusType string
}

// In reports whether a playbook means the position's status by one of the columns.
func (p Position) In(columns ...Column) bool {
	return p.Status != "" && slices.ContainsFunc(columns, func(c Column) bool {
		if c.Type != "" {
			return c.Type == p.StatusType
		}
		return sameAs(c.Name)(p.Status)
	})
}

// Among reports whether a playbook means a list by one of some ids or names.
func Among(list run.List, names ...string) bool {
	byID := slices.Contains(names, list.ID) || slices.Contains(names, list.Name+" ("+list.ID+")")
	return list.ID != "" && byID || slices.ContainsFunc(names, sameAs(list.Name))
}

// sameAs returns a test for a name, however it is spelt. No name is the empty one.
func sameAs(name string) func(string) bool {
	name = text.Looks(name)
	return func(other string) bool { return name != "" && name == text.Looks(other) }
}
