package provider

import (
	"maps"
	"slices"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
)

// plainName is what Anthropic takes as the name of a property.
var plainName = lazy.Regexp(`^[\w.-]{1,64}$`)

// simplify returns a mended schema with one type for each value, and only the keywords
// that every provider knows. Gemini and the grammars of llama.cpp take little more.
func simplify(s schema) schema {
	branches := slices.Concat(list(s["allOf"]), list(s["anyOf"]), list(s["oneOf"]))
	branches = slices.DeleteFunc(branches, func(b any) bool { return b.(schema)["type"] == "null" })
	if s["type"] == nil && len(branches) > 0 {
		if len(branches) > 1 {
			describe(s, combinators...)
		}
		first := maps.Clone(branches[0].(schema))
		for _, key := range combinators {
			delete(s, key)
		}
		maps.Copy(first, s)
		return simplify(first)
	}
	kinds := slices.DeleteFunc(slices.Clone(list(s["type"])), func(kind any) bool { return kind == "null" })
	if len(kinds) > 0 {
		s["type"] = kinds[0]
	} else if s["type"] == nil || s["type"] == "null" {
		s["type"] = "string"
	}
	keep := []string{"type", "description"}
	switch s["type"] {
	case "string":
		if !slices.ContainsFunc(list(s["enum"]), func(v any) bool { return v == "" || notText(v) }) {
			keep = append(keep, "enum")
		}
	case "array":
		s["items"], keep = simplify(mend(s["items"])), append(keep, "items")
	case "object":
		simplifyProperties(s)
		keep = append(keep, "properties", "required")
	}
	delete(s, "additionalProperties")
	keys := slices.Collect(maps.Keys(s))
	describe(s, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(keep, key) })...)
	return s
}

func simplifyProperties(s schema) {
	properties, _ := s["properties"].(schema)
	odd := schema{}
	for name, property := range properties {
		if plainName.MatchString(name) {
			properties[name] = simplify(mend(property))
		} else {
			odd[name] = property
			delete(properties, name)
		}
	}
	if len(odd) > 0 {
		note(s, schema{"properties": odd, "required": append([]any{}, list(s["required"])...)})
	}
	required := slices.Clone(list(s["required"]))
	set(s, "required", slices.DeleteFunc(required, func(name any) bool { return properties[eval.Text(name)] == nil }))
}
