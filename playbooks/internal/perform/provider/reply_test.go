package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// completion returns a chat completion with the given fields in its message.
func completion(message string) answer {
	return answer{body: `{"choices":[{"message":{"role":"assistant",` + message + `},"finish_reason":"stop"}]}`}
}

func TestOnlyAKnownGoodEndingIsAnAnswer(t *testing.T) {
	for reason, want := range map[string]Ending{
		`"stop"`: Complete, `"STOP"`: Complete, `"eos"`: Complete, `"eos_token"`: Complete, `"end_turn"`: Complete,
		`"length"`: CutOff, `"model_length"`: CutOff, `"MAX_TOKENS"`: CutOff,
		`"content_filter"`: Refused, `"sensitive"`: Refused,
		`"error"`: BrokenOff, `"insufficient_system_resource"`: BrokenOff, `"abort"`: BrokenOff,
		`"network_error"`:           BrokenOff,
		`"MALFORMED_FUNCTION_CALL"`: BrokenOff, `"schema_enforcement_failed"`: BrokenOff, `"unload"`: BrokenOff,
		`null`: BrokenOff, `""`: BrokenOff, `"tool_calls"`: BrokenOff,
	} {
		for kind, body := range map[string]string{
			run.OpenAI:    `{"choices":[{"message":{"content":"half"},"finish_reason":%s}]}`,
			run.Anthropic: `{"content":[{"type":"text","text":"half"}],"stop_reason":%s}`,
			run.Ollama:    `{"message":{"content":"half"},"done":true,"done_reason":%s}`,
		} {
			_, got, err := ask(t, providerOf(kind), question(), answer{body: fmt.Sprintf(body, reason)})
			if err != nil || got.Ending != want || (want == BrokenOff) == (got.Why == "") {
				t.Errorf("%s ending in %s gives %d (%q) and %v, want %d", kind, reason, got.Ending, got.Why, err, want)
			}
		}
	}
}

func TestAReplyThatEndsWellCanStillBeBroken(t *testing.T) {
	r := question()
	r.Tools = []llm.Tool{lookUp}
	for want, a := range map[string]answer{
		"upstream hung up": {
			body: `{"choices":[{"message":{"content":"half"},"finish_reason":"stop",` +
				`"error":{"message":"upstream hung up"}}]}`,
		},
		"network_error": {body: `{"choices":[{"message":{"content":"half"},
			"finish_reason":"stop","native_finish_reason":"network_error"}]}`},
		"tool call as text": completion(`"content":"Looking.\n<tool_call>{\"name\":\"f\"}</tool_call>"`),
	} {
		_, got, err := ask(t, providerOf(run.OpenAI), r, a)
		if err != nil || got.Ending != BrokenOff || !strings.Contains(got.Why, want) {
			t.Errorf("%s gives %+v and %v", a.body, got, err)
		}
	}
}

func TestShapesOfAMessage(t *testing.T) {
	call := func(id, args string) string {
		return `{"id":` + id + `,"function":{"name":"f","arguments":` + args + `}}`
	}
	calls := func(calls ...string) string { return `"tool_calls":[` + strings.Join(calls, ",") + `]` }
	const big = `{"n":9007199254740993}`
	for message, want := range map[string]llm.Message{
		`"content":null,"tool_calls":null`:           {},
		`"content":"a","tool_calls":[],"refusal":""`: {Text: "a"},
		`"content":"","reasoning_content":"hm"`:      {},
		`"content":` + big:                           {Text: big},
		`"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"a"}]`: {Text: "a"},
		`"content":[{"type":"reasoning","text":"hm"},{"type":"text","text":"a"}]`:               {Text: "a"},

		calls(call(`"a"`, big)):                               {Calls: []llm.Call{{ID: "a", Name: "f", Args: big}}},
		calls(call(`7`, string(quoted(string(quoted(big)))))): {Calls: []llm.Call{{ID: "7", Name: "f", Args: big}}},
		calls(call(`null`, `null`), call(`"null"`, `"null"`)): {Calls: []llm.Call{{Name: "f"}, {Name: "f"}}},
		calls(call(`"a"`, `""`), call(`"a"`, `"{\"n\":"`)): {
			Calls: []llm.Call{{ID: "a", Name: "f"}, {Name: "f", Args: `{"n":`}},
		},
	} {
		_, got, err := ask(t, providerOf(run.OpenAI), question(), completion(message))
		want.API = chatAPI
		if diff := cmp.Diff(want, got.Plain()); err != nil || got.Ending != Complete || diff != "" {
			t.Errorf("%s\ngives %d and %v, -want +got:\n%s", message, got.Ending, err, diff)
		}
	}
}

func TestFieldsThatDocketDoesNotNeedMayHaveAnyShape(t *testing.T) {
	const body = `{"id":7,"created":1.5,"message":"success","error":{},"usage":"none",` +
		`"choices":[{"index":"0","logprobs":[],"message":{"content":"a"}}]}`
	_, got, err := ask(t, providerOf(run.OpenAI), question(), answer{body: "\n \n" + body})
	if err != nil || got.Text != "a" || got.Ending != Complete {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestThinkingIsNoPartOfTheAnswer(t *testing.T) {
	const same = "the same"
	for text, want := range map[string]string{
		"<think>so {\"a\":1}?</think>\n\n{\"a\":2}": `{"a":2}`,
		"\n<think>a</think><think>b</think>Yes.":    "Yes.",
		"<thought>a</thought>Yes.":                  "Yes.",
		"[THINK]a[/THINK]Yes.":                      "Yes.",
		"<think>a</think>{\"tag\":\"</think>\"}":    `{"tag":"</think>"}`,
		"<think>a</think>Drop the </think> tag.":    "Drop the </think> tag.",
		"So it is low.\n</think>\n\nLow.":           "Low.",
		"Let me answer.</think>Low.":                "Low.",
		"<think>and it never ends":                  "",
		"<think>only this</think>\n":                "",
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Yes.": "Yes.",

		`{"text":"<think>a</think>b"}`:            same,
		`"a</think>b"`:                            same,
		"```json\n{\"text\":\"a</think>b\"}\n```": same,
		"It prints <think>a</think> first.":       same,
		"It prints `</think>` or </think> first.": same,
		"  Indented.\n":                           same,
	} {
		if want == same {
			want = text
		}
		for kind, body := range map[string]string{
			run.OpenAI:    `{"choices":[{"message":{"content":%s}}]}`,
			run.Anthropic: `{"content":[{"type":"text","text":%s}]}`,
			run.Ollama:    `{"message":{"content":%s},"done":true}`,
		} {
			_, got, err := ask(t, providerOf(kind), question(), answer{body: fmt.Sprintf(body, quoted(text))})
			if err != nil || got.Text != want {
				t.Errorf("%s: %q gives %q and %v, want %q", kind, text, got.Text, err, want)
			}
		}
	}
}

func TestEveryTokenIsCounted(t *testing.T) {
	const guessedIn, guessedOut = 77, 7
	for usage, want := range map[string][2]int{
		`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":4000}`: {100, 3900},
		`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":50}`:   {100, 20},

		`{"prompt_tokens":100,"completion_tokens":20,"completion_tokens_details":{"reasoning_tokens":500}}`: {100, 520},
		`{"prompt_tokens":100,"completion_tokens":20,"completion_tokens_details":{"reasoning_tokens":15}}`:  {100, 20},

		`{"prompt_tokens":100.0,"completion_tokens":"20","completion_tokens_details":[]}`: {100, 20},
		`{"input_tokens":100,"output_tokens":20}`:                                         {100, 20},
		`{"total_tokens":4000}`:                          {guessedIn, 4000 - guessedIn},
		`{"completion_tokens":20,"total_tokens":4000}`:   {3980, 20},
		`{"prompt_tokens":-1,"completion_tokens":20}`:    {guessedIn, 20},
		`{"prompt_tokens":100,"completion_tokens":null}`: {100, guessedOut},
		`{"prompt_tokens":100,"completion_tokens":1e30}`: {100, 1 << 28},
		`null`: {guessedIn, guessedOut},
	} {
		_, got, err := ask(t, providerOf(run.OpenAI), question(), answer{
			body: `{"choices":[{"message":{"content":"a"}}],"usage":` + usage + `}`,
		})
		if in, out := got.Settle(guessedIn, guessedOut); err != nil || [2]int{in, out} != want {
			t.Errorf("%s counts %d and %d (%v), want %v", usage, in, out, err, want)
		}
	}
}

func TestWhatDocketDoesNotKnowGoesBackAsItCame(t *testing.T) {
	const call = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
	for _, message := range []string{
		`"content":"","reasoning_content":"","tool_calls":[` + call + `}]`,
		`"tool_calls":[` + call + `,"extra_content":{"google":{"thought_signature":"c2ln"}}}]`,
		`"content":"<think>hm</think>Looking.","reasoning_details":[{"data":"x"}],"tool_calls":[` + call + `}]`,
		`"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"a"}],"not_invented_yet":9007199254740993`,
	} {
		r := question()
		_, reply, _ := ask(t, providerOf(run.OpenAI), r, completion(message))
		reply.FromModel = true
		r.Messages = append(r.Messages, reply.Message)
		w, _, _ := ask(t, providerOf(run.OpenAI), r, hello[run.OpenAI])
		sameJSON(t, part(t, w.bodies[0], "messages", 2), `{"role":"assistant",`+message+`}`)

		// Config can change under an open run, and another API could not read it.
		w, _, _ = ask(t, providerOf(run.Anthropic), r, hello[run.Anthropic])
		if strings.Contains(w.bodies[0], "reasoning") || strings.Contains(w.bodies[0], "think") ||
			strings.Contains(w.bodies[0], "c2ln") {
			t.Errorf("Anthropic was sent %s", w.bodies[0])
		}
	}
}
