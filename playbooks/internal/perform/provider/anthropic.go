package provider

import (
	"cmp"
	"encoding/json"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// Anthropic's Messages API.
type (
	anthropicRequest struct {
		Model       string             `json:"model"`
		MaxTokens   int                `json:"max_tokens"`
		Temperature *float64           `json:"temperature,omitempty"`
		System      string             `json:"system,omitempty"`
		Messages    []anthropicMessage `json:"messages"`
		Tools       []anthropicTool    `json:"tools,omitempty"`
		Output      struct {
			Format struct {
				Type   string `json:"type"`
				Schema any    `json:"schema"`
			} `json:"format"`
		} `json:"output_config,omitzero"`
	}
	anthropicMessage struct {
		Role    string   `json:"role"`
		Content run.JSON `json:"content"`
	}
	anthropicBlock struct {
		Type string `json:"type"`
		Text string `json:"text,omitempty"`

		Source *anthropicSource `json:"source,omitempty"`

		ID    string   `json:"id,omitempty"`
		Name  string   `json:"name,omitempty"`
		Input run.JSON `json:"input,omitempty"`

		Answers string   `json:"tool_use_id,omitempty"`
		Content run.JSON `json:"content,omitempty"`
		IsError bool     `json:"is_error,omitempty"`
	}
	anthropicTool struct {
		Name        string   `json:"name"`
		Description string   `json:"description,omitempty"`
		Schema      run.JSON `json:"input_schema"`
	}
	anthropicReply struct {
		Content []run.JSON                             `json:"content"`
		Reason  run.JSON                               `json:"stop_reason"`
		Details struct{ Category, Explanation string } `json:"stop_details"`
		Usage   usage                                  `json:"usage"`
	}
)

func writeAnthropic(r Request) anthropicRequest {
	body := anthropicRequest{Model: r.Model, MaxTokens: r.MaxTokens, Temperature: r.Temperature, System: r.System}
	for _, m := range r.Messages {
		body.Messages = append(body.Messages, anthropicMessages(m)...)
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, anthropicTool(t))
	}
	if schema, ok := narrow(r.Schema); ok && schema.root["type"] == "object" {
		body.Output.Format.Type, body.Output.Format.Schema = "json_schema", ordered(schema.root)
	}
	return body
}

// anthropicMessages returns a message, and after it the results of its calls.
func anthropicMessages(m llm.Message) []anthropicMessage {
	var results []anthropicBlock
	said := anthropicImages(m)
	if strings.TrimSpace(m.Text) != "" || len(m.Calls) == 0 {
		said = append(said, anthropicBlock{Type: "text", Text: cmp.Or(strings.TrimSpace(m.Text), nothing)})
	}
	for _, call := range m.Calls {
		said = append(said, anthropicBlock{Type: "tool_use", ID: call.ID, Name: call.Name, Input: object(call.Args)})
		results = append(results, anthropicBlock{Type: "tool_result", Answers: call.ID, Content: eval.Encode(call.Result), IsError: call.Failed})
	}
	messages := []anthropicMessage{{role(m), eval.Encode(said)}}
	if json.Valid([]byte(m.Native)) {
		messages[0].Content = run.JSON(m.Native)
	}
	if results != nil {
		messages = append(messages, anthropicMessage{"user", eval.Encode(results)})
	}
	return messages
}

func (w *anthropicReply) present() bool { return w.Content != nil || w.Reason != nil }

func (w *anthropicReply) read() Reply {
	r := Reply{Usage: w.Usage.total()}
	for _, raw := range w.Content {
		var b anthropicBlock
		_ = json.Unmarshal(raw, &b) // a block of another shape is only kept
		switch b.Type {
		case "text":
			r.Text += b.Text
		case "tool_use":
			r.Calls = append(r.Calls, llm.Call{ID: b.ID, Name: b.Name, Args: arguments(b.Input)})
		default: // thinking is signed, together with all that the model was shown
			r.Native, r.BindsTools = string(eval.Encode(w.Content)), true
		}
	}
	r.end(w.Reason)
	if r.Ending == Refused {
		r.Text = cmp.Or(w.Details.Explanation, r.Text, w.Details.Category)
		if w.Details.Category == "reasoning_extraction" {
			r.Text = strings.TrimSuffix(r.Text, ".") + "; ask for a short explanation, not for its reasoning"
		}
	}
	return r
}
