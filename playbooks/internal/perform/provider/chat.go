package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// OpenAI's Chat Completions API, which most other servers copy.
type (
	chatRequest struct {
		Model       string   `json:"model"`
		Messages    []fields `json:"messages"`
		MaxTokens   int      `json:"max_tokens,omitempty"`
		NewLimit    int      `json:"max_completion_tokens,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
		Stream      bool     `json:"stream"`
		Format      struct {
			Type   string  `json:"type"`
			Schema *format `json:"json_schema"`
		} `json:"response_format,omitzero"`
		Tools []chatTool `json:"tools,omitempty"`
	}
	format struct {
		Type   string   `json:"type,omitempty"`
		Name   string   `json:"name"`
		Schema run.JSON `json:"schema"`
		Strict bool     `json:"strict"`
	}
	chatTool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name        string   `json:"name"`
		Description string   `json:"description,omitempty"`
		Schema      run.JSON `json:"parameters"`
	}
	chatReply struct {
		Choices []struct {
			Message fields
			Reason  run.JSON `json:"finish_reason"`
			Native  run.JSON `json:"native_finish_reason"`
			Error   run.JSON
		}
		Usage usage
	}
)

func writeChat(p run.Provider, r Request, s style) chatRequest {
	body := chatRequest{Model: r.Model, MaxTokens: r.MaxTokens, Temperature: r.Temperature, Tools: chatTools(r.Tools)}
	if s.newLimit {
		body.MaxTokens, body.NewLimit = 0, r.MaxTokens
	}
	if f := formatFor(p, r); f != nil {
		body.Format.Type, body.Format.Schema = "json_schema", f
	}
	if s.noSystem {
		r.Messages[0].Text = r.System + "\n\n" + r.Messages[0].Text
	} else {
		body.Messages = []fields{saying("system", r.System)}
	}
	for i, m := range r.Messages {
		if s.takeTurns && i > 0 && !m.FromModel && len(r.Messages[i-1].Calls) > 0 {
			body.Messages = append(body.Messages, saying("assistant", nothing))
		}
		body.Messages = append(body.Messages, chatMessages(m)...)
	}
	return body
}

// firstParty matches the servers that are known to let a model call tools under a format.
var firstParty = lazy.Regexp(`^https://[^/]+\.(openai|azure)\.com(/|$)`)

// formatFor is strict where OpenAI's APIs allow that, and otherwise guides.
func formatFor(p run.Provider, r Request) *format {
	if r.mayCall() && !firstParty.MatchString(p.URL) {
		return nil
	} else if strict, ok := Strict(r.Schema); ok {
		return &format{Name: "output", Schema: strict, Strict: true}
	} else if n, _ := narrow(r.Schema); n.root["type"] != "object" {
		return nil
	}
	whole, _ := eval.Decode(r.Schema)
	return &format{Name: "output", Schema: eval.Encode(ordered(whole))}
}

func chatTools(tools []llm.Tool) []chatTool {
	var list []chatTool
	for _, t := range tools {
		list = append(list, chatTool{"function", function(t)})
	}
	return list
}

func chatMessages(m llm.Message) []fields {
	said := withChatImages(saying(role(m), m.Text), m)
	if m.Text == "" {
		delete(said, "content")
	}
	messages := []fields{said.with(m.Native)}
	var calls []fields
	for _, call := range m.Calls {
		function := fields{"name": quoted(call.Name), "arguments": quoted(string(object(call.Args)))}
		asked := fields{"id": quoted(call.ID), "type": quoted("function"), "function": eval.Encode(function)}
		calls = append(calls, asked.with(call.Native))
		answer := saying("tool", result(call))
		answer["tool_call_id"] = quoted(call.ID)
		messages = append(messages, answer)
	}
	if calls != nil {
		said["tool_calls"] = eval.Encode(calls)
	} else if m.Text == "" {
		said["content"] = quoted(nothing)
	}
	return messages
}

func (w *chatReply) present() bool { return len(w.Choices) > 0 }

// failure matches endings of the servers behind OpenRouter that it passes off as "stop".
var failure = lazy.Regexp(`(?i)error|malformed|abort`)

func (w *chatReply) read() Reply {
	choice := w.Choices[0]
	r := Reply{Message: readMessage(choice.Message, chatAPI), Usage: w.Usage.total()}
	_, refusal := readContent(choice.Message["content"])
	refusal = cmp.Or(words(choice.Message["refusal"]), refusal)
	r.end(choice.Reason)
	if r.Ending == Complete && failure.MatchString(words(choice.Native)) {
		r.end(choice.Native)
	}
	switch said, _ := complaint(choice.Error); {
	case said != "":
		r.Ending, r.Why = BrokenOff, said
	case refusal != "" || r.Ending == Refused:
		r.Ending, r.Text = Refused, refusal
	}
	return r
}

// readMessage takes the text and the calls from a message, and keeps all else.
func readMessage(said fields, api string) llm.Message {
	m := llm.Message{API: api}
	m.Text, _ = readContent(said["content"])
	var calls []fields
	_ = json.Unmarshal(said["tool_calls"], &calls) // there may be none
	for _, call := range calls {
		var function fields
		_ = json.Unmarshal(call["function"], &function) // a call without a name is denied
		m.Calls = append(m.Calls, llm.Call{
			ID: words(call["id"]), Name: words(function["name"]), Args: arguments(function["arguments"]),
			Native: call.without("id", "type", "function", "index"),
		})
	}
	known := []string{"role", "tool_calls"}
	if content := said["content"]; withoutThinking(m.Text) == words(content) && (m.Text != "" || len(calls) == 0) {
		known = append(known, "content")
	}
	m.Native = said.without(known...)
	return m
}

// readContent reads a string, or a list of parts of which some may be thinking.
func readContent(content run.JSON) (text, refusal string) {
	var parts []struct {
		Type, Text, Refusal string
		Thought             bool
	}
	if !strings.HasPrefix(string(content), "[") {
		return words(content), ""
	}
	_ = json.Unmarshal(content, &parts) // a part of another shape has no text
	for _, part := range parts {
		refusal += part.Refusal
		if slices.Contains([]string{"", "text", "output_text"}, part.Type) && !part.Thought {
			text += part.Text
		}
	}
	return text, refusal
}

// fields is a JSON object that may have keys which docket does not know.
type fields map[string]run.JSON

func quoted(s string) run.JSON { return eval.Encode(s) }

func saying(role, text string) fields { return fields{"role": quoted(role), "content": quoted(text)} }

// without returns the other fields that have a value as JSON, or "" if there are none.
func (f fields) without(known ...string) string {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(key string, v run.JSON) bool {
		return slices.Contains(known, key) || absent(v) || string(v) == "[]"
	})
	if len(rest) == 0 {
		return ""
	}
	return string(eval.Encode(rest))
}

// with adds what [fields.without] has returned.
func (f fields) with(native string) fields {
	var kept fields
	_ = json.Unmarshal([]byte(native), &kept) // it may be empty
	maps.Copy(f, kept)
	return f
}
