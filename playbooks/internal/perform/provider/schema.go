package provider

import (
	"cmp"
	"maps"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// narrowed is a schema in the part of JSON Schema that Anthropic and OpenAI can
// hold a model to. docket checks the answer against the whole schema either way.
type narrowed struct {
	root     map[string]any
	optional bool // some object has a key that it does not require
	open     bool // some value has no shape that they could enforce
}

// narrow reports whether the schema can be narrowed without ruling out what its
// author asks for.
func narrow(schema run.JSON) (narrowed, bool) {
	var n narrowed
	v, _ := eval.Decode(schema)
	n.root = n.convert(v)
	return n, !n.open
}

// Strict returns a schema for OpenAI's strict mode, if it has such a form.
func Strict(whole run.JSON) (run.JSON, bool) {
	n, ok := narrow(whole)
	if !ok || n.optional || n.root["type"] != "object" {
		return nil, false
	}
	return eval.Encode(ordered(n.root)), true
}

func (n *narrowed) convert(v any) map[string]any {
	from, _ := v.(map[string]any)
	to, bounds := map[string]any{}, map[string]any{}
	// Neither provider takes branches beside a shape of the value's own.
	shape := cmp.Or(from["type"], from["enum"], from["const"], from["properties"], from["required"], from["items"])
	onlyBranches := shape == nil && (from["anyOf"] == nil) != (from["oneOf"] == nil)
	for key, value := range from {
		switch key {
		case "type", "enum", "description", "title", "required":
			to[key] = value
		case "items":
			to[key] = n.convert(value)
		case "anyOf", "oneOf":
			if onlyBranches {
				to["anyOf"] = n.convertAll(value)
			} else {
				bounds[key] = value
			}
		case "const", "properties", "additionalProperties", "$schema", "$comment":
		default:
			bounds[key] = value
		}
	}
	note(to, bounds)
	if only, ok := from["const"]; ok {
		to["enum"] = []any{only}
	}
	if to["enum"] != nil {
		n.enum(to)
		return to
	}
	if from["properties"] != nil || allows(to["type"], "object") {
		n.object(from, to)
	}
	looseItems := to["items"] == nil || from["prefixItems"] != nil
	if to["type"] == nil && to["anyOf"] == nil || allows(to["type"], "array") && looseItems {
		n.open = true
	}
	return to
}

// enum gives each value of an enum its type. Anthropic takes only one type beside
// an enum, so one that also allows null becomes a branch for each.
func (n *narrowed) enum(to map[string]any) {
	byType := map[string][]any{}
	for _, v := range list(to["enum"]) {
		kind := "number"
		switch v.(type) {
		case nil:
			kind = "null"
		case string:
			kind = "string"
		case bool:
			kind = "boolean"
		case []any, map[string]any:
			n.open = true
		default:
			if allows(to["type"], "integer") {
				kind = "integer"
			}
		}
		if to["type"] == nil || allows(to["type"], kind) {
			byType[kind] = append(byType[kind], v)
		}
	}
	var branches []any
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		branch := map[string]any{"type": kind}
		if kind != "null" {
			branch["enum"] = byType[kind]
		}
		branches = append(branches, branch)
	}
	delete(to, "type")
	delete(to, "enum")
	maps.Copy(to, either(branches).(map[string]any))
	n.open = n.open || branches == nil
}

func (n *narrowed) convertAll(v any) []any {
	converted := make([]any, len(list(v)))
	for i, item := range list(v) {
		converted[i] = n.convert(item)
	}
	return converted
}

// object closes an object, which must then name every key that it is to have.
func (n *narrowed) object(from, to map[string]any) {
	properties, _ := from["properties"].(map[string]any)
	required, _ := from["required"].([]any)
	converted := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		converted[key] = n.convert(properties[key])
		n.optional = n.optional || !slices.Contains(required, any(key))
	}
	others := from["additionalProperties"]
	anyKeys := others != nil && others != false || from["patternProperties"] != nil
	if anyKeys || len(converted) == 0 || addsKeys(from, converted) {
		n.open = true
	}
	if to["type"] == nil {
		to["type"] = "object"
	}
	to["properties"], to["additionalProperties"] = converted, false
}

// addsKeys reports whether a schema, or a branch of it, names a key besides the given ones.
func addsKeys(v any, named map[string]any) bool {
	s, _ := v.(map[string]any)
	properties, _ := s["properties"].(map[string]any)
	dependent, _ := s["dependentSchemas"].(map[string]any)
	keys := list(s["required"])
	for key := range properties {
		keys = append(slices.Clip(keys), key)
	}
	branches := slices.Concat(list(s["allOf"]), list(s["anyOf"]), list(s["oneOf"]), []any{s["then"], s["else"]})
	branches = slices.AppendSeq(branches, maps.Values(dependent))
	return slices.ContainsFunc(keys, func(key any) bool { return named[eval.Text(key)] == nil }) ||
		slices.ContainsFunc(branches, func(branch any) bool { return branch != nil && addsKeys(branch, named) })
}

func notText(v any) bool {
	_, ok := v.(string)
	return !ok
}

func allows(types any, name string) bool {
	return types == name || slices.Contains(list(types), any(name))
}
