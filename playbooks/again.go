package playbooks

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/redact"
	"docket/playbooks/run"
)

// longestAgain keeps the command short enough for any card to show it whole.
const longestAgain = 600

// again returns the command that starts a run with the same input as r, without its
// prefix, or "" if none does. In place of arguments that it may not or cannot spell
// out, it has their usage.
func (p *Playbook) again(started Trigger, typed run.Command, r run.Run, env eval.Env) string {
	triggers := append([]Trigger{p.Manual()}, p.Triggers()...)
	if started.Type == run.OnCommand { // its author may use this one, and on this ticket
		triggers = []Trigger{started}
	}
	// Arguments that were typed on the ticket are no secret from its readers.
	public := !r.Confidential || r.Event.Type == run.OnCommand && r.Event.Chat.Name == "" && r.Rerun == nil
	for _, t := range triggers {
		if t.Type != run.OnCommand {
			continue
		}
		args := typed.Args
		if p.pipeline == nil {
			args = p.arguments(t, r.Input, env)
			input, err := p.input(Cause{Trigger: t}, run.Command{Args: args}, env, run.Scene{})
			if err != nil || !bytes.Equal(eval.Encode(input), r.Input) {
				continue
			}
		}
		word := "run " + r.Playbook.Name
		if t.Index != p.Manual().Index { // by name, the first command would take it
			word = t.Word
		}
		line, ok := spell(args)
		if !ok || !public && line != "" || len(line) > longestAgain || strings.Contains(line, redact.Mark) {
			line = " " + t.Usage
		}
		return strings.TrimSpace(word + line)
	}
	return ""
}

// arguments returns what must be typed for a trigger to come to an input: all that it
// would not come to by itself, and by position as far as that goes.
func (p *Playbook) arguments(t Trigger, input run.JSON, env eval.Env) (args []run.Arg) {
	declared, schema := p.declared(t), p.loaded.Input.Type()
	fixed, _ := declared.Input.Value(env) // the caller tries the result, and meets any fault then
	given, _ := schema.Overlay(fixed)
	decoded, _ := eval.Decode(input)
	values, _ := decoded.(map[string]any)
	maps.DeleteFunc(values, func(key string, v any) bool {
		usual, ok := given[key]
		if field, _ := schema.Field(key); !ok && field != nil && field.Default != nil {
			usual, ok = field.Default, true
		}
		return ok && bytes.Equal(eval.Encode(usual), eval.Encode(v))
	})
	for _, param := range declared.Params() {
		if values[param] == nil { // so also one that takes the rest of the line
			break
		}
		args = append(args, run.Arg{Value: eval.Text(values[param])})
		delete(values, param)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		arg := run.Arg{Key: key, Value: "null"}
		if values[key] != nil {
			arg.Value = eval.Text(values[key])
		}
		args = append(args, arg)
	}
	return args
}

var (
	typableKey = lazy.Regexp(`^([\pL_][\pL\pN_]*([-.][\pL\pN_]+)*)?$`)
	structured = lazy.Regexp(`^[\[{].*[\]}]$`)
)

// spell writes arguments as they are typed, each after a blank.
func spell(args []run.Arg) (line string, ok bool) {
	for _, arg := range args {
		value := text.Argument(arg.Value)
		if structured.MatchString(arg.Value) && json.Valid([]byte(arg.Value)) && text.IsTypable(arg.Value) {
			value = arg.Value // which needs no quotes
		}
		switch {
		case !typableKey.MatchString(arg.Key):
			return "", false
		case arg.Key == "":
			line += " " + value
		default:
			line += " " + arg.Key + "=" + value
		}
	}
	return line, true
}
