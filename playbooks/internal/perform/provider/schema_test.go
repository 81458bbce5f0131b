package provider

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

func TestAToolsSchemaIsMended(t *testing.T) {
	for written, want := range map[string]string{
		``:     `{"type":"object","properties":{}}`,
		`true`: `{"type":"object","properties":{}}`,
		`{"$schema":"x","type":"object","properties":[],"required":null}`: `{"type":"object","properties":{}}`,

		`{"$ref":"#/$defs/A","$defs":{"A":{"properties":{"a":{"$ref":"#/$defs/B/anyOf/0"}}},
			"B":{"anyOf":[{"type":"string"}]}}}`: `{
			"type":"object","properties":{"a":{"type":"string"}}}`,
		`{"allOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"required":["b"]}]}`: `{
			"type":"object","properties":{"a":{"type":"string"},"b":{}},"required":["a","b"]}`,
		`{"oneOf":[{"properties":{"op":{"const":1},"a":{"type":"string"}},"required":["op","a"]},
			{"properties":{"op":{"const":2}},"required":["op"]}]}`: `{
			"type":"object","required":["op"],"properties":{"op":{"anyOf":[{"const":1},{"const":2}]},
				"a":{"type":"string"}},
			"description":"{\"oneOf\":[{\"required\":[\"op\",\"a\"]},{\"required\":[\"op\"]}]}"}`,
		`{"properties":{"a":{"type":"str","required":true},"b":false},"not":{"required":["b"]}}`: `{
			"type":"object","required":["a"],"properties":{"a":{"type":"string"}},
				"description":"{\"not\":{\"required\":[\"b\"]}}"}`,
	} {
		sameJSON(t, string(parameters(run.JSON(written), false)), want)
	}
}

func TestAToolsArgumentIsMendedOrSimplified(t *testing.T) {
	for _, c := range []struct{ written, mended, plain string }{
		{`{"type":"array"}`, `{"type":"array","items":{}}`, `{"type":"array","items":{"type":"string"}}`},
		{
			`{"type":["array","null"],"items":true}`, `{"type":["array","null"],"items":{}}`,
			`{"type":"array","items":{"type":"string"}}`,
		},
		{
			`{"anyOf":[{"type":"array","items":{"type":"array"}},{"type":"null"}],"description":"Rows."}`,
			`{"anyOf":[{"type":"array","items":{"type":"array","items":{}}},{"type":"null"}],"description":"Rows."}`,
			`{"type":"array","items":{"type":"array","items":{"type":"string"}},"description":"Rows."}`,
		},
		{
			`{"type":"array","items":[{"type":"int"},{"type":"int"}]}`,
			`{"type":"array","items":{"type":"integer"},` +
				`"description":"{\"prefixItems\":[{\"type\":\"integer\"},{\"type\":\"integer\"}]}"}`, "",
		},
		{
			`{"type":"number","minimum":0,"exclusiveMinimum":true,"description":null}`,
			`{"type":"number","exclusiveMinimum":0}`,
			`{"type":"number","description":"{\"exclusiveMinimum\":0}"}`,
		},
		{
			`{"type":"integer","enum":[9007199254740993]}`, `{"type":"integer","enum":[9007199254740993]}`,
			`{"type":"integer","description":"{\"enum\":[9007199254740993]}"}`,
		},
		{`{"enum":["a"]}`, `{"type":"string","enum":["a"]}`, ""},
		{
			`{"properties":{"$top":{},"type":{"type":"bool"}}}`,
			`{"type":"object","properties":{"$top":{},"type":{"type":"boolean"}}}`,
			`{"type":"object","properties":{"type":{"type":"boolean"}},` +
				`"description":"{\"properties\":{\"$top\":{}},\"required\":[]}"}`,
		},
	} {
		if c.plain == "" {
			c.plain = c.mended
		}
		for plain, want := range map[bool]string{false: c.mended, true: c.plain} {
			got := parameters(run.JSON(`{"properties":{"a":`+c.written+`}}`), plain)
			sameJSON(t, part(t, string(got), "properties", "a"), want)
		}
	}
}

// anySchema draws what a server might take for a schema.
func anySchema(t *rapid.T, depth int) any {
	if depth == 0 || rapid.IntRange(0, 5).Draw(t, "odd") == 0 {
		return rapid.SampledFrom([]any{nil, true, false, "string", "array", "any", 1, []any{}, []any{"a", "a"},
			schema{}}).Draw(t, "value")
	}
	s := schema{}
	keywords := []string{
		"type", "items", "prefixItems", "properties", "required", "enum", "description", "allOf", "anyOf", "oneOf",
	}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keywords), 0, 4).Draw(t, "keys") {
		value := anySchema(t, depth-1)
		s[key] = rapid.SampledFrom([]any{value, []any{value, anySchema(t, depth-1)}, schema{"a": value}}).Draw(t, key)
	}
	return s
}

func TestWhateverAServerWritesBecomesAValidSchema(t *testing.T) {
	for seed := range 300 {
		written := eval.Encode(rapid.Custom(func(t *rapid.T) any { return anySchema(t, 3) }).Example(seed))
		for _, plain := range []bool{false, true} {
			got := parameters(written, plain)
			document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(got))
			c := jsonschema.NewCompiler()
			_ = c.AddResource("docket:///tool.json", document)
			s, err := c.Compile("docket:///tool.json")
			if err != nil || len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Enum != nil {
				t.Fatalf("%s becomes %s: %v", written, got, err)
			}
		}
	}
}

func TestFormatsHaveOnlyWhatProvidersTake(t *testing.T) {
	const nullable, none = `{"anyOf":[{"type":"null"},{"type":"string","enum":["a"]}]}`, ""
	for written, want := range map[string]string{
		`{"type":["string","null"],"enum":["a",null]}`:  nullable,
		`{"enum":["a",null]}`:                           nullable,
		`{"type":["string","null"],"enum":["a"]}`:       `{"type":"string","enum":["a"]}`,
		`{"const":9007199254740993}`:                    `{"type":"number","enum":[9007199254740993]}`,
		`{"oneOf":[{"type":"string"},{"type":"null"}]}`: `{"anyOf":[{"type":"string"},{"type":"null"}]}`,
		`{"type":"string","anyOf":[{"const":"a"},{"maxLength":0}]}`: `{"type":"string",
			"description":"{\"anyOf\":[{\"const\":\"a\"},{\"maxLength\":0}]}"}`,

		`{"enum":[{"a":1}]}`: none,
		`{"type":"array","prefixItems":[{"type":"string"}],"items":{"type":"number"}}`:                      none,
		`{"required":["a"],"properties":{"a":{"type":"null"}},"allOf":[{"required":["b"]}]}`:                none,
		`{"required":["a"],"properties":{"a":{"type":"null"}},"if":{},"then":{"properties":{"b":{}}}}`:      none,
		`{"type":"object","anyOf":[{"required":["a"],"properties":{"a":{"type":"null"}}},{"required":[]}]}`: none,
	} {
		got, ok := Strict(run.JSON(`{"type":"object","required":["v"],"properties":{"v":` + written + `}}`))
		if ok != (want != none) {
			t.Errorf("%s becomes %s", written, got)
		} else if ok {
			sameJSON(t, part(t, string(got), "properties", "v"), want)
		}
	}
}
