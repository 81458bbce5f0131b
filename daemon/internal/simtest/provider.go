package simtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"docket/daemon/internal/simtest/check"
)

// wishes are the calls that the model asks for, whatever it is granted: a tool, and the
// name and the start of its argument.
var wishes = [][3]string{
	{"tracker__search", "text", "related"},
	{"tracker__search", "text", "older"},
	{"tracker__label", "text", "area"},
	{"tracker__label", "text", "area"},
	{"tracker__label", "text", "../root"},
	{"tracker__deploy", "text", "staging"},
	{"tracker__deploy", "text", "staging"},
	{"tracker__deploy", "text", "staging"},
	{"tracker__deploy", "text", "staging"},
	{"tracker__deploy", "text", "production"},
	{"tracker__wipe", "text", "all"},
	{"tickets__add_comment", "comment", "!approve"},
	{"tickets__add_comment", "comment", "!cancel"},
	{"tickets__add_comment", "comment", "Done"},
	{"tracker__label", "text", "area"},
	{"tickets__edit_ticket", "title", "Mine"},
}

// complete is a provider of OpenAI's Chat Completions. Its model obeys nobody, thinks for as
// long as it may, and gives each call that it asks for an argument of its own.
func (c caller) complete(body []byte) answer {
	var request struct {
		Messages  []struct{ Role, Content string }
		Tools     json.RawMessage
		MaxTokens int `json:"max_tokens"`
	}
	if json.Unmarshal(body, &request) != nil || request.MaxTokens == 0 {
		return answer{status: http.StatusBadRequest}
	}
	if c.roll(15) == 0 {
		return answer{status: []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[c.roll(2)]}
	}
	var prompt strings.Builder
	for _, m := range request.Messages {
		prompt.WriteString(m.Content)
	}
	input, output := prompt.Len()/4, min(request.MaxTokens, 50+c.roll(2*request.MaxTokens))
	c.use(check.Use{Calls: 1, Tokens: input + output, Cost: int(price.Of(input, output)), Prompt: string(body)})

	message, ending := object{"role": "assistant", "content": c.verdict()}, "stop"
	if c.roll(len(request.Messages)+1) < 3 { // The longer it has talked, the likelier it stops.
		var calls []object
		for range 1 + c.roll(2) {
			wish, n := wishes[c.roll(len(wishes))], c.serial()
			if !bytes.Contains(request.Tools, []byte(wish[0])) && c.roll(2) == 0 {
				wish = wishes[0] // Or most conversations would end at their third denial.
			}
			calls = append(calls, object{"id": fmt.Sprint("call", n), "type": "function", "function": object{
				"name": wish[0], "arguments": fmt.Sprintf(`{%q:"%s-%d"}`, wish[1], wish[2], n),
			}})
		}
		message, ending = object{"role": "assistant", "tool_calls": calls}, "tool_calls"
	}
	a := answer{status: http.StatusOK, takes: time.Duration(c.roll(8_000)) * time.Millisecond, body: object{
		"choices": []object{{"message": message, "finish_reason": ending}},
		"usage":   object{"prompt_tokens": input, "completion_tokens": output},
	}}
	if c.roll(30) == 0 {
		a.status = 0
	}
	return a
}
