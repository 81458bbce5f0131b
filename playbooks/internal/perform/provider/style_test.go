package provider

import (
	"strings"
	"testing"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

func refusal(status int, said string) answer {
	return answer{status: status, body: `{"error":{"message":` + string(quoted(said)) + `}}`}
}

// underway returns a request with all that a server could object to.
func underway(api string) Request {
	r := question()
	r.Schema = run.JSON(riskSchema)
	r.Tools = []llm.Tool{{Name: "f", Schema: run.JSON(`{"properties":{"a":{"type":"string","maxLength":65536}}}`)}}
	native := map[string]string{
		chatAPI:      `{"reasoning":"kept"}`,
		messagesAPI:  `[{"type":"thinking","signature":"kept"}]`,
		responsesAPI: `[{"type":"reasoning","encrypted_content":"kept"}]`,
	}
	r.Messages = append(r.Messages,
		llm.Message{
			FromModel: true, API: api, Native: native[api], Calls: []llm.Call{{ID: "a", Name: "f", Result: "ok"}},
		},
		llm.Message{Text: "Again."})
	return r
}

func TestARequestThatIsTurnedDownIsWrittenOtherwise(t *testing.T) {
	done := map[string]answer{
		chatAPI: hello[run.OpenAI], messagesAPI: hello[run.Anthropic], responsesAPI: response(finalAnswer),
	}
	for _, c := range []struct{ api, said, gone, added string }{
		{
			chatAPI, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
			`"max_tokens"`, `"max_completion_tokens":500`,
		},
		{chatAPI, "This response_format type is unavailable now", "response_format", "kept"},
		{
			chatAPI, "Function calling with a response mime type: 'application/json' is unsupported",
			"response_format", "kept",
		},
		{chatAPI, "Failed to initialize samplers: failed to parse grammar", `"maxLength":`, `maxLength\":65536`},
		{
			chatAPI, "Unknown name \"type\" at 'tools[0].function_declarations[1].parameters'", `"maxLength":`,
			"response_format",
		},
		{chatAPI, "System role not supported", `"system"`, `Rate it.\n\nthe input`},
		{
			chatAPI, "Unexpected role 'user' after role 'tool'", `"a"},{"content":"Again.`,
			`"role":"assistant"},{"content":"Again.`,
		},
		{chatAPI, "'messages.2' : property 'reasoning' is unsupported", "kept", "response_format"},
		{messagesAPI, "The compiled grammar is too large", "output_config", "kept"},
		{
			messagesAPI,
			"Invalid `signature` in `thinking` block. The block is bound to a different conversation.", "kept",
			`"tool_use"`,
		},
		{responsesAPI, "Encrypted content is not supported with this model.", `"include"`, "kept"},
		{responsesAPI, "The encrypted content for item rs_1 could not be verified.", "kept", `"function_call"`},
	} {
		p := providerOf(run.OpenAI)
		if c.api == messagesAPI {
			p.Type = run.Anthropic
		}
		w := &wire{answers: []answer{done[c.api]}, refuses: func(body string) *answer {
			if strings.Contains(body, c.gone) {
				return new(refusal(400, c.said))
			}
			return nil
		}}
		reply, err := New(w).Ask(t.Context(), p, underway(c.api))
		last := w.bodies[len(w.bodies)-1]
		if err != nil || len(w.bodies) < 2 || !strings.Contains(last, c.added) || reply.Forgot != (c.gone == "kept") {
			t.Errorf("after %q, try %d gives %v with %s", c.said, len(w.bodies), err, last)
		}
	}
}

func TestAGuessThatDoesNotHelpIsNotBlamed(t *testing.T) {
	_, _, err := ask(t, providerOf(run.OpenAI), underway(chatAPI), refusal(400, "The prompt is too long"),
		refusal(400, "Missing reasoning"))
	if err == nil || !strings.HasSuffix(err.Error(), "The prompt is too long") {
		t.Errorf("got %v", err)
	}
}

func TestTheTriesEnd(t *testing.T) {
	everything := refusal(400, "max_completion_tokens, must alternate, grammar, include, v1/responses")
	if w, _, err := ask(t, providerOf(run.OpenAI), underway(chatAPI), everything); err == nil || len(w.bodies) > 9 {
		t.Errorf("%d tries gave %v", len(w.bodies), err)
	}
}
