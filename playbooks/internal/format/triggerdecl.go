package format

import (
	"math"
	"slices"
	"time"

	"docket/playbooks/host"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Forever is the CatchUp of a trigger whose missed firing always runs.
const Forever = time.Duration(math.MaxInt64)

const defaultCatchUp = time.Hour

// TriggerKeys declares a trigger.
type TriggerKeys struct {
	Type  run.EventType `yaml:"type,required" enum:"command,created,moved,commented,updated,cron,chat" help:"One of command, created, moved, commented, updated, cron and chat."`
	Lists []string      `yaml:"lists" help:"The lists that it watches. By default, all of docket's."`
	When  *eval.Expr    `yaml:"when" help:"It fires only if this is true. It sees event and ticket."`
	Input *eval.Data    `yaml:"input" help:"The run's input, from event and ticket."`

	Word  strict.At[string]   `yaml:"word" help:"command, chat: the word after the !. By default, the playbook's name."`
	Args  []strict.At[string] `yaml:"args" help:"command, chat: the names of its positional arguments. A last one that ends in ... takes the rest of the line."`
	Allow []strict.At[string] `yaml:"allow" help:"command, commented, chat: who may start it. By default, any member. The name chat stands for whoever is in the chat."`

	To       []host.Column `yaml:"to" help:"moved: the statuses that the ticket arrives in."`
	From     []host.Column `yaml:"from" help:"moved: the statuses that it leaves."`
	ToList   []string      `yaml:"toList" help:"moved: the lists that the ticket arrives in."`
	FromList []string      `yaml:"fromList" help:"moved: the lists that it leaves."`

	Fields []string `yaml:"fields" help:"updated: the fields whose change fires it."`
	Tag    string   `yaml:"tag" help:"updated: the tag whose addition fires it."`

	Schedule strict.At[string] `yaml:"schedule" help:"cron: five fields in quotes, such as \"30 2 * * *\", or @daily."`
	Timezone strict.At[string] `yaml:"timezone" help:"cron: a zone such as Europe/Berlin. By default, UTC."`
	Overlap  string            `yaml:"overlap" enum:"skip,queue" help:"cron: what a firing does while the last run is open. By default, skip."`
	CatchUp  CatchUp           `yaml:"catchUp" help:"cron: how late a missed firing may still run: true, false or a duration. By default, an hour."`
	List     string            `yaml:"list" help:"cron, chat: the list in which each firing creates its ticket."`
	Title    *eval.Template    `yaml:"title" help:"cron, chat: that ticket's title. It sees event."`
	Ticket   string            `yaml:"ticket" help:"cron, chat: the ticket that every firing runs on, in place of a new one."`

	In   []strict.At[string] `yaml:"in" help:"chat: the chats that it listens in. By default, all under teams.chats."`
	Bare bool                `yaml:"bare" help:"chat: its word needs no prefix."`
	Card *bool               `yaml:"card" help:"chat: with false, the chat sees only the playbook's own words and its questions."`
}

// keysOf returns the keys that a type of trigger may have.
func keysOf(kind run.EventType) []string {
	keys := []string{"type", "lists", "when", "input"}
	for _, row := range host.TriggerTypes() {
		if row.Type == kind {
			keys = append(keys, row.Keys...)
		}
	}
	return keys
}

// Trigger is one way to start a playbook.
type Trigger struct {
	TriggerKeys
	node   *strict.Node
	called bool
}

// Cron returns a cron trigger that leaves it to the host where its tickets go.
func Cron(at strict.Pos, schedule, timezone string) Trigger {
	t := Trigger{node: &strict.Node{Pos: at}}
	t.TriggerKeys = TriggerKeys{Type: run.OnCron, Overlap: "skip", CatchUp: CatchUp(defaultCatchUp)}
	t.Schedule.Value, t.Timezone.Value = schedule, timezone
	return t
}

// UnmarshalStrict reads a trigger, with only the keys of its type.
func (t *Trigger) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	t.node, t.Overlap, t.CatchUp = n, "skip", CatchUp(defaultCatchUp)
	if !d.Decode(n, &t.TriggerKeys) {
		t.Type = "" // so that nothing more is said of it
		return
	}
	allowed := keysOf(t.Type)
	for _, p := range n.Pairs {
		if !slices.Contains(allowed, p.Key.Text) {
			d.Faults.Errorf(p.Key.Pos, "a %s trigger has no %s%s", t.Type, p.Key, strict.Suggest(p.Key.Text, allowed[1:]))
		}
	}
}

// DescribeStrict implements [strict.Describer].
func (*Trigger) DescribeStrict(s *strict.Shapes) strict.Shape {
	return s.Define("trigger", func() strict.Shape {
		var byType []strict.Shape
		for _, row := range host.TriggerTypes() {
			byType = append(byType, strict.Shape{
				"if":   strict.Shape{"properties": strict.Shape{"type": strict.Shape{"const": row.Type}}},
				"then": strict.Shape{"propertyNames": strict.Shape{"enum": keysOf(row.Type)}},
			})
		}
		shape := strict.ShapeOf[TriggerKeys](s)
		shape["allOf"] = byType
		return shape
	})
}

// Pos returns where the trigger starts.
func (t *Trigger) Pos() strict.Pos { return t.node.Pos }

// Params returns a command's positional arguments.
func (t *Trigger) Params() eval.Params { return strict.Values(t.Args) }

// Fixed returns the keys that the trigger's input spells out.
func (t *Trigger) Fixed() []string {
	var keys []string
	if t.Input != nil {
		for _, p := range t.Input.Node().Pairs {
			keys = append(keys, p.Key.Text)
		}
	}
	return keys
}

// CatchUp is how late a missed firing may still run.
type CatchUp time.Duration

// UnmarshalStrict reads true, false or a duration.
func (c *CatchUp) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	length, ok := strict.ParseDuration(n.Text)
	switch {
	case n.Value() == true:
		length = Forever
	case !ok && n.Kind != strict.Bool:
		d.Mismatch(n, "true, false or a duration such as 6h")
	}
	*c = CatchUp(length)
}

// DescribeStrict implements [strict.Describer].
func (*CatchUp) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.ShapeOf[bool](s), strict.ShapeOf[time.Duration](s))
}
