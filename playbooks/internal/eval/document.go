package eval

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"docket/playbooks/run"
)

// Document returns the schema as JSON for a model, or nil for a nil Schema. Each
// $ref is replaced by what it points to, except that one into itself allows anything.
func (s *Schema) Document() run.JSON {
	if s == nil || s.document == nil {
		return nil
	}
	root := maps.Clone(s.document)
	for _, key := range []string{"schemas", "$defs", "definitions", "$schema"} {
		delete(root, key)
	}
	in := inliner{document: s.document, room: 2000}
	return Encode(in.schema(root, []string{"#"}))
}

// Inline does for the schema of a tool what [Schema.Document] does for a step's.
func Inline(document map[string]any) any {
	root := maps.Clone(document)
	delete(root, "$defs")
	delete(root, "definitions")
	in := inliner{document: document, room: 2000}
	return in.schema(root, []string{"#"})
}

type inliner struct {
	document map[string]any
	room     int // how many more references it follows
}

func (in *inliner) schema(v any, within []string) any {
	if list, ok := v.([]any); ok {
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = in.schema(item, within)
		}
		return items
	}
	from, ok := v.(map[string]any)
	if !ok {
		return v
	}
	to := map[string]any{}
	if ref, ok := from["$ref"].(string); ok && !slices.Contains(within, ref) && in.room > 0 {
		in.room--
		target, _ := in.schema(in.resolve(ref), append(slices.Clip(within), ref)).(map[string]any)
		maps.Copy(to, target)
	}
	for _, key := range slices.Sorted(maps.Keys(from)) {
		switch named, _ := from[key].(map[string]any); {
		case key == "$ref":
		case slices.Contains(holdSchema, key):
			to[key] = in.schema(from[key], within)
		case slices.Contains(holdSchemas, key):
			inner := map[string]any{}
			for _, name := range slices.Sorted(maps.Keys(named)) {
				inner[name] = in.schema(named[name], within)
			}
			to[key] = inner
		default:
			to[key] = from[key]
		}
	}
	return to
}

func (in *inliner) resolve(ref string) any {
	var v any = in.document
	for _, key := range strings.Split(ref, "/")[1:] {
		object, _ := v.(map[string]any)
		list, _ := v.([]any)
		v = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			v = list[i]
		}
	}
	return v
}
