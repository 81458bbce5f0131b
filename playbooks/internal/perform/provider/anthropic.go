package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// The Messages API, written out because its SDK would add 4 MiB to every docket process.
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
		Content run.JSON                     `json:"content"`
		Reason  string                       `json:"stop_reason"`
		Details struct{ Explanation string } `json:"stop_details"`
		Usage   struct {
			Input      int `json:"input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			Output     int `json:"output_tokens"`
		} `json:"usage"`
	}
)

func (c *Client) anthropic(ctx context.Context, p run.Provider, r Request) (Reply, error) {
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
	var wire anthropicReply
	if err := c.post(ctx, exchange{p, "messages", body}, &wire); err != nil {
		return Reply{}, err
	}
	return wire.read()
}

// anthropicMessages returns a message, and after it the results of its calls.
func anthropicMessages(m talk.Message) []anthropicMessage {
	var said, results []anthropicBlock
	if strings.TrimSpace(m.Text) != "" || len(m.Calls) == 0 {
		said = append(said, anthropicBlock{Type: "text", Text: cmp.Or(strings.TrimSpace(m.Text), "[empty]")})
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

func role(m talk.Message) string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

func (w anthropicReply) read() (Reply, error) {
	var blocks []anthropicBlock
	if json.Unmarshal(w.Content, &blocks) != nil {
		return Reply{}, fmt.Errorf("%w: it is not a message of Anthropic's API", ErrLost)
	}
	r := Reply{Input: w.Usage.Input + w.Usage.CacheWrite + w.Usage.CacheRead, Output: w.Usage.Output}
	for _, b := range blocks {
		switch b.Type {
		case "text":
			r.Text += b.Text
		case "tool_use":
			r.Calls = append(r.Calls, talk.Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		default: // thinking is signed, and must come back as it was
			r.Native = string(w.Content)
		}
	}
	r.Ending = ending(w.Reason)
	if r.Ending == Refused {
		r.Text = cmp.Or(w.Details.Explanation, r.Text)
	}
	return r, nil
}
