package provider

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// Ending is why a model stopped writing.
type Ending int

// Only a reply that is Complete may be acted on.
const (
	BrokenOff Ending = iota // for any reason that docket does not know to be good
	Complete
	CutOff
	Refused
)

// Reply is what a model said, and the tokens that it read and wrote.
type Reply struct {
	llm.Message
	Usage
	Ending Ending
	Why    string // it was broken off

	Forgot     bool // the provider would not take back what it had sent before
	BindsTools bool // it can be sent back only with the same tools
}

// wireReply is a reply in one API.
type wireReply interface {
	decodable
	read() Reply
}

// endings has the words of all APIs, since gateways pass each other's on.
var endings = map[string]Ending{
	"stop": Complete, "end_turn": Complete, "stop_sequence": Complete, "completed": Complete, "complete": Complete,
	"eos": Complete, "eos_token": Complete, "end": Complete, "stop_token": Complete,
	"tool_calls": Complete, "tool_call": Complete, "tool_use": Complete, "function_call": Complete,

	"length": CutOff, "model_length": CutOff, "max_tokens": CutOff, "max_output_tokens": CutOff,
	"model_context_window_exceeded": CutOff, "pause_turn": CutOff,

	"refusal": Refused, "content_filter": Refused, "sensitive": Refused, "safety": Refused,
	"recitation": Refused, "prohibited_content": Refused, "guardrail_intervened": Refused,
}

// end sets the ending from the provider's word for it. A server that has no such
// field says nothing against its reply, whereas null is what an unfinished one has.
func (r *Reply) end(reason run.JSON) {
	word := strings.ToLower(words(reason))
	r.Ending = endings[word]
	switch {
	case reason == nil:
		r.Ending = Complete
	case r.Ending == BrokenOff:
		r.Why = "the provider ended it with " + cmp.Or(words(reason), "no reason")
	case r.Ending == Complete && (strings.HasPrefix(word, "tool_") || word == "function_call") && len(r.Calls) == 0:
		r.Ending, r.Why = BrokenOff, "it ends in a tool call that the provider did not pass on"
	}
}

// writtenCall matches the ways in which open models write a call for their server to read.
var writtenCall = lazy.Regexp(
	`(?m)^\s*(<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<｜tool▁calls▁begin｜>)`)

// checked returns a reply without the thinking in its text, and without ids that
// cannot tell its calls apart.
func (r Reply) checked(asked Request) Reply {
	r.Text = withoutThinking(r.Text)
	seen := map[string]bool{"null": true} // Mistral's word for none
	for i, call := range r.Calls {
		if seen[call.ID] {
			r.Calls[i].ID = ""
		}
		seen[call.ID] = true
	}
	wouldBeOutput := r.Ending == Complete && len(r.Calls) == 0 && asked.Schema == nil
	if wouldBeOutput && len(asked.Tools) > 0 && writtenCall.MatchString(r.Text) {
		r.Ending = BrokenOff
		r.Why = "it has a tool call as text; turn on the server's parser for this model's calls"
	}
	return r
}

// Usage is the tokens of one reply, as far as the provider has counted them.
type Usage struct{ Input, Output, Total int }

// Settle returns the tokens to charge, given estimates for what the provider has not
// counted. What a total has beyond its parts is thinking, which costs what output does.
func (u Usage) Settle(input, output int) (int, int) {
	switch {
	case u.Input > 0:
		input = u.Input
	case u.Total > 0 && u.Output > 0:
		input = max(u.Total-u.Output, 0)
	case u.Total > 0:
		input = min(input, u.Total)
	}
	if u.Output > 0 || u.Total > 0 {
		output = max(u.Output, u.Total-input)
	}
	return input, output
}

// usage has the counts of all APIs.
type usage struct {
	Prompt     count `json:"prompt_tokens"`
	Completion count `json:"completion_tokens"`
	Input      count `json:"input_tokens"`
	Output     count `json:"output_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
	CacheRead  count `json:"cache_read_input_tokens"`
	Total      count `json:"total_tokens"`
	Details    struct {
		Reasoning count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// UnmarshalJSON takes what it can, as a reply is no worse for an odd count.
func (u *usage) UnmarshalJSON(data []byte) error {
	type plain usage
	_ = json.Unmarshal(data, (*plain)(u))
	return nil
}

func (u usage) total() Usage {
	output := cmp.Or(u.Completion, u.Output)
	if u.Details.Reasoning > output { // so it is no part of that
		output += u.Details.Reasoning
	}
	return Usage{int(cmp.Or(u.Prompt, u.Input+u.CacheWrite+u.CacheRead)), int(output), int(u.Total)}
}

// count is a number of tokens, however it is written. One that makes no sense is 0.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	const most = 1 << 28 // beyond any budget, and far from overflowing a sum
	if n, _ := strconv.ParseFloat(words(data), 64); n > 0 {
		*c = count(min(n, most))
	}
	return nil
}

// arguments returns a call's arguments, which come as an object, or as JSON in a
// string, or in a string in a string. Null is none.
func arguments(v run.JSON) string {
	args := words(v)
	if inner := run.JSON(args); json.Valid(inner) {
		args = words(inner)
	}
	return args
}

// words returns a string as it is, null as nothing, and any other value as JSON.
func words(v run.JSON) string {
	var s string
	if json.Unmarshal(v, &s) != nil {
		return string(v)
	}
	return s
}

func absent(v run.JSON) bool { return len(v) == 0 || string(v) == "null" }
