package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// Result is what a tool said.
type Result struct {
	Text    string // its text, and its structured content unless that says the same
	Value   any    // its structured content, or else its text, read as JSON if it is
	Failed  bool
	InDoubt bool // it has failed, and nobody knows whether the tool has acted
}

// readResult makes the most of a result, whatever its shape.
func readResult(raw run.JSON) Result {
	var said struct {
		Content, StructuredContent, IsError run.JSON
		ResultType                          string
		ToolResult                          run.JSON // holds it all in the protocol's first draft

		Structured run.JSON `json:"structured_content"` // as Python spells them
		Failed     run.JSON `json:"is_error"`
	}
	_ = json.Unmarshal(raw, &said) // a result that is no object has none of these
	r := Result{Text: textOf(said.Content), Failed: words(said.IsError) == "true" || words(said.Failed) == "true"}
	structured := said.StructuredContent
	if absent(structured) {
		structured = said.Structured
	}
	switch {
	case said.ResultType == "input_required":
		r, structured = Result{Text: "the tool asks for further input, which docket does not give", Failed: true}, nil
	case r.Text != "" || !absent(structured):
	case said.ToolResult != nil:
		inner := readResult(said.ToolResult)
		inner.Failed = inner.Failed || r.Failed
		return inner
	default:
		r.Text = besides(raw, "content", "structuredContent", "isError", "resultType", "_meta")
	}
	var err error
	if r.Value, err = eval.Decode([]byte(r.Text)); err != nil {
		r.Value = r.Text
	}
	if absent(structured) {
		return r
	}
	data, err := eval.Decode(structured)
	if err != nil || !repeats(data, r.Value) && !repeats(data, r.Text) {
		r.Text = strings.TrimPrefix(r.Text+"\n"+words(structured), "\n")
	}
	if err == nil {
		r.Value = data
	}
	return r
}

// repeats reports whether structured content is only the text again. Servers put
// a value that is no object under one key.
func repeats(structured, text any) bool {
	if object, ok := structured.(map[string]any); ok && len(object) == 1 {
		for _, only := range object {
			if text != "" && reflect.DeepEqual(only, text) {
				return true
			}
		}
	}
	return reflect.DeepEqual(structured, text)
}

// besides returns what a result says besides the given keys. A tool that is written
// by hand may return its data bare.
func besides(raw run.JSON, keys ...string) string {
	var object map[string]run.JSON
	if json.Unmarshal(raw, &object) != nil {
		return words(raw)
	}
	for _, key := range keys {
		delete(object, key)
	}
	if len(object) == 0 {
		return ""
	}
	return string(eval.Encode(object))
}

const notText = "[content that is not text]"

// textOf returns the text of a result's content, which should be a list of parts.
func textOf(content run.JSON) string {
	var parts []run.JSON
	if json.Unmarshal(content, &parts) == nil {
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = textOf(part)
		}
		return strings.Join(texts, "\n")
	}
	var part struct {
		Type, URI  string
		Text, JSON run.JSON
		Resource   struct{ Text, Blob, MIMEType string }
	}
	_ = json.Unmarshal(content, &part) // a part that is no object stands for itself
	switch {
	case part.Type == "image", part.Type == "audio":
		return notText
	case part.Type == "resource_link":
		return part.URI
	case part.Type == "resource":
		blob, err := base64.StdEncoding.DecodeString(part.Resource.Blob)
		kind := part.Resource.MIMEType
		if err != nil || !utf8.Valid(blob) || !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "json") {
			blob = nil
		}
		return cmp.Or(part.Resource.Text, string(blob), notText)
	case part.Type == "json" && part.JSON != nil:
		return words(part.JSON)
	case part.Type == "text", part.Type != "" && part.Text != nil:
		return words(part.Text)
	}
	return words(content)
}

// words returns a string as it is, null as nothing, and any other value as JSON
// with the digits that it came with.
func words(v run.JSON) string {
	var text string
	if len(v) == 0 || json.Unmarshal(v, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, v) // it was cut from valid JSON
	return compact.String()
}
