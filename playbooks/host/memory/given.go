package memory

import (
	"slices"
	"strings"
	"time"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Given is the world before a run, and what starts it. With neither Comment nor
// Event, the playbook is run by its name.
type Given struct {
	Comment string `yaml:"comment" help:"The comment that starts the run, in quotes: \"!release api\"."`
	Event   Event  `yaml:"event" help:"The event that starts the run, in place of a comment."`
	Setting `yaml:",inline"`
	Pos     strict.Pos
}

// Setting is the part of a [Given] that goes with any cause.
type Setting struct {
	By      string              `yaml:"by" help:"Who starts the run. By default, somebody who may."`
	Input   map[string]any      `yaml:"input" help:"The run's input. It overrides the trigger's."`
	DryRun  bool                `yaml:"dryRun" help:"Whether it is a dry run."`
	Ticket  Ticket              `yaml:"ticket" help:"The run's ticket."`
	Tickets []Ticket            `yaml:"tickets" help:"Other tickets."`
	Groups  map[string][]string `yaml:"groups" help:"Who is in which group, over what docket.yaml says. The group guests names the guests."`
}

// Event is something that happens to a ticket, or a schedule's firing.
type Event struct {
	Type     run.EventType `yaml:"type,required,short" enum:"command,created,moved,commented,updated,cron,chat" help:"One of command, created, moved, commented, updated, cron and chat."`
	At       Time          `yaml:"at" help:"When it happens, such as 2026-03-29T02:30:00Z."`
	By       string        `yaml:"by" help:"command, commented, created, chat: its author."`
	Text     string        `yaml:"text" help:"command, commented, chat: what is typed."`
	In       string        `yaml:"in" help:"chat: the chat's name."`
	From     string        `yaml:"from" help:"moved: the status that the ticket leaves."`
	To       string        `yaml:"to" help:"moved: the status that it arrives in."`
	FromList string        `yaml:"fromList" help:"moved: the list that it leaves."`
	ToList   string        `yaml:"toList" help:"moved: the list that it arrives in."`
	Fields   []string      `yaml:"fields" help:"updated: the fields that changed."`
	Tag      string        `yaml:"tag" help:"updated: the tag that was added."`
	Pos      strict.Pos
}

// Time is a date, with or without a time of day.
type Time time.Time

// UnmarshalStrict reads a date. Without a zone, it is in UTC.
func (t *Time) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(n.Text, " ", "T", 1)); err == nil {
			*t = Time(at)
			return
		}
	}
	d.Mismatch(n, "a date such as 2026-03-29 or 2026-03-29T02:30:00Z")
}

// DescribeStrict implements [strict.Describer].
func (*Time) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[string](s) }

// ParseGiven reads a file of YAML or JSON. It holds a [Given], or an [Event]
// with the keys of a [Setting] beside its own.
func ParseGiven(file string, data []byte) (Given, strict.Faults) {
	var g Given
	root, faults := strict.Parse(file, data)
	if root == nil {
		return g, faults
	}
	if root.Kind == strict.Null {
		faults.Errorf(root.Pos, "the file is empty; write the event, as in { type: moved, to: ready to ship }")
		return g, faults
	}
	if root.Get("type") != nil {
		root = nestEvent(root)
	}
	d := strict.Decoder{Faults: faults}
	if d.Decode(root, &g) {
		g.Lint(&d.Faults)
	}
	return g, d.Faults.Sorted()
}

// nestEvent moves the keys that are no setting under the key event.
func nestEvent(flat *strict.Node) *strict.Node {
	event := &strict.Node{Pos: flat.Pos, Kind: strict.Map}
	key := &strict.Node{Pos: flat.Pos, Kind: strict.String, Text: "event"}
	root := &strict.Node{Pos: flat.Pos, Kind: strict.Map, Pairs: []strict.Pair{{Key: key, Value: event}}}
	for _, pair := range flat.Pairs {
		if slices.Contains(strict.Keys[Setting](), pair.Key.Text) {
			root.Pairs = append(root.Pairs, pair)
		} else {
			event.Pairs = append(event.Pairs, pair)
		}
	}
	return root
}

// Lint reports what cannot happen as given.
func (g *Given) Lint(faults *strict.Faults) {
	switch e := g.Event; {
	case g.Comment != "" && e.Type != "":
		faults.Errorf(e.Pos, "a run starts with a comment or with an event; keep one of the two")
	case e.Type == run.OnMoved && e.To+e.ToList == "":
		faults.Errorf(e.Pos, "say where the ticket goes, as in { type: moved, to: ready to ship }")
	case e.Type == run.OnChat && e.Text == "":
		faults.Errorf(e.Pos, `say what is typed, as in { type: chat, text: "!release api" }`)
	case e.Type == run.OnUpdated && len(e.Fields) == 0 && e.Tag == "":
		faults.Errorf(e.Pos, "say what changes, as in { type: updated, fields: [Service] } or { type: updated, tag: urgent }")
	}
}
