package mcp

import (
	"testing"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

func TestResults(t *testing.T) {
	const big = `{"id":9007199254740993,"more":123456789012345678901234567890}`
	text := func(s string) string { return `"content":[{"type":"text","text":` + string(eval.Encode(s)) + `}]` }
	for _, c := range []struct {
		result, text, value string
		failed              bool
	}{
		{result: `{"content":[],"structuredContent":` + big + `}`, text: big, value: big},
		{result: `{` + text(big) + `}`, text: big, value: big},
		{
			result: `{` + text("Found one.") + `,"structuredContent":` + big + `}`, text: "Found one.\n" + big,
			value: big,
		},
		{result: `{` + text(`{ "a": 1 }`) + `,"structuredContent":{"a":1}}`, text: `{ "a": 1 }`, value: `{"a":1}`},
		{result: `{` + text("hi") + `,"structuredContent":{"result":"hi"}}`, text: "hi", value: `{"result":"hi"}`},
		{result: `{` + text("hi") + `,"structuredContent":null}`, text: "hi", value: `"hi"`},
		{result: `{` + text("Two.") + `,"structuredContent":[1,2]}`, text: "Two.\n[1,2]", value: `[1,2]`},
		{
			result: `{` + text("No.") + `,"structuredContent":{"why":1},"isError":true}`,
			text:   "No.\n" + `{"why":1}`, value: `{"why":1}`, failed: true,
		},
		{result: `{` + text("No.") + `,"isError":"true"}`, text: "No.", value: `"No."`, failed: true},
		{result: `{` + text("No.") + `,"is_error":true}`, text: "No.", value: `"No."`, failed: true},

		{result: `{"content":"hi"}`, text: "hi", value: `"hi"`},
		{result: `{"content":[{"type":"json","json":` + big + `}]}`, text: big, value: big},
		{result: `{"content":{"type":"text","text":` + big + `}}`, text: big, value: big},
		{
			result: `{"content":[{"type":"image","data":"data:,"},{"type":"note","text":"hi"}]}`,
			text:   notText + "\nhi", value: `"` + notText + `\nhi"`,
		},
		{
			result: `{"content":[{"type":"resource","resource":{"mimeType":"text/csv","blob":"aGk="}}]}`,
			text:   "hi", value: `"hi"`,
		},
		{result: `{"toolResult":{` + text("No.") + `,"isError":true}}`, text: "No.", value: `"No."`, failed: true},
		{result: `{"toolResult":` + big + `}`, text: big, value: big},
		{result: big, text: big, value: big},
		{result: `{"content":[],"isError":false}`, value: `""`},
		{result: `null`, value: `""`},
	} {
		got := readResult(run.JSON(c.result))
		if got.Text != c.text || string(eval.Encode(got.Value)) != c.value || got.Failed != c.failed {
			t.Errorf("%s gives %+v", c.result, got)
		}
	}
}
