package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// What the puppet refuses, in words like those of the real servers.

// objection returns why a request is turned down, or "".
func (r modelRequest) objection() string {
	switch r.path {
	case "/v1/messages":
		return cmp.Or(r.objectToTools(), r.objectAsAnthropic())
	case "/v1/chat/completions":
		return cmp.Or(r.objectToOptions(), r.objectToTools(), r.objectToMessages())
	case "/v1/responses":
		return cmp.Or(r.objectToTools(), r.objectToItems())
	}
	return ""
}

func listIn(v any) []any {
	list, _ := v.([]any)
	return list
}

// under returns the value at a path of keys, or nil.
func under(v any, path ...string) any {
	for _, key := range path {
		object, _ := v.(jsonObject)
		v = object[key]
	}
	return v
}

// anywhere reports whether any object in v is as described.
func anywhere(v any, is func(jsonObject) bool) bool {
	object, ok := v.(jsonObject)
	inner := listIn(v)
	for _, value := range object {
		inner = append(inner, value)
	}
	return ok && is(object) || slices.ContainsFunc(inner, func(v any) bool { return anywhere(v, is) })
}

func (r modelRequest) objectToTools() string {
	for _, tool := range listIn(r.body["tools"]) {
		schema := cmp.Or(under(tool, "input_schema"), under(tool, "parameters"), under(tool, "function", "parameters"))
		root, _ := schema.(jsonObject)
		switch {
		case root["type"] != "object" || root["anyOf"] != nil || root["oneOf"] != nil || root["allOf"] != nil:
			return "The schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level."
		case r.path != "/v1/messages" &&
			anywhere(root, func(s jsonObject) bool { return s["type"] == "array" && s["items"] == nil }):
			return "Array schema missing items."
		case r.has(fewKeywords) &&
			anywhere(root, func(s jsonObject) bool { return listIn(s["type"]) != nil || s["const"] != nil }):
			return "Invalid JSON payload received. Unknown name at " +
				"'tools[0].function_declarations[0].parameters.properties[0].value'"
		}
	}
	return ""
}

func (r modelRequest) objectAsAnthropic() string {
	format := under(r.body, "output_config", "format", "schema")
	unbound := func(b jsonObject) bool { return b["type"] == "thinking" && b["signature"] != r.signature() }
	switch {
	case anywhere(format, func(s jsonObject) bool { return s["enum"] != nil && listIn(s["type"]) != nil }):
		return "output_config.format.schema: Invalid schema: Enum value does not match declared type"
	case anywhere(format, func(s jsonObject) bool { return s["anyOf"] != nil && s["type"] != nil }):
		return "output_config.format.schema: For 'anyOf', 'type' is not supported"
	case anywhere(r.body["messages"], unbound):
		return "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a " +
			"different conversation."
	}
	return ""
}

func (r modelRequest) objectToOptions() string {
	switch {
	case r.has(responsesOnly) && r.body["tools"] != nil:
		return "Function tools with reasoning_effort are not supported in /v1/chat/completions. To use " +
			"function tools, use /v1/responses."
	case r.has(newLimit) && r.body["max_tokens"] != nil:
		return "Unsupported parameter: 'max_tokens' is not supported with this model. Use " +
			"'max_completion_tokens' instead."
	case r.has(noFormat) && r.body["response_format"] != nil:
		return "This response_format type is unavailable now"
	}
	return ""
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (r modelRequest) objectToMessages() string {
	var previous any
	for _, m := range listIn(r.body["messages"]) {
		role, calls := under(m, "role"), listIn(under(m, "tool_calls"))
		switch {
		case r.has(reasoningContent) && calls != nil && under(m, "reasoning_content") != thought:
			return "Missing `reasoning_content` field in the assistant message"
		case r.has(refusesReasoning) && under(m, "reasoning_content") != nil:
			return "property 'messages.2.assistant.reasoning_content' is unsupported"
		case r.has(thoughtSignature) && calls != nil &&
			under(calls[0], "extra_content", "google", "thought_signature") != sealedThought:
			return "Function call is missing a thought_signature in functionCall parts."
		case r.has(mistralRules) && role == "user" && previous == "tool":
			return "Unexpected role 'user' after role 'tool'"
		case r.has(mistralRules) && role == "tool" && !mistralID.MatchString(fmt.Sprint(under(m, "tool_call_id"))):
			return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
		}
		previous = role
	}
	return ""
}

// objectToItems knows no item by its id, as nothing is stored.
func (r modelRequest) objectToItems() string {
	reasoned, open := false, map[any]bool{}
	for _, item := range listIn(r.body["input"]) {
		switch id := under(item, "call_id"); under(item, "type") {
		case "reasoning":
			reasoned = true
			if under(item, "encrypted_content") != sealedThought {
				return "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."
			}
		case "function_call":
			open[id] = true
			if under(item, "id") != nil && !reasoned {
				return "Item of type 'function_call' was provided without its required 'reasoning' item."
			}
		case "function_call_output":
			if !open[id] {
				return "No tool call found for function call output."
			}
			delete(open, id)
		}
	}
	if len(open) > 0 {
		return "No tool output found for function call."
	}
	return ""
}
