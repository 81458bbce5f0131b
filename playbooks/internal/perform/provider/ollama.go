package provider

import (
	"context"
	"fmt"

	"github.com/sashabaranov/go-openai"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// Ollama's own API. Unlike its copy of OpenAI's, it can set the size of the
// context, and refuse a prompt that does not fit in place of dropping a part.
type (
	ollamaRequest struct {
		Model    string          `json:"model"`
		Messages []ollamaMessage `json:"messages"`
		Tools    []openai.Tool   `json:"tools,omitempty"`
		Format   run.JSON        `json:"format,omitempty"`
		Stream   bool            `json:"stream"`
		Truncate bool            `json:"truncate"`
		Shift    bool            `json:"shift"`
		Options  ollamaOptions   `json:"options"`
	}
	ollamaOptions struct {
		MaxTokens   int      `json:"num_predict"`
		Context     int      `json:"num_ctx,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	}
	ollamaMessage struct {
		Role    string       `json:"role"`
		Content string       `json:"content"`
		Calls   []ollamaCall `json:"tool_calls,omitempty"`
		Tool    string       `json:"tool_name,omitempty"`
		Answers string       `json:"tool_call_id,omitempty"`
	}
	ollamaCall struct {
		ID       string         `json:"id,omitempty"`
		Function ollamaFunction `json:"function"`
	}
	ollamaFunction struct {
		Name string   `json:"name"`
		Args run.JSON `json:"arguments"`
	}
	ollamaReply struct {
		Message *ollamaMessage `json:"message"`
		Done    bool           `json:"done"`
		Reason  string         `json:"done_reason"`
		Input   int            `json:"prompt_eval_count"`
		Output  int            `json:"eval_count"`
	}
)

func (c *Client) ollama(ctx context.Context, p run.Provider, r Request) (Reply, error) {
	body := ollamaRequest{
		Model: r.Model, Tools: functions(r.Tools), Options: ollamaOptions{r.MaxTokens, p.Context, r.Temperature},
		Messages: []ollamaMessage{{Role: "system", Content: r.System}},
	}
	for _, m := range r.Messages {
		body.Messages = append(body.Messages, ollamaMessages(m)...)
	}
	if schema, err := eval.Decode(r.Schema); err == nil && !r.mayCall() {
		body.Format = eval.Encode(ordered(schema))
	}
	var wire ollamaReply
	if err := c.post(ctx, exchange{p, "chat", body}, &wire); err != nil {
		return Reply{}, err
	} else if wire.Message == nil {
		return Reply{}, fmt.Errorf("%w: it is not a message of Ollama's API", ErrLost)
	}
	reply := Reply{Message: talk.Message{Text: wire.Message.Content}, Input: wire.Input, Output: wire.Output}
	for _, call := range wire.Message.Calls {
		reply.Calls = append(reply.Calls, talk.Call{ID: call.ID, Name: call.Function.Name, Args: string(call.Function.Args)})
	}
	reply.Ending = ending(wire.Reason)
	if !wire.Done {
		reply.Ending = CutOff
	}
	return reply, nil
}

func ollamaMessages(m talk.Message) []ollamaMessage {
	messages := []ollamaMessage{{Role: role(m), Content: m.Text}}
	for _, call := range m.Calls {
		messages[0].Calls = append(messages[0].Calls, ollamaCall{call.ID, ollamaFunction{call.Name, object(call.Args)}})
		messages = append(messages, ollamaMessage{Role: "tool", Tool: call.Name, Answers: call.ID, Content: result(call)})
	}
	return messages
}
