package format

import (
	"cmp"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/host"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
	"docket/playbooks/strict"
)

func (b *builder) triggers(input *eval.Schema) []Trigger {
	for i := range b.Triggers {
		t := &b.Triggers[i]
		switch t.Type {
		case "":
			continue
		case run.OnCommand:
			b.command(t, input.Type())
		case run.OnMoved:
			b.columns(slices.Concat(t.To, t.From))
		case run.OnUpdated:
			if len(t.Fields) == 0 && t.Tag == "" {
				b.faults.Errorf(t.Pos(), "an updated trigger needs fields or tag, or the run's own comments would fire it again")
			}
		case run.OnCron:
			b.cron(t)
		case run.OnChat:
			b.chatTrigger(t, input.Type())
		}
		b.people(t.Allow)
		b.triggerScope().Condition(t.When)
		b.triggerInput(t, input.Type())
	}
	return b.Triggers
}

var (
	commandWord  = lazy.Regexp(`^\pL[\pL\pN]*([_-][\pL\pN]+)*$`)
	argumentName = lazy.Regexp(`^[\pL_][\pL\pN_-]*$`)
)

func (b *builder) command(t *Trigger, input *eval.Type) {
	t.Word.Value = strings.ToLower(strings.TrimLeft(cmp.Or(t.Word.Value, b.Name.Value), "!/"))
	at := cmp.Or(t.Word.Pos, t.Pos())
	if own, _ := host.LookUp(t.Word.Value); own.Reserved {
		b.faults.Errorf(at, "!%s is one of docket's own words; choose another word", t.Word.Value)
	} else if t.Word.Set() && !commandWord.MatchString(t.Word.Value) {
		b.faults.Errorf(at, "a word has letters, digits, - and _, as in roll-back; name what follows it under args")
	}
	seen := map[string]bool{}
	for i, arg := range t.Args {
		name, rest := eval.Param(arg.Value)
		switch _, known := input.Field(name); {
		case !argumentName.MatchString(name):
			b.faults.Errorf(arg.Pos, "an argument is a name such as service, or text... for the rest of the line")
		case seen[name]:
			b.faults.Errorf(arg.Pos, "%s is named twice; remove one", name)
		case rest && i < len(t.Args)-1:
			b.faults.Errorf(arg.Pos, "%s takes the rest of the line, so it must come last", arg.Value)
		case !known:
			b.faults.Errorf(arg.Pos, "input.schema has no %s%s", name, strict.Suggest(name, input.Keys()))
		}
		seen[name] = true
	}
}

func (b *builder) columns(columns []host.Column) {
	for _, c := range columns {
		if (c.Name == "") == (c.Type == "") {
			b.faults.Errorf(c.Pos, "a column is the name of a status, or { type: closed }")
		}
	}
}

func (b *builder) cron(t *Trigger) {
	b.eventScope().Template(t.Title)
	if _, err := schedule.Zone(t.Timezone.Value); err != nil {
		b.faults.Errorf(t.Timezone.Pos, "%v", err)
	} else if !t.Schedule.Set() {
		b.faults.Errorf(t.Pos(), `a cron trigger needs a schedule, such as "30 2 * * *"`)
	} else if _, err := schedule.Parse(t.Schedule.Value, t.Timezone.Value); err != nil {
		b.faults.Errorf(t.Schedule.Pos, "%v", err)
	}
	if (t.List == "") == (t.Ticket == "") {
		b.faults.Errorf(t.Pos(), "a run lives on a ticket, so a cron trigger needs either list, to create one each time, or ticket")
	} else if t.Ticket != "" && t.Title != nil {
		b.faults.Errorf(t.Title.Pos(), "title is for the tickets that list creates; remove it")
	}
}

// triggerInput checks that a trigger can supply what the schema asks for.
func (b *builder) triggerInput(t *Trigger, want *eval.Type) {
	given := b.triggerScope().Data(t.Input)
	if !given.Can(eval.Object) {
		b.faults.Errorf(t.Input.Node().Pos, "input must be a mapping, such as { service: api }")
		return
	}
	for _, key := range t.Fixed() {
		at := t.Input.Node().Get(key)
		field, known := want.Field(key)
		switch got := given.Fields[key]; {
		case !known:
			b.faults.Errorf(at.Pos, "input.schema has no %s%s", key, strict.Suggest(key, want.Keys()))
		case field == nil:
		case at.Scalar() && !strings.Contains(at.Text, "{{"):
			value, _ := eval.ValueOf(at.Value())
			if err := field.Admits(field.Coerce(value)); err != nil {
				b.faults.Errorf(at.Pos, "%s %v", key, err)
			}
		case !got.Can(field.Kinds) && !got.Can(eval.String|eval.Number): // those two are converted
			b.faults.Errorf(at.Pos, "this is %s, and input.schema asks for %s", got.Kinds, field.Kinds)
		}
	}
	if want == nil || t.Type.Typed() || t.Input != nil && t.Input.Node().Kind != strict.Map {
		return
	}
	for _, key := range want.Keys() {
		if field := want.Fields[key]; slices.Contains(want.Required, key) && !slices.Contains(t.Fixed(), key) && (field == nil || field.Default == nil) {
			b.faults.Errorf(t.Pos(), "input.schema requires %s, and nobody types it when this trigger fires; add input: { %s: … }", key, key)
		}
	}
}
