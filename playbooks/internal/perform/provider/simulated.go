package provider

import (
	"fmt"
	"strconv"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// Simulate stands in for a model. Its nth reply is the script's nth. Past the end
// it gives the plainest value that the schema suggests, or says what it is.
func Simulate(s *run.Simulation, r Request) Reply {
	var (
		n    int
		last any
	)
	for _, m := range r.Messages {
		if m.FromModel {
			n++
		}
		for _, call := range m.Calls {
			var err error
			if last, err = eval.Decode([]byte(call.Result)); err != nil {
				last = call.Result
			}
		}
	}
	text := fmt.Sprintf("Simulated response (%s): processed %d message(s).", r.Model, len(r.Messages))
	if s != nil && n < len(s.Replies) {
		data, _ := eval.Decode(s.Data)
		values, ok := data.(map[string]any)
		if !ok {
			values = map[string]any{}
		}
		values["lastToolResult"] = last
		return scripted(s.Replies[n], values)
	} else if schema, err := eval.Decode(r.Schema); err == nil {
		text = string(eval.Encode(plainest(schema)))
	}
	return Reply{Message: llm.Message{Text: text}, Ending: Complete}
}

func scripted(s run.Scripted, values placeholders) Reply {
	reply := Reply{Message: llm.Message{Text: values.text(s.Text)}, Ending: Complete}
	for _, call := range s.Calls {
		args, _ := eval.Decode(call.Args)
		reply.Calls = append(reply.Calls, llm.Call{Name: grant.Name(call.Server, call.Name), Args: eval.Text(values.fill(args))})
	}
	if s.InputTokens != nil && s.OutputTokens != nil {
		reply.Input, reply.Output = *s.InputTokens, *s.OutputTokens
	}
	return reply
}

// placeholders is what {{a.b}} reads. A path that leads nowhere is null.
type placeholders map[string]any

var placeholder = lazy.Regexp(`\{\{\s*([\w.-]+)\s*\}\}`)

func (p placeholders) get(written string) any {
	var v any = map[string]any(p)
	for key := range strings.SplitSeq(strings.Trim(written, "{} \t\n"), ".") {
		object, _ := v.(map[string]any)
		list, _ := v.([]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			v = list[i]
		} else {
			v = object[key]
		}
	}
	return v
}

func (p placeholders) text(s string) string {
	return placeholder.ReplaceAllStringFunc(s, func(written string) string { return eval.Text(p.get(written)) })
}

// fill replaces the placeholders in v. One that is a whole string keeps its type.
func (p placeholders) fill(v any) any {
	switch v := v.(type) {
	case string:
		if v != "" && placeholder.FindString(v) == v {
			return p.get(v)
		}
		return p.text(v)
	case []any:
		for i := range v {
			v[i] = p.fill(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = p.fill(v[key])
		}
	}
	return v
}

// plainest returns a value that a schema is likely to accept.
func plainest(v any) any {
	schema, _ := v.(map[string]any)
	first := func(key string) (any, bool) {
		if list, ok := schema[key].([]any); ok && key != "const" && key != "default" && len(list) > 0 {
			return list[0], true
		}
		value, ok := schema[key]
		return value, ok
	}
	for _, key := range []string{"const", "default", "examples", "enum", "minimum"} {
		if value, ok := first(key); ok {
			return value
		}
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		if branch, ok := first(key); ok && schema["type"] == nil {
			return plainest(branch)
		}
	}
	switch kind, _ := first("type"); {
	case kind == "object", kind == nil && schema["required"] != nil:
		object := map[string]any{}
		properties, _ := schema["properties"].(map[string]any)
		required, _ := schema["required"].([]any)
		for _, key := range required {
			object[eval.Text(key)] = plainest(properties[eval.Text(key)])
		}
		return object
	case kind == "array":
		count, _ := schema["minItems"].(int)
		list := make([]any, min(count, run.MaxItems))
		for i := range list {
			list[i] = plainest(schema["items"])
		}
		return list
	case kind == "number", kind == "integer":
		return 0
	case kind == "boolean":
		return false
	case kind == "null":
		return nil
	}
	return run.Simulated
}
