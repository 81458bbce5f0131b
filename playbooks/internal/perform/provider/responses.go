package provider

import (
	"cmp"
	"encoding/json"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// OpenAI's Responses API. The provider is asked to store nothing, so the conversation
// lives on the ticket like any other, with the model's reasoning in it, encrypted.
type (
	responsesRequest struct {
		Model        string          `json:"model"`
		Instructions string          `json:"instructions,omitempty"`
		Input        []fields        `json:"input"`
		Tools        []responsesTool `json:"tools,omitempty"`
		MaxTokens    int             `json:"max_output_tokens"`
		Temperature  *float64        `json:"temperature,omitempty"`
		Store        bool            `json:"store"`
		Stream       bool            `json:"stream"`
		Include      []string        `json:"include,omitempty"`
		Text         struct {
			Format *format `json:"format"`
		} `json:"text,omitzero"`
	}
	responsesTool struct {
		Type string `json:"type"`
		function
		Strict bool `json:"strict"` // by default it is, which makes every argument required
	}
	responsesReply struct {
		Status     run.JSON
		Incomplete struct{ Reason run.JSON } `json:"incomplete_details"`
		Output     []fields
		Usage      usage
	}
)

func writeResponses(p run.Provider, r Request, s style) responsesRequest {
	body := responsesRequest{Model: r.Model, Instructions: r.System, MaxTokens: r.MaxTokens, Temperature: r.Temperature}
	if !s.noEncrypted {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if f := formatFor(p, r); f != nil {
		f.Type, body.Text.Format = "json_schema", f
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", function: function(t)})
	}
	for _, m := range r.Messages {
		body.Input = append(body.Input, responsesItems(m)...)
	}
	return body
}

// responsesItems returns a message, and after it the results of its calls.
func responsesItems(m llm.Message) (items []fields) {
	if json.Unmarshal([]byte(m.Native), &items) != nil {
		if m.Text != "" || len(m.Calls) == 0 {
			items = append(items, withResponsesImages(saying(role(m), cmp.Or(m.Text, nothing)), m))
		}
		for _, call := range m.Calls {
			items = append(items, fields{
				"type": quoted("function_call"), "call_id": quoted(call.ID),
				"name": quoted(call.Name), "arguments": quoted(string(object(call.Args))),
			})
		}
	}
	for _, call := range m.Calls {
		items = append(items, fields{
			"type": quoted("function_call_output"), "call_id": quoted(call.ID), "output": quoted(result(call)),
		})
	}
	return items
}

func (w *responsesReply) present() bool { return w.Output != nil || w.Status != nil }

func (w *responsesReply) read() Reply {
	r := Reply{Message: llm.Message{API: responsesAPI}, Usage: w.Usage.total()}
	var refusal string
	status := w.Status
	for _, item := range w.Output {
		switch words(item["type"]) {
		case "function_call":
			r.Calls = append(r.Calls, llm.Call{
				ID: words(item["call_id"]), Name: words(item["name"]), Args: arguments(item["arguments"]),
			})
		case "message":
			text, no := readContent(item["content"])
			refusal = cmp.Or(refusal, no)
			if words(item["phase"]) != "commentary" && text != "" {
				r.Text = text // of several, the last is the answer
			}
		}
		if words(item["status"]) == "incomplete" {
			status = item["status"]
		}
	}
	if r.Text != "" || r.Calls != nil { // reasoning is refused without the item that follows it
		r.Native = string(eval.Encode(w.Output))
	}
	if !absent(w.Incomplete.Reason) {
		status = w.Incomplete.Reason
	}
	r.end(status)
	if refusal != "" || r.Ending == Refused {
		r.Ending, r.Text = Refused, refusal
	}
	return r
}
