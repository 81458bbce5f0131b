package kinds

import (
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

var fenced = lazy.Regexp("(?s)^```\\w*[ \r]*\n(.*)```$")

// answer reads a model's last word as the step's output.
func answer(schema *eval.Schema, text string) step.Move {
	if text = strings.TrimSpace(text); schema == nil {
		return step.Move{Output: text}
	}
	v, err := eval.Decode([]byte(fenced.ReplaceAllString(text, "$1")))
	_, isText := v.(string)
	switch t := schema.Type(); {
	case t != nil && t.Kinds == eval.String && !isText:
		v = text
	case err != nil:
		return step.Move{Invalid: &step.Failure{
			Reason: "its output is not JSON", Detail: err.Error(), Finding: true, Evidence: []run.Evidence{{Label: "output", Text: text}},
		}}
	}
	if schema.Validate(v) != nil {
		document, _ := eval.Decode(schema.Document())
		v = respell(v, []any{document})
	}
	return step.Move{Output: v}
}

// respell gives each text in v the case of the one value of an enum that it differs
// from in nothing else. Even a model that is held to a schema may write "High" for "high".
func respell(v any, schemas []any) any {
	switch v := v.(type) {
	case string:
		var alike []string
		for _, choice := range slices.Concat(under(schemas, "enum"), under(schemas, "const")) {
			if text, ok := choice.(string); ok && strings.EqualFold(text, v) && !slices.Contains(alike, text) {
				alike = append(alike, text)
			}
		}
		if len(alike) == 1 {
			return alike[0]
		}
	case []any:
		for i, item := range v {
			v[i] = respell(item, under(schemas, "items"))
		}
	case map[string]any:
		all := under(schemas, "properties")
		for key, item := range v {
			var own []any
			for _, properties := range all {
				named, _ := properties.(map[string]any)
				own = append(own, named[key])
			}
			v[key] = respell(item, own)
		}
	}
	return v
}

// under returns what the schemas and their branches have under a keyword, with lists spread out.
func under(schemas []any, keyword string) (found []any) {
	for _, v := range schemas {
		schema, _ := v.(map[string]any)
		if list, ok := schema[keyword].([]any); ok {
			found = append(found, list...)
		} else if schema[keyword] != nil {
			found = append(found, schema[keyword])
		}
		for _, key := range []string{"allOf", "anyOf", "oneOf"} {
			branches, _ := schema[key].([]any)
			found = append(found, under(branches, keyword)...)
		}
	}
	return found
}
