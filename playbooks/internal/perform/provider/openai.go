package provider

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// firstParty matches the servers that are known to let a model call tools under a format.
var firstParty = regexp.MustCompile(`^https://[^/]+\.(openai|azure)\.com(/|$)`)

// openAIRequest can say a temperature of zero, which the library's leaves out.
type openAIRequest struct {
	openai.ChatCompletionRequest
	Temperature *float64 `json:"temperature,omitempty"`
}

func (c *Client) openAI(ctx context.Context, p run.Provider, r Request) (Reply, error) {
	body := &openAIRequest{Temperature: r.Temperature}
	body.Model, body.Tools = r.Model, functions(r.Tools)
	if !r.mayCall() || firstParty.MatchString(p.URL) {
		body.ResponseFormat = responseFormat(r.Schema)
	}
	body.Messages = []openai.ChatCompletionMessage{{Role: "system", Content: r.System}}
	for _, m := range r.Messages {
		body.Messages = append(body.Messages, openAIMessages(m)...)
	}
	x := exchange{p, "chat/completions", body}

	// A server that does not know the newer name for the limit would ignore it,
	// whereas one that wants it says so.
	var wire openai.ChatCompletionResponse
	body.MaxTokens = r.MaxTokens //nolint:staticcheck // see above
	err := c.post(ctx, x, &wire)
	if s, ok := errors.AsType[*setback](err); ok && strings.Contains(s.text, "max_completion_tokens") {
		body.MaxTokens, body.MaxCompletionTokens = 0, r.MaxTokens //nolint:staticcheck // see above
		err = c.post(ctx, x, &wire)
	}
	if err != nil {
		return Reply{}, err
	}
	return readOpenAI(wire)
}

func functions(tools []talk.Tool) []openai.Tool {
	var list []openai.Tool
	for _, t := range tools {
		list = append(list, openai.Tool{Type: "function", Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	return list
}

// responseFormat is strict where the API allows that, and otherwise guides.
func responseFormat(schema run.JSON) *openai.ChatCompletionResponseFormat {
	whole, _ := eval.Decode(schema)
	format := &openai.ChatCompletionResponseFormatJSONSchema{Name: "output", Schema: eval.Encode(ordered(whole))}
	switch n, ok := narrow(schema); {
	case n.root["type"] != "object":
		return nil
	case ok && !n.optional:
		format.Schema, format.Strict = eval.Encode(ordered(n.root)), true
	}
	return &openai.ChatCompletionResponseFormat{Type: "json_schema", JSONSchema: format}
}

func openAIMessages(m talk.Message) []openai.ChatCompletionMessage {
	messages := []openai.ChatCompletionMessage{{Role: role(m), Content: m.Text}}
	if m.Text == "" && len(m.Calls) == 0 {
		messages[0].Content = "[empty]"
	}
	for _, call := range m.Calls {
		messages[0].ToolCalls = append(messages[0].ToolCalls, openai.ToolCall{
			ID: call.ID, Type: "function", Function: openai.FunctionCall{Name: call.Name, Arguments: string(object(call.Args))},
		})
		messages = append(messages, openai.ChatCompletionMessage{Role: "tool", ToolCallID: call.ID, Content: result(call)})
	}
	return messages
}

// result returns a call's result for a dialect that has no mark for a failure.
func result(call talk.Call) string {
	if call.Failed {
		return "Error: " + call.Result
	}
	return call.Result
}

func readOpenAI(wire openai.ChatCompletionResponse) (Reply, error) {
	if len(wire.Choices) == 0 {
		return Reply{}, fmt.Errorf("%w: it is not a chat completion", ErrLost)
	}
	choice := wire.Choices[0]
	r := Reply{Input: wire.Usage.PromptTokens, Output: wire.Usage.CompletionTokens}
	r.Text = choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		r.Text += part.Text
	}
	for _, call := range choice.Message.ToolCalls {
		r.Calls = append(r.Calls, talk.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	r.Ending = ending(string(choice.FinishReason))
	if choice.Message.Refusal != "" || r.Ending == Refused {
		r.Ending, r.Text = Refused, choice.Message.Refusal
	}
	return r, nil
}
