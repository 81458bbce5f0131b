package playbooks

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// rerun is [Playbook.Start] for a run that goes on from an earlier one.
func (p *Playbook) rerun(c Cause, s run.Scene) (run.Run, error) {
	old, t := c.Earlier.Run, c.Trigger
	book, ok := c.Earlier.Book.(interface{ plan() *machine.Plan })
	if !ok {
		return run.Run{}, fmt.Errorf("run %d has no playbook to tell what it did", old.Number)
	}
	draft := p.loaded.Plan.Draft(s, c.ID, c.Number, c.Event)
	command, dryRun := takeDryRun(draft.Command(c.Command))
	line := draft.GoOnFrom(old)
	if err := p.condition(t, draft); err != nil {
		return run.Run{}, err
	}
	from, changes, err := p.takeFrom(command)
	if err != nil {
		return run.Run{}, p.refuse(draft, err, " A rerun takes key=value, and --from with a step, as in "+
			c.Command.Prefix+"rerun --from "+p.loaded.Plan.Steps[0].ID+".")
	}
	input, err := p.changedInput(c, changes, draft.Env(), s)
	if err != nil {
		return run.Run{}, p.refuse(draft, err, "")
	}
	if line.Word, err = p.admit(t, old, input, draft.Env()); err != nil {
		return run.Run{}, p.refuse(draft, err, "")
	}
	line.Preview = (dryRun || p.Shadow()) && !old.DryRun
	if line.Preview && !old.State.Ended() {
		other := "leave out --dry-run"
		if p.Shadow() {
			other = "take mode: shadow out of the playbook"
		}
		return run.Run{}, run.Refusef("A dry run must not end run %d, and cannot start while that is open. "+
			"Reply %scancel first, or %s.", old.Number, c.Command.Prefix, other)
	}
	if _, err := draft.Queue(input, dryRun || old.DryRun, t.Allow); err != nil {
		return run.Run{}, p.refuse(draft, err, "")
	}
	r, err := draft.TakeOver(book.plan(), old, from)
	if conflict, ok := errors.AsType[*machine.Conflict](err); ok {
		return run.Run{}, advise(conflict, changes, line.Preview && dryRun, old.Confidential || p.loaded.Plan.Confidential)
	} else if _, refused := errors.AsType[run.Refusal](err); refused {
		return run.Run{}, err
	} else if err != nil {
		return run.Run{}, p.refuse(draft, err, "")
	}
	if r.Again = old.Again; p.pipeline == nil {
		r.Again = new(p.again(t, changes, r, draft.Env()))
	}
	return r, nil
}

// plan is also found on a type that embeds the playbook.
func (p *Playbook) plan() *machine.Plan { return &p.loaded.Plan }

// advise turns a conflict into the refusal that gives the command which would work.
func advise(c *machine.Conflict, changes run.Command, dryRun, confidential bool) error {
	args, ok := spell(changes.Args)
	if len(changes.Args) > 0 && (!ok || confidential || len(args) > longestAgain) {
		args = " with the same changes"
	}
	if dryRun {
		args = " --dry-run" + args
	}
	return run.Refusal(run.EndHint(fmt.Sprintf("%s To %s, reply %srerun --from %s%s", c.Why, c.To, changes.Prefix, c.From, args), "."))
}

// takeFrom returns the step that a !rerun names, and the command with only its changes to
// the input. Without dashes, from=… is one of those if the input has such a key.
func (p *Playbook) takeFrom(c run.Command) (from string, _ run.Command, _ error) {
	args := c.Args
	for c.Args = nil; len(args) > 0; args = args[1:] {
		arg := args[0]
		plain := strings.IndexFunc(arg.Rest, unicode.IsLetter) == 0
		if !strings.EqualFold(arg.Key, "from") || plain && slices.Contains(p.loaded.Input.Type().Keys(), "from") {
			if arg.Key == "" && c.Fault == "" {
				return "", c, fmt.Errorf("%.60q is neither a run of this ticket nor key=value", arg.Value)
			}
			c.Args = append(c.Args, arg)
			continue
		}
		if arg.Flag && len(args) > 1 && args[1].Key == "" {
			arg, args = args[1], args[1:]
		}
		if arg.Value == "" || from != "" {
			return "", c, errors.New("--from takes one step")
		}
		from = arg.Value
	}
	return from, c, nil
}

// changedInput returns the input of the earlier run with a command's changes. It leaves out
// what this version no longer takes, and adds its new defaults.
func (p *Playbook) changedInput(c Cause, changes run.Command, env eval.Env, s run.Scene) (map[string]any, error) {
	decoded, _ := eval.Decode(c.Earlier.Input) // It was encoded from an object.
	old, _ := decoded.(map[string]any)
	if p.pipeline != nil {
		event, err := p.input(c, changes, env, s)
		return withData(old, event["data"]), err
	}
	t := p.loaded.Input.Type()
	maps.DeleteFunc(old, func(key string, _ any) bool { _, known := t.Field(key); return !known })
	input, err := t.Overlay(old)
	if err != nil {
		return nil, err
	}
	typed, err := eval.Params{}.Bind(changes, t)
	if err != nil {
		return nil, err
	}
	maps.Copy(input, typed)
	return input, p.complete(input, changes)
}

// withData lays new data over that of a pipeline's event.
func withData(event map[string]any, data any) map[string]any {
	old, wasObject := event["data"].(map[string]any)
	if changes, isObject := data.(map[string]any); isObject && wasObject {
		maps.Copy(old, changes)
	} else if data != nil && event != nil {
		event["data"] = data
	}
	return event
}

// admit checks that a trigger lets its people have this input: it may be open to more of them
// because of what it fixes. It returns the word under which the next rerun finds it again.
func (p *Playbook) admit(t Trigger, old run.Run, input map[string]any, env eval.Env) (word string, _ error) {
	declared := p.declared(t)
	fixed, fault := declared.Input.Value(env)
	want, _ := p.loaded.Input.Type().Overlay(fixed) // Without it, the keys only differ.
	decoded, _ := eval.Decode(old.Input)
	had, _ := decoded.(map[string]any)
	same := func(a, b any) bool { return bytes.Equal(eval.Encode(a), eval.Encode(b)) }

	// What the trigger has computed for the earlier run stays good.
	word = startedBy(old)
	own := word != "" && (word == t.Word || word == "run" && t.Index == p.Manual().Index)
	// Those who could retry a run that an event has started may also rerun it as it is.
	retry := !own && word == "" && old.Halt != nil && old.State != run.Succeeded &&
		t.Index == p.Manual().Index && same(input, had)
	if retry {
		return "", nil
	}
	for _, key := range declared.Fixed() {
		_, known := had[key]
		switch {
		case declared.Params().Has(key), own && known && same(input[key], had[key]):
		case fault != nil:
			return "", fault
		case input[key] == nil && want[key] != nil: // This version has added it.
			input[key] = want[key]
		case !same(input[key], want[key]) && (want[key] != nil || !same(input[key], had[key])):
			return "", step.Faultf("the command %s sets %s itself, so it cannot start a run with this input", t.Word, key)
		}
	}
	return t.Word, nil
}

// startedBy returns the control word that let a run start, or "" if an event did.
func startedBy(r run.Run) string {
	if r.Rerun != nil {
		return r.Rerun.Word
	}
	word, _, _ := strings.Cut(r.Event.Text, " ")
	if !r.Event.Type.Typed() {
		return ""
	}
	return strings.ToLower(strings.TrimFunc(word, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }))
}
