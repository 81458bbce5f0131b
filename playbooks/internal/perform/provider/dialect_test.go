package provider

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

const riskSchema = `{"type":"object","required":["risk"],"properties":{"risk":{"enum":["low","high"]}}}`

var lookUp = llm.Tool{Name: "deps__list", Description: "Lists.", Schema: run.JSON(`{"type":"object"}`)}

func TestAConversationInEachDialect(t *testing.T) {
	r := question()
	r.Schema, r.Tools, r.Temperature = run.JSON(riskSchema), []llm.Tool{lookUp}, new(0.0)
	r.Messages = append(r.Messages,
		llm.Message{FromModel: true, Calls: []llm.Call{
			{ID: "a", Name: "deps__list", Args: `{"n":1}`, Result: "three"},
			{ID: "b", Name: "deps__list", Args: `{"n":`, Result: "Denied", Failed: true},
		}},
		llm.Message{FromModel: true, Text: "fine"},
		llm.Message{Text: "Again."},
	)
	const narrowed = `{"type":"object","required":["risk"],"additionalProperties":false,"properties":{"risk":{"type":"string","enum":["low","high"]}}}`
	const functions = `[{"type":"function","function":{"name":"deps__list","description":"Lists.",` +
		`"parameters":{"type":"object","properties":{}}}}]`
	for kind, want := range map[string]struct{ path, header, key, body string }{
		run.Anthropic: {"/v1/messages", "X-Api-Key", "the-key", `{
			"model":"m", "max_tokens":500, "temperature":0, "system":"Rate it.",
			"tools":[{"name":"deps__list","description":"Lists.","input_schema":{"type":"object","properties":{}}}],
			"output_config":{"format":{"type":"json_schema","schema":` + narrowed + `}},
			"messages":[
				{"role":"user","content":[{"type":"text","text":"the input"}]},
				{"role":"assistant","content":[
					{"type":"tool_use","id":"a","name":"deps__list","input":{"n":1}},
					{"type":"tool_use","id":"b","name":"deps__list","input":{}}]},
				{"role":"user","content":[
					{"type":"tool_result","tool_use_id":"a","content":"three"},
					{"type":"tool_result","tool_use_id":"b","content":"Denied","is_error":true}]},
				{"role":"assistant","content":[{"type":"text","text":"fine"}]},
				{"role":"user","content":[{"type":"text","text":"Again."}]}]}`},
		run.OpenAI: {"/v1/chat/completions", "Authorization", "Bearer the-key", `{
			"model":"m", "max_tokens":500, "temperature":0, "stream":false, "tools":` + functions + `,
			"response_format":{"type":"json_schema","json_schema":{"name":"output","strict":true,"schema":` + narrowed + `}},
			"messages":[
				{"role":"system","content":"Rate it."},
				{"role":"user","content":"the input"},
				{"role":"assistant","tool_calls":[
					{"id":"a","type":"function","function":{"name":"deps__list","arguments":"{\"n\":1}"}},
					{"id":"b","type":"function","function":{"name":"deps__list","arguments":"{}"}}]},
				{"role":"tool","tool_call_id":"a","content":"three"},
				{"role":"tool","tool_call_id":"b","content":"Error: Denied"},
				{"role":"assistant","content":"fine"},
				{"role":"user","content":"Again."}]}`},
		run.Ollama: {"/api/chat", "Authorization", "Bearer the-key", `{
			"model":"m", "stream":false, "truncate":false, "shift":false, "options":{"num_predict":500,"temperature":0},
			"tools":` + functions + `, "format":` + riskSchema + `,
			"messages":[
				{"role":"system","content":"Rate it."},
				{"role":"user","content":"the input"},
				{"role":"assistant","content":"","tool_calls":[
					{"id":"a","function":{"name":"deps__list","arguments":{"n":1}}},
					{"id":"b","function":{"name":"deps__list","arguments":{}}}]},
				{"role":"tool","tool_name":"deps__list","tool_call_id":"a","content":"three"},
				{"role":"tool","tool_name":"deps__list","tool_call_id":"b","content":"Error: Denied"},
				{"role":"assistant","content":"fine"},
				{"role":"user","content":"Again."}]}`},
	} {
		t.Run(kind, func(t *testing.T) {
			w, _, err := ask(t, providerOf(kind), r, hello[kind])
			if err != nil {
				t.Fatal(err)
			}
			if got := w.requests[0]; got.URL.Path != want.path || got.Header.Get(want.header) != want.key {
				t.Errorf("sent to %s with %v", got.URL, got.Header)
			}
			sameJSON(t, w.bodies[0], want.body)
		})
	}
}

func TestReplies(t *testing.T) {
	said := func(text string, e Ending) Reply { return Reply{Message: llm.Message{Text: text}, Ending: e} }
	called := Reply{Message: llm.Message{Calls: []llm.Call{{ID: "a", Name: "deps__list", Args: `{"n":1}`}}}}
	called.Usage, called.Ending = Usage{Input: 70, Output: 9}, Complete
	for _, c := range []struct {
		kind, body string
		want       Reply
	}{
		{run.Anthropic, `{"content":[{"type":"tool_use","id":"a","name":"deps__list","input":{"n":1}}],"stop_reason":"tool_use",
			"usage":{"input_tokens":10,"cache_creation_input_tokens":20,"cache_read_input_tokens":40,"output_tokens":9}}`, called},
		{run.Anthropic, `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"stop_reason":"end_turn","stop_details":null}`, said("ab", Complete)},
		{run.Anthropic, `{"content":[{"type":"text","text":"{"}],"stop_reason":"max_tokens"}`, said("{", CutOff)},
		{run.Anthropic, `{"content":null,"stop_reason":"end_turn"}`, said("", Complete)},
		{run.Anthropic, `{"content":[],"stop_reason":"model_context_window_exceeded"}`, said("", CutOff)},
		{run.Anthropic, `{"content":[],"stop_reason":"refusal","stop_details":{"explanation":"no"}}`, said("no", Refused)},

		{run.OpenAI, `{"choices":[{"message":{"content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"deps__list","arguments":"{\"n\":1}"}}]},
			"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":70,"completion_tokens":9}}`, called},
		{run.OpenAI, `{"choices":[{"message":{"content":[{"type":"text","text":"a"}]},"finish_reason":"stop"}],"error":null}`, said("a", Complete)},
		{run.OpenAI, `{"choices":[{"message":{"content":"{"},"finish_reason":"length"}]}`, said("{", CutOff)},
		{run.OpenAI, `{"choices":[{"message":{"content":null,"refusal":"no"},"finish_reason":"stop"}]}`, said("no", Refused)},
		{run.OpenAI, `{"choices":[{"message":{"content":"half"},"finish_reason":"content_filter"}]}`, said("", Refused)},

		{run.Ollama, `{"message":{"content":"","tool_calls":[{"id":"a","function":{"index":0,"name":"deps__list","arguments":{"n":1}}}]},
			"done":true,"done_reason":"stop","prompt_eval_count":70,"eval_count":9}`, called},
		{run.Ollama, `{"message":{"content":"{"},"done":true,"done_reason":"length"}`, said("{", CutOff)},
		{run.Ollama, `{"message":{"content":"aaaa"},"done":false}`, said("aaaa", CutOff)},
	} {
		_, got, err := ask(t, providerOf(c.kind), question(), answer{body: c.body})
		got.Message, got.API = got.Plain(), ""
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s\ngives %v, -want +got:\n%s", c.body, err, diff)
		}
	}
}

func TestThinkingGoesBackAsItCame(t *testing.T) {
	const content = `[{"type":"thinking","thinking":"hm","signature":"c2ln"},{"type":"tool_use","id":"a","name":"deps__list","input":{}}]`
	r := question()
	_, reply, err := ask(t, providerOf(run.Anthropic), r, answer{body: `{"content":` + content + `}`})
	reply.FromModel = true
	r.Messages = append(r.Messages, reply.Message)
	w, _, _ := ask(t, providerOf(run.Anthropic), r, hello[run.Anthropic])
	if err != nil || !strings.Contains(w.bodies[0], `{"role":"assistant","content":`+content+`}`) {
		t.Errorf("%v; sent %s", err, w.bodies[0])
	}
}

func TestWhenASchemaIsSentAsTheFormat(t *testing.T) {
	const (
		optional = `{"type":"object","properties":{"a":{"type":"string"}}}`
		open     = `{"type":"object","required":["a"]}`
		list     = `{"type":"array","items":{"type":"string"}}`
	)
	openAI, plain := providerOf(run.OpenAI), providerOf(run.Ollama)
	openAI.URL, plain.Unstructured = "https://api.openai.com/v1", true
	for _, c := range []struct {
		provider run.Provider
		schema   string
		tools    []llm.Tool
		want     string
	}{
		{providerOf(run.Anthropic), optional, nil, "strict"},
		{providerOf(run.Anthropic), riskSchema, []llm.Tool{lookUp}, "strict"},
		{providerOf(run.Anthropic), open, nil, "none"},
		{providerOf(run.Anthropic), list, nil, "none"},
		{openAI, riskSchema, []llm.Tool{lookUp}, "strict"},
		{openAI, optional, nil, "guide"},
		{openAI, open, nil, "guide"},
		{openAI, list, nil, "none"},
		{providerOf(run.OpenAI), riskSchema, []llm.Tool{lookUp}, "none"},
		{providerOf(run.Ollama), list, nil, "strict"},
		{providerOf(run.Ollama), riskSchema, []llm.Tool{lookUp}, "none"},
		{plain, riskSchema, nil, "none"},
	} {
		r := question()
		r.Schema, r.Tools = run.JSON(c.schema), c.tools
		w, _, _ := ask(t, c.provider, r, hello[c.provider.Type])
		var sent struct {
			Anthropic run.JSON `json:"output_config"`
			OpenAI    run.JSON `json:"response_format"`
			Ollama    run.JSON `json:"format"`
		}
		if err := json.Unmarshal([]byte(w.bodies[0]), &sent); err != nil {
			t.Fatal(err)
		}
		got := "none"
		if sent.Anthropic != nil || sent.Ollama != nil || strings.Contains(string(sent.OpenAI), `"strict":true`) {
			got = "strict"
		} else if sent.OpenAI != nil {
			got = "guide"
		}
		if got != c.want {
			t.Errorf("%s at %s with %d tools and %s: the format is %s, want %s", c.provider.Type, c.provider.URL, len(c.tools), c.schema, got, c.want)
		}
	}
}

func TestBoundsThatAFormatCannotHoldAreDescribed(t *testing.T) {
	n, ok := narrow(run.JSON(`{"type":"object","required":["n"],"properties":{"n":{"type":"number","description":"How sure.","maximum":1}}}`))
	got, _ := json.Marshal(n.root["properties"])
	if sameJSON(t, string(got), `{"n":{"type":"number","description":"How sure. {\"maximum\":1}"}}`); !ok {
		t.Error("the schema was not narrowed")
	}
}

func TestKeysAreAskedForInTheOrderOfRequired(t *testing.T) {
	r := question()
	r.Schema = run.JSON(`{"type":"array","items":{"type":"object","required":["z","b"],"properties":{"a":{"type":"null"},"b":{"type":"null"},"z":{"type":"null"}}}}`)
	r.Schema = run.JSON(`{"type":"object","required":["properties"],"properties":{"properties":` + string(r.Schema) + `}}`)
	for kind, reply := range hello {
		if w, _, _ := ask(t, providerOf(kind), r, reply); !strings.Contains(w.bodies[0], `{"z":{"type":"null"},"b":{"type":"null"},"a":`) {
			t.Errorf("%s was sent %s", kind, w.bodies[0])
		}
	}
}
