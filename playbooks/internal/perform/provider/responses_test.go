package provider

import (
	"strings"
	"testing"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

const finalAnswer = `{"type":"message","role":"assistant","phase":"final_answer",` +
	`"content":[{"type":"output_text","text":"hello"}]}`

func response(items string) answer {
	return answer{body: `{"status":"completed","error":null,"incomplete_details":null,"output":[` + items + `],
		"usage":{"input_tokens":70,"output_tokens":9,"total_tokens":79}}`}
}

func responsesProvider() run.Provider {
	return run.Provider{Type: run.OpenAI, URL: "https://api.openai.com/v1", API: run.ResponsesAPI}
}

func TestAConversationInTheResponsesAPI(t *testing.T) {
	const items = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"gAAA"},
		{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},
		{"type":"function_call","id":"fc_1","call_id":"b","name":"deps__list","arguments":"{\"n\":9007199254740993}"}`
	r := question()
	r.Schema, r.Tools = run.JSON(riskSchema), []llm.Tool{lookUp}
	r.Messages = append(r.Messages, llm.Message{
		FromModel: true, Calls: []llm.Call{{ID: "a", Name: "deps__list", Result: "no", Failed: true}},
	})
	_, reply, err := ask(t, responsesProvider(), r, response(items))
	if err != nil || reply.Ending != Complete || reply.Text != "" || reply.Usage != (Usage{70, 9, 79}) ||
		reply.Calls[0].Args != `{"n":9007199254740993}` {
		t.Fatalf("got %+v and %v", reply, err)
	}
	reply.FromModel, reply.Calls[0].Result = true, "three"
	r.Messages = append(r.Messages, reply.Message)
	w, _, _ := ask(t, responsesProvider(), r, response(finalAnswer))
	sameJSON(t, w.bodies[0], `{
		"model":"m", "instructions":"Rate it.", "max_output_tokens":500, "store":false, "stream":false,
			"include":["reasoning.encrypted_content"],
		"tools":[{"type":"function","name":"deps__list","description":"Lists.","parameters":{"type":"object",
			"properties":{}},"strict":false}],
		"text":{"format":{"type":"json_schema","name":"output","strict":true,"schema":
			{"type":"object","required":["risk"],"additionalProperties":false,
				"properties":{"risk":{"type":"string","enum":["low","high"]}}}}},
		"input":[
			{"role":"user","content":"the input"},
			{"type":"function_call","call_id":"a","name":"deps__list","arguments":"{}"},
			{"type":"function_call_output","call_id":"a","output":"Error: no"},
			`+items+`,
			{"type":"function_call_output","call_id":"b","output":"three"}]}`)
}

func TestEndingsInTheResponsesAPI(t *testing.T) {
	for body, want := range map[string]Ending{
		`{"status":"completed","output":[` + finalAnswer + `]}`:                                              Complete,
		`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[]}`:            CutOff,
		`{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}`:               Refused,
		`{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"no"}]}]}`: Refused,
		`{"status":"completed","output":[{"type":"function_call","status":"incomplete","arguments":"{"}]}`:   BrokenOff,
		`{"status":"failed","output":[` + finalAnswer + `]}`:                                                 BrokenOff,
		`{"status":"in_progress","output":[]}`:                                                               BrokenOff,
	} {
		_, got, err := ask(t, responsesProvider(), question(), answer{body: body})
		if err != nil || got.Ending != want {
			t.Errorf("%s ends as %d (%v), want %d", body, got.Ending, err, want)
		}
	}
}

func TestAModelThatNeedsTheResponsesAPIGetsIt(t *testing.T) {
	p := providerOf(run.OpenAI)
	for _, no := range []answer{
		refusal(400, "Function tools with reasoning_effort are not supported for m in "+
			"/v1/chat/completions. To use function tools, use /v1/responses"),
		refusal(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
		refusal(400, "The chatCompletion operation does not work with the specified model, m."),
	} {
		w, reply, err := ask(t, p, question(), no, response(finalAnswer))
		if err != nil || reply.Text != "hello" || w.requests[1].URL.Path != "/v1/responses" {
			t.Fatalf("after %s: %+v and %v", no.body, reply, err)
		}
		r := question()
		r.Messages = append(r.Messages, reply.Plain(), llm.Message{Text: "Again."})
		if w, _, _ := ask(t, p, r, response(finalAnswer)); w.requests[0].URL.Path != "/v1/responses" {
			t.Errorf("the conversation went back to %s", w.requests[0].URL)
		}
	}

	no := refusal(400, "Use /v1/responses")
	_, _, err := ask(t, p, question(), no, answer{status: 404})
	if err == nil || !strings.Contains(err.Error(), "Use /v1/responses; asked through") {
		t.Errorf("a gateway without that API gives %v", err)
	}
	p.API = run.ChatAPI
	if w, _, err := ask(t, p, question(), no); err == nil || len(w.requests) != 1 {
		t.Errorf("a provider that is held to one API had %d requests, and gave %v", len(w.requests), err)
	}
}
