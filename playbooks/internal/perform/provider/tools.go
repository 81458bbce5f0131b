package provider

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// schema is a JSON Schema as it was decoded.
type schema = map[string]any

// parameters returns a tool's schema in a form that providers take. One that they
// refuse would fail every request of the step. The schema only tells the model what
// to write, so what has no place in it goes into a description, and the tool itself
// judges the call.
func parameters(written run.JSON, plain bool) run.JSON {
	v, _ := eval.Decode(written)
	document, _ := v.(schema)
	root := flatten(mend(eval.Inline(document)))
	describe(root, "enum", "const", "not", "if", "then", "else")
	root["type"] = "object"
	if root["properties"] == nil {
		root["properties"] = schema{}
	}
	if plain {
		root = simplify(root)
	}
	return eval.Encode(root)
}

// types has JSON Schema's, and what servers write for them.
var types = map[string]string{
	"string": "string", "str": "string", "number": "number", "float": "number", "double": "number",
	"integer": "integer", "int": "integer", "long": "integer", "boolean": "boolean", "bool": "boolean",
	"array": "array", "list": "array", "object": "object", "dict": "object", "map": "object", "null": "null",
}

var combinators = []string{"allOf", "anyOf", "oneOf"}

// mend returns a schema that is valid in draft 2020-12, with items for every array.
func mend(v any) schema {
	from, _ := v.(schema) // true, which allows anything, becomes the empty schema
	s := schema{}
	for key, value := range from {
		switch _, isText := value.(string); {
		case value == nil && key != "const" && key != "default":
		case slices.Contains([]string{"$id", "id", "$schema", "$defs", "definitions", "additionalItems"}, key):
		case !isText && (key == "description" || key == "title" || key == "pattern" || key == "format"):
		default:
			s[key] = value
		}
	}
	for _, key := range combinators {
		set(s, key, mendAll(s[key]))
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if is, draft4 := s[exclusive].(bool); is && s[bound] != nil {
			s[exclusive] = s[bound]
			delete(s, bound)
		} else if draft4 {
			delete(s, exclusive)
		}
	}
	set(s, "enum", list(s["enum"]))
	mendType(s)
	mendObject(s)
	mendArray(s)
	return s
}

func mendAll(v any) (all []any) {
	for _, item := range list(v) {
		all = append(all, mend(item))
	}
	return all
}

func mendType(s schema) {
	var known []any
	for _, name := range append(list(s["type"]), s["type"]) {
		if kind := types[strings.ToLower(eval.Text(name))]; kind != "" {
			known = addNew(known, kind)
		}
	}
	switch values := list(s["enum"]); {
	case len(known) == 1:
		s["type"] = known[0]
	case known != nil:
		s["type"] = known
	case s["properties"] != nil:
		s["type"] = "object"
	case values != nil && !slices.ContainsFunc(values, notText):
		s["type"] = "string"
	default:
		delete(s, "type")
	}
}

func mendObject(s schema) {
	written, _ := s["properties"].(schema) // PHP writes an empty one as a list
	properties := schema{}
	var required []any
	for _, name := range list(s["required"]) {
		required = addNew(required, eval.Text(name))
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if property, _ := written[name].(schema); property["required"] == true { // as in draft 3
			required = addNew(required, name)
		}
		if written[name] != false {
			properties[name] = mend(written[name])
		}
	}
	if s["properties"] != nil {
		s["properties"] = properties
	}
	set(s, "required", required)
	if others, ok := s["additionalProperties"].(schema); ok {
		s["additionalProperties"] = mend(others)
	}
}

func mendArray(s schema) {
	tuple := mendAll(slices.Concat(list(s["prefixItems"]), list(s["items"])))
	delete(s, "prefixItems")
	switch {
	case tuple != nil:
		note(s, schema{"prefixItems": tuple})
		s["items"] = either(tuple)
	case s["items"] != nil || allows(s["type"], "array"):
		s["items"] = mend(s["items"])
	}
}

// flatten merges an object's branches into it. It then allows the keys of all of them,
// and requires those that no branch can do without.
func flatten(s schema) schema {
	choices := map[string][]any{}
	required := list(s["required"])
	add := func(branch schema) {
		properties, _ := branch["properties"].(schema)
		for name, property := range properties {
			choices[name] = addNew(choices[name], property)
		}
	}
	add(s)
	for _, key := range combinators {
		var needs, always []any
		for i, item := range list(s[key]) {
			branch := flatten(item.(schema))
			add(branch)
			own := list(branch["required"])
			needs = append(needs, schema{"required": append([]any{}, own...)})
			if i == 0 || key == "allOf" {
				always = append(always, own...)
			} else {
				always = slices.DeleteFunc(always, func(name any) bool { return !slices.Contains(own, name) })
			}
		}
		delete(s, key)
		if key != "allOf" && len(needs) > 1 {
			note(s, schema{key: needs})
		}
		required = addNew(required, always...)
	}
	properties := schema{}
	for _, name := range required {
		properties[eval.Text(name)] = schema{}
	}
	for name, all := range choices {
		all = slices.DeleteFunc(all, func(one any) bool { return len(one.(schema)) == 0 })
		properties[name] = either(all)
	}
	if len(properties) > 0 {
		s["properties"] = properties
	}
	set(s, "required", required)
	return s
}

// describe moves keywords into a schema's description.
func describe(s schema, keys ...string) {
	moved := schema{}
	for _, key := range keys {
		if value, ok := s[key]; ok {
			moved[key] = value
			delete(s, key)
		}
	}
	note(s, moved)
}

// note adds keywords to a schema's description.
func note(s, keywords schema) {
	if len(keywords) > 0 {
		s["description"] = strings.TrimSpace(eval.Text(s["description"]) + " " + eval.Text(keywords))
	}
}

// either returns a schema for any of the given ones.
func either(schemas []any) any {
	schemas = addNew(nil, schemas...)
	switch len(schemas) {
	case 0:
		return schema{}
	case 1:
		return schemas[0]
	}
	return schema{"anyOf": schemas}
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

// set gives a key a list, or removes it if that is empty.
func set(s schema, key string, items []any) {
	s[key] = items
	if len(items) == 0 {
		delete(s, key)
	}
}

// addNew appends the values that are not there yet.
func addNew(items []any, values ...any) []any {
	for _, v := range values {
		if !slices.ContainsFunc(items, func(item any) bool { return reflect.DeepEqual(item, v) }) {
			items = append(items, v)
		}
	}
	return items
}
