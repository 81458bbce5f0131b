package provider

import (
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// Ollama's own API. Unlike its copy of OpenAI's, it can set the size of the
// context, and refuse a prompt that does not fit in place of dropping a part.
type (
	ollamaRequest struct {
		Model    string        `json:"model"`
		Messages []fields      `json:"messages"`
		Tools    []chatTool    `json:"tools,omitempty"`
		Format   run.JSON      `json:"format,omitempty"`
		Stream   bool          `json:"stream"`
		Truncate bool          `json:"truncate"`
		Shift    bool          `json:"shift"`
		Options  ollamaOptions `json:"options"`
	}
	ollamaOptions struct {
		MaxTokens   int      `json:"num_predict"`
		Context     int      `json:"num_ctx,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	}
	ollamaReply struct {
		Message fields   `json:"message"`
		Done    bool     `json:"done"`
		Reason  run.JSON `json:"done_reason"`
		Input   count    `json:"prompt_eval_count"`
		Output  count    `json:"eval_count"`
	}
)

func writeOllama(p run.Provider, r Request) ollamaRequest {
	body := ollamaRequest{
		Model: r.Model, Tools: chatTools(r.Tools), Options: ollamaOptions{r.MaxTokens, p.Context, r.Temperature},
		Messages: []fields{saying("system", r.System)},
	}
	for _, m := range r.Messages {
		body.Messages = append(body.Messages, ollamaMessages(m)...)
	}
	if schema, err := eval.Decode(r.Schema); err == nil && !r.mayCall() {
		body.Format = eval.Encode(ordered(schema))
	}
	return body
}

func ollamaMessages(m llm.Message) []fields {
	messages := []fields{withOllamaImages(saying(role(m), m.Text), m).with(m.Native)}
	var calls []fields
	for _, call := range m.Calls {
		function := fields{"name": quoted(call.Name), "arguments": object(call.Args)}
		calls = append(calls, fields{"id": quoted(call.ID), "function": eval.Encode(function)}.with(call.Native))
		answer := saying("tool", result(call))
		answer["tool_name"], answer["tool_call_id"] = quoted(call.Name), quoted(call.ID)
		messages = append(messages, answer)
	}
	if calls != nil {
		messages[0]["tool_calls"] = eval.Encode(calls)
	}
	return messages
}

func (w *ollamaReply) present() bool { return w.Message != nil }

func (w *ollamaReply) read() Reply {
	r := Reply{Message: readMessage(w.Message, ollamaAPI), Usage: Usage{Input: int(w.Input), Output: int(w.Output)}}
	r.end(w.Reason)
	if !w.Done {
		r.Ending = CutOff
	}
	return r
}
